"""The pages under review, in their order, and which of them a person has left out."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from edge_runtime.errors import Lenet5Error
from lenet5.documents.pile import PageReference
from lenet5.review.identity import Identity, identities_of
from lenet5.review.item import ReviewItem
from lenet5.review.left_out import LeftOut
from lenet5.review.page_edits import PageEdits


class Items:
    """It has no lock of its own."""

    def __init__(self, work: Path) -> None:
        self._items: dict[str, ReviewItem] = {}
        self._marks, self.left_out = LeftOut(work), set[str]()

    def __iter__(self) -> Iterator[ReviewItem]:
        return iter(self._items.values())

    def __getitem__(self, page: str) -> ReviewItem:
        if not (item := self.get(page)):
            raise Lenet5Error("That page is no longer here.")
        return item

    def get(self, page: str) -> ReviewItem | None:
        return self._items.get(page)

    @property
    def whole(self) -> list[ReviewItem]:
        """Those whose files could be opened."""
        return [item for item in self if not item.leaf.error]

    @property
    def kept(self) -> list[ReviewItem]:
        return [item for item in self if item.id not in self.left_out]

    @property
    def are_read(self) -> bool:
        return all(item.is_read for item in self)

    def add(self, pile: Sequence[PageReference], uploaded: bool, edits: PageEdits) -> None:
        for leaf, identity in zip(pile, identities_of(pile), strict=True):
            key = identity.on
            while key in self._items:  # One file under two names.
                key += "a"
            self._items[key] = ReviewItem(key, identity, leaf, uploaded, edits.of(identity))

    def replace(self, old: ReviewItem, new: Sequence[ReviewItem]) -> None:
        self.replace_all(one for item in self for one in (new if item is old else [item]))

    def replace_all(self, items: Iterable[ReviewItem]) -> None:
        self._items = {item.id: item for item in items}

    def leave_out(self, page: str, is_out: bool) -> None:
        self._marks.set(self[page].identity, is_out, self._identities)

    def find_left_out(self) -> None:
        """Which pages are meant can change with each one that is added or read."""
        marked = self._marks.among(self._identities, self.are_read)
        self.left_out = {item.id for item in self if any(item.identity is one for one in marked)}

    def refresh_left_out(self) -> None:
        if self.are_read:
            self._marks.refresh(self._identities)

    @property
    def _identities(self) -> list[Identity]:
        return [item.identity for item in self]
