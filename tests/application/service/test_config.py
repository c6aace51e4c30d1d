import pytest
from helpers import process, rows, save

from demo.pages import page

REGIONS = r"""
source = "frames"
json = true
log = "out/log.jsonl"
[regions.upper]
roi = [0, 0, 320, 120]
digits = 2
[regions.lower]
roi = "0,120,320,120"
pattern = '9\d+'
"""


@pytest.fixture
def config(tmp_path):
    save(tmp_path / "frames/1.png", page("62", "905"))
    (tmp_path / "a.toml").write_text(REGIONS, "utf-8-sig", newline="\r\n")
    return tmp_path / "a.toml"


def read(*arguments):
    return [
        (row.get("region"), row["lines"][0]["text"])
        for row in rows(process("watch", *arguments).stdout)
    ]


def test_named_regions_with_paths_from_the_file(config):
    assert read("--config", config) == [("upper", "62"), ("lower", "905")]
    assert len(rows((config.parent / "out/log.jsonl").read_text())) == 2


def test_flags_override_the_file(config):
    assert read("--config", config, "--roi", "0,120,320,120") == [(None, "905")]
    upper, (name, text) = read("--config", config, "--digits", 2)
    assert (upper, name, set(text)) == (("upper", "62"), "lower", {"?"})


@pytest.mark.parametrize(
    ("old", "new", "status", "message"),
    [
        ("json = true", "rotat = 90", 2, "unknown key rotat. Did you mean rotate?"),
        ("json = true", "every = nan", 2, "bad value for every"),
        ("json = true", "size = true", 2, "bad value for size"),
        ("json = true", "json = ", 2, "not TOML"),
        ("digits = 2", "rotate = 2", 2, "unknown key regions.upper.rotate"),
        ("digits = 2", "state_class = 'sum'", 2, "bad value for regions.upper.state_class"),
        ("digits = 2", "device_class = 'enum'", 2, "classes for a number"),
        ("digits = 2", "unit = 'm3'", 2, "only as m³"),
        ("'9", "'(9", 2, "regions.lower: The pattern"),
        ("0, 320, 120]", "0, 321, 120]", 1, "regions.upper: The region 0,0,321,120 is not inside"),
    ],
)
def test_a_bad_config_is_named_at_start(config, old, new, status, message):
    config.write_text(REGIONS.replace(old, new))
    assert message in process("watch", "--config", config, status=status).stderr
