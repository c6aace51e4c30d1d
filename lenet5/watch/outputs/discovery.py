"""The messages that make each region a sensor in Home Assistant, and take it out again."""

import json
from collections.abc import Iterator, MutableMapping, Sequence
from typing import Any

from lenet5.region import Region

Message = tuple[str, str]  # A topic and its payload, to be retained. An empty one deletes.

STATUS = "homeassistant/status"
_UNNAMED = "reading"
_REMEMBERED = 100  # Sensors that this device once had.
# When these change, Home Assistant would carry its last value over: 1379502 for 13795.02.
_MEANING = ("value_template", "suggested_display_precision")
_WITHDRAWN = json.dumps(dict.fromkeys(("value", "number", "confidence", "time")))


class Discovery:
    def __init__(
        self, device: str, regions: Sequence[Region], announced: MutableMapping[str, Any]
    ) -> None:
        """`announced` outlives a restart, for a broker that forgets its retained messages."""
        self.availability = f"lenet5/{device}/availability"
        self.own_topics = f"homeassistant/sensor/{device}/#"
        self._device, self._announced = device, announced
        self.regions = dict[str | None, Region]()
        self.redefined = set[str | None]()  # Regions whose earlier states meant something else.
        self._to_withdraw = list[str | None]()
        self.set_regions(regions)

    def set_regions(self, regions: Sequence[Region]) -> None:
        """A table is no sensor."""
        old, self.regions = self.regions, {r.name: r for r in regions if not r.table}
        names = self._announced.get(self._device, [])
        self._former = [name for name in names if name not in self.regions][-_REMEMBERED:]
        self._announced[self._device] = [*self._former, *self.regions]
        for name in old.keys() & self.regions.keys():
            self._compare(name, self._sensor(old[name]))

    def topic(self, region: str | None) -> str:
        return f"lenet5/{self._device}/{region or _UNNAMED}"

    def messages(self) -> Iterator[Message]:
        """Removals come first, since the unnamed region and one named `reading` share an id."""
        for name in self._former:
            yield from self._removal(name)
        while self._to_withdraw:
            yield f"{self.topic(self._to_withdraw.pop())}/state", _WITHDRAWN
        for name, region in self.regions.items():
            yield self._config_topic(name), json.dumps(self._sensor(region))

    def notice(self, topic: str, payload: bytes) -> None:
        """Take what the broker retains of an earlier run, so that `messages` can undo it."""
        name = "/".join(topic.split("/")[3:-1]) or None
        try:
            old = json.loads(payload)
            if topic != self._config_topic(name) or old["unique_id"] != self._unique_id(name):
                return
        except (ValueError, KeyError, TypeError):
            return
        if name not in self.regions:
            self._former += [name] * (name not in self._former)
        else:
            self._compare(name, old)

    def _compare(self, name: str | None, old: dict[str, Any]) -> None:
        new = self._sensor(self.regions[name])
        if self.regions[name].numeric and any(old.get(key) != new.get(key) for key in _MEANING):
            self.redefined.add(name)
            self._to_withdraw.append(name)

    def _removal(self, name: str | None) -> Iterator[Message]:
        yield self._config_topic(name), ""
        if self.topic(name) not in map(self.topic, self.regions):
            yield f"{self.topic(name)}/state", ""

    def _config_topic(self, name: str | None) -> str:
        return f"homeassistant/sensor/{'/'.join(filter(None, (self._device, name)))}/config"

    def _unique_id(self, name: str | None) -> str:
        return f"lenet5-{self._device}-{name or _UNNAMED}"

    def _sensor(self, region: Region) -> dict[str, Any]:
        # A state that was retained while the sensor was text may have no number. None is "unknown".
        value = "number | default(none)" if region.numeric else "value"
        sensor = {
            "name": region.name or _UNNAMED,
            "unique_id": self._unique_id(region.name),
            "state_topic": f"{self.topic(region.name)}/state",
            "value_template": f"{{{{ value_json.{value} }}}}",
            "json_attributes_topic": f"{self.topic(region.name)}/state",
            "availability_topic": self.availability,
            "icon": None if region.device_class else "mdi:counter",
            "unit_of_measurement": region.unit,
            "device_class": region.device_class,
            "state_class": region.state_class,
            "suggested_display_precision": region.decimals if region.numeric else None,
            "device": {
                "identifiers": [f"lenet5-{self._device}"],
                "name": self._device,
                "model": "lenet5-edge",
            },
        }
        return {key: value for key, value in sensor.items() if value is not None}
