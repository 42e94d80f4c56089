"""Stream a table through the stored model."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.batch.checks import LEANED_ON, MOST_STRAYS, check_batch
from bakeoff.batch.issued import KEPT, record_of, recorded
from bakeoff.batch.performance import LabelledSample, compare_with_promise, terms_of
from bakeoff.batch.reasons import reasons
from bakeoff.batch.sample import Sample
from bakeoff.batch.top import RANKED_BY, ROW, highest
from bakeoff.batch.write import Destination, stage
from bakeoff.errors import BrokenBatchError, InputError, count, option, quote
from bakeoff.findings import Finding
from bakeoff.model.contributions import Contributions
from bakeoff.model.memory import id_text, row_marks
from bakeoff.model.profile import Profile
from bakeoff.model.schema import TypedRows
from bakeoff.model.spec import Model
from bakeoff.recipe import Scoring
from bakeoff.search.pool import open_pool
from bakeoff.table.names import find_columns, match_columns
from bakeoff.table.read.files import read_chunks
from bakeoff.table.read.places import Origin, origin_name
from bakeoff.table.read.request import Request
from bakeoff.table.values import cells
from bakeoff.table.values.notation import Departure

_SAMPLED_CELLS = 2_000_000
_ROWS_PER_CORE = 2_000


@dataclass(frozen=True)
class ScoringRequest:
    settings: Scoring
    destination: Destination | None = None  # without one, the predictions are a frame
    may_be_empty: bool = False  # only where no earlier predictions are at stake
    record: Destination | None = None  # of what is issued


def score_table(
    origin: Origin, model: Model, request: ScoringRequest
) -> tuple[Path | pd.DataFrame, dict[str, Any]]:
    """The predictions, and the batch's report."""
    if model.card is None:
        raise InputError("This model was refitted by hand, so batches cannot be checked for it.")
    batch = Batch(origin, model, model.card.profile, request)
    predictions, changed = (
        stage(batch.issued(), request.destination)
        if request.destination
        else (pd.concat(batch.issued(), ignore_index=True), [])
    )
    if isinstance(origin, pd.DataFrame) and isinstance(predictions, pd.DataFrame):
        indexed = [name for name in origin.index.names if name not in origin.columns]
        index = origin.index[predictions.pop("row")] if request.settings.top else origin.index
        predictions = predictions.drop(columns=indexed, errors="ignore").set_axis(index)
    performance, worse = compare_with_promise(batch.labelled, model, batch.profile, batch.findings)
    status = [Finding("status", [], model.card.caution)] if model.card.caution else []
    return predictions, {
        "run": model.card.run,
        "rows": batch.typed.seen,
        "findings": [asdict(finding) for finding in (*status, *worse, *batch.findings, *changed)],
        "performance": performance,
    }


