"""From the many failures of a report to their few causes, each with its remedy."""

from typing import NamedTuple

from edge_runtime.engines.native_engine import FORCE_PATH
from edge_runtime.model.folder import KERAS, PARITY, TFLITE
from edge_runtime.parity.comparison import Comparison
from edge_runtime.parity.verify import Report

_DAMAGED = 3.0  # A layer's own RMS error, in int8 steps. Sound layers stay below 2.
_EXPORT = "Export the model again."


class Finding(NamedTuple):
    cause: str
    remedy: str


def diagnose(report: Report) -> list[Finding]:
    """A failed report has at least one. What merely follows from another is left out."""
    failed = [one for one in report.engines if one.failures]
    names = tuple(f"{one.engine} (" for one in report.engines)
    findings = _of_engines(report, failed) if failed else []
    if not failed and any(failure.startswith(names) for failure in report.failures):
        cause = f"The engines pass on this data, but not on the inputs recorded in {PARITY}."
        findings.append(Finding(cause, f"`lenet5 verify` without --data shows which. {_EXPORT}"))
    if any(failure.startswith("The finder") for failure in report.failures):
        cause = "The finder computes wrongly here, so writing may be missed."
        remedy = f"Set {FORCE_PATH} to a path that passes, or install lenet5-edge again."
        findings.append(Finding(cause, remedy))
    if not findings and report.failures:
        cause = "The network is sound, but the reader misreads a picture that was recorded with it."
        remedy = f"{_EXPORT} If that fails too, install another version of OpenCV."
        findings.append(Finding(cause, remedy))
    return findings


def _of_engines(report: Report, failed: list[Comparison]) -> list[Finding]:
    if any(one.engine == "numpy" for one in failed):  # The reference needs only the file.
        return [_of_network(report, everywhere=len(failed) == len(report.engines))]
    sound = [one.engine for one in report.engines if one.engine not in {f.engine for f in failed}]
    findings = []
    for one in failed:
        instead = f"--engine {sound[0]}"
        paths = [c.kernels for c in report.engines if c.engine == "native" and not c.failures]
        if one.engine == "native" and paths:
            instead += f", or set {FORCE_PATH} to a path that passes"
        if one.file == TFLITE:
            cause = f"The {one.engine} engine computes wrongly on this machine. The model is sound."
            findings.append(Finding(cause, f"Use {instead}."))
        else:
            cause = f"{one.file} does not answer as the float model does, though {TFLITE} does."
            remedy = f"{_EXPORT} If that fails too, use {TFLITE}, as {instead} does."
            findings.append(Finding(cause, remedy))
    return list(dict.fromkeys(findings))


def _of_network(report: Report, everywhere: bool) -> Finding:
    files = "The int8 network" if everywhere else TFLITE
    cause = f"{files} does not answer as the float model in {KERAS} does."
    damaged = [row["layer"] for row in report.layers if row["own_error"] > _DAMAGED]
    if damaged:
        cause += f" The error starts in layer {damaged[0]}."
    remedy = _EXPORT
    if everywhere:
        remedy += " If that fails too, calibrate on pictures like those it will see: `--data PATH`."
    return Finding(cause, remedy)
