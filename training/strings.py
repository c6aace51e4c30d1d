"""Training on whole strings: batches of strips, and the loss that needs only their text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import cv2
import numpy as np
import tensorflow as tf

from edge_runtime.decode.sweep import ink_weights, rubbish_scores
from edge_runtime.model.network import FIELD, STEP, positions
from training.network import normalise
from training.synthesis.strips import Sample, Sign, steps_needed

BATCH_WIDTH = 6144  # Pixels: about 85 strips.
_FRAME_WEIGHT = 0.5  # Of rejection at each position, beside rejection of the whole strip.
_SIGN_WEIGHT = 8  # Signs and marks are rare, and have little ink.
_LENIENCE = 0.35
_OVERLAP = 16  # Pixels of blank margin that neighbours share.
_BEND = 14  # Pixels over which a bend changes.


class Batch(NamedTuple):
    """Strips side by side in one line, so that any mix of widths costs no padding."""

    line: np.ndarray  # float32 [1, 32, W, 1].
    places: np.ndarray  # int32 [N, T]: each strip's own positions along the line.
    weights: np.ndarray  # float32 [N, T]: the share of its ink at each.
    lengths: np.ndarray  # int32 [N]: how many it has.
    texts: np.ndarray  # int32 [N, L], padded with -1.
    rubbish: np.ndarray  # float32 [N].
    signs: np.ndarray  # float32 [N, T]: 1 where a sign stands,
    marks: np.ndarray  # and where that is a mark that changes the number.


def _varied(sample: Sample, noise: np.ndarray) -> Sample:
    """Stretch, scale, shear, tilt and move a strip, and vary its contrast."""
    stretch, scale, shear, tilt, across, down, gain, floor = noise.tolist()
    old = sample.pixels.shape[1]
    zoom_y = 1 + 0.11 * scale
    zoom_x = zoom_y * (1 + 0.15 * stretch)
    least = FIELD + STEP * steps_needed(sample.text or "")
    width = max(least, STEP * round(((old - FIELD) * zoom_x + FIELD + 2) / STEP))
    shear, tilt = 0.2 * shear, tilt * min(0.07, 3 / old)
    x = width / 2 + 2 * across - zoom_x * old / 2 - shear * FIELD / 2
    y = FIELD / 2 + 1.6 * down - zoom_y * FIELD / 2 - tilt * old / 2
    matrix = np.array([[zoom_x, shear, x], [tilt, zoom_y, y]])
    pixels = cv2.warpAffine(sample.pixels, matrix, (width, FIELD))
    floor = 45 * max(floor, 0)
    pixels = cv2.addWeighted(pixels, 1.08 + 0.25 * gain + floor / 255, pixels, 0, -floor)
    x += shear * FIELD / 2
    signs = (Sign(x + zoom_x * a, x + zoom_x * b, is_mark) for a, b, is_mark in sample.signs)
    return Sample(pixels, sample.text, tuple(signs))


def _bent(line: np.ndarray, rng: np.random.Generator, pixels: float) -> np.ndarray:
    """Move each pixel by about this much, and its neighbours alike."""
    width = line.shape[1]
    knots = rng.standard_normal((2, FIELD // _BEND + 1, width // _BEND), np.float32) * pixels
    x, y = (cv2.resize(field, (width, FIELD), interpolation=cv2.INTER_CUBIC) for field in knots)
    x += np.arange(width, dtype=np.float32)
    y += np.arange(FIELD, dtype=np.float32)[:, None]
    return cv2.remap(line, x, y, cv2.INTER_LINEAR)


def make_batch(
    samples: Sequence[Sample], labels: Sequence[str], rng: np.random.Generator, strength: float
) -> Batch:
    """Distort as many of `samples` as fit in a line."""
    strips, starts, spans = list[np.ndarray](), [0], []
    for sample, noise in zip(
        samples, rng.uniform(-strength, strength, (len(samples), 8)), strict=True
    ):
        strip = (varied := _varied(sample, noise)).pixels
        if strips and starts[-1] + strip.shape[1] > BATCH_WIDTH:
            break
        spans += [(len(strips), *span) for span in varied.signs]
        strips.append(strip)
        starts.append(starts[-1] + strip.shape[1] - _OVERLAP)
    line = np.zeros((1, FIELD, max(BATCH_WIDTH, strips[0].shape[1])), np.uint8)
    for strip, start in zip(strips, starts, strict=False):
        place = line[0, :, start : start + strip.shape[1]]
        np.maximum(place, strip, out=place)
    line = _bent(line[0], rng, 0.8 * strength)[None]
    lengths = np.array([positions(strip.shape[1]) for strip in strips], np.int32)
    steps = np.arange(lengths.max())
    places = np.array(starts[:-1])[:, None] // STEP + np.minimum(steps, lengths[:, None] - 1)
    weights = ink_weights(line[0])[places] * (steps < lengths[:, None])
    samples = samples[: len(strips)]
    texts = np.full((len(strips), max(len(s.text or " ") for s in samples)), -1, np.int32)
    for row, sample in zip(texts, samples, strict=True):
        text = sample.text or labels[0]  # The op wants some text for rubbish too. It is ignored.
        row[: len(text)] = [labels.index(character) for character in text]
    rubbish = np.array([sample.text is None for sample in samples], np.float32)
    weights /= weights.sum(1, keepdims=True)
    (signs, marks), centres = np.zeros((2, *weights.shape), np.float32), FIELD // 2 + STEP * steps
    for at, left, right, is_mark in spans:
        under = (left - STEP < centres) & (centres < right + STEP)
        signs[at, under], marks[at, under] = 1, is_mark
    head = (normalise(line), places.astype(np.int32), weights, lengths)
    return Batch(*head, texts, rubbish, signs, marks)


def forward_loss(distances: Any, lengths: Any, texts: Any, temperature: float) -> Any:
    """Eq. 17 for each strip: the forward penalty of the paths that spell its text, less that of all.

    `distances` is [N, T, labels and blank]. On a sweep's graph this is what CTC computes.
    """
    indices = tf.where(texts >= 0)
    return tf.raw_ops.CTCLoss(
        inputs=tf.transpose(-distances / temperature, (1, 0, 2)),
        labels_indices=indices,
        labels_values=tf.gather_nd(texts, indices),
        sequence_length=lengths,
    ).loss


def _legibility(penalties: Any, batch: Batch) -> Any:
    """Some strips are illegible. Weighed by a power of this, they do not use up a small network."""
    characters = tf.reduce_sum(tf.cast(batch.texts >= 0, tf.float32), 1)
    return tf.stop_gradient(tf.exp(-tf.minimum(penalties / tf.sqrt(characters), 6)))


def string_loss(distances: Any, batch: Batch, temperature: float) -> Any:
    """Numbers learn their text. Every strip learns whether it is a number.

    A mark that changes a number is spelt as a sign, and is rubbish at its own positions.
    """
    distances = tf.gather(distances[0, 0], batch.places)
    spelling = forward_loss(distances[..., :-1], batch.lengths, batch.texts, temperature)
    spelling *= _legibility(spelling, batch) ** _LENIENCE
    scores = rubbish_scores(distances, temperature)
    surprise = tf.nn.sigmoid_cross_entropy_with_logits
    whole = surprise(batch.rubbish, tf.reduce_sum(scores * batch.weights, 1))
    each = surprise(batch.rubbish[:, None] + batch.marks, scores) * batch.weights
    each = tf.reduce_sum(each * (1 + _SIGN_WEIGHT * batch.signs), 1)
    rejection = whole * (1 - tf.reduce_max(batch.marks, 1)) + _FRAME_WEIGHT * each
    return tf.reduce_mean(spelling * (1 - batch.rubbish) + rejection)


def distillation_loss(distances: Any, taught: Any, batch: Batch, temperature: float) -> Any:
    """How far each position's posteriors are from those of a teacher's distances.

    A strip counts less if the teacher cannot read it. Rubbish and signs are left to the labels.
    """
    own, other = (tf.gather(each[0, 0], batch.places) for each in (distances, taught))
    got, wanted = (tf.nn.log_softmax(-each[..., :-1] / temperature) for each in (own, other))
    inside = tf.sequence_mask(batch.lengths, tf.shape(own)[1], tf.float32)
    spelling = tf.reduce_sum(tf.reduce_sum(tf.exp(wanted) * (wanted - got), -1) * inside, 1)
    penalties = forward_loss(other[..., :-1], batch.lengths, batch.texts, temperature)
    spelling *= _legibility(penalties, batch)
    surprise = tf.nn.sigmoid_cross_entropy_with_logits(
        tf.sigmoid(rubbish_scores(other, temperature)), rubbish_scores(own, temperature)
    )
    rejection = tf.reduce_sum(surprise * batch.weights, 1)
    is_plain = (1 - batch.rubbish) * (1 - tf.reduce_max(batch.signs, 1))
    return tf.reduce_mean((spelling + rejection) * is_plain)
