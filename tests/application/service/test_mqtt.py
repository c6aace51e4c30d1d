import json
import subprocess

import pytest

from benchmarks.broker import Listener, free_port, wait_for
from demo.pages import page
from edge_runtime.video.health import Health
from lenet5.service.outputs import mqtt
from lenet5.service.outputs.discovery import Discovery
from lenet5.service.settings import Settings
from lenet5.service.state import State


def events(listener):
    found = dict.fromkeys(listener.on("/event"))  # QoS 1 may repeat a message.
    return ["".join(line["text"] for line in json.loads(event)["lines"]) for event in found]


def test_discovery_state_outage_and_last_will(watch, camera, start_broker):
    broker = start_broker()
    listener = Listener(broker.port)
    running = watch(
        camera.url, "--mqtt", f"mqtt://127.0.0.1:{broker.port}", "--id", "shed", "--digits", 2
    )
    running.wait(
        lambda: listener.on("/state") and "online" in listener.on("lenet5/shed/availability")
    )
    sensor = json.loads(listener.on("homeassistant/sensor/shed/config")[0])
    assert {"unique_id", "device", "value_template"} < set(sensor)
    assert sensor["availability_topic"] == "lenet5/shed/availability"
    listener.client.publish("homeassistant/status", "online")
    running.wait(lambda: len(listener.on("/config")) > 1)

    broker.kill()
    for shown, text in (("365", "???"), ("78", "78")):
        camera.show(page(shown))
        running.wait(lambda text=text: running.texts[-1][:2] == text[:2])
    broker.start()
    running.wait(lambda: len(events(listener)) == 3 and '"78"' in listener.on("/state")[-1])
    assert events(listener) == running.texts
    assert {json.loads(state)["value"] for state in listener.on(sensor["state_topic"])} == {
        "42",
        "78",
    }

    running.process.kill()
    running.wait(lambda: listener.on("/availability")[-1] == "offline")
    listener.close()


def test_a_fault_in_the_network_thread_is_reported_and_overcome(start_broker, monkeypatch):
    broker, health = start_broker(), Health()
    listener, settings = Listener(broker.port), Settings("", mqtt=f"mqtt://127.0.0.1:{broker.port}")
    monkeypatch.setattr(mqtt, "_RETRY", 0.1)
    with monkeypatch.context() as fault:
        fault.setattr(Discovery, "messages", lambda _: 1 / 0)
        output = mqtt.Mqtt(settings, health, State(None, health))
        wait_for(lambda: "ZeroDivisionError" in str(health.to_dict()["problems"]))
    wait_for(lambda: listener.on("/config") and health.to_dict()["ok"])
    output.close()
    listener.close()


@pytest.fixture
def locked_broker(start_broker, tmp_path):
    key, certificate, passwords, port = (
        tmp_path / "key.pem",
        tmp_path / "ca.pem",
        tmp_path / "passwords",
        free_port(),
    )
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True
    )
    subprocess.run(["mosquitto_passwd", "-c", "-b", passwords, "ann", "s3cret"], check=True)
    broker = start_broker(
        f"listener {port} 127.0.0.1\ncertfile {certificate}\nkeyfile {key}\npassword_file {passwords}\n"
    )
    listener = Listener(broker.port)
    yield f"mqtts://ann@127.0.0.1:{port}", certificate, listener
    listener.close()


def test_tls_and_credentials(watch, camera, locked_broker):
    url, certificate, listener = locked_broker
    untrusting = watch(camera.url, "--mqtt", url, "--id", "a", LENET5_MQTT_PASSWORD="s3cret")
    refused = watch(
        camera.url,
        "--mqtt",
        url,
        "--id",
        "b",
        "--mqtt-ca",
        certificate,
        LENET5_MQTT_PASSWORD="wrong",
    )
    good = watch(
        camera.url,
        "--mqtt",
        url,
        "--id",
        "c",
        "--mqtt-ca",
        certificate,
        LENET5_MQTT_PASSWORD="s3cret",
    )
    good.wait(lambda: listener.on("lenet5/c/reading/state"))
    untrusting.wait(lambda: "cannot be reached" in untrusting.said)
    refused.wait(lambda: "Check the user and the password" in refused.said)
    for running in (untrusting, refused, good):
        running.reads("42")
        running.stop()
        assert "s3cret" not in running.said
    assert len(listener.on("/event")) == 1
