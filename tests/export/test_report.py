"""The parity report: its causes, its counts, and its look on a phone."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import need, sample_glyphs

from demo.pages import SAMPLE
from edge_runtime.engines import native_engine
from edge_runtime.errors import MissingError
from edge_runtime.model import folder
from edge_runtime.parity import comparison
from edge_runtime.parity.diagnosis import diagnose
from edge_runtime.parity.finder import check_finder, recorded_maps
from edge_runtime.parity.verify import failures_of, verify_recorded
from export import page
from export.samples import Samples
from export.verification import verify_on_data


@pytest.fixture(scope="module")
def sound():
    layers = [{"layer": name, "error": 1, "own_error": 1} for name in ("C1", "C3")]
    return replace(verify_recorded(folder.open_model("modern")), layers=layers)


def failing(report, is_faulty, *others):
    engines = [replace(one, failures=["it is off"] * is_faulty(one)) for one in report.engines]
    return replace(report, engines=engines, failures=[*failures_of(engines, "parity.npz"), *others])


@pytest.mark.parametrize(
    ("is_faulty", "cause", "remedy"),
    [
        (lambda one: True, "The int8 network", "--data"),
        (lambda one: one.file == folder.TFLITE, "model.tflite does not", "Export"),
        (lambda one: one.file == folder.ONNX, "model.onnx does not", "--engine native"),
        (lambda one: one.engine == "native", "The native engine", "--engine litert"),
        (lambda one: False, "the reader misreads", "OpenCV"),
    ],
)
def test_many_failures_have_one_cause(sound, is_faulty, cause, remedy):
    (finding,) = diagnose(failing(sound, is_faulty, "The reader gives '1' for a '7'."))
    assert cause in finding.cause and remedy in finding.remedy


def test_the_finder_and_the_recorded_inputs_are_causes_too(sound):
    assert diagnose(sound) == []
    record = recorded_maps()
    _, failures = check_finder(record._replace(float_maps=-record.float_maps))
    (finding,) = diagnose(replace(sound, failures=failures))
    assert "finder" in finding.cause
    (finding,) = diagnose(replace(sound, failures=failing(sound, lambda one: True).failures))
    assert folder.PARITY in finding.cause


def test_without_the_c_code_both_engines_that_need_it_are_named(monkeypatch):
    def missing(*_):
        raise MissingError("No C code.")

    monkeypatch.setattr(native_engine, "_library", missing)
    monkeypatch.setattr("edge_runtime.engines.litert_engine.delegate_path", missing)
    list(comparison.candidates(folder.open_model("modern"), absent := []))
    assert [reason.split()[1] for reason in absent] == ["native", "litert"]


def test_a_failed_page_opens_with_the_cause_and_fits_a_phone(sound):
    from playwright.sync_api import sync_playwright

    report = failing(sound, lambda one: True)
    engines = [
        replace(one, answers=5969, errors=2) for one in report.engines if one.engine != "onnx"
    ]
    layers = [report.layers[0], report.layers[1] | {"own_error": 30}]
    report = replace(report, engines=engines, layers=layers, float_errors=1, model="m" * 200)
    strips = [np.hstack(sample_glyphs()[0][:12])] * 40
    changes = {i: page.Change(strips[i], "<b>1", "1", i, {"numpy": "7"}) for i in range(14)}
    samples = Samples(folder.open_model("camera").manifest, strips, ["1"] * 40)
    html = page.render(report, {"numpy": np.arange(9.0)}, np.arange(9.0), changes, samples)
    with sync_playwright() as playwright:
        chromium = need(shutil.which("chromium"), "Chromium")
        browser = playwright.chromium.launch(executable_path=chromium)
        phone = browser.new_page(viewport={"width": 390, "height": 800})
        phone.set_content(html)
        text = phone.inner_text("body")
        assert phone.evaluate("document.documentElement.scrollWidth") == 390
        assert (
            phone.locator('[data-name="Changed positions"]')
            .nth(1)
            .inner_text()
            .endswith("of 5,969")
        )
        assert phone.locator('[data-name="Misread strips"]').nth(1).inner_text() == "2 of 40"
    assert re.match(r"Parity failed\s+The int8 network .* layer C3\.\s+Export the model", text)
    assert "it is off" not in text and "it is off" in html
    assert re.search(r"onnx\s+not run", text) and "<b>1" in text
    assert "Strips that any engine read differently: 14 of 40" in text


def test_a_failed_check_is_listed_once_with_its_inputs(monkeypatch):
    monkeypatch.setattr(comparison, "MEAN_ERROR", 0)
    report = verify_on_data(folder.open_model("modern"), [str(SAMPLE)])
    assert len(report.failures) == len(report.engines)
    assert all(f"with {SAMPLE}:" in failure for failure in report.failures)
