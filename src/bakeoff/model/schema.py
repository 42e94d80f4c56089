"""The one path from raw rows to typed rows, for testing, scoring and promotion alike."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, listing
from bakeoff.strings import arrow_text
from bakeoff.table.derive import Timeline, derive_columns, require_past_labels
from bakeoff.table.names import match_columns
from bakeoff.table.values import cells
from bakeoff.table.values.columns import (
    AS_WRITTEN,
    Column,
    Notation,
    Vocabulary,
    read_column,
    read_familiar,
)
from bakeoff.table.values.notation import Departure, departures, in_notation

AS_TRAINED = Notation()


@dataclass(frozen=True, eq=False)
class TypedRows:
    raw: dict[str, pd.Series]  # under the names of training, with the derived columns
    values: dict[str, Any]  # the features
    ready: np.ndarray  # which rows had the past that derived columns need
    schema: "Schema"  # in the notation of these rows
    departures: dict[str, Departure]  # by column: how they are written otherwise than in training

    @cached_property
    def frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.values, copy=False)

    def strays(self, column: Column) -> pd.Series:
        """The cells that hold something, but no value that the model knows."""
        values = self.values[column.name]
        odd = values < 0 if column.has_levels else pd.isna(values)
        if not odd.any():
            return cells.NO_TEXT
        raw = self.raw[column.name]
        if raw.dtype.kind in "iuf" and column.kind == "number" and not np.isinf(raw).any():
            return cells.NO_TEXT
        return cells.strays(cells.as_cells(raw), np.asarray(odd))


@dataclass(frozen=True, eq=False)
class Schema:
    columns: list[Column]  # the features
    target: str
    missing: cells.Markers
    timeline: Timeline
    vocabulary: Vocabulary
    encoding: str | None = None  # stated in training, and the guess for a batch that is not Unicode
    optional: list[Column] = field(default_factory=list)  # amounts of a gain, and the weight

    @cached_property
    def derived(self) -> list[str]:
        wanted = {column.name for column in self.columns}
        return [step.name for step in self.timeline.derive.columns if step.name in wanted]

    @cached_property
    def inputs(self) -> list[str]:
        """The columns that a table to score must have."""
        names = [column.name for column in self.columns if column.name not in self.derived]
        names += self.timeline.inputs if self.derived else []
        return [name for name in dict.fromkeys(names) if name != self.target]

    @arrow_text()
    def read(
        self,
        table: pd.DataFrame,
        notation: Notation = AS_TRAINED,
        *,
        where: str = "The table",
        derive: bool = True,
    ) -> TypedRows:
        """Without `derive`, the table already holds the derived columns."""
        table = cells.with_index(table)
        needed = self.inputs if derive else [column.name for column in self.columns]
        extras = [column.name for column in self.optional]
        spelt = dict(zip(cells.trimmed_names(table), table.columns, strict=True))
        found = match_columns([*needed, *self.timeline.inputs, *extras, self.target], spelt)
        if lacking := [name for name in needed if name not in found]:
            raise InputError(f"{where} lacks {listing(lacking, 20)}, which the model needs.")
        raw = {name: table[spelt[own]] for name, own in found.items()}
        ready = np.ones(len(table), dtype=bool)
        # Where only the target is derived, a table may hold its sources or not.
        sourced = self.derived or all(name in raw for name in self.timeline.inputs)
        derive = derive and bool(self.timeline.derive.columns and sourced)
        if self.missing or derive:
            rows = cells.blank(cells.from_frame(pd.DataFrame(raw, copy=False)), self.missing)
            rows, ready = self._with_derived(rows) if derive else (rows, ready)
            raw = {str(name): column for name, column in rows.items()}
        values: dict[str, Any] = {
            c.name: read_familiar(raw[c.name], c, self.vocabulary) for c in self.columns
        }
        for column in (column for column in self.optional if column.name not in values):
            values[column.name] = np.full(len(table), np.nan)
            if column.name in raw:
                own = cells.as_cells(raw[column.name])
                values[column.name] = read_column(
                    own, in_notation(column, own, notation), self.vocabulary
                )
        if all(each is not None for each in values.values()):
            return TypedRows(raw, values, ready, self, {})
        raw = {name: cells.as_cells(column) for name, column in raw.items()}
        columns = [in_notation(column, raw[column.name], notation) for column in self.columns]
        for column in (column for column in columns if values[column.name] is None):
            values[column.name] = read_column(raw[column.name], column, self.vocabulary)
        told = departures(raw, columns, self.columns, notation)
        for name in (
            c.name for c in columns if c.kind == "category" and (values[c.name] < 0).any()
        ):
            values[name + AS_WRITTEN] = cells.as_text(raw[name]).reset_index(drop=True)
        return TypedRows(raw, values, ready, replace(self, columns=columns), told)

    def _with_derived(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
        filled = rows.assign(**{name: "" for name in self.timeline.inputs if name not in rows})
        derived, ready = derive_columns(filled, self.timeline)
        require_past_labels(filled, derived[self.derived][ready], self.timeline, self.target)
        rest = rows.drop(columns=derived.columns, errors="ignore")
        return pd.concat([rest, derived], axis=1), ready
