"""The C file of `export --c` on an emulated Cortex-M0 and M4: exactness, memory and instructions.

python -m benchmarks.microcontroller [--model modern] [--data mnist] [--level=-O2]

It needs gcc-arm-none-eabi and qemu-system-arm. Instructions are not cycles: a load or a taken branch
takes two or three, and a board's flash may add waits.
"""

import argparse
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from edge_runtime.engines.numpy_engine import NumpyEngine
from edge_runtime.model.folder import PARITY, open_model
from edge_runtime.model.network import FIELD
from edge_runtime.parity.record import read_record
from export.c_writer import WORK_BYTES, write_c
from lenet5_common import data
from lenet5_common.data.glyphs import single_glyphs

CONNECTIONS = 340_908  # As the paper counts them, with ten outputs.
WARNINGS = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Wconversion", "-Werror")
CORES = {  # QEMU's board, and the compiler's options.
    "Cortex-M0": ("microbit", ("-mcpu=cortex-m0",)),
    "Cortex-M4": ("mps2-an386", ("-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16")),
}
_BOARD = Path(__file__).parent / "board"


@dataclass(frozen=True)
class Run:
    distances: np.ndarray
    nearest: np.ndarray
    instructions: float  # For one input.
    stack: int  # In bytes, as are the next two.
    ram: int  # The work buffer, the stack and any static variables.
    flash: int  # With the compiler's own routines for floats.


def emulate(source: Path, core: str, pixels: np.ndarray, level: str = "-O2") -> Run:
    """Build the folder that `write_c` made, and classify uint8 [N, 32, 32] on the core."""
    machine, options = CORES[core]
    gcc = ["arm-none-eabi-gcc", "-mthumb", *options, level, *WARNINGS, "-nostdlib", f"-I{source}"]
    with TemporaryDirectory() as scratch:

        def run(*command: object) -> str:
            arguments = list(map(str, command))
            return subprocess.check_output(
                arguments, cwd=scratch, text=True, stdin=subprocess.DEVNULL, timeout=1800
            )

        run(*gcc, "-c", source / "lenet5_model.c")
        run(*gcc, "-Wl,-e,lenet5_classify", "lenet5_model.o", "-lgcc", "-o", "alone")
        text, initialised, zeroed = map(int, run("arm-none-eabi-size", "alone").split()[6:9])
        files = (_BOARD / "board.c", source / "example.c", "lenet5_model.o", "-lgcc")
        run(*gcc, "-DLENET5_NO_MAIN", "-T", _BOARD / "board.ld", *files, "-o", "board")
        Path(scratch, "inputs").write_bytes(pixels.tobytes())
        qemu = ("qemu-system-arm", "-M", machine, "-display", "none", "-icount", "shift=4")
        run(*qemu, "-semihosting", "-kernel", "board")
        results = np.fromfile(Path(scratch, "results"), "<u4").reshape(len(pixels), -1)
    nearest, ticks, ticks_a_million, stacks = results[:, -4:].T
    stack = int(stacks.max())
    return Run(
        results[:, :-4].view("<f4"),
        nearest,
        1e6 * ticks.mean() / ticks_a_million[0],
        stack,
        WORK_BYTES + stack + initialised + zeroed,
        text + initialised,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="modern")
    parser.add_argument("--data", help="Glyphs, whose test split is run. Else the model's own.")
    parser.add_argument("--level", default="-O2")
    options = parser.parse_args()
    model = open_model(options.model)
    pixels = read_record(model.path / PARITY).inputs[:100, :, :FIELD]
    if options.data:
        pixels = single_glyphs(data.load(options.data, "test")).images
    expected = NumpyEngine(model.network).run(pixels)[:, 0]
    with TemporaryDirectory() as scratch:
        write_c(source := Path(scratch, "c"), model.network, model.manifest, pixels)
        for core in CORES:
            run = emulate(source, core, pixels, options.level)
            print(
                f"{core}, emulated, {options.level}: "
                f"{(run.distances == expected).all(1).sum()} of {len(pixels)} bit-exact, "
                f"{run.instructions:,.0f} instructions ({run.instructions / CONNECTIONS:.2f} a connection), "
                f"{run.ram:,} bytes of RAM ({run.stack} of stack), {run.flash:,} of flash"
            )


if __name__ == "__main__":
    main()
