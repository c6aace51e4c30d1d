"""llvm-mca's estimate for each multiplying inner loop of the NEON paths. No Pi ran them.

python -m benchmarks.neon_estimates

It needs Debian's gcc-aarch64-linux-gnu and llvm.
"""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

_SOURCES = Path(__file__).parents[1] / "edge_runtime/c"
_CPUS = {"neon": ("cortex-a53", "cortex-a72", "cortex-a76"), "neon_dot": ("cortex-a76",)}
_PRODUCTS = {"smull": 8, "smull2": 8, "smlal": 8, "smlal2": 8, "sdot": 16}  # Of an instruction.
_LOOPS = {
    32: "C5 and F6, one position",
    64: "The finder",
    112: "C1 and C3",
    128: "C5 and F6, four positions",
}
_ITERATIONS = 100


def _output(*command: str, given: str = "") -> str:
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def inner_loops(path: str) -> Iterator[tuple[int, str]]:
    """Yield the products and the instructions of each loop that has no label inside it."""
    assembly = _output("aarch64-linux-gnu-gcc", "-O3", "-S", "-o", "-", str(_SOURCES / f"{path}.c"))
    for _, body in re.findall(
        r"^(\.L\d+):\n((?:\t.*\n)*?)\t(?:b\w+|cbnz)\t(?:\w+, )?\1\n", assembly, re.MULTILINE
    ):
        bytewise = re.findall(r"^\t(\w+)\t.*\.(?:8|16)b", body, re.MULTILINE)
        products = sum(_PRODUCTS.get(name, 0) for name in bytewise)
        if products and "sqrdmulh" not in body:  # Subsampling's loops mostly rescale.
            yield products, body


def main() -> None:
    print("| Path | Loop | Instructions | Products a cycle |")
    for path, cpus in _CPUS.items():
        for products, body in sorted(dict(inner_loops(path)).items()):
            rates = []
            for cpu in cpus:
                report = _output(
                    "llvm-mca",
                    "-mtriple=aarch64",
                    f"-mcpu={cpu}",
                    f"-iterations={_ITERATIONS}",
                    given=body,
                )
                cycles = int(re.findall(r"Total Cycles:\s*(\d+)", report)[0]) / _ITERATIONS
                rates.append(f"{cpu[7:].upper()} {products / cycles:.1f}")
            print(
                f"| {path} | {_LOOPS.get(products, products)} | {len(body.splitlines())} | {', '.join(rates)} |"
            )


if __name__ == "__main__":
    main()
