"""Home Assistant's core in this process, and `lenet5 watch` under the Python that is named."""

import asyncio
import json
import logging
import sqlite3
import subprocess
import sys
from contextlib import asynccontextmanager, closing, suppress
from datetime import timedelta
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import mqtt, recorder
from homeassistant.components.energy import data, validate
from homeassistant.components.network import util as network
from homeassistant.components.recorder import statistics
from homeassistant.components.recorder.tasks import StatisticsTask
from homeassistant.helpers import entity_registry
from homeassistant.helpers.event import async_track_state_change_event
from homeassistant.helpers.recorder import async_initialize_recorder
from homeassistant.setup import async_setup_component
from homeassistant.util import dt

from benchmarks.broker import Broker, free_port

GAS, SCALE, OLD, NOTE = (f"sensor.shed_{name}" for name in ("gas", "scale", "old", "note"))
WEEK = "sensor.cellar_gas"
CONFIG = """
source = "frames"
follow = true
state = "state.sqlite"
id = "shed"
[regions.gas]
decimals = 1
unit = "m³"
device_class = "gas"
state_class = "total_increasing"
start = 36.5
[regions.scale]
decimals = 1
unit = "kg"
[regions.{}]
roi = [0, 0, 320, 240]
"""
PROGRESS = """
SELECT (SELECT count(*) FROM notes WHERE topic = 'followed'),  -- Pictures read,
    (SELECT max(id) FROM events) - (SELECT json FROM notes WHERE topic = 'broker')  -- events unsent.
"""
DRAW = "import sys, cv2, demo.pages as d; cv2.imwrite(sys.argv[1], d.page(*sys.argv[2:]))"
DRAW_METER = """
import json, os, sys, cv2
from demo.displays import led
for hour, text in json.loads(sys.argv[2]):
    cv2.imwrite(path := f"{sys.argv[1]}/{hour:03}.png", led(text))
    os.utime(path, (1.7e9 + 3600 * hour,) * 2)
"""
METER = """state = "state.sqlite"
[regions.{name}]
model = "display"
unit = "m³"
device_class = "gas"
state_class = "total_increasing"
decimals = {decimals}
max_rate = {rate}
start = {start}
"""
# For each trial: the m³ truly used, and its runs. The first run, of one picture, is left out here.
# A run has the config's changes, and its pictures after their hours.
TRIALS = {
    "correction": (
        2,
        [({"rate": 60}, [(1, "1244"), (2, "1644"), *((h, "1254") for h in range(3, 11))])],
    ),
    "decimals": (  # The point was in the wrong place.
        0.3,
        [
            ({}, [(1, "1254")]),
            ({"decimals": 2}, [(2, "1254"), (3, "1254"), (4, "1254"), (5, "1264")]),
        ],
    ),
    "finer": (  # The box has gained a drum.
        3,
        [
            ({}, [(1, "1254")]),
            (
                {"decimals": 2},
                [(2, "12540"), (3, "12540"), (4, "12540"), (5, "12587"), (6, "12640")],
            ),
        ],
    ),
    "rename": (2, [({"name": "cellar"}, [(1, "1254")])]),
    "wrap": (3, [({}, [(1, "0004"), (2, "0014"), (3, "0024")])]),
    "replaced": (3, [({}, [(1, "1254"), *((h, "0024") for h in range(2, 9)), (9, "0034")])]),
    "backlog": (24, [({"away": True}, [(h, str(1234 + 10 * h)) for h in range(1, 25)]), ({}, [])]),
    "twice": (
        7,
        [({"once": True}, [(h, str(1234 + 10 * h)) for h in range(1, 8)]), ({"once": True}, [])],
    ),
}


async def until(condition, what):
    for _ in range(1200):
        if condition():
            return
        await asyncio.sleep(0.05)
    raise AssertionError(f"Never: {what}")


@asynccontextmanager
async def home_assistant(folder, port):
    # Or it would ask the kernel for a route to the internet, to learn its own address.
    network.async_get_source_ip = lambda _: "127.0.0.1"
    (folder / "configuration.yaml").write_text("{}")
    hass = core.HomeAssistant(str(folder))
    hass.config.skip_pip = True
    loader.async_setup(hass)
    config = {"http": {"server_host": "127.0.0.1", "server_port": free_port()}, "recorder": {}}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    try:
        await bootstrap.async_load_base_functionality(hass)
        hass.auth = await auth.auth_manager_from_config(hass, [], [])
        async_initialize_recorder(hass)
        for part in ("homeassistant", "http", "recorder", "sensor", "energy"):
            assert await async_setup_component(hass, part, config), part
        assert hass.http.server_host == ["127.0.0.1"]
        await hass.async_start()
        entry = config_entries.ConfigEntry(
            domain="mqtt",
            title="broker",
            data={"broker": "127.0.0.1", "port": port, "protocol": "5"},
            options={},
            source="user",
            version=mqtt.CONFIG_ENTRY_VERSION,
            minor_version=mqtt.CONFIG_ENTRY_MINOR_VERSION,
            unique_id=None,
            discovery_keys={},
            subentries_data=None,
        )
        await hass.config_entries.async_add(entry)
        yield hass
    finally:
        await hass.async_stop(force=True)


