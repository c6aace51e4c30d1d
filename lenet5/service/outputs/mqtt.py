"""Events to an MQTT broker, and sure readings to Home Assistant. docs/watch.md lists the topics."""

import json
import threading
import time
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from paho.mqtt import client as paho

from edge_runtime.errors import UsageError
from edge_runtime.video.address import Address, parse_address
from edge_runtime.video.health import Health, log
from edge_runtime.video.sources.failures import unexpected
from lenet5.region import Region
from lenet5.service.event import Event, stamp
from lenet5.service.meter_status import MeterStatus
from lenet5.service.outputs.device_id import DeviceId
from lenet5.service.outputs.discovery import STATUS, Discovery
from lenet5.service.outputs.output import Output
from lenet5.service.renaming import sensor_of
from lenet5.service.settings import Settings
from lenet5.service.state import State

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_LONGEST_STATE = 255  # Home Assistant's limit.
_KEEPALIVE = 15  # Seconds.
_RETRY = 5  # Seconds after a fault.


class _Client(paho.Client):
    """paho's own thread ends at any error but OSError, and tells nobody."""

    def __init__(self, name: str, address: Address, health: Health) -> None:
        # The callbacks take the arguments of paho 1.6, which Debian 12 ships, and of 2.
        version = [paho.CallbackAPIVersion.VERSION2] if hasattr(paho, "CallbackAPIVersion") else []
        super().__init__(*version, name)  # type: ignore[call-arg, arg-type]
        self._address, self._health = address, health
        self.connect_async(address.host, address.port or _PORTS[address.scheme], _KEEPALIVE)

    def loop_forever(self, *arguments: Any, **options: Any) -> Any:
        while True:
            try:
                return super().loop_forever(*arguments, **options)
            except Exception as error:
                self._health.count("output_errors")
                said = unexpected(error, self._address)
                self._health.report("broker", f"{self._address.shown}: {said} Events wait.")
            time.sleep(_RETRY)
            with suppress(Exception):  # The loop meets it again.
                self.reconnect()  # Or it would stumble over the same packet.


