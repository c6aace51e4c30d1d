import logging
import os
import re
import signal
import sys
import threading
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from edge_runtime.errors import UsageError, needs_extra
from lenet5.commands.common import number, reading_options
from lenet5.watch.config import NAME, read_config
from lenet5.watch.service import Service
from lenet5.watch.settings import (
    COLLECT_LIMIT,
    HOLD,
    QUEUE,
    REGION_KEYS,
    Aim,
    Region,
    Settings,
)

_FILE = click.Path(dir_okay=False, path_type=Path)
_EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)
_LAST_WORDS = 0.8  # Seconds that the outputs get after a signal.
_STATE_CLASSES = ["measurement", "measurement_angle", "total", "total_increasing"]
_NO_NUMBERS = ("date", "enum", "timestamp", "uptime")  # Of Home Assistant's device classes.


def _size(text: str) -> tuple[int, int]:
    if not (found := re.fullmatch(r"([1-9]\d{1,4})[x×,]([1-9]\d{1,4})", text.lower())):
        raise ValueError("Give a width and a height, such as 640x480.")
    return int(found[1]), int(found[2])


def _focus(text: str) -> float | None:
    if text != "auto" and not re.fullmatch(r"[1-9]\d{0,5}(\.\d*)?", text):
        raise ValueError("Give auto, or a distance in centimetres.")
    return None if text == "auto" else float(text)