class Device:
    def __init__(self, python, folder, port):
        self._python, self._folder, self._url = python, folder, f"mqtt://127.0.0.1:{port}"
        self._shown = 0
        (folder / "frames").mkdir()

    async def show(self, *lines):
        self._shown += 1
        command = [self._python, "-c", DRAW, self._folder / f"frames/{self._shown}.png", *lines]
        await asyncio.to_thread(subprocess.check_call, command)

    async def show_meter(self, name, timed):
        """Return a folder that has gained a picture for each hour and text."""
        (folder := self._folder / name / "frames").mkdir(parents=True, exist_ok=True)
        command = [self._python, "-c", DRAW_METER, folder, json.dumps(timed)]
        await asyncio.to_thread(subprocess.check_call, command)
        return folder

    async def compose_week(self):
        options = ["--seed", "0", "--minutes", "60", "--keep", self._folder, "--compose-only"]
        command = [self._python, "-m", "benchmarks.week", *options]
        await asyncio.to_thread(subprocess.check_call, command)
        return self._folder / "week-0-60"

    @asynccontextmanager
    async def watching(self, second_region):
        (config := self._folder / "a.toml").write_text(CONFIG.format(second_region), "utf-8")
        async with self.running("--config", config):
            yield

    @asynccontextmanager
    async def running(self, *options):
        command = ["-m", "lenet5", "watch", "--mqtt", self._url, *options]
        process = await asyncio.create_subprocess_exec(self._python, *command)
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()


async def announce_as_first_release(hass, name, value):
    """Retain what release f1dc712 left on a broker. It kept no state, and sent no `number`."""
    sensor = {
        "name": name,
        "unique_id": f"lenet5-shed-{name}",
        "state_topic": f"lenet5/shed/{name}/state",
        "value_template": "{{ value_json.value }}",
        "json_attributes_topic": f"lenet5/shed/{name}/state",
        "availability_topic": "lenet5/shed/availability",
        "icon": "mdi:counter",
        "device": {"identifiers": ["lenet5-shed"], "name": "shed", "model": "lenet5-edge"},
    }
    state = {"value": value, "confidence": 0.99, "time": "2026-01-02T00:00:00.000Z"}
    for topic, payload in (
        (f"homeassistant/sensor/shed/{name}/config", json.dumps(sensor)),
        (sensor["state_topic"], json.dumps(state)),
        (sensor["availability_topic"], "online"),
    ):
        await mqtt.async_publish(hass, topic, payload, retain=True)


