"""The released way into the command: `python -m edge_runtime`, and an older `lenet5` script."""

import sys
from pathlib import Path

# An editable install keeps the script and the list of packages that it was made with.
sys.path.append(str(Path(__file__).parents[1]))

from lenet5.commands import main

__all__ = ["main"]
