import numpy as np
import pytest

from training import build_lenet5
from training.network import C3_TABLE, initialise, normalise, weighted_layers
from training.prototypes import prototypes

# isort: split
import keras

PAPER = {  # Output, parameters, connections.
    "C1": ((28, 28, 6), 156, 122_304),
    "S2": ((14, 14, 6), 12, 5_880),
    "C3": ((10, 10, 16), 1_516, 151_600),
    "S4": ((5, 5, 16), 32, 2_000),
    "C5": ((1, 1, 120), 48_120, 48_120),
    "F6": ((1, 1, 84), 10_164, 10_164),
    "RBF": ((1, 1, 10), 840, 840),
}
FEEDS = [
    "012",
    "123",
    "234",
    "345",
    "045",
    "015",
    "0123",
    "1234",
    "2345",
    "0345",
    "0145",
    "0125",
    "0134",
    "1245",
    "0235",
    "012345",
]


@pytest.fixture
def model():
    network, rng = build_lenet5(), np.random.default_rng(0)
    initialise(network, rng)
    for weight in network.trainable_weights:
        weight.assign_add(rng.normal(0, 0.03, weight.shape))
    return network


def test_each_layer_is_as_in_the_papers_table(model):
    shape, found = (1, 32, 32, 1), {}
    for name in PAPER:
        layer = model.get_layer(name)
        shape = layer.compute_output_shape(shape)
        found[name] = (shape[1:], layer.count_params(), layer.connections(shape))
    assert found == PAPER
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == 60_000
    assert sum(connections for *_, connections in found.values()) == 340_908


def test_the_prototypes_are_the_papers():
    assert (prototypes("0123456789") > 0).sum(1).tolist() == [
        35,
        27,
        33,
        32,
        41,
        35,
        39,
        25,
        43,
        39,
    ]
    others = prototypes("0123456789abcXYZ€")
    assert ((others[10:, None] != others).sum(2) + 84 * np.eye(17)[10:]).min() > 20


def by_the_formulas(weights, pixels):
    def f(a):
        return 1.7159 * np.tanh(2 * a / 3)

    def correlate(x, kernel):
        return np.array(
            [
                [np.sum(x[i : i + 5, j : j + 5] * kernel) for j in range(len(x) - 4)]
                for i in range(len(x) - 4)
            ]
        )

    def subsample(maps, coefficients, biases):
        return [
            f(c * (x[::2, ::2] + x[1::2, ::2] + x[::2, 1::2] + x[1::2, 1::2]) + b)
            for x, c, b in zip(maps, coefficients, biases, strict=True)
        ]

    w1, b1, w2, b2, w3, b3, w4, b4, w5, b5, w6, b6, targets = weights
    s2 = subsample(
        [f(correlate(pixels * 1.275 / 255 - 0.1, w1[..., 0, m]) + b1[m]) for m in range(6)], w2, b2
    )
    kernels = iter(np.moveaxis(w3, 2, 0))
    s4 = subsample(
        [f(sum(correlate(s2[int(i)], next(kernels)) for i in FEEDS[m]) + b3[m]) for m in range(16)],
        w4,
        b4,
    )
    c5 = f(np.einsum("iyx,yxim->m", s4, w5) + b5)
    return ((f(c5 @ w6[0, 0] + b6) - targets) ** 2).sum(1)


def test_the_forward_pass_follows_the_formulas_and_slides(model):
    line = np.random.default_rng(1).integers(0, 256, (32, 43), np.uint8)
    expected = [by_the_formulas(model.get_weights(), line[:, x : x + 32]) for x in (0, 4, 8)]
    np.testing.assert_allclose(model(normalise(line[None]))[0, 0], expected, rtol=1e-4)


def connected(model):
    """Which S2 maps move each C3 map, found by nudging them."""
    layer, nudges = (
        model.get_layer("C3"),
        np.eye(7, 6, dtype=np.float32)[:, None, None] * np.ones((5, 5, 1), np.float32),
    )
    outputs = np.asarray(layer(nudges))[:, 0, 0]
    return [np.flatnonzero(column).tolist() for column in (outputs[:6] != outputs[6]).T]


def test_absent_connections_stay_absent_through_training_saving_and_loading(model, tmp_path):
    before = weighted_layers(model)[2].kernel.numpy()
    model.compile(keras.optimizers.AdamW(0.05), "mse")
    model.train_on_batch(np.random.default_rng(0).random((8, 32, 32, 1)), np.zeros((8, 1, 1, 10)))
    assert not np.array_equal(before, weighted_layers(model)[2].kernel)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    assert (
        connected(model) == connected(loaded) == C3_TABLE == [list(map(int, row)) for row in FEEDS]
    )
