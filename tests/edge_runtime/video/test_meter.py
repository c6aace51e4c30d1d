import json

import numpy as np
import pytest
from helpers import line_of

from edge_runtime.number import NumberRules
from edge_runtime.reading import Reading
from edge_runtime.video.course import Limits
from edge_runtime.video.meter import Meter
from edge_runtime.video.steady_meter import SteadyMeter

MINUTE, HOUR, SURE = 60, 3600, 0.85


def shown(text, chance=0.99, **rivals):
    """A rival is named by an x and its text."""
    return Reading(
        [line_of({text: chance} | {name[1:]: own for name, own in rivals.items()}, SURE)]
    )


def gas(max_rate=6, increasing=True, **limits):
    return Meter(NumberRules(2, **limits), Limits(increasing, max_rate), SURE)


def taken(meter, time, reading):
    return (
        meter.judge(time, shown(reading) if isinstance(reading, str) else reading)
        .reading.lines[0]
        .number
    )


def settled(text="1379502", hours=24, **options):
    """A meter that has shown one value up to time 0."""
    meter = gas(**options)
    for time in (-hours * HOUR - 60, -hours * HOUR - 30, *range(-hours * HOUR, 1, HOUR)):
        taken(meter, time, text)
    assert meter.taken.value == int(text) / 100
    return meter


def minutes_until_taken(meter, text, start=0):
    return next(m for m in range(1, 2000) if taken(meter, start + m * MINUTE, text) is not None)


@pytest.mark.parametrize(
    ("text", "number", "reason"),
    [
        ("1379402", 13794.02, "13794.02 is below the last value, 13795.02."),
        (
            "1379602",
            13796.02,
            "13796.02 is too far from the last value, 13795.02, for a max_rate of 6 an hour.",
        ),
        ("9379502", 93795.02, "93795.02 is above max, 50000."),
        ("13:9502", None, "13:9502 is not one number."),
    ],
)
def test_a_refusal_has_its_reason_and_changes_nothing(text, number, reason):
    meter = settled(max=50000)
    verdict = meter.judge(MINUTE, shown(text))
    assert verdict.refused == (number, reason)
    assert not verdict.reading.sure and verdict.reading.lines[0].number is None
    assert taken(meter, 2 * MINUTE, "1379510") == 13795.10 and meter.problem is None


def test_the_rate_allows_for_an_outage_and_for_rounding_but_not_for_creeping():
    assert taken(settled(), 10 * HOUR, "1385502") == 13855.02
    assert taken(settled(), 10 * HOUR, "1385504") is None
    meter = settled()
    assert [taken(meter, s, str(1379502 + s)) for s in (1, 2)] == [13795.03, None]


def test_a_rate_alone_bounds_both_ways():
    meter = settled(increasing=False)
    assert [taken(meter, MINUTE, text) for text in ("1379402", "1379495")] == [None, 13794.95]


@pytest.mark.parametrize(
    ("reading", "number"),
    [
        (shown("1879508", 0.6, x1379508=0.39), 13795.08),  # Too fast.
        (shown("1379408", 0.6, x1379508=0.39), 13795.08),  # A fall.
        (shown("1379506", 0.55, x1379505=0.44), 13795.05),  # A drum between two digits.
        (shown("1379508", 0.55, x1379503=0.44), None),  # Either is possible.
        (shown("1379508", 0.88, x1379502=0.11), None),  # It more likely stood still.
        (shown("1879508", 0.8, x1379508=0.19), None),  # The picture must bear it out.
        (shown("1379508", 0.3), None),
    ],
)
def test_the_rules_choose_among_rivals(reading, number):
    assert taken(settled(), MINUTE, reading) == number


def test_a_last_digit_that_may_be_too_high_is_lowered():
    meter = settled()
    verdict = meter.judge(10 * MINUTE, shown("1379569", 0.92, x1379563=0.07))
    assert verdict.value.number == 13795.63 and not verdict.reading.sure
    assert taken(meter, 2 * HOUR, "1379569") == 13795.69


def test_an_unclear_last_drum_at_rest_does_not_creep_up():
    meter, rng = settled("1379504"), np.random.default_rng(0)
    for look in range(1, 100):
        best, *others = (f"137950{digit}" for digit in rng.permutation([4, 6, 8, 9]))
        meter.judge(look * 10 * MINUTE, shown(best, 0.55, **{f"x{one}": 0.14 for one in others}))
        assert meter.value.number == 13795.04


def test_counted_digits_speak_despite_a_point_in_the_wrong_place():
    meter = settled(max_rate=None, joined=True)
    assert taken(meter, 10 * MINUTE, "137954.1") == 13795.41
    assert taken(meter, 20 * MINUTE, "248113.0") is None  # Another screen, perhaps.
    assert meter.value.number == 13795.41
    fresh = gas(joined=True)
    assert [taken(fresh, look * MINUTE, "137954.1") for look in range(9)] == [None] * 9


def test_without_a_rate_a_wild_rival_is_no_better_than_a_fall():
    assert taken(settled(max_rate=None), MINUTE, shown("1279502", 0.6, x1879502=0.39)) is None


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("0000012", 61),
        ("5512340", 61),
        ("1279502", 721),
        ("379502", 721),
        ("1380502", 61),
        ("1389502", 721),
    ],
)
def test_steady_evidence_wins_and_one_odd_digit_needs_longest(text, minutes):
    meter = settled()
    assert minutes_until_taken(meter, text) == minutes
    assert meter.value.number == int(text) / 100 and meter.problem is None


def test_a_misread_digit_does_not_become_possible_by_staying():
    assert minutes_until_taken(settled(), "1379802") == 721


def test_a_rate_that_is_too_tight_only_delays():
    assert minutes_until_taken(settled(), "1379522") == 2