class Mqtt(Output):
    name = "MQTT queue"

    def __init__(self, settings: Settings, health: Health, state: State) -> None:
        address = parse_address(str(settings.mqtt), _PORTS, "broker")
        port = address.port or _PORTS[address.scheme]
        self._device = DeviceId(settings, state, f"{address.host}:{port}")
        self._id, self._broker, self._health = self._device.name, address.shown, health
        self.backlog, self._state = settings.mqtt_queue, state
        self._discovery = Discovery(
            self._id, settings.layout.regions, state.notes("sensors"), partial(sensor_of, state)
        )
        self._stored_before = state.serial
        self._redefined_at = dict[str | None, int]()  # While running: the last event before it.
        self._availability, self._warned = self._discovery.availability, set[str | None]()
        self._retained = {self._availability: "offline"}  # A broker that restarts may forget these.
        self._retaining = threading.Lock()
        self._acknowledged, self._answered = deque[int](maxlen=256), threading.Condition()
        self._connected = self._announced = False
        self._last_subscription: int | None = None
        self._client = client = _Client(f"lenet5-{self._id}", address, health)
        if user := settings.mqtt_user or address.user:
            client.username_pw_set(user, settings.mqtt_password or address.password or None)
        _set_up_tls(client, address.scheme, settings)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_disconnect = client.on_connect_fail = self._on_loss
        client.on_message, client.on_subscribe = self._on_message, self._on_subscribe
        client.reconnect_delay_set(1, 10)
        client.loop_start()
        log.info("Publishing to %s under lenet5/%s.", self._broker, self._id)

    def write(self, event: Event) -> None:
        """Return once the broker has the event. With one message under way, order is kept."""
        topic = self._discovery.topic(event.region)
        self._await(self._client.publish(f"{topic}/event", json.dumps(event.to_dict()), qos=1).mid)
        parts = event.parts()
        if event.sheet and None in self._discovery.regions:  # Its one field has a stand-in name.
            parts = [replace(part, region=None) for part in parts]
        for part in filter(self._is_state, parts):
            topic = self._discovery.topic(part.region)
            state = json.dumps(_state_of(part))
            with self._retaining:
                self._retained[f"{topic}/state"] = state
                sent = self._client.publish(f"{topic}/state", state, qos=1, retain=True)
            self._await(sent.mid)
        self._state.mark_delivered(event)

    def set_available(self, available: bool) -> None:
        """A reading is not to be trusted while the camera is away."""
        self._retain(self._availability, "online" if available else "offline")

    def set_meters(self, meters: Mapping[str | None, MeterStatus]) -> None:
        for name, status in meters.items():
            topic = self._discovery.topic(name)
            self._retain(f"{topic}/status", json.dumps(_status_of(status)))
            self._retain(f"{topic}/availability", "offline" if status.is_silent else "online")

    def _retain(self, topic: str, payload: str) -> None:
        if self._retained.get(topic) != payload:
            with self._retaining:
                self._retained[topic] = payload
                if self._announced:
                    self._client.publish(topic, payload, retain=True)

    def set_regions(self, regions: Sequence[Region]) -> None:
        with self._retaining:
            discovery, before = self._discovery, set(self._discovery.regions)
            earlier, discovery.redefined = discovery.redefined, set()
            discovery.set_regions(regions)
            for name in discovery.redefined | (before - discovery.regions.keys()):
                for part in ("state", "status", "availability"):
                    self._retained.pop(f"{discovery.topic(name)}/{part}", None)
                self._redefined_at[name] = self._state.serial
            discovery.redefined = earlier
        if self._announced:
            self._announce()

    def close(self) -> None:
        if self._connected:
            self._await(
                self._client.publish(self._availability, "offline", qos=1, retain=True).mid, 0.3
            )
        self._client.on_disconnect = None
        self._client.disconnect()
        self._device.close()

    def _is_state(self, event: Event) -> bool:
        region = self._discovery.regions.get(
            event.region
        )  # It may have gone while its event waited.
        if region and region.rises:  # Its total keeps its meaning, whatever its settings become.
            return bool(event.value) and event.level is not None
        if not region or not event.reading.sure or len(event.text) > _LONGEST_STATE:
            return False
        if event.serial <= self._stored_before and region.name in self._discovery.redefined:
            return False
        if event.serial <= self._redefined_at.get(region.name, -1):
            return False
        if region.numeric and event.number is None:
            if region.name not in self._warned:
                self._warned.add(region.name)
                log.warning(
                    "%s is not one number, so %s keeps its state. Check its roi, digits and decimals.",
                    event.text,
                    self._discovery.topic(region.name),
                )
            return False
        return True

    def _await(self, message: int, seconds: float | None = None) -> None:
        """paho itself sends the message again after each reconnection."""
        with self._answered:
            self._answered.wait_for(lambda: message in self._acknowledged, seconds)

    def _announce(self) -> None:
        for topic, payload in self._discovery.messages():
            self._client.publish(topic, payload, retain=True)

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: Any, *_: Any) -> None:
        if reason != 0:
            self._health.report(
                "broker", f"{self._broker} refuses us. Check the user and the password."
            )
            return
        self._connected, self._announced = True, False
        self._health.report("broker", None)
        self._client.subscribe(self._discovery.own_topics)
        self._last_subscription = self._client.subscribe(STATUS)[1]

    def _on_subscribe(self, _client: Any, _data: Any, message: int, *_: Any) -> None:
        """By the second answer, the broker has sent what it retains under the first topic."""
        if message == self._last_subscription:
            self._announce()
            with self._retaining:
                self._announced = True
                for topic, payload in self._retained.items():
                    self._client.publish(topic, payload, retain=True)

    def _on_loss(self, *_: Any) -> None:
        self._connected = self._announced = False
        if "broker" not in self._health.to_dict()["problems"]:
            self._health.report(
                "broker",
                f"{self._broker} cannot be reached, so events wait. Check its address and, with TLS, --mqtt-ca.",
            )

    def _on_publish(self, _client: Any, _data: Any, message: int, *_: Any) -> None:
        with self._answered:
            self._acknowledged.append(message)
            self._answered.notify_all()

    def _on_message(self, _client: Any, _data: Any, message: Any) -> None:
        if message.topic == STATUS:
            due = message.payload == b"online"
        elif due := message.retain:
            self._discovery.notice(message.topic, message.payload)
        if due and self._announced:  # Or that is about to happen.
            self._announce()


def _state_of(event: Event) -> dict[str, Any]:
    told = {"value": event.text, "number": event.number, "confidence": event.confidence}
    if event.value:
        spelt = f"{event.value.number:.{event.decimals or 0}f}"
        told |= {"value": event.text if event.reading.sure else spelt, **event.value._asdict()}
    return told | {"time": event.stamp}


def _status_of(status: MeterStatus) -> dict[str, Any]:
    """The time is in whole minutes, so that a status is sent no more often."""
    time = status.last_read and stamp(datetime.fromtimestamp(status.last_read // 60 * 60, UTC))
    return {
        "reading": status.value and status.value.number,
        "rate": status.rate,
        "last_reading": time,
        "problem": (status.problem or "ok")[:_LONGEST_STATE],
    }


def _set_up_tls(client: paho.Client, scheme: str, settings: Settings) -> None:
    files = [
        str(file) if file else None
        for file in (settings.mqtt_ca, settings.mqtt_cert, settings.mqtt_key)
    ]
    if scheme != "mqtts":
        if any(files):
            raise UsageError("Certificates are for TLS. Begin the broker's URL with mqtts://.")
        return
    try:
        client.tls_set(files[0], files[1], files[2])
    except (OSError, ValueError) as error:
        raise UsageError(
            f"The certificates for --mqtt do not load ({error}). Give PEM files."
        ) from error
