"""From one page to its cells: align, read each region, then let ranges and checks choose."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from edge_runtime.decide.doubts import Doubt
from edge_runtime.decide.nbest import NBest
from edge_runtime.decide.priors import by_range
from edge_runtime.engines import Engine, open_engine
from edge_runtime.errors import Lenet5Error, UsageError
from edge_runtime.model.folder import open_model
from edge_runtime.model.manifest import Manifest
from edge_runtime.reader import Pipeline
from edge_runtime.vision.box import Box, checked_roi
from edge_runtime.vision.pictures import Picture
from lenet5.alignment import Placement, Reference
from lenet5.documents.aligned import Aligned, Seen, is_blank
from lenet5.documents.cell import Cell, Table
from lenet5.documents.characters import GLYPH_MODEL
from lenet5.documents.checks import Check
from lenet5.documents.field import Field, read_fields
from lenet5.documents.orientation import upright_tables
from lenet5.documents.page import Page
from lenet5.documents.records import Records
from lenet5.documents.rescoring import by_checks, failed_checks
from lenet5.frames import turned, turned_size
from lenet5.placing import Placer
from lenet5.region import NUMBER_KEYS, Layout, Region, check_columns

VALUE = "value"  # Stands for the name of a region that has none.
_SAME_FORM = 0.75  # The share of a form's landmarks that a page of it shows.


class OtherPageError(Lenet5Error):
    """A page is blank, of another form, or without the table that was asked for."""


class FormReader:
    """Reads pages by one layout. Use one reader in one thread at a time."""

    def __init__(self, layout: Layout, engine: str = "auto") -> None:
        self.layout, self._engine = layout, engine
        self._regions = {region.name or VALUE: region for region in layout.regions}
        check_columns(layout)
        columns = {
            f"columns.{c.name}": c.within(layout.regions[0]) for c in layout.columns if not c.words
        }
        self.rules = self._regions | columns
        self.pipelines = _pipelines(self.rules, engine)
        of_columns = {str(own.name): self.pipelines[key] for key, own in columns.items()}
        self.records = Records(layout.columns, of_columns, layout.checks if layout.columns else ())
        self.names = [name for name, region in self._regions.items() if not region.table]
        self._numbers = {name: self.pipelines[name].numbers for name in self.names}
        self.in_colour = any(
            self.pipelines[name].manifest.kind.in_colour or region.dials
            for name, region in self._regions.items()
        )
        self.checks = [Check(text, self.names) for text in layout.checks if not layout.columns]
        first = layout.regions[0]
        # Whether a page gives lines, and not cells.
        self.is_free = not (first.name or first.boxes or first.table or self.checks)
        self._reference: Reference | None = None
        self._fields: dict[str, Field] = {}
        if layout.reference:
            grey = Picture(layout.reference).decode(1)
            placed = self._placed_regions(grey.shape).values()
            self._reference = Reference(grey, [box for one in placed for box in one.boxes_read])
            self._fields = self._fields_on(grey, filter(self._is_written, self.names))

    def __reduce__(self) -> tuple:
        return FormReader, (self.layout, self._engine)

    def upright(self, picture: Picture) -> Picture:
        """Return the picture in whose pixels a page's boxes are."""
        rotate = self.layout.rotate
        if not rotate:
            return picture
        return Picture(
            turned(picture.decode_colour() if self.in_colour else picture.decode(1), rotate)
        )

    def read(self, picture: Picture, roi: Box | None = None, turn: int | None = None) -> Page:
        """Return the first of `read_all`."""
        return next(self.read_all(picture, roi, turn))

    def read_all(
        self, picture: Picture, roi: Box | None = None, turn: int | None = None
    ) -> Iterator[Page]:
        """Yield one result, or one for each of several forms on the page.

        `roi` replaces the box of a layout that has one region, without a name. `turn` is in degrees
        clockwise. Without it, a page of tables is turned as it reads best.
        """
        if roi and not self.is_free:
            raise Lenet5Error("It has a roi of its own. Leave that out, or the config's regions.")
        picture = self.upright(picture)
        if self._reference:
            for placement in self._placements(picture, self._reference):
                yield self._read(Aligned(picture, placement), roi)
        elif turn is None and not (self.names or self.layout.regions[0].roi):
            yield self._upright_page(picture)
        else:
            yield replace(self._read(_turned(picture, turn or 0), roi), turn=turn or 0)

    def _upright_page(self, picture: Picture) -> Page:
        regions = self._placed_regions(picture.shape)

        def read(turn: int) -> list[Table]:
            is_worth_it = not (turn and is_blank(picture.whole()))
            return self._tables(_turned(picture, turn), regions) if is_worth_it else []

        turn, tables = upright_tables(read)
        return self._with_tables(_turned(picture, turn), Page(turn=turn), tables, regions)

    def _read(self, page: Aligned, roi: Box | None) -> Page:
        regions = self._placed_regions(page.shape)
        if self.is_free:
            pipeline = self.pipelines[VALUE]
            trace = page.trace(pipeline, roi or regions[VALUE].roi, regions[VALUE].dials)
            reading, kept = pipeline.reading(trace), None if page.placement else trace
            advice = list(filter(None, [reading.advice]))
            return Page(reading.lines, placement=page.placement, trace=kept, advice=advice)
        seen = self._seen(page, regions)
        cells = self._decided(seen)
        advice = [
            self._regions[name].about(one.advice)
            for name, one in seen.items()
            if one.advice and not cells[name].sure
        ]
        fields = self.with_cells(Page(advice=advice), cells)
        return self._with_tables(page, fields, self._tables(page, regions), regions)

    def _tables(self, page: Aligned, regions: Mapping[str, Region]) -> list[Table]:
        return [
            self.records.rescored(replace(table, region=region.name))
            for name, region in regions.items()
            if region.table
            for table in page.tables(self.pipelines[name], region.roi, self.records.pipelines)
        ]

    def _with_tables(
        self, aligned: Aligned, page: Page, tables: list[Table], regions: Mapping[str, Region]
    ) -> Page:
        missing = [
            region.about("No table was found.")
            for region in regions.values()
            if region.table and not any(table.region == region.name for table in tables)
        ]
        if missing and not (page.regions or tables):
            raise _other_page(aligned.picture, " ".join(missing))
        page = replace(page, tables=tables, missing=missing, placement=aligned.placement)
        return self.with_cells(page, page.regions)

    def with_cells(self, page: Page, cells: dict[str, Cell]) -> Page:
        """Return the page with these cells for its regions, and its checks made again."""
        lines = [line for cell in cells.values() for line in cell.lines]
        failed = failed_checks(cells, self._numbers, self.checks) + self.records.failures(
            page.tables
        )
        return replace(page, lines=lines, regions=cells, failed_checks=failed)

    def rules_at(self, table: Table, column: int) -> str:
        """Return the key in `rules` and `pipelines` that holds for a column of a table."""
        names = {at: f"columns.{name}" for name, at in self.records.places.items()}
        is_named = self.records.fit(table) and names.get(column) in self.rules
        return names[column] if is_named else table.region or VALUE

    def _placements(self, picture: Picture, reference: Reference) -> list[Placement]:
        grey, other = picture.decode(1), f"It does not match the reference {self.layout.reference}."
        found = (
            reference.find_all(grey) if self._fields else [*filter(None, [reference.find(grey)])]
        )
        if not found:
            raise _other_page(picture, other)
        # A meter shares less with its reference than a page does, since its light changes.
        if not self._fields:
            return found
        if not (alike := [one for one in found if one.fit >= _SAME_FORM]):
            raise OtherPageError(
                f"{other} It shows only {max(one.fit for one in found):.0%} of that, so it may be "
                "another page. If it is the same form, lay it flat, and take a blank copy as the reference."
            )
        fields = [field.roi for field in self._fields.values()]
        if not (same := [one for one in alike if reference.shows_labels(grey, one, fields)]):
            raise OtherPageError(
                f"{other} It has the same boxes under other labels, so it is another page of the form."
            )
        return same

    def _seen(self, page: Aligned, regions: Mapping[str, Region]) -> dict[str, Seen]:
        fields = self._fields
        if not page.placement and (boxed := [n for n in self.names if self._regions[n].boxes]):
            fields = self._fields_on(page.picture.decode(1), boxed)  # It is its own reference.
        seen = read_fields(fields, page)
        seen = {
            n: seen.get(n) or page.cell(self.pipelines[n], regions[n].roi, regions[n].dials)
            for n in self.names
        }
        is_empty = seen and all(one.nbest.texts and not one.nbest.best for one in seen.values())
        if is_empty and not page.placement and not is_blank(page.picture.whole()):
            # With no reference, nothing tells empty fields from boxes that have missed them.
            return {n: one._replace(nbest=one.nbest.doubting(Doubt.CUT)) for n, one in seen.items()}
        return seen

    def _decided(self, seen: Mapping[str, Seen]) -> dict[str, Cell]:
        nbests = {name: by_range(self._numbers[name], one.nbest) for name, one in seen.items()}
        # On another screen of its display, a region shows nothing.
        for name, nbest in nbests.items():
            if not all(
                self.pipelines[n].shows(seen[n].nbest, text) for n, text in self._regions[name].when
            ):
                nbests[name] = NBest({"": 1.0}, nbest.box)
        return {
            name: Cell.of(self.pipelines[name].decided(nbest), nbest.box, seen[name].ink)
            for name, nbest in by_checks(self.checks, self._numbers, nbests).items()
        }

    def _is_written(self, name: str) -> bool:
        region = self._regions[name]
        placed = bool(region.roi or region.boxes) and not (self.is_free or region.dials)
        return placed and self.pipelines[name].manifest.kind.reads_writing

    def _placed_regions(self, shape: tuple[int, ...]) -> dict[str, Region]:
        """Return the regions with their boxes in the pixels of a page, once it is aligned."""
        whole, rotate, placed = Box(0, 0, shape[1], shape[0]), self.layout.rotate, {}
        for name, region in self._regions.items():
            try:
                if region.roi_frame and not self.layout.reference:
                    size = turned_size(whole[2:], rotate)
                    placed[name] = Placer(None, {}).placed(region, size, rotate)
                else:
                    placed[name] = region.placed(lambda box: checked_roi(box, whole))
            except Lenet5Error as error:
                raise Lenet5Error(region.about(error)) from error
        return placed

    def _fields_on(self, grey: np.ndarray, names: Iterable[str]) -> dict[str, Field]:
        regions, whole = self._placed_regions(grey.shape), Picture(grey).box
        return {
            name: Field(
                self.pipelines[name],
                self._glyphs,
                grey,
                regions[name].roi or whole,
                regions[name].boxes,
            )
            for name in names
        }

    @cached_property
    def _glyphs(self) -> tuple[Engine, Manifest]:
        folder = open_model(GLYPH_MODEL)
        return open_engine(self._engine, folder), folder.manifest


