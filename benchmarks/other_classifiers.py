"""The paper's table of other classifiers, each with its size and its multiply-adds for one digit.

python -m benchmarks.other_classifiers --data MNIST
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import click
import cv2
import numpy as np
from sklearn.linear_model import SGDClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from training import Convolution, ScaledTanh, Subsampling
from training.glyph_data import GlyphSet, load_glyphs
from training.network import distances, initialise, normalise
from training.stored import open_float_model

# isort: split
import keras

Row = tuple[np.ndarray, int, int]  # Answers on the test set, stored numbers, multiply-adds.
_EPOCHS, _CAFFE_EPOCHS = 20, 11


def _pixels(glyphs: GlyphSet) -> np.ndarray:
    return glyphs.images[:, 2:30, 2:30].reshape(len(glyphs), -1).astype(np.float32) / 255


def _classical(model: Any, training: GlyphSet, test: GlyphSet) -> Row:
    model.fit(_pixels(training), training.classes)
    if isinstance(model, SVC):
        size = model.support_vectors_.size + model.dual_coef_.size
    elif isinstance(model, KNeighborsClassifier):
        size = model.n_samples_fit_ * model.n_features_in_
    elif isinstance(model, MLPClassifier):
        size = sum(weights.size for weights in model.coefs_ + model.intercepts_)
    else:
        size = model.coef_.size + model.intercept_.size
    return model.predict(_pixels(test)), size, size


def _ring(maps: int, inputs: int, seen: Callable[[int], int]) -> list[list[int]]:
    """A connection table in which map m sees `seen(m)` neighbouring inputs."""
    return [sorted((m + step) % inputs for step in range(seen(m))) for m in range(maps)]


def _lenet1() -> list[Any]:
    second = Convolution(12, 5, _ring(12, 4, lambda m: 1 if m < 4 else 2))
    return [Convolution(4, 5), Subsampling(), second, Subsampling(), Convolution(10, 4)]


def _lenet4() -> list[Any]:
    """The paper gives no tables. These sparse ones meet its counts of parameters and connections."""
    third, fifth = _ring(16, 8, lambda _: 4), _ring(120, 16, lambda m: 4 + m % 2)
    twice = keras.layers.Lambda(lambda maps: keras.ops.repeat(maps, 2, -1))
    return [
        Convolution(4, 5),
        twice,
        Subsampling(),
        Convolution(16, 5, third),
        Subsampling(),
        Convolution(120, 5, fifth),
        Convolution(10, 1),
    ]


def _shrunk(images: np.ndarray) -> np.ndarray:
    """The 20×20 box as 16×16, in a field of 28."""
    small = np.stack(
        [cv2.resize(image[1:31, 1:31], (24, 24), interpolation=cv2.INTER_AREA) for image in images]
    )
    return np.pad(small, ((0, 0), (2, 2), (2, 2)))


def _connections(model: keras.Model, side: int) -> int:
    shape, total = (1, side, side, 1), 0
    for layer in model.layers[1:]:
        shape = layer.compute_output_shape(shape)
        total += layer.connections(shape) if hasattr(layer, "connections") else 0
    return total


def _lenet(
    layers: Callable[[], list[Any]], prepare: Callable, training: GlyphSet, test: GlyphSet
) -> Row:
    keras.utils.set_random_seed(0)
    inputs = normalise(prepare(training.images))
    states = pixels = keras.Input(inputs.shape[1:])
    for layer in layers():
        states = layer(states)
        if layer.weights and states.shape[1:] != (1, 1, 10):
            states = ScaledTanh()(states)
    model = keras.Model(pixels, keras.layers.Flatten()(states))
    initialise(model, np.random.default_rng(0))
    _fit(model, inputs, training.classes, 5e-3, _EPOCHS)
    answers = model.predict(normalise(prepare(test.images)), 512, verbose=0).argmax(1)
    return answers, model.count_params(), _connections(model, inputs.shape[1])


def _fit(
    model: keras.Model, inputs: np.ndarray, classes: np.ndarray, peak: float, epochs: int
) -> None:
    rate = keras.optimizers.schedules.CosineDecay(peak, epochs * len(inputs) // 128)
    model.compile(
        keras.optimizers.Adam(rate),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        jit_compile=False,
    )
    model.fit(inputs, classes, 128, epochs, verbose=0)


def _caffe(training: GlyphSet, test: GlyphSet) -> Row:
    """The LeNet of Caffe's MNIST example, for as many pictures as its solver shows."""
    keras.utils.set_random_seed(0)
    layers = keras.layers
    model = keras.Sequential([keras.Input((28 * 28,)), layers.Reshape((28, 28, 1))])
    for maps in (20, 50):  # Its convolutions have no activation.
        model.add(layers.Conv2D(maps, 5))
        model.add(layers.MaxPooling2D())
    for layer in (layers.Flatten(), layers.Dense(500, "relu"), layers.Dense(10)):
        model.add(layer)
    _fit(model, _pixels(training), training.classes, 1e-3, _CAFFE_EPOCHS)
    weighted = (layer for layer in model.layers if layer.weights)
    work = sum(one.count_params() * math.prod(one.output.shape[1:-1]) for one in weighted)
    return model.predict(_pixels(test), 512, verbose=0).argmax(1), model.count_params(), work


def _shipped(_: GlyphSet, test: GlyphSet) -> Row:
    model = open_float_model("paper").model
    size = sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)
    return distances(model, test.images)[:, 0].argmin(1), size, _connections(model, 32)


def _classifiers() -> Iterator[tuple[str, float | str, Callable[[GlyphSet, GlyphSet], Row]]]:
    layered = partial(MLPClassifier, activation="tanh", max_iter=_EPOCHS, random_state=0)
    yield (
        "Linear",
        12.0,
        partial(_classical, SGDClassifier(max_iter=_EPOCHS, tol=None, random_state=0)),
    )
    yield "3 nearest neighbours", 5.0, partial(_classical, KNeighborsClassifier(3))
    yield "784-300-10", 4.7, partial(_classical, layered((300,)))
    yield "784-300-100-10", 3.05, partial(_classical, layered((300, 100)))
    yield "LeNet-1", 1.7, partial(_lenet, _lenet1, _shrunk)
    yield (
        "SVM, degree 4",
        1.1,
        partial(_classical, SVC(C=10, kernel="poly", degree=4, coef0=1, cache_size=2000)),
    )
    yield "LeNet-4", 1.1, partial(_lenet, _lenet4, np.asarray)
    yield "LeNet-5", 0.95, _shipped
    yield "Caffe's LeNet", "", _caffe


@click.command(help=__doc__)
@click.option("--data", required=True)
@click.option("--only", default="", help="Only those whose name holds this.")
def main(data: str, only: str) -> None:
    training, test = load_glyphs([data]), load_glyphs([data], "test")
    click.echo("| Classifier | Paper, % | Ours, % | Stored numbers | Multiply-adds |")
    for name, published, run in (one for one in _classifiers() if only in one[0]):
        answers, size, work = run(training, test)
        click.echo(
            f"| {name} | {published} | {100 * np.mean(answers != test.classes):.2f} | {size:,} | {work:,} |"
        )


if __name__ == "__main__":
    main()
