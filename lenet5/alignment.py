"""Where a reference lies in a picture: for a pile of forms, and for a camera that drifts.

Keypoints find it at any size and angle. Landmarks, which are small squares of the reference, then
make the place exact, and tell whether it is the same thing at all. They alone follow a camera.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from edge_runtime.vision.pictures import resized

_PIXELS = 400_000  # The reference is shrunk to this many. The lengths below are in those.
_SIDE, _REACH = 32, 8  # Of a landmark, and how far from its place it is looked for.
_TILES = 80  # The reference is parted into about so many, and each gives its best landmark.
_FAINTEST = 0.03  # Of a landmark's corner, beside that of a strong one.
_ALIKE = 0.5  # The correlation from which a landmark is found.
_STRAY = 3.0  # Landmarks that agree within this distance fix the place.
_CURL = 5.0  # The others may lie this far from where those put them, as on a curled page.
_STILL = 0.4  # A camera that moved less has not moved.
_LEAST_LANDMARKS = 6
_LEAST_FIT, _GOOD_FIT = 0.35, 0.7  # Shares of the landmarks. A lamp's glare and shade hide many.
_SEARCHES = (150_000, 600_000)  # A picture's pixels for keypoints: first few, and on need more.
_KEYPOINTS = 2500
_ROOM, _MOST_COPIES = 0.75, 12  # A further copy is sought where this share of one has room.
_LABEL = 8  # A field's label stands within this many of its heights, to its left.
_PRINTED, _SAME_LABEL = 1.0, 0.55  # The steepness of print, and the correlation of a label.
_DISTINCT = 0.85  # A keypoint's distance to its match, over that to the next best.


@dataclass(frozen=True, eq=False)
class Placement:
    matrix: np.ndarray  # [3, 3]: from the reference's pixels to the picture's.
    shape: tuple[int, ...]  # Of the reference,
    picture_shape: tuple[int, ...]  # and of the picture.
    fit: float = 0.0  # The share of the landmarks in sight that were found.

    @classmethod
    def turning(cls, shape: tuple[int, ...], degrees: int) -> "Placement":
        """Return the placement whose `warp` turns a picture clockwise by quarter turns."""
        height, width = shape[:2]
        rows = {
            90: [[0, 1, 0], [-1, 0, height - 1]],
            180: [[-1, 0, width - 1], [0, -1, height - 1]],
            270: [[0, -1, width - 1], [1, 0, 0]],
        }[degrees]
        own = (height, width) if degrees == 180 else (width, height)
        return cls(np.array([*rows, [0, 0, 1]], float), own, shape)

    def warp(self, picture: np.ndarray, box: Box | None = None, zoom: float = 1) -> np.ndarray:
        """Return the picture as the reference shows it, or one `box` of that, enlarged by `zoom`."""
        box = box or Box(0, 0, self.shape[1], self.shape[0])
        size = (max(1, round(box.width * zoom)), max(1, round(box.height * zoom)))
        part = self.to_picture(box).grown(4, 4, picture.shape)
        part = part.within(Box(0, 0, picture.shape[1], picture.shape[0]))
        matrix = _move(-part.x, -part.y) @ self.matrix @ _move(box.x, box.y) @ _scale(1 / zoom)
        picture = picture[part.slices]
        if (finer := self.scale / zoom) > 1.3:  # Sampling would skip thin strokes.
            small = (max(1, round(part.width / finer)), max(1, round(part.height / finer)))
            picture = resized(picture, small)
            matrix = _scale(small[0] / part.width, small[1] / part.height) @ matrix
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if finer < 0.8 else cv2.INTER_LINEAR)
        return cv2.warpPerspective(picture, matrix, size, None, flags, cv2.BORDER_REPLICATE)

    @property
    def inverse(self) -> "Placement":
        """Where the picture lies in the reference."""
        return Placement(np.linalg.inv(self.matrix), self.picture_shape, self.shape)

    @property
    def scale(self) -> float:
        """The picture's pixels for each of the reference's."""
        whole = Box(0, 0, self.shape[1], self.shape[0])
        return math.sqrt(cv2.contourArea(self.corners(whole)) / whole.area)

    def corners(self, box: Box) -> np.ndarray:
        """Return float32 [4, 2]: where the corners of a box of the reference lie in the picture."""
        corners = [(box.x, box.y), (box.right, box.y), (box.right, box.bottom), (box.x, box.bottom)]
        return _mapped(np.array(corners) - 0.5, self.matrix) + np.float32(0.5)

    def to_picture(self, box: Box) -> Box:
        corners = self.corners(box)
        return Box.between(*corners.min(0).tolist(), *corners.max(0).tolist())

    def shows(self, box: Box) -> bool:
        corners = self.corners(box)
        return bool((corners > -1).all() and (corners < np.add(self.picture_shape[1::-1], 1)).all())


class Reference:
    """A grey picture that others are aligned to. What `changing` boxes hold is not relied on."""

    def __init__(self, grey: np.ndarray, changing: Sequence[Box] = ()) -> None:
        self.grey = grey
        self._zoom = min(1, math.sqrt(_PIXELS / grey.size))
        small = _shrunk(grey, self._zoom)
        self._detail = _detail(small)
        self._landmarks = _landmarks(self._detail, [box.scaled(self._zoom) for box in changing])
        self._keypoints = {_SEARCHES[0]: _keypoints(grey, _SEARCHES[0])}
        if len(self._landmarks) < _LEAST_LANDMARKS:
            raise Lenet5Error(
                "The reference shows too little outside its regions to align a picture by. "
                "Take a sharp one, with print or edges around them."
            )

    def find(self, picture: np.ndarray) -> Placement | None:
        """Search a grey picture for the reference, at any size and angle."""
        found = []
        for pixels in _SEARCHES:
            if pixels not in self._keypoints:
                self._keypoints[pixels] = _keypoints(self.grey, pixels)
            matrix = _matched(self._keypoints[pixels], _keypoints(picture, pixels))
            if matrix is None or not _is_a_view(matrix, self.grey.shape):
                continue
            rough = self.refine(picture, Placement(matrix, self.grey.shape, picture.shape))
            if rough and (exact := self.refine(picture, rough)):
                found.append(exact)
                if exact.fit >= _GOOD_FIT:
                    break
        best = max(found, key=lambda placement: placement.fit, default=None)
        return best if best and best.fit >= _LEAST_FIT else None

    def find_all(self, picture: np.ndarray) -> list[Placement]:
        """Return each copy in a picture, in reading order. Each one found is painted over."""
        found: list[Placement] = []
        whole = Box(0, 0, *self.grey.shape[::-1])
        while placement := self.find(picture):
            found.append(placement)
            area = placement.scale**2 * whole.area
            if (len(found) + _ROOM) * area > picture.size or len(found) == _MOST_COPIES:
                break
            corners = placement.corners(whole).round().astype(np.int32)
            picture = cv2.fillConvexPoly(
                picture.copy(), corners, float(np.median(picture[::9, ::9]))
            )
        boxes = {id(one): one.to_picture(whole) for one in found}

        def place(one: Placement) -> tuple[int, int]:
            own = boxes[id(one)]
            return min(box.y for box in boxes.values() if box.centre[1] > own.y), own.x

        return sorted(found, key=place)

    def shows_labels(
        self, picture: np.ndarray, placement: Placement, fields: Sequence[Box]
    ) -> bool:
        """Whether the print beside most fields is the reference's. On a form's next page it is not."""
        seen = _detail(placement.warp(picture, zoom=self._zoom))
        # Rules are alike on all pages, and leave little in the change from left to right.
        ours, theirs = (cv2.Sobel(one, cv2.CV_32F, 1, 0) for one in (self._detail, seen))
        boxes = [field.scaled(self._zoom) for field in fields]
        for box in boxes:
            inside = box.grown(_STRAY, _STRAY, ours.shape).slices
            ours[inside] = theirs[inside] = 0
        likenesses = []
        for box in boxes:
            label = Box.between(box.x - _LABEL * box.height, box.y, box.x, box.bottom)
            label = label.within(Box(_REACH, _REACH, *np.subtract(ours.shape[::-1], 2 * _REACH)))
            if (np.abs(ours[label.slices]) > _PRINTED).any(0).sum() > box.height:
                around = label.grown(_CURL, _CURL, ours.shape)
                likenesses.append(best_match(theirs[around.slices], ours[label.slices])[0])
        return len(likenesses) < 2 or float(np.median(likenesses)) > _SAME_LABEL

    def refine(self, picture: np.ndarray, near: Placement) -> Placement | None:
        """Look for each landmark close to where `near` puts it. If they are there, it stands."""
        seen = _detail(near.warp(picture, zoom=self._zoom))
        in_sight = [box for box in self._landmarks if near.shows(box.scaled(1 / self._zoom))]
        pairs = [(box.centre, at) for box in in_sight if (at := self._sought(box, seen))]
        if len(pairs) < _LEAST_LANDMARKS:
            return None
        here, there = np.array(pairs, np.float32).transpose(1, 0, 2) - 0.5
        step, agree = cv2.findHomography(here, there, cv2.RANSAC, _STRAY)
        if step is None or agree.sum() < _LEAST_LANDMARKS:
            return None
        matrix = near.matrix
        if np.quantile(np.hypot(*(_mapped(here, step) - here).T), 0.9) > _STILL:
            matrix = matrix @ _scale(1 / self._zoom) @ step @ _scale(self._zoom)
        found = int((np.hypot(*(_mapped(here, step) - there).T) < _CURL).sum())
        fit = found / max(len(in_sight), len(self._landmarks) / 2)
        placement = Placement(matrix, near.shape, picture.shape, fit)
        return placement if _is_a_view(matrix, near.shape) else None

    def _sought(self, landmark: Box, seen: np.ndarray) -> tuple[float, float] | None:
        around = landmark.grown(_REACH, _REACH, seen.shape)
        likeness, x, y = best_match(seen[around.slices], self._detail[landmark.slices])
        return (around.x + x + _SIDE / 2, around.y + y + _SIDE / 2) if likeness > _ALIKE else None


class Aligner:
    """Follows the reference through a camera's frames, and searches only when it has lost it."""

    def __init__(self, reference: Reference) -> None:
        self._reference = reference
        self._last: Placement | None = None

    def place(self, frame: np.ndarray) -> Placement | None:
        """Return None if the reference is not in sight, and the same object while nothing moves."""
        last = self._last if self._last and self._last.picture_shape == frame.shape else None
        if last and (near := self._reference.refine(frame, last)):
            if near.fit >= max(_LEAST_FIT, _GOOD_FIT * last.fit):
                self._last = last if near.matrix is last.matrix else near
                return self._last
        else:
            near = None
        # Keypoints fail sooner than landmarks under a new light, so the plain guesses count too.
        same = Placement(
            _scale(frame.shape[1] / self._reference.grey.shape[1]),
            self._reference.grey.shape,
            frame.shape,
        )
        tried = (near, self._reference.find(frame), self._reference.refine(frame, same))
        best = max(filter(None, tried), key=lambda placement: placement.fit, default=None)
        if not best or best.fit < _LEAST_FIT:
            return None
        self._last = best
        return best


