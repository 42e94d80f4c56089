"""Plots of the chosen model's predictions."""

import numpy as np
from matplotlib.axes import Axes

from bakeoff.decision.evidence import Evidence
from bakeoff.report import canvas
from bakeoff.report.canvas import BLUE, GREY, INK, ORANGE, PALE, SERIES, short
from bakeoff.task.metrics import ratio, sweep

_POINTS = 400
_MOST_CLASSES = 14


def confusion(evidence: Evidence) -> Axes:
    shown = evidence.main_classes(_MOST_CLASSES)
    table = evidence.confusion()[np.ix_(shown, shown)]
    names = [short(evidence.labels[at], 14) for at in shown]
    slanted = sum(map(len, names)) > 32
    ax = canvas.axes(3.5, [f"   {name}" for name in names], bottom=1.15 if slanted else 0.55)
    shares = table / table.sum(axis=1, keepdims=True).clip(1)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto", interpolation="nearest")
    size = 13 if len(shown) < 4 else 8 if len(shown) < 9 else 6
    for (row, column), rows in np.ndenumerate(table):
        if rows or len(shown) < 4:
            colour = "white" if shares[row, column] > 0.55 else INK
            ax.text(column, row, f"{rows:,}", ha="center", va="center", color=colour, size=size)
    ax.set_xticks(
        range(len(shown)), names, rotation=35 * slanted, ha="right" if slanted else "center"
    )
    ax.set_yticks(range(len(shown)), names)
    ax.set(xlabel="Predicted", ylabel="Actual")
    ax.spines[:].set_visible(False)
    return ax


def mosaic(evidence: Evidence) -> Axes:
    """Each actual class is a band as tall as its share, split into right and wrong."""
    table, shown = evidence.confusion(), evidence.main_classes(_MOST_CLASSES)
    sizes, names = table.sum(axis=1)[shown], [short(evidence.labels[at], 14) for at in shown]
    heights, right = sizes / sizes.sum(), np.diag(table)[shown] / sizes.clip(1)
    middles = np.cumsum(heights) - heights / 2
    ax = canvas.axes(3.5, [f"   {name}" for name in names])
    for left, width, colour in ((0 * right, right, BLUE), (right, 1 - right, ORANGE)):
        ax.barh(middles, width, heights, left=left, color=colour, edgecolor="white")
        for x, y, w, h in zip(left + width / 2, middles, width, heights, strict=True):
            if w > 0.1 and h > 0.05:
                ax.text(x, y, f"{w:.0%}", ha="center", va="center", color="white")
    named = heights > (0.03 if len(shown) > 2 else 0)
    ax.set_yticks(middles[named], np.array(names)[named])
    ax.set(xlim=(0, 1), ylim=(1, 0), xticks=[], ylabel="Actual")
    ax.set_xlabel("Predicted rightly (blue) and wrongly (orange)")
    ax.spines[:].set_visible(False)
    return ax


def curve(evidence: Evidence, kind: str) -> Axes:
    """ROC, precision-recall, gains or lift. The dot is the stored threshold."""
    ax, truth = canvas.axes(), evidence.truth
    drawn = evidence.drawn(len(SERIES))
    for colour, label in zip(SERIES, drawn, strict=False):
        cut = evidence.threshold is not None
        levels, (tp,), (fp,) = sweep(
            evidence.deciding if cut else evidence.probabilities[:, label],
            truth.labels == label,
            truth.weigh(),
        )
        recall, acted = ratio(tp, tp[-1]), (tp + fp) / (tp[-1] + fp[-1])
        x, y, chance, names = {
            "roc": (ratio(fp, fp[-1]), recall, [0, 1], ("False positive rate", "Recall")),
            "precision": (
                recall,
                ratio(tp, tp + fp),
                [tp[-1] / (tp[-1] + fp[-1])] * 2,
                ("Recall", "Precision"),
            ),
            "gains": (
                acted,
                recall,
                [0, 1],
                ("Share of rows acted on", "Share of the class found"),
            ),
            "lift": (
                acted,
                ratio(recall, np.where(acted >= 0.02, acted, 0)),
                [1, 1],
                ("Share of rows acted on", "Lift"),
            ),
        }[kind]
        some = np.unique(np.linspace(0, len(x) - 1, _POINTS).astype(int))
        ax.plot(x[some], y[some], color=colour, label=f" {short(evidence.labels[label], 18)}")
        if evidence.threshold is not None:
            at = int(np.sum(levels > evidence.threshold))
            ax.plot(x[at], y[at], "o", color=ORANGE, markeredgecolor="white", markersize=9)
    if len(drawn) == 1 or kind != "precision":
        ax.plot([0, 1], chance, color=GREY, linestyle=":")
    ax.set(
        xlim=(-0.02, 1.02),
        ylim=(0, None if kind == "lift" else 1.02),
        xlabel=names[0],
        ylabel=names[1],
    )
    if len(drawn) > 1:
        ax.legend(
            loc="lower left"
            if kind == "precision"
            else "upper right"
            if kind == "lift"
            else "lower right"
        )
    return ax


def calibration(evidence: Evidence) -> Axes:
    """With more than two classes: how often the predicted class is right, by its probability."""
    truth, scores = evidence.truth, evidence.probabilities
    label = truth.task.focus(scores)
    said, happened = scores[np.arange(len(scores)), label], truth.labels == label
    weights = truth.weigh()[0]
    bins = np.array_split(np.argsort(said, kind="stable"), int(np.clip(len(said) // 25, 1, 10)))
    x, y = ([np.average(v[rows], weights=weights[rows]) for rows in bins] for v in (said, happened))
    ax = canvas.axes()
    top = min(max(*x, *y) * 1.15 + 0.01, 1.02)
    ax.plot([0, top], [0, top], color=GREY, linestyle=":")
    ax.plot(x, y, "o-", color=BLUE, markerfacecolor=PALE)
    ax.set(
        xlim=(0, top),
        ylim=(0, top),
        xlabel="Predicted probability",
        ylabel="How often it came true",
    )
    return ax
