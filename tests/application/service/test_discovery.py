"""What the broker is told for Home Assistant. tests/systems/home_assistant.sh asks the real one."""

import json
from uuid import uuid4

import pytest
from helpers import process, save

from benchmarks.broker import Listener, wait_for
from demo.pages import page
from lenet5.region import Region
from lenet5.service.outputs.discovery import Discovery


@pytest.fixture
def publish(start_broker, tmp_path):
    """Give a function that runs a config, and returns what the broker then retains."""
    broker = start_broker()

    def run(config, *options):
        (tmp_path / "a.toml").write_text(f"source = '.'\nid = 'shed'\n{config}", "utf-8")
        url = f"mqtt://127.0.0.1:{broker.port}"
        run.said = process("watch", "--config", tmp_path / "a.toml", "--mqtt", url, *options).stderr
        listener = Listener(broker.port, uuid4().hex)
        listener.client.publish("end", "now", qos=1)
        wait_for(lambda: listener.on("end"))
        listener.close()
        return {t: json.loads(p) for t, p in dict(listener.messages).items() if p.startswith("{")}

    save(tmp_path / "1.png", page("42"))
    return run


def test_a_region_with_a_unit_publishes_one_number_or_nothing(publish, tmp_path):
    save(tmp_path / "2.png", page("62", "905"))
    regions = "[regions.gas]\nunit = 'm³'\ndevice_class = 'gas'\n[regions.text]\n"
    kept = publish(f"decimals = 1\n{regions}")
    assert kept["lenet5/shed/gas/state"]["number"] == 4.2
    assert kept["lenet5/shed/text/state"]["value"] == "62 905"
    assert "62 905 is not one number" in publish.said
    assert "unit_of_measurement" not in kept["homeassistant/sensor/shed/text/config"]

    kept = publish(f"state_class = 'total'\n{regions}", "--unit", "kg")
    sensors = [kept[f"homeassistant/sensor/shed/{name}/config"] for name in ("gas", "text")]
    keys = ("unit_of_measurement", "device_class", "state_class")
    assert [[sensor.get(key) for key in keys] for sensor in sensors] == [
        ["m³", "gas", "total"],
        ["kg", None, "total"],
    ]


def test_a_state_is_withdrawn_when_its_meaning_changes(publish):
    def number(config, *options):
        return publish(config, *options)["lenet5/shed/reading/state"]["number"]

    unsure = ("--min-confidence", 1)
    assert number("") == 42
    assert number("unit = 'kg'", *unsure) is None
    assert number("unit = 'kg'") == number("unit = 'g'", *unsure) == 42
    assert number("unit = 'kg'\ndecimals = 1", *unsure) is None
    assert number("unit = 'kg'\ndecimals = 2") == 0.42


def test_former_regions_leave_the_broker_and_others_sensors_stay(publish):
    publish("[regions.a]\n[regions.b]\n", "--id", "other")
    for config in ("", "[regions.old]\n[regions.kept]\n", "[regions.new]\n[regions.kept]\n"):
        kept = publish(config)  # Without a state, as in the first release.
    assert {topic for topic in kept if "/other/" not in topic} == {
        form.format(name)
        for name in ("new", "kept")
        for form in ("homeassistant/sensor/shed/{}/config", "lenet5/shed/{}/state")
    }
    assert len([topic for topic in kept if "/other/" in topic]) == 4


def test_a_former_region_leaves_even_if_the_broker_has_forgotten_it():
    Discovery("shed", [Region()], announced := {})
    assert [
        (topic, bool(payload))
        for topic, payload in Discovery("shed", [Region("reading")], announced).messages()
    ] == [
        ("homeassistant/sensor/shed/config", False),  # Its state's topic is still in use.
        ("homeassistant/sensor/shed/reading/config", True),
    ]


@pytest.mark.parametrize("payload", [b'{"unique_id": "theirs"}', b"[]", b"\xff", b""])
def test_a_sensor_that_another_program_put_under_our_id_stays(payload):
    discovery, topic = Discovery("shed", [Region()], {}), "homeassistant/sensor/shed/door/config"
    discovery.notice(topic, payload)
    assert topic not in dict(discovery.messages())
    discovery.notice(topic, b'{"unique_id": "lenet5-shed-door"}')
    assert dict(discovery.messages())[topic] == ""
