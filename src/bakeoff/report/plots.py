"""The table of plots. Each is also a dataset, `<name>_plot`, that kedro-viz previews."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes

from bakeoff.decision.evidence import Evidence
from bakeoff.decision.summary import Summary
from bakeoff.report import amount_plots, model_plots, search_plots
from bakeoff.report.canvas import blank, png


def draw_plots(summary: Summary, fold_scores: pd.DataFrame, evidence: Evidence) -> dict[str, bytes]:
    plots: dict[str, Callable[[], Axes]] = {
        "box": partial(search_plots.fold_scores, summary, fold_scores),
        "time": partial(search_plots.score_against_time, summary),
        "tuning": partial(search_plots.tuning_curves, summary),
    }
    of_classes = {
        name: getattr(model_plots, name) for name in ("confusion", "mosaic", "calibration")
    }
    of_classes |= {
        k: partial(model_plots.curve, kind=k) for k in ("roc", "precision", "gains", "lift")
    }
    of_amounts = {name: getattr(amount_plots, name) for name in ("predicted", "errors", "coverage")}
    own = of_amounts if summary["classes"] is None else of_classes
    plots |= {name: partial(draw, evidence) for name, draw in own.items()}
    unused = dict.fromkeys(
        of_classes | of_amounts, png(partial(blank, "Not for this kind of target"))
    )
    return unused | {name: png(draw) for name, draw in plots.items()}