def _listener(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or int(port) > 65535:
        raise ValueError("Give a port, or an address and a port, such as 8080 or 0.0.0.0:8080.")
    return host.strip("[]") or "127.0.0.1", int(port)


def _name(text: str) -> str:
    if not NAME.fullmatch(text):
        raise ValueError("Use only letters, digits, _ and -.")
    return text


def _unit(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise click.BadParameter("Give a unit, such as kWh.")
    if text in ("m3", "ft3"):
        raise click.BadParameter(f"Home Assistant knows it only as {text[:-1]}³.")
    return text.strip()


def _device_class(text: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", text) or text in _NO_NUMBERS:
        raise click.BadParameter(
            "Give one of Home Assistant's classes for a number, such as gas or energy."
        )
    return text


@click.command()
@click.argument("source", required=False, envvar="LENET5_SOURCE")
@reading_options
@click.option(
    "--size",
    type=_size,
    metavar="WxH",
    help="Ask the camera for this size. Larger frames are shrunk.",
)
@click.option(
    "--rotate",
    type=number(-360, 360),
    default=0,
    metavar="DEGREES",
    help="Turn each frame clockwise.",
)
@click.option(
    "--roi-frame",
    type=_size,
    metavar="WxH",
    help="The frame size, before turning, that regions refer to.  [default: their first frame's]",
)
@click.option("--follow", is_flag=True, help="Stay on a folder, and read its new pictures.")
@click.option("--focus", type=_focus, metavar="auto|CM")
@click.option(
    "--every",
    type=number(0, 86400),
    default=0,
    metavar="SECONDS",
    help="Look at a calm scene only this often.",
)
@click.option(
    "--hold",
    type=number(0, 60),
    metavar="SECONDS",
    help=f"How long a reading must hold.  [default: {HOLD}]",
)
@click.option(
    "--config",
    type=_EXISTING,
    metavar="FILE.toml",
    help="These options, and named regions. Flags override it.",
)
@click.option(
    "--log",
    type=_FILE,
    metavar="FILE",
    help="Append events to a .csv file, or to any other as JSON lines.",
)
@click.option(
    "--state",
    type=_FILE,
    metavar="FILE",
    help="Keep events in this SQLite file. A live source has a default place.",
)
@click.option(
    "--mqtt",
    envvar="LENET5_MQTT",
    show_envvar=True,
    metavar="URL",
    help="mqtt://HOST, or mqtts://HOST for TLS.",
)
@click.option("--mqtt-user", envvar="LENET5_MQTT_USER", show_envvar=True)
@click.option("--mqtt-password", envvar="LENET5_MQTT_PASSWORD", show_envvar=True)
@click.option("--mqtt-ca", type=_EXISTING, help="Trust this certificate authority.")
@click.option("--mqtt-cert", type=_EXISTING, help="This device's certificate.")
@click.option("--mqtt-key", type=_EXISTING, help="That certificate's key.")
@click.option(
    "--mqtt-queue",
    type=click.IntRange(1, 10**6),
    default=QUEUE,
    show_default=True,
    help="Events that wait for the broker.",
)
@click.option("--id", type=_name, metavar="NAME", help="This device's name on the broker.")
@click.option("--unit", type=_unit, metavar="TEXT", help="The number's unit in Home Assistant.")
@click.option("--device-class", type=_device_class, metavar="CLASS", help="Such as gas or energy.")
@click.option("--state-class", type=click.Choice(_STATE_CLASSES), help="For its statistics.")
@click.option("--serve", type=_listener, metavar="[HOST:]PORT", help="Serve the set-up page.")
@click.option(
    "--token", envvar="LENET5_TOKEN", show_envvar=True, help="Needed to serve beyond loopback."
)
@click.option(
    "--collect",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Save unsure lines to learn from.",
)
@click.option(
    "--collect-limit",
    type=number(0.001, 1e6),
    default=COLLECT_LIMIT,
    show_default=True,
    metavar="MB",
)
def watch(**options: Any) -> None:
    """Read a camera feed, and report each change of its steady reading.

    SOURCE is a USB camera's index or device, picamera, an RTSP or HTTP URL, a video file,
    a folder of pictures, or - for MJPEG on standard input.
    """
    for kind in (signal.SIGINT, signal.SIGTERM):
        signal.signal(kind, signal.default_int_handler)
    service = None
    try:
        service = Service(_settings(click.get_current_context(), options))
        if address := service.settings.serve:
            with needs_extra("--serve", "Flask, waitress and tomlkit"):
                import tomlkit  # noqa: F401  (Better missed now than at the first save.)

                from lenet5.watch.web import serve
            serve(service, *address)
        complete = _run(service)
    except KeyboardInterrupt:
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, signal.SIG_IGN)
        if service:
            service.close(_LAST_WORDS)
        os._exit(0)  # An orderly exit would wait for a thread that hangs in a driver or a pipe.
    if service.outputs.stdout.closed:
        os._exit(0)
    sys.exit(0 if complete else 1)


def _run(service: Service) -> bool:
    """Read on another thread, so that this one can always answer a signal."""
    outcome: Future[None] = Future()

    def work() -> None:
        try:
            service.run()
            outcome.set_result(None)
        except BaseException as error:
            outcome.set_exception(error)

    worker = threading.Thread(target=work, name="reader", daemon=True)
    worker.start()
    while worker.is_alive() and not service.outputs.unheard:
        worker.join(0.2)
    complete = service.close(None)
    if skipped := service.health.to_dict()["corrupt_frames"]:
        logging.getLogger("lenet5").warning("Skipped %d corrupt frames.", skipped)
    if outcome.done():
        outcome.result()
    return complete and not service.skipped


def _settings(context: click.Context, options: dict[str, Any]) -> Settings:
    """A flag wins over the environment, and that over the file."""
    given = {
        name
        for name in options
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT
    }
    own_shape, named = given & {"pattern", "digits"}, list[Region]()
    if options["config"]:
        keys = {
            p.opts[0].lstrip("-").replace("-", "_"): p
            for p in context.command.params
            if p.name != "config"
        }
        stored, named = read_config(options["config"], keys)
        overridden = given | ({"pattern", "digits"} if own_shape else set())
        overridden |= {"roi_frame"} if "roi" in given else set()  # It belongs to the file's roi.
        options |= {name: value for name, value in stored.items() if name not in overridden}
    if not options["source"]:
        raise UsageError("Give a SOURCE, or set source in the --config file.")
    whole = Region(None, **{key: options.pop(key) for key in REGION_KEYS})
    regions = tuple(_completed(region, whole, bool(own_shape)) for region in named)
    aim = Aim(options.pop("rotate") % 360, regions if regions and "roi" not in given else (whole,))
    return Settings(aim=aim, **options)


def _completed(region: Region, whole: Region, reshape: bool) -> Region:
    """Give a region the general keys that it lacks. `pattern` and `digits` count as one key."""
    lacking = {key for key in REGION_KEYS if getattr(region, key) is None} - {"roi"}
    shape = {"pattern", "digits"}
    taken = lacking | shape if reshape or shape <= lacking else lacking - shape
    return replace(region, **{key: getattr(whole, key) for key in taken})
