import math

import numpy as np
import pytest

from edge_runtime.decode.drums import settled, settled_graph
from edge_runtime.decode.graph import Hypothesis, search
from edge_runtime.model.manifest import PAST, SHORT


@pytest.mark.parametrize(
    ("spelt", "value"),
    [
        ("0137", "0137"),
        ("013>", "013"),
        ("01>9>9>", "0199"),
        ("02<0<0<", "0200"),
        ("02<9>9>", "0199"),  # A drum that leads its neighbour,
        ("01>0<0<", "0200"),  # and one that lags.
        ("01>9>0<", "0200"),
        ("02<00", "0200"),
        ("01>99", "0199"),
        ("0<0<0<", "000"),
        ("1>.9>", "1.9"),
    ],
)
def test_a_drum_on_its_way_is_read_with_its_right_neighbour(spelt, value):
    assert settled(spelt) == value


def test_slack_in_a_carry_never_gives_a_wild_value():
    rng = np.random.default_rng(0)
    for value in 1998.5 + 2 * rng.random(500):
        turns = [value % 10]
        for place in (10, 100, 1000):
            turns.insert(0, value // place % 10 + max(0, turns[0] - 9))
        text = ""
        for turn in np.add(turns, rng.uniform(-0.09, 0.09, 4)):
            off = turn - round(turn)
            text += str(round(turn) % 10) + PAST * bool(off > 0.2) + SHORT * bool(off < -0.2)
        assert abs(int(settled(text)) - value) < 0.6, (value, text)


def values(**shares):
    def hypothesis(text, share):
        return Hypothesis(text, -math.log(share), 0, list(range(len(text))))

    graph = settled_graph([hypothesis(*pair) for pair in shares.items()])
    return {one.text: round(math.exp(-one.forward), 2) for one in search(graph)}


def test_spellings_of_one_value_share_their_chances():
    assert values(**{"1>9>": 0.5, "19": 0.3, "79": 0.2}) == {"19": 0.8, "79": 0.2}


def test_a_last_drum_that_stands_halfway_casts_no_doubt():
    assert values(**{"13>": 0.55, "14<": 0.45}) == {"13": 1.0}


def test_a_lone_drum_on_its_way_may_show_either_digit():
    assert values(**{"9>": 1.0}) == {"9": 0.55, "0": 0.45}
