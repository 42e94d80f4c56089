"""When a batch has the target: the real scores, beside those promised at training."""

from typing import Any

import pandas as pd

from bakeoff.batch.checks import LEANED_ON
from bakeoff.batch.issued import RECALLED
from bakeoff.batch.sample import Sample
from bakeoff.batch.terms import FEWEST_ROWS, LABEL, Terms
from bakeoff.decision.intervals import clearly_worse
from bakeoff.decision.verdict import show_figure
from bakeoff.errors import count, listing, quote
from bakeoff.findings import Finding
from bakeoff.model.memory import own_rows
from bakeoff.model.profile import Profile
from bakeoff.model.spec import Model
from bakeoff.task.classes import Classes
from bakeoff.task.metrics import METRICS

MOST_ROWS = 50_000


def terms_of(model: Model, profile: Profile) -> Terms:
    return Terms(model.task, model.threshold, profile.weight, profile.gain, profile.group)


class LabelledSample(Sample):
    """Rows of the scoring's record, with their labels."""

    def __init__(self, terms: Terms) -> None:
        super().__init__(MOST_ROWS)
        self.terms, self.unknown = terms, 0

    def add_labelled(self, record: pd.DataFrame, column: pd.Series) -> None:
        target = self.terms.task.target
        labels = target.encode(column)
        self.unknown += len(target.strays(column, labels))
        self.add(self.terms.counted(record.assign(**{LABEL: labels})[target.is_label(labels)]))


def chance_of(model: Model) -> float:
    return model.card.memory.chance if model.card and model.card.memory else 0


def _remedy(changes: list[Finding], profile: Profile) -> str:
    """Training on cells that were lost upstream would not bring them back."""
    lost = [name for f in changes if f.check in ("gaps", "unseen", "broken") for name in f.columns]
    if not (lost := [name for name in lost if profile.columns[name].weight >= LEANED_ON]):
        return "retrain"
    return f"first check what happened to {listing(lost)}, and retrain if that is here to stay"


def compare_with_promise(
    sample: LabelledSample, model: Model, profile: Profile, changes: list[Finding]
) -> tuple[dict[str, Any] | None, list[Finding]]:
    """`changes` are what the checks found in the batch's columns."""
    kept = sample.rows if sample.seen else pd.DataFrame(columns=[LABEL, RECALLED], dtype=int)
    own, classes = own_rows(kept[RECALLED].to_numpy(), chance_of(model)), model.task.target
    kept, rows = kept[~own], round(sample.seen * (1 - own.mean())) if sample.seen else 0
    findings = []
    if own.any():
        message = (
            f"{count(sample.seen - rows, 'labelled row')} of the batch are from the table that the "
            "model was trained on, so no real score counts them. To judge the predictions that "
            "were issued before their labels came, use bakeoff outcomes."
        )
        findings.append(Finding("labels", [classes.column], message))
    what, alike = "something other than an amount", "all have one amount"
    if isinstance(classes, Classes):
        what, alike = f"a label other than {listing(classes.labels)}", "are all of one class"
    if sample.unknown:
        message = (
            f"{quote(classes.column)} holds {what} in "
            f"{count(sample.unknown, 'row')}, which no real score counts."
        )
        findings.append(Finding("labels", [classes.column], message))
    if kept[LABEL].nunique() < 2:
        if rows >= FEWEST_ROWS:
            message = f"The labelled rows {alike}, so they give no real score."
            findings.append(Finding("labels", [classes.column], message))
        return None, findings
    kept = sample.terms.counted(kept)  # the weights may be lacking in only some chunks
    real = sample.terms.figures(kept)
    name = profile.metric if profile.metric in real else model.task.skill[0]
    metric, now, then = METRICS[name], real[name], (profile.promised or {}).get(name)
    message = f"On its {rows:,} labelled rows the batch scores {metric.label} {show_figure(now)}"
    retrain = False
    if sample.terms.lacks_weight(kept):
        message += f". It lacks the weight {quote(profile.weight)}, so training's is no yardstick"
        then = None
    if rows >= FEWEST_ROWS and then and then["value"] is not None and now["value"] is not None:
        retrain = clearly_worse(now, then, name)
        message += f"; training promised {show_figure(then)}"
        message += (
            f". That is clearly worse: {_remedy(changes, profile)}"
            if retrain
            else ". There is no need to retrain"
        )
    performance = {"rows": rows, "sampled": len(kept), "metric": name, "real": real}
    performance |= {"promised": profile.promised, "retrain": retrain, "message": f"{message}."}
    if retrain:
        findings.insert(0, Finding("retrain", [classes.column], f"{message}."))
    return performance, findings
