import numpy as np
import pytest

from edge_runtime.vision.box import Box
from edge_runtime.vision.layer import CentreLine
from edge_runtime.vision.pictures import Picture

Y, X = np.mgrid[:203, :301]  # Odd sides lose a pixel in each halving.
RAMP = ((X + 2 * Y) / 3).round().astype(np.uint8)


@pytest.mark.parametrize("step", [0.5, 1, 2.3, 5])
@pytest.mark.parametrize("path", [[(60, 90), (240, 120)], [(60, 90), (150, 120), (240, 100)]])
def test_each_halving_gives_the_values_that_lie_along_a_line(step, path):
    line = CentreLine(path, 40, step, round(220 / step))
    found = Picture(RAMP).layer(step).along(line, 9, 0)
    x, y = line.points.T - 0.5  # A pixel's value lies at its middle.
    expected = (x + 2 * (y + step * np.arange(-4, 5)[:, None])) / 3
    np.testing.assert_allclose(found, expected, atol=1.5)


def test_past_its_ends_a_straight_line_runs_on_and_a_bent_one_runs_level():
    straight, bent = [(10, 10), (20, 15)], [(10, 10), (20, 15), (30, 25)]
    assert CentreLine(straight, 0, 1, 50).at(39.5) == (40, 25)
    assert [CentreLine(bent, 0, 1, 50).at(column)[1] for column in (0, 24.5, 45)] == [10, 20, 25]


def test_a_part_is_never_empty():
    layer = Picture(RAMP).layer(8)
    assert layer.values.shape == (25, 37)
    assert layer.part(Box(80, 40, 160, 80)).shape == (10, 20)
    assert layer.part(Box(300, 202, 1, 1)).shape == (1, 1)
