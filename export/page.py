"""`verify --report`: one HTML page that needs no other file."""

import base64
import io
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from edge_runtime.parity.comparison import CLEAR_MARGIN, MEAN_ERROR
from edge_runtime.parity.table import engine_rows
from edge_runtime.parity.verify import Report

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
td, th { padding: .25rem .7rem; border-bottom: 1px solid #ddd; text-align: left }
td img { height: 64px; image-rendering: pixelated; display: block }
body > img { max-width: 100% } .ok { color: #176b2c } .failed { color: #b3261e }
"""


@dataclass(frozen=True)
class Change:
    picture: np.ndarray
    truth: str
    expected: str  # By the float model.
    margin: float
    answers: dict[str, str]  # Of the engines that differ from it.


def _image(content: io.BytesIO, description: str) -> str:
    return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(content.getvalue()).decode()}">'


def _row(cells: Iterable[object], tag: str = "td", start: str = "") -> str:
    return (
        f"<tr>{start}" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"
    )


def _plots(report: Report, spreads: dict[str, np.ndarray], leads: np.ndarray) -> str:
    figure = Figure((13, 3.8), layout="constrained")
    errors, margins, layers = figure.subplots(1, 3)
    for name, spread in spreads.items():
        errors.hist(spread, 80, histtype="step", log=True, label=name)
    errors.set(title="Distance error", xlabel="engine less float")
    errors.legend(fontsize=8, loc="lower center")
    margins.hist(leads, 60, log=True, color="#9db7d5", label="all answers")
    changed = max((engine.changed_margins for engine in report.engines), key=len)
    margins.hist(
        changed,
        np.histogram_bin_edges(leads, 60).tolist(),
        color="#b3261e",
        label="changed, worst engine",
    )
    margins.axvline(CLEAR_MARGIN, color="black", linestyle=":", label="clear from here")
    margins.set(title="Float margins", xlabel="lead over the second label")
    margins.legend(fontsize=8)
    for key, name in (("error", "with the layers below"), ("own_error", "its own")):
        layers.plot(
            *zip(*((row["layer"], row[key]) for row in report.layers), strict=True),
            "o-",
            label=name,
        )
    layers.set(title="Error layer by layer", ylabel="RMS, in int8 steps", ylim=(0, None))
    layers.legend(fontsize=8)
    figure.savefig(content := io.BytesIO(), format="png")
    return _image(content, "Distance errors, margins and the error of each layer")


def _change(index: int, change: Change) -> str:
    Image.fromarray(~change.picture).save(content := io.BytesIO(), "png")
    others = "; ".join(f"{answer} ({name})" for name, answer in change.answers.items())
    cells = (index + 1, change.truth, change.expected, f"{change.margin:.2f}", others)
    return _row(cells, start=f"<td>{_image(content, 'input')}</td>")


def render(
    report: Report, spreads: dict[str, np.ndarray], leads: np.ndarray, changes: dict[int, Change]
) -> str:
    head, *rows = engine_rows(report)
    verdict = (
        '<span class="ok">passed</span>' if report.ok else '<span class="failed">failed</span>'
    )
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Parity report</title><style>{_STYLE}</style>
<h1>Parity {verdict}</h1>
<p>{escape(report.model)} on {escape(report.inputs)}. {escape(versions)}.</p>
<ul class="failed">{"".join(f"<li>{escape(failure)}</li>" for failure in report.failures)}</ul>
<table>{_row(head, "th")}{"".join(map(_row, rows))}</table>
<p>An engine passes with a mean error up to {MEAN_ERROR}, and no changed answer whose float margin
is over {CLEAR_MARGIN}. The reader agreed on {report.pictures_agreeing} of {report.pictures} pictures.</p>
{_plots(report, spreads, leads)}
<h2>Changed answers: {len(changes)}</h2>
<table>{_row(("Input", "Sample", "Label", "Float", "Margin", "Changed to"), "th")}
{"".join(_change(*item) for item in sorted(changes.items()))}</table></html>
"""