def best_match(picture: np.ndarray, part: np.ndarray) -> tuple[float, float, float]:
    """Return the highest correlation of `part` in `picture`, and its x and y between pixels."""
    scores = cv2.matchTemplate(picture, part, cv2.TM_CCOEFF_NORMED)
    _, likeness, _, (x, y) = cv2.minMaxLoc(scores)
    return likeness, _peak(scores[y], x), _peak(scores[:, x], y)


def _peak(scores: np.ndarray, at: int) -> float:
    if not 0 < at < len(scores) - 1:
        return at
    before, top, after = scores[at - 1 : at + 2].tolist()
    return at + (after - before) / (2 * (2 * top - before - after) + 1e-9)


def _detail(grey: np.ndarray) -> np.ndarray:
    """Log grey less its local mean, which is the same under any smooth light."""
    log = cv2.log(cv2.GaussianBlur(grey, (0, 0), 0.9).astype(np.float32) + 30)
    return log - cv2.blur(log, (13, 13))


def _landmarks(detail: np.ndarray, changing: Sequence[Box]) -> list[Box]:
    """A landmark needs edges in two directions, or it could slide."""
    corners = cv2.cornerMinEigenVal(detail, _SIDE - 9)
    free = np.zeros(detail.shape, np.uint8)
    rim = _SIDE // 2 + _REACH
    free[rim:-rim, rim:-rim] = 1
    for box in changing:
        free[box.grown(_SIDE / 3, _SIDE / 3, free.shape).slices] = 0
    corners *= free
    tile, best = max(_SIDE // 2, round(math.sqrt(detail.size / _TILES))), []
    for top in range(0, len(detail), tile):
        for left in range(0, detail.shape[1], tile):
            _, strength, _, (x, y) = cv2.minMaxLoc(corners[top : top + tile, left : left + tile])
            box = Box(left + x - _SIDE // 2, top + y - _SIDE // 2, _SIDE, _SIDE)
            corners[box.grown(0, 0, corners.shape).slices] *= strength == 0
            best.append((strength, box))
    strong = sorted(strength for strength, _ in best)[-min(len(best), _LEAST_LANDMARKS)]
    return [box for strength, box in best if strength > max(_FAINTEST * strong, 1e-6)]


def _keypoints(grey: np.ndarray, pixels: int) -> tuple[np.ndarray, np.ndarray | None]:
    small = _shrunk(grey, min(1, math.sqrt(pixels / grey.size)))
    even = cv2.divide(small, cv2.add(cv2.blur(small, (41, 41)), (12, 0, 0, 0)), scale=160)
    found, descriptors = cv2.SIFT_create(_KEYPOINTS, contrastThreshold=0.03).detectAndCompute(
        even, None
    )
    points = np.array([one.pt for one in found], np.float32).reshape(-1, 2)
    return (points + 0.25) * np.divide(grey.shape, small.shape)[::-1] - 0.5, descriptors


def _matched(ours: tuple, theirs: tuple) -> np.ndarray | None:
    if min(len(ours[0]), len(theirs[0])) < _LEAST_LANDMARKS:
        return None
    # SIFT's descriptors have one length, so the nearest has the largest product.
    products = ours[1] @ theirs[1].T
    rows, nearest = np.arange(len(products)), products.argmax(1)
    first, products[rows, nearest] = products[rows, nearest], 0
    full = 512**2
    distinct = np.flatnonzero(full - first < _DISTINCT**2 * (full - products.max(1)))
    # Repeated print sends many keypoints to one, and they would all agree on a point.
    distinct = distinct[np.argsort(-first[distinct])]
    distinct = distinct[np.unique(nearest[distinct], return_index=True)[1]]
    if len(distinct) < _LEAST_LANDMARKS:
        return None
    here, there = ours[0][distinct], theirs[0][nearest[distinct]]
    stray = 0.006 * float(np.ptp(theirs[0], axis=0).max())
    return cv2.findHomography(here, there, cv2.USAC_DEFAULT, stray, maxIters=5000)[0]


def _is_a_view(matrix: np.ndarray, shape: tuple[int, ...]) -> bool:
    """Whether a camera could see the reference so: not mirrored, folded or shrunk to nothing."""
    height, width = shape[:2]
    depths = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]]) @ matrix[2]
    if not np.isfinite(matrix).all() or (depths * depths[0]).min() <= 0:
        return False
    areas = np.linalg.det(matrix) / depths**3
    return bool(areas.min() > 1 / 400 and areas.max() < min(400, 30 * areas.min()))


def _shrunk(grey: np.ndarray, zoom: float) -> np.ndarray:
    return resized(grey, (max(1, round(grey.shape[1] * zoom)), max(1, round(len(grey) * zoom))))


def _mapped(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points.astype(np.float32)[None], matrix)[0]


def _move(x: float, y: float) -> np.ndarray:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


def _scale(x: float, y: float | None = None) -> np.ndarray:
    """As `cv2.resize` scales: whole coordinates are the centres of pixels."""
    return _move(-0.5, -0.5) @ np.diag([x, y or x, 1.0]) @ _move(0.5, 0.5)
