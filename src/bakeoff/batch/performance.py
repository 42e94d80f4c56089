"""When a batch has the target: the real scores, beside those promised at training."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.batch.sample import Sample
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.intervals import Bootstrap, Forecast, clearly_worse
from bakeoff.decision.verdict import show_figure
from bakeoff.errors import count, listing, quote
from bakeoff.findings import Finding
from bakeoff.model.memory import own_rows
from bakeoff.model.profile import Profile
from bakeoff.model.spec import Model
from bakeoff.task.amounts import Amounts
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import METRICS, Truth

FEWEST_ROWS = 30
MOST_ROWS = 50_000


class LabelledSample(Sample):
    """Each row is a label, a weight, what the model recalls of it, and then the forecast."""

    def __init__(self) -> None:
        super().__init__(MOST_ROWS)
        self.unknown, self.weighted = 0, False

    def add_labelled(
        self,
        target: Classes | Amounts,
        column: pd.Series,
        forecast: np.ndarray,
        weights: np.ndarray | None,
        recalled: np.ndarray,
    ) -> None:
        labels = target.encode(column)
        self.unknown += len(target.strays(column, labels))
        if weights is None or np.isnan(weights).all():
            weights = np.ones(len(labels))
        else:
            self.weighted = True
        usable = target.is_label(labels) & (weights > 0)
        self.add(pd.DataFrame(np.column_stack([labels, weights, recalled, forecast])[usable]))


def chance_of(model: Model) -> float:
    return model.card.memory.chance if model.card and model.card.memory else 0


def compare_with_promise(
    sample: LabelledSample, model: Model, profile: Profile
) -> tuple[dict[str, Any] | None, list[Finding]]:
    kept = sample.rows.to_numpy() if sample.seen else np.empty((0, 3))
    own, classes, findings = own_rows(kept[:, 2], chance_of(model)), model.task.target, []
    kept, rows = kept[~own], round(sample.seen * (1 - own.mean())) if sample.seen else 0
    if own.any():
        message = (
            f"{count(sample.seen - rows, 'labelled row')} of the batch are from the table that the "
            "model was trained on, so no real score counts them. To judge the predictions that "
            "were issued before their labels came, use bakeoff outcomes."
        )
        findings.append(Finding("labels", [classes.column], message))
    labels = kept[:, 0]
    what, alike = "something other than an amount", "all have one amount"
    if isinstance(classes, Classes):
        labels, what = labels.astype(int), f"a label other than {listing(classes.labels)}"
        alike = "are all of one class"
    if sample.unknown:
        message = (
            f"{quote(classes.column)} holds {what} in "
            f"{count(sample.unknown, 'row')}, which no real score counts."
        )
        findings.append(Finding("labels", [classes.column], message))
    if len(np.unique(labels)) < 2:
        if rows >= FEWEST_ROWS:
            message = f"The labelled rows {alike}, so they give no real score."
            findings.append(Finding("labels", [classes.column], message))
        return None, findings
    truth = Truth(labels, model.task, weights=kept[:, 1] / kept[:, 1].mean())
    if profile.gains is not None:
        truth = replace(truth, gains=np.array(profile.gains)[(labels == truth.acted_on) * 1])
    bootstrap = Bootstrap(truth, np.arange(len(labels)))
    real = held_out_figures(bootstrap, Forecast(kept[:, 3:], model.threshold))
    name = profile.metric if profile.metric in real else model.task.skill[0]
    metric, now, then = METRICS[name], real[name], (profile.promised or {}).get(name)
    message = f"On its {rows:,} labelled rows the batch scores {metric.label} {show_figure(now)}"
    retrain = False
    if profile.weight and not sample.weighted:
        message += f". It lacks the weight {quote(profile.weight)}, so training's is no yardstick"
        then = None
    if rows >= FEWEST_ROWS and then and then["value"] is not None and now["value"] is not None:
        retrain = clearly_worse(now, then, name)
        message += f"; training promised {show_figure(then)}"
        message += (
            ". That is clearly worse: retrain" if retrain else ". There is no need to retrain"
        )
    performance = {"rows": rows, "sampled": len(labels), "metric": name, "real": real}
    performance |= {"promised": profile.promised, "retrain": retrain, "message": f"{message}."}
    if retrain:
        findings.insert(0, Finding("retrain", [classes.column], f"{message}."))
    return performance, findings