class Batch:
    """`issued` yields the predictions, and raises at the end if the batch is broken."""

    def __init__(
        self, origin: Origin, model: Model, profile: Profile, request: ScoringRequest
    ) -> None:
        self.origin, self.model, self.profile, self.request = origin, model, profile, request
        self.settings, names = request.settings, [column.name for column in model.schema.columns]
        known = list(dict.fromkeys([*names, *model.schema.inputs]))
        self.accepted = find_columns(self.settings.accept, known, "The model")
        size = int(np.clip(_SAMPLED_CELLS // len(names), 2_000, 20_000))
        self.typed, self.scores = Sample(size), Sample(size)
        self.labelled = LabelledSample(terms_of(model, profile))
        self.strays: dict[str, list[str]] = {name: [] for name in names}
        self.departures: dict[str, Departure] = {}
        self.without_past, self.estimated = 0, dict[str, int]()
        self.findings: list[Finding] = []
        self.parts_of = Contributions(model, profile) if self.settings.explain else None

    def issued(self) -> Iterator[pd.DataFrame]:
        return recorded(self._listed(), self.request.record)

    def _listed(self) -> Iterator[pd.DataFrame]:
        """A list of the highest rows says where in the table each one was."""
        if not (top := self.settings.top):
            return (chunk.drop(columns=[RANKED_BY, ROW]) for chunk in self._chunks())
        names = {"row": "input_row", ROW: "row"}
        return (
            part.drop(columns=RANKED_BY).rename(columns=names)
            for part in highest(self._chunks(), top)
        )

    def _chunks(self) -> Iterator[pd.DataFrame]:
        schema, ids, name = self.model.schema, self.profile.ids, origin_name(self.origin)
        request = Request(name, self.settings, [*schema.inputs, *ids], ids, schema.encoding)
        raw = read_chunks(self.origin, request)
        for chunk in [pd.concat(raw)] if schema.derived else raw:
            rows = schema.read(chunk, request.notation, where=name)
            schema = rows.schema  # with any order of dates that training left open
            yield self._scored(chunk.reset_index(drop=True), rows)
        self._check(request)

    def _written_otherwise(self) -> Iterator[Finding]:
        for name, departure in self.departures.items():
            if name not in self.accepted:
                matters = departure.misread and self.profile.columns[name].weight >= LEANED_ON
                yield Finding("broken" if matters else "format", [name], departure.message)

    def _check(self, request: Request) -> None:
        model, scores = self.model, self.scores.rows.to_numpy().ravel()
        changes = check_batch(
            model, self.profile, self.typed.rows, scores, self.strays, self.accepted
        )
        findings = sorted([*self._written_otherwise(), *changes], key=lambda f: f.check != "broken")
        if not self.typed.seen and not self.request.may_be_empty:
            findings.append(Finding("broken", [], "It has a header but no rows."))
        broken = [finding for finding in findings if finding.check == "broken"]
        if broken and not self.settings.force:
            names = dict.fromkeys(name for finding in broken for name in finding.columns)
            accept = " ".join(option("--accept", name) for name in names)
            advice = f" If the change is real, pass {accept}" if 0 < len(names) <= 3 else ""
            raise BrokenBatchError(
                f"{request.name} looks broken, so nothing was written. "
                f"{' '.join(finding.message for finding in broken)} Mend it, or score it as it is "
                f"with --force.{advice}"
            )
        if self.without_past:
            rows = count(self.without_past, "row")
            message = f"Derived columns are empty in {rows} with too short a past, or filtered out."
            findings.append(Finding("derived", model.schema.derived, message))
        for name, empty in self.estimated.items():
            rows = count(empty, "row")
            message = f"{quote(name)} is lacking in {rows}, whose gain rests on an estimate of it."
            findings.append(Finding("gaps", [name], message))
        self.findings = findings + request.findings()

    def _forecast(self, typed: pd.DataFrame) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """With any reasons. Each core takes a part of the rows."""

        def work(model: Model, rows: slice) -> tuple[np.ndarray, dict[str, np.ndarray]]:
            forecast = model.forecast(part := typed.iloc[rows])
            return forecast, reasons(self.parts_of, part, forecast) if self.parts_of else {}

        with open_pool(self.model, self.settings.jobs) as pool:
            size = max(-(-len(typed) // pool.jobs), _ROWS_PER_CORE)
            done = pool.map(
                work, [slice(at, at + size) for at in range(0, max(len(typed), 1), size)]
            )
        told = {name: np.concatenate([each[name] for _, each in done]) for name in done[0][1]}
        return np.vstack([forecast for forecast, _ in done]), told

    def _scored(self, raw: pd.DataFrame, rows: TypedRows) -> pd.DataFrame:
        model, start = self.model, self.typed.seen
        probabilities, told = self._forecast(rows.frame)
        found = match_columns([*self.profile.ids, *model.schema.inputs], raw.columns)
        ids = {name: raw[found[name]] for name in self.profile.ids if name in found}
        self._count(rows, probabilities)
        destination = self.request.destination
        as_text = bool(destination and destination.path.suffix.lower() == ".csv")
        made = model.task.columns(probabilities, model.threshold, as_text=as_text)
        made |= {name: pd.Series(texts, dtype="str") for name, texts in told.items()}
        made[ROW] = pd.Series(start + np.arange(len(raw)))
        made[RANKED_BY] = pd.Series(model.task.ranking(probabilities))
        # A late label can find its row only by an id.
        target, is_kept = rows.raw.get(model.schema.target), bool(ids and self.request.record)
        if is_kept or target is not None:
            record = self._record(rows, ids, probabilities)
            made |= dict(record.add_prefix(KEPT)) if is_kept else {}
            if target is not None:
                self.labelled.add_labelled(record, cells.as_cells(target))
        return pd.DataFrame(model.scored(raw, made), copy=False)

    def _record(
        self, rows: TypedRows, ids: dict[str, pd.Series], forecast: np.ndarray
    ) -> pd.DataFrame:
        schema, recalled = self.model.schema, np.zeros(len(forecast), dtype=np.int8)
        if memory := self.model.card and self.model.card.memory:
            recalled = memory.recall(row_marks(rows.frame, schema.columns, list(ids.values())))
        amounts = {column.name: np.asarray(rows.values[column.name]) for column in schema.optional}
        return record_of({n: id_text(x) for n, x in ids.items()}, forecast, amounts, recalled)

    def _count(self, rows: TypedRows, probabilities: np.ndarray) -> None:
        task = self.model.task
        self.without_past += int((~rows.ready).sum())
        self.typed.add(rows.frame)
        self.scores.add(pd.DataFrame(task.main_score(probabilities)))
        for name, departure in rows.departures.items():
            if name not in self.departures or departure.misread:
                self.departures[name] = departure
        for column in rows.schema.columns:
            if len(strays := self.strays[column.name]) < MOST_STRAYS:
                found = dict.fromkeys([*strays, *rows.strays(column).unique()[:MOST_STRAYS]])
                self.strays[column.name] = list(found)
        for term in self.model.stakes.terms if self.model.stakes else ():
            if term.column and (empty := int(np.isnan(rows.values[term.column]).sum())):
                self.estimated[term.column] = self.estimated.get(term.column, 0) + empty
                break
