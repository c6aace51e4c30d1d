import tomllib
from dataclasses import replace

import numpy as np
import pytest

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from lenet5.config import read_config
from lenet5.editing import draft, saving
from lenet5.editing.merging import ConflictError, merged
from lenet5.editing.turning import turned_box
from lenet5.frames import turned
from lenet5.region import Layout, Region

FILES = {
    "tables": "# Mine.\ndigits = 3\nunit = 'kg'\n\n[regions.a] # First.\nroi = [1, 2, 30, 40]\n\n"
    "[regions.b]\n# Second.\nroi = [5, 6, 70, 80]\npattern = '\\d+'\n",
    "inline": "# Mine.\nunit = 'kg'\n[regions]\na = {roi = [1, 2, 30, 40]}\nb = {digits = 2}\n",
    "dotted": "# Mine.\nregions.a.roi = [1, 2, 30, 40]\nregions.b.digits = 2\nregions.a.max = 5",
    "windows": "\ufeff# Mine.\r\nmodel = 'display'\r\n[regions.a]\r\nmax = 5\r\n[regions.b]\r\n",
    "unnamed": "# Mine.\nsource = '0'\nroi = [1, 2, 30, 40]\ndigits = 3\n",
}
VALUES = {
    "roi": [None, Box(3, 4, 50, 60)],
    "model": ["camera", "display"],
    "unit": [None, "m³", 'a"b'],
    "max": [None, 0, 7.5],
    "table": [False, True],
}


def edited(layout, random):
    regions, origins = [], {}
    for region in [*layout.regions, Region(f"fresh{random.integers(10**6)}")]:
        if random.random() < 0.25:
            continue
        keys = [key for key in VALUES if random.random() < 0.3]
        new = replace(region, **{k: VALUES[k][random.integers(len(VALUES[k]))] for k in keys})
        if random.random() < 0.3:
            new = replace(
                new, **[{"digits": 5, "pattern": None}, {"digits": None}][random.integers(2)]
            )
        if not region.name or random.random() < 0.3:
            new = replace(new, name=f"n{random.integers(10**6)}")
        regions.append(new)
        origins |= {new.name: region.name} if region in layout.regions else {}
    turn = [0, 90, 1.5][random.integers(3)]
    return draft.Draft(replace(layout, rotate=turn, regions=(*regions,) or (Region(),)), origins)


@pytest.mark.parametrize("kind", FILES)
def test_a_saved_file_gives_the_layout_that_was_saved(kind, tmp_path):
    random, path = np.random.default_rng(0), tmp_path / "a.toml"
    for _ in range(15):
        path.write_bytes(FILES[kind].encode())
        for _ in range(2):
            old = read_config(path)[0]
            new = edited(old, random)
            assert saving.save(path, old, new, {}) == []
            assert read_config(path)[0] == new.layout, path.read_text()
        assert "# Mine." in path.read_text()


def test_saving_leaves_the_rest_alone(tmp_path):
    (path := tmp_path / "a.toml").write_text(FILES["tables"])
    old = read_config(path, {"digits": 4})[0]
    path.write_text(FILES["tables"] + "\n[regions.by_hand]\nmax = 1\n")
    new = replace(old, regions=(old.regions[0], replace(old.regions[1], name="c", max=2)))
    flags = saving.save(path, old, draft.Draft(new, {"a": "a", "c": "b"}), {"digits": 4})
    assert (
        flags == ["--digits"] and "# First." in path.read_text() and "# Second." in path.read_text()
    )
    stored = tomllib.loads(path.read_text())
    assert stored["digits"] == 3 and list(stored["regions"]) == ["a", "c", "by_hand"]
    with pytest.raises(Lenet5Error, match="--roi overrides"):
        saving.save(
            path, Layout(), draft.Draft(Layout(90), {None: None}), {"roi": [Box(0, 0, 9, 9)]}
        )


def test_a_change_can_be_sent_twice(tmp_path):
    (path := tmp_path / "a.toml").write_text(FILES["tables"])
    base, random = read_config(path)[0], np.random.default_rng(1)
    for _ in range(100):
        mine = edited(base, random)
        assert merged(base, mine, base) == mine
        assert merged(base, mine, mine.layout).layout == mine.layout


def test_a_box_is_not_saved_on_a_picture_that_another_has_turned():
    base = Layout(regions=(Region("a", Box(1, 2, 30, 40)),))
    mine = replace(base, regions=(*base.regions, Region("b", Box(5, 5, 9, 9))))
    with pytest.raises(ConflictError):
        merged(base, draft.Draft(mine, {"a": "a"}), replace(base, rotate=180))


@pytest.mark.parametrize(("old", "new"), [(0, 90), (270, 0), (90, 270), (0, 8), (350, 95)])
def test_a_box_turns_with_its_picture(old, new):
    picture = np.zeros((240, 320), np.uint8)
    picture[70:90, 180:230] = 255

    def box(angle):
        rows, columns = np.nonzero(turned(picture, angle) > 128)
        return Box.between(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)

    moved = turned_box(box(old), (320, 240), old, new)
    assert np.allclose(moved.centre, box(new).centre, atol=1.5)
    assert (moved.width > moved.height) == (box(new).width > box(new).height)


@pytest.mark.parametrize(
    "region",
    [
        {"roi": "1234"},
        {"roi": [1, 2, 3]},
        {"name": "a b"},
        {"model": "/etc"},
        {"digits": "x"},
        {"max": []},
    ],
)
def test_a_bad_region_is_refused(region):
    told = {"rotate": 0, "reference": None, "checks": [], "regions": [region]}
    with pytest.raises(Lenet5Error):
        draft.from_dict(told, ["camera"])
