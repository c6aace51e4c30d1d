"""Files that came through the page. Each has a numbered folder, so it keeps its name and place."""

import re
import shutil
from pathlib import Path
from typing import IO

from edge_runtime.errors import Lenet5Error
from lenet5.documents.pile import leaves_of
from lenet5_common import atomic
from lenet5_common.data.types import in_natural_order

LARGEST, IN_ALL = 100_000_000, 2_000_000_000  # Bytes.
_UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|]')


class Uploads:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def files(self) -> list[Path]:
        found = {f.parent.name: f for f in self._folder.glob("[0-9]*/*") if f.is_file()}
        return [found[name] for name in in_natural_order(found)]

    def add(self, name: str, content: IO[bytes], size: int) -> Path:
        """A file that is no picture and no PDF is refused."""
        files = self.files()
        if sum(file.stat().st_size for file in files) + size > IN_ALL:
            raise Lenet5Error(
                f"The uploads have reached their limit of {IN_ALL // 10**9} GB. "
                "Download the sheet, then delete them."
            )
        name = _UNSAFE.sub("_", name).encode(errors="replace")[-200:].decode(errors="ignore")
        whole = Path(name.strip(". ") or "page")
        name, taken = whole.name, {file.name for file in files}
        for number in range(2, len(taken) + 2):  # A phone calls each photo image.jpg.
            name = f"{whole.stem} ({number}){whole.suffix}" if name in taken else name
        folder = self._folder / str(1 + (int(files[-1].parent.name) if files else 0))
        with atomic.new_folder(folder) as draft:
            with (draft / name).open("wb") as file:
                shutil.copyfileobj(content, file)
            try:
                leaves_of(str(draft / name))[0].picture()
            except Lenet5Error as error:
                raise Lenet5Error(str(error).replace(str(draft / name), whole.name)) from error
        return folder / name

    def remove(self, file: Path) -> None:
        shutil.rmtree(file.parent)
