"""The instructions that a Cortex-A53 runs for a frame and for a meter, and what a Pi may make of them.

python -m benchmarks.instructions --data FOLDER [--checkout FOLDER]

It needs Debian 12's qemu-user, and the ARM system that `make test-arm` unpacks.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from benchmarks.displays import rows_of
from benchmarks.speed import saved_frames

_HERE = Path(__file__).parent
_ROOT = Path(os.environ.get("LENET5_ARM_CACHE", _HERE.parent / "build/arm")) / "arm64"
_NETWORK, _NOT_READING = {"paths", "portable", "neon", "neon_dot"}, {"avx2", "vnni", "delegate"}
# Each one's clock in GHz, and the instructions a cycle that it is assumed to keep up.
_PIS = {"2": (0.9, 0.4), "Zero 2": (1.0, 0.6), "3": (1.2, 0.6), "4": (1.5, 1.0), "5": (2.4, 1.8)}


def built_for_arm(checkout: Path, site: Path) -> Path:
    for package in ("edge_runtime", "models"):
        shutil.copytree(checkout / package, site / package, ignore=shutil.ignore_patterns("*.so"))
    sources = sorted((site / "edge_runtime/c").glob("*.c"))
    for name, files in (
        ("_lenet5.so", [file for file in sources if file.stem in _NETWORK]),
        ("_reading.so", [file for file in sources if file.stem not in _NETWORK | _NOT_READING]),
    ):
        command = ["aarch64-linux-gnu-gcc", "-O3", "-shared", "-fPIC", "-o", name]
        subprocess.run([*command, *files, "-lm"], cwd=sources[0].parent, check=True)
    return site


def counts(site: Path, plugin: Path, tasks: list[tuple[str, list]]) -> list[np.ndarray]:
    """Return the millions of instructions for each picture of each task."""
    libraries = _ROOT / "usr/lib/aarch64-linux-gnu"
    found = (libraries / "blas", libraries / "lapack", libraries, _ROOT / "lib/aarch64-linux-gnu")
    variables = {"PYTHONPATH": site, "PYTHONHOME": _ROOT / "usr"}
    command = ["qemu-aarch64", "-cpu", "cortex-a53", "-plugin", str(plugin), "-L", str(_ROOT)]
    for name, value in (*variables.items(), ("LD_LIBRARY_PATH", ":".join(map(str, found)))):
        command += ["-E", f"{name}={value}"]
    command += [str(_ROOT / "usr/bin/python3.11"), "-P", str(_HERE / "qemu/guest.py")]
    said = subprocess.check_output(command, input=json.dumps(tasks), text=True)
    before, after = np.array(said.split(), float).reshape(-1, 2).T
    return np.split((after - before) / 1e6, np.cumsum([len(own) for _, own in tasks])[:-1])


@click.command(help=__doc__)
@click.option("--data", required=True, type=click.Path(exists=True, path_type=Path))
@click.option(
    "--checkout", type=click.Path(exists=True, path_type=Path), help="Count this one too."
)
def main(data: Path, checkout: Path | None) -> None:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        plugin = scratch / "counter.so"
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-o", plugin, _HERE / "qemu/counter.c"], check=True
        )
        frames = [(file, None) for file in saved_frames(data / "photos/dev.jsonl", scratch)]
        meters = [(str(row["file"]), row["roi"]) for row in rows_of(data, "displays/water")[::10]]
        pis = " | ".join(f"Pi {pi}, ms" for pi in _PIS)
        click.echo(f"| Checkout | Picture | Median, millions | p95 | {pis} |")
        for number, folder in enumerate(filter(None, (_HERE.parent, checkout))):
            site = built_for_arm(folder, scratch / str(number))
            found = counts(site, plugin, [("camera", frames), ("display", meters)])
            for title, own in zip(("A frame", "A meter"), found, strict=True):
                median, slow = np.percentile(own, (50, 95))
                times = " | ".join(f"{median / clock / pace:.0f}" for clock, pace in _PIS.values())
                click.echo(f"| {folder.name} | {title} | {median:.1f} | {slow:.1f} | {times} |")


if __name__ == "__main__":
    main()
