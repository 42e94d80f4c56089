"""Plots of predicted amounts. They show counts and means, never single rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from bakeoff.decision.evidence import Evidence, by_prediction
from bakeoff.report import canvas
from bakeoff.report.canvas import BLUE, GREY, ORANGE, PALE


def _brief(value: float, _: object) -> str:
    sizes = ((1e9, "B"), (1e6, "M"), (1e3, "k"))
    size, suffix = next((each for each in sizes if abs(value) >= each[0]), (1, ""))
    return f"{value / size:,.6g}{suffix}"


def _in_amounts(*axes: object) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(_brief))  # type: ignore[attr-defined]
        axis.set_major_locator(MaxNLocator(5))  # type: ignore[attr-defined]


def _ends(values: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(values, [0.003, 0.997])
    margin = (high - low or abs(high) or 1) * 0.03
    return low - margin, high + margin


def _parts(evidence: Evidence) -> int:
    return int(np.clip(len(evidence.probabilities) // 40, 1, 10))


def predicted(evidence: Evidence) -> Axes:
    said, actual, ax = evidence.probabilities[:, 0], evidence.truth.labels, canvas.axes()
    ends, means = _ends(np.append(said, actual)), by_prediction(evidence, _parts(evidence))
    counts = np.histogram2d(said, actual, 45, [ends, ends], weights=evidence.truth.weigh()[0])[0]
    shown = np.ma.masked_equal(counts.T, 0)
    norm = LogNorm(shown.min() / 4, shown.max()) if counts.any() else None
    ax.imshow(shown, "Blues", norm, aspect="auto", origin="lower", extent=(*ends, *ends))
    ax.plot(ends, ends, color=GREY, linestyle=":")
    ax.plot(means["predicted"], means["actual"], "o-", color=ORANGE, markersize=4)
    ax.set(xlim=ends, ylim=ends, xlabel="Predicted", ylabel="Actual")
    _in_amounts(ax.xaxis, ax.yaxis)
    return ax


def errors(evidence: Evidence) -> Axes:
    misses, ax = evidence.probabilities[:, 0] - evidence.truth.labels, canvas.axes()
    ends, weights = _ends(misses), evidence.truth.weigh()[0]
    shares, edges = np.histogram(misses.clip(*ends), 41, ends, weights=weights / weights.sum())
    ax.stairs(shares, edges, fill=True, color=BLUE)
    ax.axvline(0, color=GREY, linestyle=":")
    ax.set(xlabel="Predicted less actual", ylabel="Share of rows")
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _in_amounts(ax.xaxis)
    return ax


def coverage(evidence: Evidence) -> Axes:
    means, ax = by_prediction(evidence, _parts(evidence)), canvas.axes()
    ax.axhline(0.9, color=GREY, linestyle=":")
    ax.plot(means["predicted"], means["coverage"], "o-", color=BLUE, markerfacecolor=PALE)
    ax.set(ylim=(min(0.6, means["coverage"].min() - 0.05), 1.01))
    ax.set(xlabel="Predicted", ylabel="Within the range")
    ax.yaxis.set_major_formatter(PercentFormatter(1, 0))
    _in_amounts(ax.xaxis)
    return ax
