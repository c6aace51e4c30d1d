import io

import numpy as np
import pytest
from helpers import process, save
from review_helpers import opened, rows_of, type_in

from demo import tables
from demo.pages import page
from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5.editing.merging import ConflictError
from lenet5.region import Region
from lenet5_common import data


def test_corrections_outlast_new_names_and_can_be_learnt_from(tmp_path):
    (work := tmp_path / "work").mkdir()
    file = save(tmp_path / "a.png", page("62", "905"))
    top, low = Box(60, 60, 200, 58), Box(60, 122, 200, 58)
    session = opened(work, [file], Region("a", top, max=70), Region("b", low))
    type_in(session, "a", "72,5")
    assert "range" in session.page(session.to_dict()["pages"][0]["id"])["values"][0]["warning"]
    with pytest.raises(ConflictError, match="made that 72,5"):
        type_in(session, "a", "1")
    for text in (".", "=1+1", "1" * 28):
        with pytest.raises(Lenet5Error):
            type_in(session, "b", text)
    assert session.save_sheet() and b"72.5" in (work / "out.csv").read_bytes()
    assert [row.lines for row in data.load(work, "train")] == [("72,5",)]

    moved = file.rename(tmp_path / "b.png")
    session = opened(work, [moved], Region("b", low), Region("renamed", top))
    assert rows_of(session)[1][2:4] == ["905", "72.5"]


def test_lines_and_table_cells_can_be_changed(tmp_path):
    session = opened(tmp_path, [save(tmp_path / "a.png", page("62", "905"))])
    type_in(session, "line 1", "")
    type_in(session, "line 2", "0906")
    assert [row[3] for row in rows_of(session)] == ["value", "0906"]
    type_in(session, "line 1", None, was="")
    assert [row[3] for row in rows_of(session)] == ["value", "62", "0906"]

    picture, _ = tables.compose(shape=(3, 3))
    session = opened(tmp_path, [save(tmp_path / "b.png", picture)], Region(table=True))
    type_in(session, "table 1, row 1, column 1", "=Date")
    type_in(session, "table 1, row 3, column 2", "1,5")
    assert (rows_of(session)[0][0], rows_of(session)[2][1]) == ("'=Date", "1.5")


def test_uploads_keep_their_names_and_order(tmp_path):
    session, ids = opened(tmp_path, []), []
    for name, text in (("image.png", "1"), ("image.png", "2"), ("../a.png", "3"), ("b.png", "1")):
        content = save(tmp_path / "sent.png", page(text)).read_bytes()
        ids.append(session.upload(name, io.BytesIO(content), len(content)))
    for content, size, said in ((b"", 0, "c.png"), (b"%PDF-1.4", 8, "c.png"), (b"", 3e9, "limit")):
        with pytest.raises(Lenet5Error, match=said):
            session.upload("c.png", io.BytesIO(content), size)
    session.leave_out(ids[1], True)
    session = opened(tmp_path, [])
    pages = [(one["name"], one["left_out"]) for one in session.to_dict()["pages"]]
    assert pages == [("image.png", False), ("image (2).png", True), ("_a.png", False)]
    assert ids[3] == ids[0] and len(rows_of(session)) == 3
    session.delete_uploads()
    assert not session.to_dict()["pages"] and not any((tmp_path / "uploads").iterdir())


def test_the_command_refuses_what_would_lose_work(tmp_path):
    save(tmp_path / "mine.png", np.zeros((9, 9), np.uint8))
    for options, said in (
        (["--work", tmp_path], "holds something else"),
        (["--serve", "0.0.0.0:0"], "needs a token"),
        (["--out", tmp_path / "a.ods"], "must end in"),
        (["--config", tmp_path / "nowhere/a.toml"], "does not exist"),
    ):
        assert said in process("review", *options, status=2).stderr
