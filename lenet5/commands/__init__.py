"""The `lenet5` command. Each subcommand parses options and prints; the work is done elsewhere."""

import errno
import logging
import os
from importlib import import_module
from typing import Any

import click

from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.video.address import without_logins

_COMMANDS = ("train", "export", "verify", "evaluate", "read", "review", "watch", "bench", "doctor")


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import only the command that is called, which a Pi Zero notices."""
        if cmd_name not in _COMMANDS:
            return None
        # Our matrices are too small for BLAS threads, which would only spin and take memory.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        try:
            return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        except ImportError as error:
            raise click.ClickException(
                f"A package does not load ({error}). Run: lenet5 doctor"
            ) from error

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:  # It may quote an argument.
            raise click.UsageError(without_logins(error.format_message()), error.ctx) from error
        except UsageError as error:
            raise click.UsageError(without_logins(str(error))) from error
        except Lenet5Error as error:
            raise click.ClickException(without_logins(str(error))) from error
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            raise click.ClickException(
                f"{without_logins(str(error))}. Check the path, its permissions and the free space."
            ) from error


@click.group(cls=_Group)
@click.version_option(package_name="lenet5-edge")
def main() -> None:
    """Read handwritten numbers with LeNet-5: train, export, verify, then read or watch."""
    log = logging.getLogger("lenet5")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
