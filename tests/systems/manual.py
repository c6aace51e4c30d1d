"""Runs the Python examples of each page in DOCS, with the packages in SITE.

Usage: manual.py DOCS SITE
"""

import re
import subprocess
import sys
from pathlib import Path

docs, site = map(Path, sys.argv[1:])
sys.path.insert(0, str(site))
import lenet5  # noqa: E402

assert Path(lenet5.__file__).is_relative_to(site), lenet5.__file__
out = Path("mine").resolve()
subprocess.run(
    [sys.executable, "-m", "lenet5", "export", "modern", "--out", out], cwd=site, check=True
)
for page in sorted(docs.glob("*.md")):
    names = {}
    for code in (
        examples := re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ):
        exec(code, names)
    if examples:
        print(f"Passed: {len(examples)} examples of {page.name}.")
