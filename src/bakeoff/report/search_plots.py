"""Plots of the comparison and the tuning."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from bakeoff.decision.summary import LeaderboardRecord, Summary
from bakeoff.model.learners.models import BASELINE
from bakeoff.report import canvas
from bakeoff.report.canvas import BLUE, GREY, INK, ORANGE, PALE, SERIES, short
from bakeoff.task.metrics import METRICS

_MOST_MODELS = 25


def _learners(summary: Summary) -> list[LeaderboardRecord]:
    rows = [r for r in summary["leaderboard"] if r["model"] != BASELINE and r["folds"]]
    return [row for row in rows if row["mean"] is not None][:_MOST_MODELS]


def fold_scores(summary: Summary, scores: pd.DataFrame) -> Axes:
    rows = _learners(summary)[::-1]
    if not rows:
        return canvas.blank("No fold could be scored.")
    names = [short(row["model"]) for row in rows]
    ax = canvas.axes(max(0.8 + 0.29 * len(rows), 2), names)
    boxes = ax.boxplot(
        [scores[row["model"]].dropna() for row in rows],
        orientation="horizontal",
        tick_labels=names,
        widths=0.6,
        showmeans=True,
        patch_artist=True,
        medianprops={"color": INK},
        meanprops={
            "marker": "D",
            "markerfacecolor": ORANGE,
            "markeredgecolor": "white",
            "markersize": 6,
        },
        flierprops={"markersize": 3, "markeredgecolor": GREY},
    )
    for box, row in zip(boxes["boxes"], rows, strict=True):
        box.set(
            facecolor=PALE if row["tied"] else "#eef0f3", edgecolor=BLUE if row["tied"] else GREY
        )
    ax.locator_params(axis="x", nbins=4)
    ax.set_xlabel(METRICS[summary["metric"]].label)
    return ax


def score_against_time(summary: Summary) -> Axes:
    """Points carry their place on the leaderboard, since names would overlap."""
    rows = [row for row in _learners(summary) if row["seconds"]]
    if not rows:
        return canvas.blank("No fold could be scored.")
    places = {row["model"]: at + 1 for at, row in enumerate(summary["leaderboard"])}
    ax = canvas.axes(max(0.8 + 0.29 * len(rows), 3))
    seconds, means = (
        [row["seconds"] / row["folds"] for row in rows],
        [row["mean"] or 0 for row in rows],
    )
    colours = [BLUE if row["tied"] else GREY for row in rows]
    ax.scatter(seconds[::-1], means[::-1], s=190, c=colours[::-1], edgecolors="white")
    for row, x, y in zip(rows, seconds, means, strict=True):
        ax.text(
            x,
            y,
            str(places[row["model"]]),
            ha="center",
            va="center_baseline",
            color="white",
            size=8,
        )
    ax.set_xscale("log")
    ax.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    ax.xaxis.set_minor_locator(NullLocator())
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.locator_params(axis="y", nbins=5)
    ax.margins(0.12)
    ax.set(xlabel="Seconds per fit", ylabel=METRICS[summary["metric"]].label)
    ax.yaxis.set_label_coords(-0.125, 0.5)
    return ax


def tuning_curves(summary: Summary) -> Axes:
    """One panel per tuned parameter. The line joins the best score at each of its values."""
    metric = METRICS[summary["metric"]]
    panels: dict[tuple[str, str], list[tuple[object, float]]] = {}
    for row in summary["tuning"]:
        if (mean := row["shared_mean"]) is not None:
            for name, value in row["params"].items():
                panels.setdefault((str(row["model"]), name), []).append((value, mean))
    panels = dict([item for item in panels.items() if len({str(v) for v, _ in item[1]}) > 1][:8])
    if not panels:
        return canvas.blank("No parameter was tried at several values.")
    ax = canvas.axes(2.4 * len(panels))
    figure = ax.figure
    ax.remove()
    for at, ((model, name), points) in enumerate(panels.items()):
        ax = figure.add_axes(
            (0.16, (len(panels) - at - 0.77) / len(panels), 0.8, 0.71 / len(panels))
        )
        values, means = zip(*points, strict=True)
        numeric = all(isinstance(value, int | float) for value in values)
        places = list(values) if numeric else [short(str(value), 12) for value in values]
        best = (
            metric.sign
            * pd.Series(metric.sign * np.array(means), places).groupby(level=0, sort=numeric).max()
        )
        ax.plot(
            list(best.index), best.to_numpy(), color=SERIES[0], linestyle="-" if numeric else ""
        )
        ax.scatter(places, means, color=SERIES[0], s=18)
        if numeric and len(best) <= 6 and np.diff(best.index).min() > np.ptp(best.index) / 12:
            ax.set_xticks(list(best.index))
        ax.locator_params(axis="y", nbins=4)
        ax.set(xlabel=f"{short(model)}: {name}", ylabel=metric.label)
    return ax
