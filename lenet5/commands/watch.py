import logging
import os
import re
import signal
import sys
import threading
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from edge_runtime.errors import UsageError, needs_extra
from edge_runtime.video.steady import HOLD
from lenet5.commands.common import (
    configured,
    layout_flags,
    layout_option,
    layout_options,
    serving_options,
)
from lenet5.keys import EXISTING_FILE, NAME, number, size
from lenet5.service.lamp import LampType
from lenet5.service.service import Service
from lenet5.service.settings import COLLECT_LIMIT, QUEUE, Settings

_FILE = click.Path(dir_okay=False, path_type=Path)
_LAST_WORDS = 0.8  # Seconds that the outputs get after a signal.


def _focus(text: str) -> float | None:
    if text != "auto" and not re.fullmatch(r"[1-9]\d{0,5}(\.\d*)?", text):
        raise ValueError("Give auto, or a distance in centimetres.")
    return None if text == "auto" else float(text)


def _name(text: str) -> str:
    if not NAME.fullmatch(text):
        raise ValueError("Use only letters, digits, _ and -.")
    return text


@click.command()
@click.argument("source", required=False, envvar="LENET5_SOURCE")
@layout_options
@click.option(
    "--size",
    type=size,
    metavar="WxH",
    help="Ask the camera for this size. Larger frames are shrunk.",
)
@layout_option(
    "roi_frame",
    "WxH",
    "The frame size, before turning, that regions refer to.  [default: the first frame's]",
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
@click.option("--lamp", type=LampType(), metavar="gpio:PIN", help="Switch this on for each look.")
@click.option(
    "--hold",
    type=number(0, 60),
    metavar="SECONDS",
    help=f"How long a reading must hold.  [default: {HOLD}]",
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
@click.option("--mqtt-ca", type=EXISTING_FILE, help="Trust this certificate authority.")
@click.option("--mqtt-cert", type=EXISTING_FILE, help="This device's certificate.")
@click.option("--mqtt-key", type=EXISTING_FILE, help="That certificate's key.")
@click.option(
    "--mqtt-queue",
    type=click.IntRange(1, 10**6),
    default=QUEUE,
    show_default=True,
    help="Events that wait for the broker.",
)
@click.option("--id", type=_name, metavar="NAME", help="This device's name on the broker.")
@layout_option("device_class", "CLASS", "For Home Assistant, such as gas or energy.")
@layout_option("state_class", None, "For its statistics. A total_increasing number does not fall.")
@layout_option("max_rate", "X", "The most that the number changes in an hour.")
@layout_option(
    "start", "X", "What a rising meter shows now. It counts only while no value is stored."
)
@serving_options(None)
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
    service, scratch = None, ExitStack()
    try:
        service = Service(settings_of(options))
        if address := service.settings.serve:
            with needs_extra("--serve", "Flask, waitress and tomlkit"):
                from lenet5.editing.editor import Editor
                from lenet5.web import serve
                from lenet5.web.apps import watch_app
            folder = Path(scratch.enter_context(TemporaryDirectory()))
            editor = Editor(service, options["config"], layout_flags(options), folder)
            serve(watch_app(service, editor), *address, service.settings.token)
        complete = _run(service)
    except KeyboardInterrupt:
        for kind in (signal.SIGINT, signal.SIGTERM):
            signal.signal(kind, signal.SIG_IGN)
        if service:
            service.close(_LAST_WORDS)
        scratch.close()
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


def settings_of(options: dict[str, Any]) -> Settings:
    """`options` are those of the running command."""
    layout, options = configured(options)
    if not options["source"]:
        raise UsageError("Give a SOURCE, or set source in the --config file.")
    return Settings(layout=layout, **options)
