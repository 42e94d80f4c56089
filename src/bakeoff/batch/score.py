"""Stream a table through the stored model."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.batch.checks import check_batch
from bakeoff.batch.performance import LabelledSample, compare_with_promise
from bakeoff.batch.reasons import reasons
from bakeoff.batch.write import Destination, stage
from bakeoff.errors import BrokenBatchError, InputError, count
from bakeoff.findings import Finding
from bakeoff.model.profile import Profile, countable, tally
from bakeoff.model.schema import TypedRows
from bakeoff.model.spec import Model
from bakeoff.recipe import Scoring
from bakeoff.table.names import match_columns
from bakeoff.table.read.files import Origin, ReadNotes, origin_name, read_chunks
from bakeoff.table.read.layout import describe_notes
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation

_EXAMPLES = 4


@dataclass(frozen=True)
class ScoringRequest:
    settings: Scoring
    destination: Destination | None = None  # without one, the predictions are a frame
    may_be_empty: bool = False  # only where no earlier predictions are at stake


def score_table(
    origin: Origin, model: Model, request: ScoringRequest
) -> tuple[Path | pd.DataFrame, dict[str, Any]]:
    """The predictions, and the batch's report."""
    if model.card is None:
        raise InputError("This model was refitted by hand, so batches cannot be checked for it.")
    batch = Batch(origin, model, model.card.profile, request)
    predictions, changed = (
        stage(batch.chunks(), request.destination)
        if request.destination
        else (pd.concat(batch.chunks(), ignore_index=True), [])
    )
    if isinstance(origin, pd.DataFrame) and isinstance(predictions, pd.DataFrame):
        predictions.index = origin.index
    performance, worse = compare_with_promise(batch.labelled, model, model.card.profile)
    status = [Finding("status", [], model.card.caution)] if model.card.caution else []
    return predictions, {
        "run": model.card.run,
        "rows": batch.scores.rows,
        "findings": [asdict(finding) for finding in (*status, *worse, *batch.findings, *changed)],
        "performance": performance,
    }


class Batch:
    """`chunks` yields the predictions, and raises at the end if the batch is broken."""

    def __init__(
        self, origin: Origin, model: Model, profile: Profile, request: ScoringRequest
    ) -> None:
        self.origin, self.model, self.profile, self.request = origin, model, profile, request
        self.tallies = {n: tally(np.empty(0), each.scale) for n, each in profile.columns.items()}
        self.scores = tally(np.empty(0), profile.scores.scale)
        self.strays: dict[str, list[str]] = {name: [] for name in profile.columns}
        self.labelled = LabelledSample(model.task.outputs)
        self.without_past = 0
        self.findings: list[Finding] = []

    def chunks(self) -> Iterator[pd.DataFrame]:
        notes, schema, settings = ReadNotes(), self.model.schema, self.request.settings
        raw = read_chunks(self.origin, settings, [*schema.inputs, *self.profile.ids], notes)
        notation: Notation | None = Notation(settings.decimal, settings.dates)
        for chunk in [pd.concat(raw)] if schema.derived else raw:
            rows = schema.read(chunk, notation, where=origin_name(self.origin))
            schema, notation = rows.schema, None  # the first chunk settles it
            yield self._scored(chunk.reset_index(drop=True), rows)
        self._check(notes)

    def _check(self, notes: ReadNotes) -> None:
        schema = self.model.schema
        findings = check_batch(schema.columns, self.profile, self.tallies, self.scores, self.strays)
        if not self.scores.rows and not self.request.may_be_empty:
            findings.append(Finding("broken", [], "It has a header but no rows."))
        broken = [finding.message for finding in findings if finding.check == "broken"]
        if broken and not self.request.settings.force:
            raise BrokenBatchError(
                f"{origin_name(self.origin)} looks broken, so nothing was written. "
                f"{' '.join(broken)} Mend it, or score it as it is with --force (force=True)."
            )
        if skipped := describe_notes(notes.skipped):
            findings.append(Finding("layout", [], f"Skipped {skipped}."))
        if self.without_past:
            rows = count(self.without_past, "row")
            message = f"Derived columns are empty in {rows} with too short a past, or filtered out."
            findings.append(Finding("derived", schema.derived, message))
        self.findings = findings

    def _scored(self, raw: pd.DataFrame, rows: TypedRows) -> pd.DataFrame:
        model = self.model
        probabilities = model.probabilities(rows.values)
        self._count(rows, probabilities)
        made = model.task.columns(probabilities, model.threshold)
        if self.request.settings.explain:
            made |= reasons(model, self.profile, rows.frame, probabilities)
        found = match_columns([*self.profile.ids, *model.schema.inputs], raw.columns)
        ids = [found[name] for name in self.profile.ids if name in found]
        return pd.DataFrame(
            {f"input_{n}" if n in made else n: raw[n] for n in ids} | made, copy=False
        )

    def _count(self, rows: TypedRows, probabilities: np.ndarray) -> None:
        task = self.model.task
        self.without_past += int((~rows.ready).sum())
        for column in rows.schema.columns:
            name = column.name
            counted = tally(countable(rows.frame[name], column), self.profile.columns[name].scale)
            self.tallies[name] += counted
            if not self.strays[name] and (counted.unseen if column.has_levels else counted.gaps):
                self.strays[name] = list(rows.strays(column).unique()[:_EXAMPLES])
        self.scores += tally(task.main_score(probabilities), self.profile.scores.scale)
        if (target := rows.raw.get(task.classes.column)) is not None:
            self.labelled.add(task.classes.encode(cells.as_cells(target)), probabilities)
