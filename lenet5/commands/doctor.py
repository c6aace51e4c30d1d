import json
import sys
from dataclasses import asdict

import click

from lenet5.device.parts import try_parts
from lenet5.device.remedies import warnings
from lenet5.device.system import this_system


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def doctor(as_json: bool) -> None:
    """Say what works on this machine, and how to install the rest."""
    system = this_system()
    parts = try_parts(system)
    ok = all(part.ok for part in parts if part.kind == "required" or part.name == "numpy")
    if as_json:
        found = {"system": asdict(system), "parts": list(map(asdict, parts))}
        click.echo(json.dumps({"ok": ok, **found, "warnings": warnings(system)}))
    else:
        click.echo(
            f"Board   {system.board}\nOS      {system.os}, {system.bits}-bit, kernel {system.kernel}"
        )
        click.echo("\n".join([f"Python  {system.python}", *warnings(system), ""]))
        for part in parts:
            click.echo(
                f"{part.kind:9}{part.name:12}{'ok' if part.ok else 'missing':9}{part.detail}"
            )
            if part.remedy:
                click.echo(f"{'':30}{part.remedy}")
    sys.exit(0 if ok else 1)
