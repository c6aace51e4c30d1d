"""The messages that make each region a sensor in Home Assistant, and take it out again."""

import json
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from contextlib import suppress
from typing import Any

from lenet5.region import Region

Message = tuple[str, str]  # A topic and its payload, to be retained. An empty one deletes.

STATUS = "homeassistant/status"
_UNNAMED = "reading"
_REMEMBERED = 100  # Sensors that this device once had.
# When these change, Home Assistant would carry its last value over: 1379502 for 13795.02.
_MEANING = ("value_template", "suggested_display_precision")
_EXTRAS: dict[str, dict[str, Any]] = {  # The sensors beside a meter's own.
    "reading": {"icon": "mdi:counter"},
    "rate": {"icon": "mdi:speedometer", "state_class": "measurement"},
    "last_reading": {"device_class": "timestamp", "entity_category": "diagnostic"},
    "problem": {"icon": "mdi:alert-circle-outline", "entity_category": "diagnostic"},
}
_RATE_UNITS = {"Wh": "W", "kWh": "kW", "MWh": "MW"}
_WITHDRAWN = json.dumps(dict.fromkeys(("value", "number", "confidence", "time")))


class Discovery:
    def __init__(
        self,
        device: str,
        regions: Sequence[Region],
        announced: MutableMapping[str, Any],
        sensor_of: Callable[[str | None], str | None] = lambda name: name,
    ) -> None:
        """`announced` outlives a restart, for a broker that forgets its retained messages.

        `sensor_of` gives the name that a region had when its sensor was made.
        """
        self.availability = f"lenet5/{device}/availability"
        self.own_topics = f"homeassistant/sensor/{device}/#"
        self._device, self._announced, self._sensor_of = device, announced, sensor_of
        self.regions = dict[str | None, Region]()
        self._by_sensor = dict[str | None, Region]()
        self.redefined = set[str | None]()  # Regions whose earlier states meant something else.
        self._to_withdraw = list[str | None]()
        self._stale = set[str]()  # Topics of former names, and of what is no meter any more.
        self.set_regions(regions)

    def set_regions(self, regions: Sequence[Region]) -> None:
        """A table is no sensor."""
        old, self.regions = self._by_sensor, {r.name: r for r in regions if not r.table}
        self._by_sensor = {self._sensor_of(name): region for name, region in self.regions.items()}
        names = self._announced.get(self._device, [])
        self._former = [name for name in names if name not in self._by_sensor][-_REMEMBERED:]
        self._announced[self._device] = [*self._former, *self._by_sensor]
        for sensor, region in old.items():
            self._notice(sensor, self._sensor(sensor, region))

    def topic(self, region: str | None) -> str:
        return f"lenet5/{self._device}/{region or _UNNAMED}"

    def messages(self) -> Iterator[Message]:
        """Removals come first, since the unnamed region and one named `reading` share an id."""
        for sensor in self._former:
            yield self._config_topic(sensor), ""
            self._stale.add(f"{self.topic(sensor)}/state")
        while self._to_withdraw:
            yield f"{self.topic(self._to_withdraw.pop())}/state", _WITHDRAWN
        configs = dict(self._configs())
        used = {f"{self.topic(r.name)}/{part}" for r in self.regions.values() for part in _parts(r)}
        yield from ((topic, json.dumps(config)) for topic, config in configs.items())
        # Only now has a renamed sensor left its old topics. It would log an empty state as an error.
        yield from ((topic, "") for topic in sorted(self._stale - used - configs.keys()))
        self._stale.clear()

    def notice(self, topic: str, payload: bytes) -> None:
        """Take what the broker retains of an earlier run, so that `messages` can undo it."""
        sensor = "/".join(topic.split("/")[3:-1]) or None
        with suppress(ValueError, KeyError, TypeError):
            old = json.loads(payload)
            if topic == self._config_topic(sensor) and old["unique_id"] == self._unique_id(sensor):
                self._notice(sensor, old)

    def _notice(self, sensor: str | None, old: dict[str, Any]) -> None:
        topic = str(old.get("state_topic")).removesuffix("/state")
        if topic.startswith(f"lenet5/{self._device}/"):
            self._stale.add(f"{topic}/state")
            if "availability" in old:  # It was a meter.
                self._stale |= {f"{topic}/status", f"{topic}/availability"}
                self._stale |= {self._config_topic(_extra(sensor, key)) for key in _EXTRAS}
        if not (region := self._by_sensor.get(sensor)):
            self._former += [sensor] * (sensor not in self._former)
        elif region.numeric and not (region.rises and _was_a_number(old)):
            new = self._sensor(sensor, region)
            if any(old.get(key) != new.get(key) for key in _MEANING):
                self.redefined.add(region.name)
                self._to_withdraw.append(region.name)

    def _configs(self) -> Iterator[tuple[str, dict[str, Any]]]:
        for sensor, region in self._by_sensor.items():
            yield self._config_topic(sensor), self._sensor(sensor, region)
            for key in _EXTRAS if region.rises else ():
                yield (
                    self._config_topic(_extra(sensor, key)),
                    self._extra_sensor(sensor, region, key),
                )

    def _config_topic(self, sensor: str | None) -> str:
        return f"homeassistant/sensor/{'/'.join(filter(None, (self._device, sensor)))}/config"

    def _unique_id(self, sensor: str | None) -> str:
        return f"lenet5-{self._device}-{sensor or _UNNAMED}"

    def _sensor(self, sensor: str | None, region: Region) -> dict[str, Any]:
        # A state that was retained while the sensor was text may have no number. None is "unknown".
        value = "number | default(none)" if region.numeric else "value"
        topic = self.topic(region.name)
        config: dict[str, Any] = {
            "name": region.name or _UNNAMED,
            "unique_id": self._unique_id(sensor),
            "state_topic": f"{topic}/state",
            "value_template": f"{{{{ value_json.{value} }}}}",
            "json_attributes_topic": f"{topic}/state",
            "availability_topic": self.availability,
            "icon": None if region.device_class else "mdi:counter",
            "unit_of_measurement": region.unit,
            "device_class": region.device_class,
            "state_class": region.state_class,
            "suggested_display_precision": region.decimals if region.numeric else None,
        }
        if region.rises:
            # Home Assistant takes a fall of `total_increasing` for a new meter, and books all of
            # it. Of `total` it books each step, so a correction takes back what was wrong.
            config |= {
                "state_class": "total",
                "value_template": f"{{{{ value_json.total | default(value_json.{value}) }}}}",
                "availability_topic": None,
                "availability": [{"topic": self.availability}, {"topic": f"{topic}/availability"}],
                "availability_mode": "all",
            }
        return self._complete(config)

    def _extra_sensor(self, sensor: str | None, region: Region, key: str) -> dict[str, Any]:
        rate_unit = region.unit and _RATE_UNITS.get(region.unit, f"{region.unit}/h")
        units = {"reading": region.unit, "rate": rate_unit}
        config = {
            "name": f"{region.name or _UNNAMED} {key.replace('_', ' ')}",
            "unique_id": f"{self._unique_id(sensor)}:{key}",
            "state_topic": f"{self.topic(region.name)}/status",
            "value_template": f"{{{{ value_json.{key} }}}}",
            "availability_topic": self.availability,
            "unit_of_measurement": units.get(key),
            "suggested_display_precision": region.decimals if key in units else None,
        }
        return self._complete(config | _EXTRAS[key])

    def _complete(self, config: dict[str, Any]) -> dict[str, Any]:
        names = {"identifiers": [f"lenet5-{self._device}"], "name": self._device}
        config = config | {"device": names | {"model": "lenet5-edge"}}
        return {key: value for key, value in config.items() if value is not None}


def _extra(sensor: str | None, key: str) -> str:
    return f"{sensor or _UNNAMED}--{key}"


def _parts(region: Region) -> tuple[str, ...]:
    return ("state", "status", "availability") if region.rises else ("state",)


def _was_a_number(config: dict[str, Any]) -> bool:
    return "number" in str(config.get("value_template"))
