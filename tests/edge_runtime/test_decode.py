import functools
import itertools
import math
import re
import tracemalloc
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_runtime.decode.grammar import Grammar
from edge_runtime.decode.graph import Arc, forward, search
from edge_runtime.decode.sweep import likely_outputs, sweep_graph
from edge_runtime.errors import UsageError

LABELS = "0123456789.-"
SEEDS = st.integers(0, 10**6)


def random_graph(seed):
    rng = np.random.default_rng(seed)
    last = int(rng.integers(1, 6))
    spans = [(a, b) for a in range(last) for b in range(a + 1, min(a + 2, last) + 1)]
    return [
        Arc(a, b, str(label), rng.uniform(0, 4))
        for a, b in spans
        for label in rng.choice(["", "1", "2"], 2)
    ]


def every_path(graph, node=0):
    if node == graph[-1].target:
        yield "", 0.0
    for arc in graph:
        if arc.source == node:
            yield from (
                (arc.label + text, arc.penalty + rest)
                for text, rest in every_path(graph, arc.target)
            )


@given(SEEDS, st.sampled_from([None, r"\d\d", "1+2?", "(12|2)*"]))
def test_viterbi_and_forward_equal_brute_force(seed, pattern):
    graph, texts = random_graph(seed), defaultdict(list)
    for text, penalty in every_path(graph):
        if pattern is None or re.fullmatch(pattern, text):
            texts[text].append(penalty)
    grammar = pattern and Grammar(pattern, LABELS)
    found = search(graph, grammar, beam=1000)
    assert {one.text for one in found} == set(texts)
    for one in found:
        assert one.viterbi == pytest.approx(min(texts[one.text]))
        assert math.exp(-one.forward) == pytest.approx(np.exp(-np.array(texts[one.text])).sum())
        assert len(one.places) == len(one.text)
    if not grammar:
        total = sum(math.exp(-one.forward) for one in found)
        assert math.exp(-forward(graph)) == pytest.approx(total)


@given(SEEDS)
def test_a_sweep_merges_repeats_and_drops_blanks(seed):
    distances = np.random.default_rng(seed).uniform(0, 4, (4, 4))  # a, b, blank, rubbish.
    shares = np.exp(-distances[:, :3]) / np.exp(-distances[:, :3]).sum(1, keepdims=True)
    expected = defaultdict(float)
    for outputs in itertools.product(range(3), repeat=4):
        text = "".join(["a", "b", ""][output] for output, _ in itertools.groupby(outputs))
        expected[text] += shares[range(4), outputs].prod()
    found = search(sweep_graph(likely_outputs(distances, 1.0), "ab"), beam=1000)
    assert {one.text: math.exp(-one.forward) for one in found} == pytest.approx(expected)


@given(
    st.sampled_from([r"\d{1,4}\.\d\d", r"-?[0-5]+", r"^(1|20)*$", r"[^1.]{2,}", r"(?:\d\.){2}\d"]),
    st.text("0125.-", max_size=7).filter(lambda text: not text.endswith(".")),
)
def test_a_grammar_accepts_what_re_does(pattern, text):
    grammar = Grammar(pattern, LABELS)
    state = grammar.start
    for label in text:
        state = grammar.step(state, label)
    assert grammar.accepts(state) == bool(re.fullmatch(pattern, text))


@pytest.mark.parametrize(
    "pattern",
    ["", "(1", "1)", "*", r"\w", r"(\d)\1", "(?=1)", "a", "1{3,2}", "(1{99}){99}", "[9-0]"],
)
def test_an_unsupported_pattern_is_named(pattern):
    with pytest.raises(UsageError, match=re.escape(f"'{pattern}' is not supported")):
        Grammar(pattern, LABELS)


@pytest.mark.parametrize(
    "pattern",
    [r"\d*[0-4]\d{12}|\d*[3-7]\d{12}|\d*[02468]\d{12}", r"\d*1\d{99}", r"(\d?){390}"],
)
def test_a_pattern_with_too_many_states_is_refused_in_little_memory(pattern):
    tracemalloc.start()
    try:
        with pytest.raises(UsageError, match="too many ways"):
            Grammar(pattern, LABELS)
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("pattern", [r"-?(\.?[^.-]){100}", r"\d{1,999}", r"\d*[0-4]\d{8}"])
def test_a_long_pattern_with_few_states_is_taken(pattern):
    grammar = Grammar(pattern, LABELS)
    assert grammar.accepts(functools.reduce(grammar.step, "1" * 100, grammar.start))
