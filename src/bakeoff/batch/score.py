"""Stream a table through the stored model."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.batch.checks import check_batch
from bakeoff.batch.outcome import LabelledSample, compare_with_promise
from bakeoff.batch.profile import Profile, countable, main_score, tally
from bakeoff.batch.reasons import reasons
from bakeoff.decision.classifier import Classifier
from bakeoff.errors import BrokenBatchError, count
from bakeoff.findings import Finding
from bakeoff.recipe import Scoring
from bakeoff.table import schema
from bakeoff.table.audit import stray_cells
from bakeoff.table.layout import describe_notes
from bakeoff.table.names import match_columns
from bakeoff.table.read import Origin, Sighting, origin_name, read_chunks

_EXAMPLES = 4


class Batch:
    """`chunks` yields the predictions, and raises at the end if the batch is broken."""

    def __init__(
        self,
        origin: Origin,
        model: Classifier,
        profile: Profile,
        settings: Scoring,
        *,
        may_be_empty: bool,
    ) -> None:
        self.may_be_empty = may_be_empty
        self.origin, self.model, self.profile, self.settings = origin, model, profile, settings
        self.columns = model.intake.columns
        self.tallies = {n: tally(np.empty(0), each.scale) for n, each in profile.columns.items()}
        self.scores = tally(np.empty(0), profile.scores.scale)
        self.strays: dict[str, list[str]] = {name: [] for name in profile.columns}
        self.labelled = LabelledSample(len(model.classes_))
        self.without_past = 0
        self.report: dict[str, Any] = {}

    def chunks(self) -> Iterator[pd.DataFrame]:
        seen, intake = Sighting(), self.model.intake
        raw = read_chunks(self.origin, self.settings, [*intake.inputs, *self.profile.ids], seen)
        for at, chunk in enumerate([pd.concat(raw)] if intake.derived else raw):
            yield self._scored(chunk.reset_index(drop=True), first=at == 0)
        findings = check_batch(self.columns, self.profile, self.tallies, self.scores, self.strays)
        if not self.scores.rows and not self.may_be_empty:
            findings.append(Finding("broken", [], "It has a header but no rows."))
        if broken := [
            f.message for f in findings if f.check == "broken" and not self.settings.force
        ]:
            raise BrokenBatchError(
                f"{origin_name(self.origin)} looks broken, so nothing was written. "
                f"{' '.join(broken)} Mend it, or pass --force to score it as it is."
            )
        if skipped := describe_notes(seen.skipped):
            findings.append(Finding("layout", [], f"Skipped {skipped}."))
        if self.without_past:
            rows = count(self.without_past, "row")
            message = f"Derived columns are empty in {rows} with too short a past, or filtered out."
            findings.append(Finding("derived", intake.derived, message))
        performance, worse = compare_with_promise(self.labelled, self.model, self.profile)
        found = [asdict(finding) for finding in (*worse, *findings)]
        self.report = {"rows": self.scores.rows, "findings": found, "performance": performance}

    def _scored(self, raw: pd.DataFrame, *, first: bool) -> pd.DataFrame:
        model, intake = self.model, self.model.intake
        rows, ready = intake.derive(intake.named(raw, origin_name(self.origin)))
        if first:
            notation = schema.Notation(self.settings.decimal, self.settings.dates)
            self.columns = schema.in_notation_of(rows, self.columns, notation)
        typed = schema.read_columns(rows, self.columns)
        probabilities = model.probabilities(typed)
        self.without_past += int((~ready).sum())
        self._count(rows, typed, probabilities)
        made = {"prediction": pd.Series(intake.classes.values[model.decide(probabilities)])}
        for label, values in zip(intake.classes.labels, probabilities.T, strict=True):
            made[f"probability_{label}"] = pd.Series(values)
        if intake.classes.native == "str":
            made["prediction"] = made["prediction"].astype("str")
        made |= reasons(model, self.profile, typed, probabilities) if self.settings.explain else {}
        found = match_columns([*self.profile.ids, *intake.inputs], raw.columns)
        ids = [found[name] for name in self.profile.ids if name in found]
        return pd.DataFrame(
            {f"input_{n}" if n in made else n: raw[n] for n in ids} | made, copy=False
        )

    def _count(self, rows: pd.DataFrame, typed: pd.DataFrame, probabilities: np.ndarray) -> None:
        classes = self.model.intake.classes
        for column in self.columns:
            name, values = column.name, typed[column.name]
            counted = tally(countable(values, column), self.profile.columns[name].scale)
            self.tallies[name] += counted
            if not self.strays[name] and (counted.unseen if column.has_levels else counted.gaps):
                odd = values == schema.UNSEEN if column.has_levels else values.isna()
                self.strays[name] = list(stray_cells(rows[name], odd).unique()[:_EXAMPLES])
        self.scores += tally(main_score(probabilities, classes.positive), self.profile.scores.scale)
        if classes.column in rows:
            self.labelled.add(classes.encode(rows[classes.column]), probabilities)
