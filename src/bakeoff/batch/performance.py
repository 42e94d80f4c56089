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
from bakeoff.model.profile import Profile
from bakeoff.model.spec import Model
from bakeoff.task.classes import UNKNOWN
from bakeoff.task.metrics import METRICS, Truth

FEWEST_ROWS = 30
MOST_ROWS = 50_000


class LabelledSample(Sample):
    """Each row is a label, and then the probabilities."""

    def __init__(self) -> None:
        super().__init__(MOST_ROWS)
        self.unknown = 0

    def add_labelled(self, labels: np.ndarray, probabilities: np.ndarray) -> None:
        self.unknown += int(np.sum(labels == UNKNOWN))
        self.add(pd.DataFrame(np.column_stack([labels, probabilities])[labels >= 0]))


def compare_with_promise(
    sample: LabelledSample, model: Model, profile: Profile
) -> tuple[dict[str, Any] | None, list[Finding]]:
    kept = sample.rows.to_numpy().reshape(-1, 1 + model.task.outputs)
    labels, classes = kept[:, 0].astype(int), model.task.classes
    findings = []
    if sample.unknown:
        message = (
            f"{quote(classes.column)} holds a label other than {listing(classes.labels)} in "
            f"{count(sample.unknown, 'row')}, which no real score counts."
        )
        findings.append(Finding("labels", [classes.column], message))
    if len(np.unique(labels)) < 2:
        if sample.seen >= FEWEST_ROWS:
            message = "The labelled rows are all of one class, so they give no real score."
            findings.append(Finding("labels", [classes.column], message))
        return None, findings
    truth = Truth(labels, model.task)
    if profile.gains is not None:
        truth = replace(truth, gains=np.array(profile.gains)[(labels == truth.acted_on) * 1])
    bootstrap = Bootstrap(truth, np.arange(len(labels)))
    real = held_out_figures(bootstrap, Forecast(kept[:, 1:], model.threshold))
    name = profile.metric if profile.metric in real else "roc_auc"
    metric, now, then = METRICS[name], real[name], (profile.promised or {}).get(name)
    message = (
        f"On its {sample.seen:,} labelled rows the batch scores {metric.label} {show_figure(now)}"
    )
    retrain = False
    if (
        sample.seen >= FEWEST_ROWS
        and then
        and then["value"] is not None
        and now["value"] is not None
    ):
        retrain = clearly_worse(now, then, metric.sign)
        message += f"; training promised {show_figure(then)}"
        message += (
            ". That is clearly worse: retrain" if retrain else ". There is no need to retrain"
        )
    performance = {"rows": sample.seen, "sampled": len(labels), "metric": name, "real": real}
    performance |= {"promised": profile.promised, "retrain": retrain, "message": f"{message}."}
    if retrain:
        findings.insert(0, Finding("retrain", [classes.column], f"{message}."))
    return performance, findings
