"""When a batch has the target: the real scores, beside those promised at training."""

from dataclasses import replace
from typing import Any

import numpy as np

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


class LabelledSample:
    """An even sample of the labelled rows, of bounded size however long the batch is."""

    def __init__(self, classes: int) -> None:
        self.random = np.random.default_rng(0)
        self.kept = np.empty((0, 2 + classes))  # a lottery number, the label, the probabilities
        self.rows = self.unknown = 0

    def add(self, labels: np.ndarray, probabilities: np.ndarray) -> None:
        lines = np.column_stack([self.random.random(len(labels)), labels, probabilities])[
            labels >= 0
        ]
        self.rows += len(lines)
        self.unknown += int(np.sum(labels == UNKNOWN))
        self.kept = np.concatenate([self.kept, lines])
        if len(self.kept) > MOST_ROWS:
            self.kept = self.kept[np.argpartition(self.kept[:, 0], MOST_ROWS)[:MOST_ROWS]]


def compare_with_promise(
    sample: LabelledSample, model: Model, profile: Profile
) -> tuple[dict[str, Any] | None, list[Finding]]:
    labels, classes = sample.kept[:, 1].astype(int), model.task.classes
    findings = []
    if sample.unknown:
        message = (
            f"{quote(classes.column)} holds a label other than {listing(classes.labels)} in "
            f"{count(sample.unknown, 'row')}, which no real score counts."
        )
        findings.append(Finding("labels", [classes.column], message))
    if len(np.unique(labels)) < 2:
        if sample.rows >= FEWEST_ROWS:
            message = "The labelled rows are all of one class, so they give no real score."
            findings.append(Finding("labels", [classes.column], message))
        return None, findings
    truth = Truth(labels, model.task)
    if profile.gains is not None:
        truth = replace(truth, gains=np.array(profile.gains)[(labels == truth.acted_on) * 1])
    bootstrap = Bootstrap(truth, np.arange(len(labels)))
    real = held_out_figures(bootstrap, Forecast(sample.kept[:, 2:], model.threshold))
    name = profile.metric if profile.metric in real else "roc_auc"
    metric, now, then = METRICS[name], real[name], (profile.promised or {}).get(name)
    message = (
        f"On its {sample.rows:,} labelled rows the batch scores {metric.label} {show_figure(now)}"
    )
    retrain = False
    if (
        sample.rows >= FEWEST_ROWS
        and then
        and then["value"] is not None
        and now["value"] is not None
    ):
        retrain = clearly_worse(now, then, metric.sign)
        message += f"; training promised {show_figure(then)}"
        message += (
            ". That is clearly worse: retrain" if retrain else ". There is no need to retrain"
        )
    performance = {"rows": sample.rows, "sampled": len(labels), "metric": name, "real": real}
    performance |= {"promised": profile.promised, "retrain": retrain, "message": f"{message}."}
    if retrain:
        findings.insert(0, Finding("retrain", [classes.column], f"{message}."))
    return performance, findings