def _pipelines(regions: Mapping[str, Region], engine: str) -> dict[str, Pipeline]:
    """Regions that are read alike share a pipeline, and those of one model an engine."""
    folders = {model: open_model(model) for model in {region.model for region in regions.values()}}
    engines = {model: open_engine(engine, folder) for model, folder in folders.items()}
    shared, pipelines = dict[tuple, Pipeline](), {}
    for name, region in regions.items():
        manifest, options = (
            folders[region.model].manifest,
            {k: getattr(region, k) for k in NUMBER_KEYS},
        )
        try:
            if region.boxes and region.table:
                raise UsageError("Give boxes or table, not both.")
            if (region.boxes or region.table) and not manifest.kind.reads_writing:
                raise UsageError(
                    f"boxes and table are for writing, which {region.model} does not read."
                )
            if (key := (region.model, *options.values())) not in shared:
                shared[key] = Pipeline(engines[region.model], manifest, **options)
        except UsageError as error:
            said = f"{name}: {error}" if name.startswith("columns.") else region.about(error)
            raise UsageError(said) from error
        pipelines[name] = shared[key]
    return pipelines


def _turned(picture: Picture, degrees: int) -> Aligned:
    return Aligned(picture, Placement.turning(picture.shape, degrees) if degrees else None)


def _other_page(picture: Picture, reason: str) -> OtherPageError:
    return OtherPageError("The page is blank." if is_blank(picture.whole()) else reason)
