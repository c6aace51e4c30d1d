"""The board, the operating system and the Python that runs on them."""

import platform
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class System:
    board: str
    os: str
    bits: int  # Of this Python, which decides what wheels fit. The kernel's may differ.
    kernel: str
    python: str
    has_apt: bool
    sees_apt: bool  # Whether this Python imports the packages that apt installs.

    @property
    def arm32(self) -> bool:
        return self.bits == 32 and self.kernel.startswith(("arm", "aarch64"))

    @property
    def is_pi(self) -> bool:
        return self.board.startswith("Raspberry Pi")


def this_system() -> System:
    os_name = platform.system()
    with suppress(OSError):
        os_name = platform.freedesktop_os_release()["PRETTY_NAME"]
    return System(
        _board(),
        os_name,
        8 * struct.calcsize("P"),
        platform.machine(),
        platform.python_version(),
        Path("/usr/bin/apt").exists(),
        "/usr/lib/python3/dist-packages" in sys.path,
    )


def _board() -> str:
    with suppress(OSError):
        return Path("/proc/device-tree/model").read_text().rstrip("\0")
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.machine()