async def growth(hass, since, sensors):
    """Have the recorder compile its five-minute statistics now, and return the last sums."""
    instance = recorder.get_instance(hass)
    await instance.async_block_till_done()
    period = start = since.replace(minute=since.minute // 5 * 5, second=0, microsecond=0)
    while period <= dt.utcnow():
        instance.queue_task(StatisticsTask(period, False))
        period += timedelta(minutes=5)
    await asyncio.to_thread(instance.block_till_done)  # The async one skips a task under way.
    arguments = (hass, start, None, sensors, "5minute", None, {"sum"})
    found = await instance.async_add_executor_job(statistics.statistics_during_period, *arguments)
    return {sensor: rows[-1]["sum"] for sensor, rows in found.items()}


async def energy_complaints(hass, sensor):
    source = {"type": "gas", "stat_energy_from": sensor}
    manager = await data.async_get_manager(hass)
    await manager.async_update({"energy_sources": data.ENERGY_SOURCE_SCHEMA([source])})
    return (await validate.async_validate(hass)).as_dict()["energy_sources"][0]


def progress(folder):
    with closing(sqlite3.connect(folder / "state.sqlite")) as database:
        return database.execute(PROGRESS).fetchone()


async def tried(hass, device, name):
    """Play a trial's runs, each ended by a kill unless it reads its folder once. Return the m³ used."""
    (true, runs), start = TRIALS[name], 999.4 if name == "wrap" else 123.4
    first, totals = [(0, str(round(10 * start)))], []

    @core.callback
    def note(event):
        if (state := event.data["new_state"]) and state.state[0].isdigit():
            totals.append(float(state.state))

    async_track_state_change_event(hass, f"sensor.{name}_gas", note)
    for number, (changes, timed) in enumerate([({}, first), *runs]):
        frames = await device.show_meter(name, timed)
        keys = {"name": "gas", "decimals": 1, "rate": 6, "start": start} | changes
        (config := frames.with_name("a.toml")).write_text(METER.format(**keys), "utf-8")
        options = [frames, "--id", name, "--config", config, *["--follow"] * ("once" not in keys)]
        options += ["--mqtt", f"mqtt://127.0.0.1:{free_port()}"] * ("away" in keys)
        count = len(list(frames.iterdir()))
        async with device.running(*options) as process:
            if "once" in keys:
                await process.wait()
            elif number:
                await until(lambda f=frames, n=count: progress(f.parent)[0] == n, f"{name} is read")
            wanted = start + true if number == len(runs) else None
            await until(
                lambda w=wanted: totals and abs((w or totals[-1]) - totals[-1]) < 0.01,
                f"{name} is sent: {totals}",
            )
    return true


async def live_a_week(hass, device):
    """Show a composed week of a drum meter, with a kill after each run. Return the m³ truly used."""
    week, shown = await device.compose_week(), []
    truth = json.loads((week / "truth.json").read_text())
    (frames := week / "frames").mkdir()
    async_track_state_change_event(
        hass, WEEK, core.callback(lambda e: shown.append(e.data["new_state"]))
    )

    def all_sent():
        return progress(week) == (len(true_at), 0)

    true_at = {}
    for run in sorted(week.glob("run*")):
        options = (frames, "--follow", "--id", "cellar", "--config", week / "gas.toml")
        async with device.running(*options):
            await until(lambda: shown and shown[-1].state != "unavailable", "the meter is there")
            for file in sorted(run.iterdir()):
                true_at[file.stat().st_mtime] = truth[file.name] / 100
                file.rename(frames / file.name)
            await until(all_sent, f"{run.name} is sent")
        await until(lambda: shown[-1].state == "unavailable", "the meter is away")
    dated = [state for state in shown if state.state[0].isdigit() and "time" in state.attributes]
    pairs = {s.attributes["time"]: s.attributes["number"] for s in dated}
    errors = [n - true_at[dt.parse_datetime(time).timestamp()] for time, n in pairs.items()]
    assert len(pairs) > 30 and max(errors) <= 0.01, errors
    print(f"Passed: none of a week's {len(pairs)} states is more than a step too high.")
    return max(true_at.values()) - min(true_at.values())


async def check(hass, device):
    async def shows(sensor, value):
        await until(lambda: hass.states.is_state(sensor, value), f"{sensor} is {value}")

    async def leaves(sensor):
        registry = entity_registry.async_get(hass)
        await until(
            lambda: not hass.states.get(sensor) and not registry.async_get(sensor),
            f"{sensor} leaves",
        )

    began = dt.utcnow()
    of_trials = {f"sensor.{name}_gas": await tried(hass, device, name) for name in TRIALS}
    truly = await live_a_week(hass, device)
    for name in ("scale", "old"):
        await announce_as_first_release(hass, name, "360")
        await shows(f"sensor.shed_{name}", "360")
    await mqtt.async_publish(hass, "lenet5/shed/availability", "offline", retain=True)
    async with device.watching("note"):
        await leaves(OLD)
        print("Passed: a region that the first release announced leaves.")
        await shows(SCALE, "unknown")
        print("Passed: a sensor that was text does not go on as 360 kg.")
        for lines, number in (
            (["365"], "36.5"),
            (["62", "905"], "36.5"),
            (["504"], "50.4"),
            (["62"], "50.4"),  # Home Assistant would take this fall for a new meter.
        ):
            await device.show(*lines)
            await shows(NOTE, " ".join(lines))
            await shows(GAS, number)
        print("Passed: a region with a unit shows one number, or keeps its last.")
    await shows(GAS, "unavailable")
    async with device.watching("memo"):
        await device.show("905")
        await shows(NOTE, "905")
        await shows(GAS, "90.5")
        print("Passed: a renamed region keeps its sensor.")
        used = await growth(hass, began, {GAS, WEEK, *of_trials})
        for sensor, true in of_trials.items():
            assert abs(used[sensor] - true) < 0.01, (sensor, used[sensor], true)
        print(
            f"Passed: the recorder's sum is the true consumption after each of: {', '.join(TRIALS)}."
        )
        assert round(used[GAS], 6) == 54 and abs(used[WEEK] - truly) <= 0.02, (used, truly)
        print(f"Passed: the statistics show 54 m³, and {used[WEEK]:.2f} of the week's {truly:.3f}.")
        assert await energy_complaints(hass, NOTE), "The validator would take anything."
        assert not (complaints := await energy_complaints(hass, GAS)), complaints
        print("Passed: the energy validator has no complaint.")


async def main(python, folder):
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger().addHandler(logged := BufferingHandler(10_000))
    broker = Broker(folder)
    try:
        async with home_assistant(folder, broker.port) as hass:
            await check(hass, Device(python, folder, broker.port))
            records = logged.buffer.copy()
    finally:
        broker.kill()
    ours = ("mqtt", "sensor", "template")
    said = [r.getMessage() for r in records if any(part in r.name for part in ours)]
    assert not said, said
    print("Passed: Home Assistant logged nothing about the sensors.")


if __name__ == "__main__":
    with TemporaryDirectory() as work:
        asyncio.run(main(sys.argv[1], Path(work)))
