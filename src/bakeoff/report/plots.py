"""The table of plots. Each is also a dataset, `<name>_plot`, that kedro-viz previews."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from bakeoff.decision.evidence import Evidence
from bakeoff.decision.summary import Summary
from bakeoff.report import model_plots, search_plots
from bakeoff.report.canvas import png


def draw_plots(summary: Summary, fold_scores: pd.DataFrame, evidence: Evidence) -> dict[str, bytes]:
    plots: dict[str, Callable[[], Axes]] = {
        "box": partial(search_plots.fold_scores, summary, fold_scores),
        "time": partial(search_plots.score_against_time, summary),
        "tuning": partial(search_plots.tuning_curves, summary),
        "confusion": partial(model_plots.confusion, evidence),
        "mosaic": partial(model_plots.mosaic, evidence),
        "calibration": partial(model_plots.calibration, evidence),
    }
    for kind in ("roc", "precision", "gains", "lift"):
        plots[kind] = partial(model_plots.curve, evidence, kind)
    return {name: png(draw) for name, draw in plots.items()}
