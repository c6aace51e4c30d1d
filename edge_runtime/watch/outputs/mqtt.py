"""Events to an MQTT broker, and sure readings to Home Assistant. docs/watch.md lists the topics."""

import hashlib
import json
import re
import socket
import threading
from collections import deque
from pathlib import Path
from typing import Any

from paho.mqtt import client as paho

from edge_runtime.errors import UsageError
from edge_runtime.watch.address import parse_address
from edge_runtime.watch.event import Event
from edge_runtime.watch.health import Health, log
from edge_runtime.watch.outputs.output import Output
from edge_runtime.watch.settings import Settings

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_UNNAMED = "reading"
_LONGEST_STATE = 255  # Home Assistant's limit.
_HOME_ASSISTANT = "homeassistant/status"


def default_id() -> str:
    """Every new Pi is called raspberrypi, so its name alone would not tell two apart."""
    machine = Path("/etc/machine-id")
    digest = hashlib.sha256(b"lenet5" + (machine.read_bytes() if machine.exists() else b""))
    return f"{re.sub(r'[^A-Za-z0-9_-]', '-', socket.gethostname())[:40]}-{digest.hexdigest()[:6]}"


class Mqtt(Output):
    name = "MQTT queue"

    def __init__(self, settings: Settings, health: Health) -> None:
        address = parse_address(str(settings.mqtt), _PORTS, "broker")
        self._id, self._broker, self._health = settings.id or default_id(), address.shown, health
        self.backlog = settings.mqtt_queue
        self._regions = [region.name for region in settings.view.regions]
        self._availability = f"lenet5/{self._id}/availability"
        self._retained = {self._availability: "offline"}  # A broker that restarts may forget these.
        self._retaining = threading.Lock()
        self._acknowledged, self._answered = deque[int](maxlen=256), threading.Condition()
        self._connected = False
        # The callbacks take the arguments of paho 1.6, which Debian 12 ships, and of 2.
        version = [paho.CallbackAPIVersion.VERSION2] if hasattr(paho, "CallbackAPIVersion") else []
        self._client = client = paho.Client(*version, f"lenet5-{self._id}")  # type: ignore[call-arg, arg-type]
        if user := settings.mqtt_user or address.user:
            client.username_pw_set(user, settings.mqtt_password or address.password or None)
        _set_up_tls(client, address.scheme, settings)
        client.will_set(self._availability, "offline", qos=1, retain=True)
        client.on_connect, client.on_publish = self._on_connect, self._on_publish
        client.on_disconnect = client.on_connect_fail = self._on_loss
        client.on_message = self._on_message
        client.reconnect_delay_set(1, 10)
        client.connect_async(address.host, address.port or _PORTS[address.scheme], keepalive=15)
        client.loop_start()
        log.info("Publishing to %s under lenet5/%s.", self._broker, self._id)

    def write(self, event: Event) -> None:
        """Return once the broker has the event. With one message under way, order is kept."""
        topic = self._topic(event.region)
        self._await(self._client.publish(f"{topic}/event", json.dumps(event.to_dict()), qos=1).mid)
        if event.reading.sure and len(event.text) <= _LONGEST_STATE:
            state = json.dumps(
                {
                    "value": event.text,
                    "number": event.number,
                    "confidence": event.confidence,
                    "time": event.stamp,
                }
            )
            with self._retaining:
                self._retained[f"{topic}/state"] = state
                sent = self._client.publish(f"{topic}/state", state, qos=1, retain=True)
            self._await(sent.mid)

    def set_available(self, available: bool) -> None:
        """A reading is not to be trusted while the camera is away."""
        word = "online" if available else "offline"
        if self._retained[self._availability] != word:
            with self._retaining:
                self._retained[self._availability] = word
                self._client.publish(self._availability, word, retain=True)

    def close(self) -> None:
        if self._connected:
            self._await(
                self._client.publish(self._availability, "offline", qos=1, retain=True).mid, 0.3
            )
        self._client.on_disconnect = None
        self._client.disconnect()

    def _topic(self, region: str | None) -> str:
        return f"lenet5/{self._id}/{region or _UNNAMED}"

    def _await(self, message: int, seconds: float | None = None) -> None:
        """paho itself sends the message again after each reconnection."""
        with self._answered:
            self._answered.wait_for(lambda: message in self._acknowledged, seconds)

    def _announce(self) -> None:
        for region in self._regions:
            sensor = {
                "name": region or _UNNAMED,
                "unique_id": f"lenet5-{self._id}-{region or _UNNAMED}",
                "state_topic": f"{self._topic(region)}/state",
                "value_template": "{{ value_json.value }}",
                "json_attributes_topic": f"{self._topic(region)}/state",
                "availability_topic": self._availability,
                "icon": "mdi:counter",
                "device": {
                    "identifiers": [f"lenet5-{self._id}"],
                    "name": self._id,
                    "model": "lenet5-edge",
                },
            }
            place = "/".join(filter(None, (self._id, region)))
            self._client.publish(
                f"homeassistant/sensor/{place}/config", json.dumps(sensor), retain=True
            )

    def _on_connect(self, _client: Any, _data: Any, _flags: Any, reason: Any, *_: Any) -> None:
        if reason != 0:
            self._health.report(
                "broker", f"{self._broker} refuses us. Check the user and the password."
            )
            return
        self._connected = True
        self._health.report("broker", None)
        self._client.subscribe(_HOME_ASSISTANT)
        self._announce()
        with self._retaining:
            for topic, payload in self._retained.items():
                self._client.publish(topic, payload, retain=True)

    def _on_loss(self, *_: Any) -> None:
        self._connected = False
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
        if message.payload == b"online":
            self._announce()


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
