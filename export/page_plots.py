"""The parity report's plots. Each is a picture of its own, so that a phone can stack them."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge_runtime.parity.comparison import CLEAR_MARGIN
from edge_runtime.parity.verify import Report


def plots(
    report: Report, spreads: dict[str, np.ndarray], leads: np.ndarray, unit: str
) -> dict[str, bytes]:
    """Return each PNG by its title. `unit` is what the network gives one answer for, in the plural."""
    errors, margins, layers = (
        Figure((4, 3.4), 170, layout="constrained").subplots() for _ in "123"
    )
    for name, spread in spreads.items():
        errors.hist(spread, 80, histtype="step", log=True, label=name)
    errors.set(title="Distance error", xlabel="engine less float", ylabel="distances")

    edges = np.histogram_bin_edges(leads, 60).tolist()
    changed = max((engine.changed_margins for engine in report.engines), key=len)
    margins.hist(leads, edges, log=True, color="#9db7d5", label="all")
    margins.hist(changed, edges, color="#b3261e", label="changed by the worst engine")
    margins.axvline(CLEAR_MARGIN, color="black", linestyle=":", label="clear from here")
    margins.set(title="Float margins", xlabel="lead over the second label", ylabel=unit)

    names = [row["layer"] for row in report.layers]
    for key, name in (("error", "with the layers below"), ("own_error", "its own")):
        layers.plot(names, [row[key] for row in report.layers], "o-", label=name)
    layers.set(title="Error layer by layer", ylabel="RMS, in int8 steps", ylim=(0, None))
    return {axes.get_title(): _png(axes) for axes in (errors, margins, layers)}


def _png(axes: Axes) -> bytes:
    axes.legend(fontsize=8)
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(content := io.BytesIO(), format="png")
    return content.getvalue()