@pytest.mark.parametrize("wrong", ["1879502", "1279502"])
def test_a_wrong_first_value_is_soon_overruled(wrong):
    meter = settled(wrong, hours=0)
    assert minutes_until_taken(meter, "1379502") == 16


def test_so_is_a_wrong_value_that_got_through():
    meter = settled(max_rate=None)
    assert taken(meter, MINUTE, "1879500")
    verdicts = [meter.judge(m * MINUTE, shown(str(1379502 + m))) for m in range(2, 18)]
    assert [bool(v.refused) for v in verdicts] == [True] * 15 + [False]
    assert verdicts[-1].recovered.startswith("13795.19 replaces 18795.0")


def test_scattered_or_interrupted_errors_never_win():
    rng, meter = np.random.default_rng(0), settled()
    for minute in range(1, 3000):
        wrong = "0000012" if minute < 1500 else str(rng.integers(10**6))
        taken(meter, minute * MINUTE, "1379502" if minute < 1500 and minute % 3 == 0 else wrong)
        assert meter.value.number == 13795.02


def test_a_drum_that_wavers_by_a_step_is_never_followed_down():
    meter = settled()
    assert not any(taken(meter, hour * HOUR, "1379501") for hour in range(1, 50))


def test_the_value_and_the_evidence_against_it_survive_restarts():
    memory, values = settled().memory, []
    for minute in range(15, 90, 15):
        meter = gas()
        meter.remember(json.loads(json.dumps(memory)))
        values.append(taken(meter, minute * MINUTE, "0000012"))
        memory = meter.memory
    assert values == [None] * 4 + [0.12]


def test_a_last_drum_that_never_rests_gets_out_and_one_odd_frame_does_not():
    steady, values = SteadyMeter(settled(max_rate=100), 0.5, SURE), []
    for index in range(150):
        true = 1379502 + index // 8
        lines = shown(str(true + 2 * (index == 70))).lines
        verdict = steady.update(index / 15, index / 15, lines)
        if verdict and verdict.reading.sure:
            values.append(round(100 * verdict.reading.lines[0].number))
            assert true - 1 <= values[-1] <= true
    assert len(values) >= 12 and values == sorted(values)


def test_a_doubtful_last_drum_costs_precision_and_not_the_reading():
    meter = settled()
    verdict = meter.judge(HOUR, shown("1379867", 0.4, x1379863=0.3, x1379869=0.28))
    assert not verdict.reading.sure
    assert 13798.6 <= verdict.value.number <= 13798.63
    assert verdict.value.number + verdict.value.uncertainty >= 13798.685


def test_frames_that_look_alike_count_once():
    meter = settled()
    for minute in range(1, 200):
        meter.judge(minute * MINUTE, shown("1379508", 0.8, x1379503=0.19))
    assert meter.value.number <= 13795.03


def test_frames_that_say_nothing_never_move_it():
    rng, meter = np.random.default_rng(0), settled()
    for minute in range(1, 300):
        meter.judge(minute * MINUTE, shown(str(rng.integers(1379000, 1390000)), 0.05))
    assert meter.value.number == 13795.02


def test_a_first_value_needs_looks_that_are_spread_over_time():
    meter = gas()
    assert [taken(meter, second, "1379502") for second in (0, 1, 2, 3, 31)] == [None] * 4 + [
        13795.02
    ]


def test_a_recording_gives_its_one_value_at_its_end():
    meter = gas()
    assert taken(meter, 0, "1379502") is None
    assert meter.finish().reading.lines[0].number == 13795.02


def test_a_display_that_cycles_is_named_and_gives_no_value():
    meter = gas()
    screens = ["0765020", "0839070", "0839070"] * 8
    assert not any(taken(meter, at * MINUTE, text) for at, text in enumerate(screens))
    assert "cycle" in meter.problem and meter.finish() is None


def used(meter):
    return round(meter.value.total - 13795.02, 2)


def test_a_wrap_is_taken_at_once_and_the_total_goes_on():
    meter = settled("9999995")
    assert minutes_until_taken(meter, "0000003") == 2
    assert meter.value == (0.03, 0, 100000.03)


def test_a_correction_takes_back_what_a_wrong_value_added():
    meter = settled(max_rate=None)
    assert taken(meter, MINUTE, "1879500") and used(meter) == 4999.98
    minutes_until_taken(meter, "1379510", MINUTE)
    assert used(meter) == 0.08


@pytest.mark.parametrize("text", ["0000012", "5512340"])
def test_a_new_meter_is_no_consumption(text):
    meter = settled()
    minutes = minutes_until_taken(meter, text)
    assert (
        taken(meter, (minutes + 10) * MINUTE, str(int(text) + 5).zfill(7)) and used(meter) == 0.05
    )


@pytest.mark.parametrize(
    ("number", "new_meter", "consumed"),
    [(13797.02, False, 2), (13797.02, True, 0), (12.5, False, 0), (73795.02, False, 0)],
)
def test_the_owners_word_counts_at_once(number, new_meter, consumed):
    meter = settled()
    meter.tell(MINUTE, number, new_meter)
    assert (meter.value.number, used(meter)) == (number, consumed)
    assert taken(meter, 2 * MINUTE, f"{round(100 * number):07}") == number


def test_a_first_value_waits_while_its_first_digit_has_a_rival():
    meter = gas()
    for time in range(0, HOUR, 600):
        assert taken(meter, time, shown("7379502", 0.88, x1379502=0.11)) is None
    assert not meter.value


def test_an_unclear_drum_at_rest_does_not_creep_up():
    meter = settled("1379506")
    for time in range(600, 6 * HOUR, 600):
        meter.judge(time, shown("1379509", 0.5, x1379505=0.45))
    assert meter.value.number == 13795.06
