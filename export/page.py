"""`verify --report`: one HTML page that needs no other file."""

import base64
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
from PIL import Image

from edge_runtime.engines import ENGINES
from edge_runtime.model.folder import KERAS
from edge_runtime.model.network import STEP
from edge_runtime.parity.comparison import CLEAR_MARGIN, MEAN_ERROR
from edge_runtime.parity.diagnosis import diagnose
from edge_runtime.parity.verify import Report
from export.page_plots import plots
from export.samples import Samples

_SHOWN = 12  # Changed samples, before the rest are folded away.
# For each kind of input: what a sample is, and what the network gives one answer for.
_UNITS = {
    "dial": ("dials", "dials"),
    "glyph": ("characters", "characters"),
    "picture": ("pictures", "pictures"),
    "line": ("strips", "positions"),
}


@dataclass(frozen=True)
class Change:
    picture: np.ndarray
    truth: str
    expected: str  # By the float model.
    margin: float
    answers: dict[str, str]  # Of the engines that differ from it.


def render(
    report: Report,
    spreads: dict[str, np.ndarray],
    leads: np.ndarray,
    changes: dict[int, Change],
    samples: Samples,
) -> str:
    kind, count = samples.manifest.input, len(samples.pictures)
    things, unit = _UNITS[kind]
    verdict, colour = ("passed", "ok") if report.ok else ("failed", "failed")
    versions = ", ".join(f"{name} {version}" for name, version in report.versions.items())
    pictures = (_image(png, title) for title, png in plots(report, spreads, leads, unit).items())
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Parity {verdict}</title><style>{Path(__file__).with_suffix(".css").read_text()}</style>
<h1>Parity <span class="{colour}">{verdict}</span></h1>
{_findings(report)}
<p>The model <code>{escape(report.model)}</code> against its float model,
on {count:,} {things} from <code>{escape(report.inputs)}</code>.</p>
{"".join(f"<p><b>Not run.</b> {_prose(reason)}</p>" for reason in report.absent)}
{"".join(f"<p><b>Advice.</b> {escape(note)} Export the model again.</p>" for note in report.advice)}
<h2>Engines</h2>
{_engines(report, count, things, unit)}
{_meanings(report, things, unit)}
<p>The whole reader agreed with the desktop on {report.pictures_agreeing} of {report.pictures} recorded pictures.
The finder differs from its Keras model by at most {report.finder_error:.2f}.</p>
<div class="grid">{"".join(pictures)}</div>
<h2>{things.capitalize()} that any engine read differently: {len(changes):,} of {count:,}</h2>
{_changes(changes, things, inverted=kind != "picture")}
<p class="faint">{escape(versions)}.</p></html>
"""


def _prose(text: str) -> str:
    return re.sub("`(.+?)`", r"<code>\1</code>", escape(text))


def _image(png: bytes, description: str) -> str:
    return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'


def _definitions(pairs: Iterable[tuple[str, str]]) -> str:
    return "<dl>" + "".join(f"<dt>{escape(a)}</dt><dd>{escape(b)}</dd>" for a, b in pairs) + "</dl>"


def _findings(report: Report) -> str:
    if report.ok:
        return ""
    findings = "".join(
        f'<div class="finding"><p><b>{_prose(cause)}</b></p><p>{_prose(remedy)}</p></div>'
        for cause, remedy in diagnose(report)
    )
    checks = "".join(f"<li>{escape(failure)}</li>" for failure in report.failures)
    summary = f"<summary>Failed checks: {len(report.failures)}</summary>"
    return f"{findings}<details>{summary}<ul>{checks}</ul></details>"


def _engines(report: Report, count: int, things: str, unit: str) -> str:
    misread, labelled = f"Misread {things}", report.float_errors is not None
    rows: list[Mapping[str, str]] = [
        {
            "Engine": one.engine,
            "Verdict": "failed" if one.failures else "ok",
            "File": one.file,
            "Kernels": one.kernels,
            **({misread: f"{one.errors:,} of {count:,}"} if labelled else {}),
            f"Changed {unit}": f"{one.changed:,} of {one.answers:,}",
            "Top margin": f"{one.changed_margins[0]:.2f}" if one.changed else "",
            "Mean error": f"{one.mean_error:.3f}",
            "Max error": f"{one.max_error:.2f}",
            "Bit-exact": "yes" if one.bit_exact else "no",
        }
        for one in report.engines
    ]
    names, ran = list(rows[0]), {one.engine for one in report.engines}
    rows += [{"Engine": name, "Verdict": "not run"} for name in ENGINES if name not in ran]
    if labelled:
        errors = f"{report.float_errors:,} of {count:,}"
        rows.insert(0, {"Engine": "keras", "File": KERAS, "Kernels": "float32", misread: errors})

    def cell(name: str, text: str) -> str:
        colour = f' class="{text}"' if name == "Verdict" and text in ("ok", "failed") else ""
        return f'<td data-name="{name}"{colour}>{escape(text)}</td>'

    head = "".join(f"<th>{name}</th>" for name in names)
    body = "".join(f"<tr>{''.join(cell(n, row.get(n, '')) for n in names)}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead>{body}</table>"


def _meanings(report: Report, things: str, unit: str) -> str:
    changed = "Those where the engine's nearest label is not the float model's."
    if unit != things:
        changed += (
            f" A position is one step of {STEP} pixels along a strip of writing, which has many."
            " A changed one seldom changes the strip's text. Those strips are listed below."
        )
    meanings = {
        f"Misread {things}": "Those whose reading is not their label in the data.",
        f"Changed {unit}": changed,
        "Top margin": "The float model's largest lead over its second label, among those changed. "
        f"Over {CLEAR_MARGIN:g} fails.",
        "Mean and max error": f"Of all distances, against the float model's. A mean over {MEAN_ERROR} fails.",
        "Bit-exact": "Equal to the integer reference. Only native, numpy and reference kernels must be.",
    }
    shown = list(meanings.items())[report.float_errors is None :]
    return f'<div class="meanings">{_definitions(shown)}</div>'


def _changes(changes: dict[int, Change], things: str, inverted: bool) -> str:
    cards = []
    for index, change in sorted(changes.items(), key=lambda item: -item[1].margin):
        picture = Image.fromarray(~change.picture if inverted else change.picture)
        picture.save(png := io.BytesIO(), "png")
        facts = [("Sample", str(index + 1)), *([("Label", change.truth)] if change.truth else [])]
        facts += [
            ("Float model", change.expected or "nothing"),
            ("Its margin", f"{change.margin:.2f}"),
        ]
        for answer in dict.fromkeys(change.answers.values()):
            engines = "; ".join(name for name, own in change.answers.items() if own == answer)
            facts.append(("Changed to", f"{answer or 'nothing'} ({engines})"))
        image = _image(png.getvalue(), "The input")
        cards.append(f'<div class="change">{image}{_definitions(facts)}</div>')
    first, rest = (
        f'<div class="grid">{"".join(part)}</div>' for part in (cards[:_SHOWN], cards[_SHOWN:])
    )
    summary = f"<summary>The other {len(cards) - _SHOWN:,} {things}, with smaller margins</summary>"
    return first + (f"<details>{summary}{rest}</details>" if cards[_SHOWN:] else "")
