"""Where a picture's words lie. The finder sees it at a few sizes, and each word at the best."""

import math
from dataclasses import replace
from statistics import median

import cv2

from edge_runtime.errors import Lenet5Error
from edge_runtime.vision.box import Box
from edge_runtime.vision.finder import maps_of
from edge_runtime.vision.finder_maps import CROP_HEIGHT
from edge_runtime.vision.ink import is_light, lone_ink
from edge_runtime.vision.overlaps import better_of
from edge_runtime.vision.pictures import Picture, resized
from edge_runtime.vision.word_bands import words_in
from edge_runtime.vision.words import CLEAR, Word, word_in

MOST_DIGITS = 3000  # On one page.
_PAGE_PIXELS, _MOST_PIXELS = 80_000, 4_000_000  # At the usual size for a page, and at the finest.
_WIDEST_STEP, _NEXT_STEP, _LEAST_STEP = 5.5, 2.5, 1.4  # Factors between two sizes.
_OBLONG = 2.5  # A picture that is wider, over its height, is first taken for a crop of a row.
_MOST_ZOOM = 1.6
_LONE = 1.25  # The widest picture of one character, over its height.
_LEGIBLE = 7  # The least height of writing, in the picture's pixels. The next are in the finder's.
_ENOUGH = 24  # At this height it is seen well.
_SMALL, _LARGE = 10.5, 52  # Writing that is smaller or larger is seen again,
_SMALL_AGAIN, _LARGE_AGAIN = 16, 30  # at these heights.
_UNSEEN = 0.8  # Below this zoom, writing that can be read may be too small to be found.


def locate(picture: Picture, area: Box) -> list[Word]:
    """Return the words in `area`. None reaches past its sides, since a box is the user's word."""
    words = _best_words(picture, area)
    return words if area == picture.box else [_within(word, area) for word in words]


def _within(word: Word, area: Box) -> Word:
    room = (word.path[0][0] - area.x, area.right - word.path[-1][0])
    return replace(word, reach=(min(word.reach[0], room[0]), min(word.reach[1], room[1])))


def _best_words(picture: Picture, area: Box) -> list[Word]:
    """One look is enough, unless the writing proves too small or too large for it."""
    finest = math.sqrt(_MOST_PIXELS / area.area)
    as_crop = min(CROP_HEIGHT / min(area.height, 2 * area.width), finest)
    as_page = min(_WIDEST_STEP * as_crop, math.sqrt(_PAGE_PIXELS / area.area), 1, finest)
    picture.decode(1 / max(as_crop, as_page))  # Once, for all sizes.
    is_scene = as_page > _NEXT_STEP * as_crop and area.width < _OBLONG * area.height
    zoom = as_page if is_scene else as_crop
    words = better_of([], found := _look(picture, area, zoom))
    if is_scene and not (_is_well_seen(found, 0) and max(w.seen for w in found) < _LARGE):
        words = better_of(_look(picture, area, as_crop), found)
    # Large writing needs less, and what is a fifth of its size still shows.
    enough = as_crop * max(_NEXT_STEP, round(_ENOUGH / _least_height(found)))
    for finer in (min(enough, as_page), as_page):
        # From afar, a block of small writing is one large word. A closer look must bear it out.
        if zoom > as_crop and _is_well_seen(found, _SMALL_AGAIN):
            break
        if finer > _LEAST_STEP * zoom:
            zoom, found = finer, _look(picture, area, finer)
            words = better_of(words, found)
    closest = min(_UNSEEN, finest)
    while _LEAST_STEP * zoom < closest and not any(word.score > CLEAR for word in words):
        zoom = 4 * zoom if 4 * zoom * _LEAST_STEP < closest else closest
        words = better_of(words, _look(picture, area, zoom))
    _check_amount(words)  # Before the closer look, which takes long on a page of too many digits.
    _check_amount(words := _seen_again(picture, area, words))
    return words


def _is_well_seen(words: list[Word], height: float) -> bool:
    return _least_height(words) >= height and any(word.score > CLEAR + 1 for word in words)


def _least_height(words: list[Word]) -> float:
    return min((word.seen for word in words if word.score > CLEAR), default=1)


def _look(picture: Picture, area: Box, zoom: float) -> list[Word]:
    size = (max(1, round(area.width * zoom)), max(1, round(area.height * zoom)))
    grey = resized(picture.layer(1 / zoom).part(area), size)
    words = words_in(maps_of(grey), area, size)
    if max(size) <= _LONE * CROP_HEIGHT and len(words) == 1 and words[0].seen > size[1] / 2:
        # A bold character that fills its picture leaves the finder no paper to judge by.
        return [replace(words[0], light=is_light(grey))]
    if max(area[2:]) <= CROP_HEIGHT and not words:  # Or it is so bold that it looks like a blot.
        box = Box(*cv2.boundingRect(lone_ink(whole := picture.grey(area, 1))))
        return [word_in(box.scaled(1, *area[:2]), is_light(whole))] * (2 * box.height > area.height)
    return words


def _seen_again(picture: Picture, area: Box, words: list[Word]) -> list[Word]:
    """Look once more if some writing was too large or too small to be seen well.

    It takes in the whole area, since beside small writing there may be smaller that was not seen.
    """
    clear = [w for w in words if w.score > CLEAR and w.rubbish < CLEAR and w.height > _LEGIBLE]
    small = [word for word in clear if word.seen < _SMALL]
    if not (poor := small or [word for word in clear if word.seen > _LARGE]):
        return words
    height, seen = median(word.height for word in poor), median(word.seen for word in poor)
    zoom = (_SMALL_AGAIN if small else _LARGE_AGAIN) / height
    zoom = min(zoom, _MOST_ZOOM, math.sqrt(_MOST_PIXELS / area.area))
    if small and zoom * height < _LEAST_STEP * seen:
        return words
    return better_of(words, _look(picture, area, zoom))


def _check_amount(words: list[Word]) -> None:
    digits = sum(
        max(1, w.box.width / (0.8 * w.height)) for w in words if w.rubbish < 0 and w.score > CLEAR
    )
    if digits > MOST_DIGITS:
        raise Lenet5Error(
            f"The picture holds about {round(digits, -2):.0f} digits, over the limit of "
            f"{MOST_DIGITS}. Read it in parts, with --roi."
        )
