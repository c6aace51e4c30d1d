"""The lamp that lights a meter for each look: on a GPIO pin, or behind two addresses."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import click

from edge_runtime.errors import Lenet5Error, needs_extra
from edge_runtime.video.address import Address, parse_address
from edge_runtime.video.health import Health
from edge_runtime.video.sources.failures import secrets_hidden

_ADVICE = 'Give "gpio:17" with your pin\'s number, or { on = "http://…", off = "http://…" }.'


class Addresses(NamedTuple):
    on: Address
    off: Address


class LampType(click.ParamType):
    name = "lamp"

    def convert(self, value: Any, param: Any, ctx: Any) -> int | Addresses:
        if isinstance(value, int | Addresses):
            return value
        if isinstance(value, dict) and value.keys() == {"on", "off"}:
            urls = (str(value[key]) for key in ("on", "off"))
            return Addresses(*(parse_address(url, ("http", "https"), "lamp") for url in urls))
        if pin := re.fullmatch(r"gpio:([0-9]{1,2})", str(value).lower()):
            return int(pin[1])
        self.fail(_ADVICE, param, ctx)


class Lamp:
    def __init__(self, where: int | Addresses, health: Health) -> None:
        self._switch = _on_pin(where) if isinstance(where, int) else partial(_request, where)
        self._health = health
        self._is_on: bool | None = None  # Unknown at first, since a kill may have left it on.

    def set(self, on: bool) -> None:
        """A failure is reported, and the next call tries again."""
        if on is not self._is_on:
            try:
                self._is_on = None
                self._switch(on)
            except Lenet5Error as error:
                self._health.report(
                    "lamp", f"The lamp does not switch {'on' if on else 'off'}. {error}"
                )
            else:
                self._is_on = on
                self._health.report("lamp", None)


def _on_pin(pin: int) -> Callable[[bool], None]:
    with needs_extra("A lamp on a pin", "gpiozero"):
        import gpiozero
    try:
        output = gpiozero.DigitalOutputDevice(pin)
    except (gpiozero.GPIOZeroError, OSError, RuntimeError) as error:
        raise Lenet5Error(
            f"GPIO {pin} does not open for the lamp ({error}). Check the number, and that this "
            "user is in the group gpio."
        ) from error
    return lambda on: output.on() if on else output.off()


def _request(addresses: Addresses, on: bool) -> None:
    from edge_runtime.video.sources import http

    with secrets_hidden(address := addresses.on if on else addresses.off):
        http.request(address)
