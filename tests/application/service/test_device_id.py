"""Services on one host that have no --id."""

import json

from benchmarks.broker import Listener, wait_for
from edge_runtime.video.health import Health
from lenet5.service.outputs.device_id import DeviceId, host_id
from lenet5.service.settings import Settings
from lenet5.service.state import open_state


def id_of(source, broker="broker:1883", announced=False):
    settings = Settings(source)
    state = open_state(settings, True, Health())
    if announced:  # As a release without these ids left its state.
        state.notes("sensors")[host_id()] = [None]
        state.close()
        return None
    device = DeviceId(settings, state, broker)
    device.close()
    state.close()
    return device.name


def test_each_keeps_its_id_in_whatever_order_they_start():
    first, second = id_of("0"), id_of("1")
    assert first == host_id() != second
    assert (id_of("1"), id_of("0"), id_of("2", "other:1883")) == (second, first, first)


def test_a_service_from_before_the_upgrade_keeps_its_id():
    id_of("0", announced=True)
    assert id_of("1") != host_id() == id_of("0")


def test_two_services_keep_their_sensors_and_their_connections(watch, camera, start_broker):
    broker = start_broker()
    listener, url = Listener(broker.port), f"mqtt://127.0.0.1:{broker.port}"
    services = [
        watch(camera.url, "--mqtt", url),
        watch(f"{camera.url}/other", "--mqtt", url, "--roi", "0,0,320,240", "--roi", "0,0,9,9"),
    ]
    wait_for(lambda: len({topic for topic, _ in listener.messages if topic.endswith("/state")}) > 1)
    devices = {json.loads(config)["device"]["name"] for config in listener.on("/config")}
    assert len(devices) == 2 and host_id() in devices
    assert not any("cannot be reached" in service.said for service in services)
    listener.close()
