"""Filter rows, and derive columns from each series' own past."""

import io
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from bakeoff.bundle import file_of
from bakeoff.errors import InputError, quote
from bakeoff.recipe import Derive, Derived, Filter
from bakeoff.table.names import find_column, match_columns
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Column, Notation, read_column
from bakeoff.table.values.dates import as_moments
from bakeoff.table.values.describe import describe_columns, guess_kind

_KEY = ["series", "time"]
_OPERATIONS = ("lag", "change", "mean", "compare", "above")


def _write_history(history: pd.DataFrame) -> bytes:
    """A source may be called as a key is, so the keys get names that no column can have."""
    return bytes(history.rename_axis([f" {key}" for key in _KEY]).to_parquet())


def _read_history(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content)).rename_axis(_KEY)


History = Annotated[pd.DataFrame, *file_of("parquet", _write_history, _read_history)]


@dataclass(frozen=True, eq=False)
class Timeline:
    """What it takes to derive the same columns for later rows."""

    derive: Derive
    columns: dict[str, Column]  # the numbers and dates that it reads; other sources stay text
    time: str | None
    sources: list[str]  # the table's own columns that the derived ones are made from
    history: History | None = None  # their values, by series and time
    in_months: bool = False
    longest: float | None = None  # a longer step between two rows is a hole

    @property
    def inputs(self) -> list[str]:
        """The table's own columns that the derived ones need."""
        filters = [rule.column for rule in self.derive.where]
        names = [self.derive.per, self.time, *filters, *self.sources]
        return [name for name in dict.fromkeys(names) if name]

    @property
    def warm_up(self) -> int:
        """How many rows at the start of a series lack some derived value."""
        depth: dict[str, int] = {}
        for step in self.derive.columns:
            own = 0 if step.compare else step.periods or 1
            depth[step.name] = own + max(depth.get(source, 0) for source in step.sources)
        return max(depth.values(), default=0)


def ordered_column(table: pd.DataFrame, name: str, notation: Notation) -> Column:
    (column,) = describe_columns(table[[name]], {}, notation)
    if column.kind not in ("number", "date"):
        raise InputError(f"{quote(name)} holds neither numbers nor dates, so it has no order.")
    return column


def time_column(table: pd.DataFrame, name: str, notation: Notation) -> Column:
    """In UTC, where no hour comes twice."""
    column = ordered_column(table, name, notation)
    return replace(column, calendar=column.calendar and replace(column.calendar, zone="UTC"))


def read_bound(bound: str, column: Column, *, whole_day: bool) -> float:
    """A recipe's number or date, on the column's scale. A bare date can mean all of that day."""
    plain = replace(column, decimal=".")
    value = float(np.asarray(read_column(pd.Series([bound], dtype="str"), plain))[0])
    if np.isnan(value):
        example = "a date such as 2024-12-31" if column.kind == "date" else "a number"
        raise InputError(
            f"{quote(bound)} cannot be compared with {quote(column.name)}: give {example}."
        )
    return value + 1 - 1e-9 if whole_day and column.kind == "date" and ":" not in bound else value


def plan_timeline(
    table: pd.DataFrame, derive: Derive, time: str | None, notation: Notation
) -> Timeline:
    """Check the recipe against the table and remember the table's history."""
    derive = _with_table_names(derive, list(table.columns))
    looks_back = any(step.compare is None for step in derive.columns)
    if looks_back and time is None:
        raise InputError("Lags, changes and means need a time column. Pass --time.")
    time = find_column(time, table.columns) if time and looks_back else None
    sources = list(dict.fromkeys(s for c in derive.columns for s in c.sources if s in table))
    ranked = [rule.column for rule in derive.where if rule.stated("at_least", "at_most")]
    ranked += [s for c in derive.columns if not c.lag for s in c.sources if s in table]
    ranked += [s for s in sources if guess_kind(table[s]) == "number"]
    columns = {name: ordered_column(table, name, notation) for name in ranked}
    columns |= {time: time_column(table, time, notation)} if time else {}
    timeline = Timeline(derive, columns, time, sources)
    if time is None:
        return timeline
    history = _sources(table, timeline)[0].sort_index()
    moments = as_moments(history.index.get_level_values("time").to_numpy())
    in_months = columns[time].kind == "date" and (
        moments.day.nunique() == 1 or bool(moments.is_month_end.all())
    )
    timeline = replace(
        timeline, history=history, in_months=bool(in_months and moments.month.nunique() > 1)
    )
    steps = _steps(history, timeline).dropna()
    if steps.empty:
        raise InputError("No series has two rows, so nothing can be derived. Check derive.per.")
    longest = 2 * steps.max() if derive.irregular else steps.mode()[0] * 1.1
    return replace(timeline, longest=float(longest))


def _with_table_names(derive: Derive, columns: list[str]) -> Derive:
    where = [r.model_copy(update={"column": find_column(r.column, columns)}) for r in derive.where]
    per = derive.per and find_column(derive.per, columns)
    steps = []
    for step in derive.columns:
        if step.name in columns:
            raise InputError(f"The derived column {quote(step.name)} takes a name that is in use.")
        found = {key: find_column(getattr(step, key), columns) for key in step.stated(*_OPERATIONS)}
        steps.append(step.model_copy(update=found))
        columns = [*columns, step.name]
    return derive.model_copy(update={"where": where, "per": per, "columns": steps})


def passes(table: pd.DataFrame, rules: list[Filter], columns: dict[str, Column]) -> np.ndarray:
    kept = np.ones(len(table), dtype=bool)
    for rule in rules:
        raw = table[rule.column]
        if rule.one_of is not None:
            kept &= cells.holds(raw, rule.one_of)
        if rule.none_of is not None:
            kept &= ~cells.holds(raw, rule.none_of)
        for bound, sign in ((rule.at_least, 1), (rule.at_most, -1)):
            if bound is not None:
                column = columns[rule.column]
                limit = read_bound(bound, column, whole_day=sign < 0)
                kept &= sign * (np.asarray(read_column(raw, column)) - limit) >= 0
    return kept


def _sources(table: pd.DataFrame, timeline: Timeline) -> tuple[pd.DataFrame, np.ndarray]:
    """The source values of the rows that take part, by series and time, and those rows' places."""
    values = pd.DataFrame(index=range(len(table)))
    for name in timeline.sources:
        if name in timeline.columns:
            values[name] = read_column(table[name], timeline.columns[name])
        else:
            values[name] = cells.as_text(table[name]).replace("", None).array
    if timeline.time is None:
        return values, np.arange(len(table))
    per = timeline.derive.per
    series = cells.fold(cells.as_text(table[per])).to_numpy() if per else np.full(len(table), "")
    time = np.asarray(read_column(table[timeline.time], timeline.columns[timeline.time]))
    values.index = pd.MultiIndex.from_arrays([series, time], names=_KEY)
    places = np.flatnonzero(
        passes(table, timeline.derive.where, timeline.columns) & ~np.isnan(time)
    )
    values = values.iloc[places]
    if values.index.has_duplicates:
        raise InputError(
            f"{_where(timeline, *values.index[values.index.duplicated()][0])} has more than one "
            "row, so its past is ambiguous. Name the series in derive.per, or remove the repeat."
        )
    return values, places


def _where(timeline: Timeline, series: str, time: float) -> str:
    moment = timeline.columns[str(timeline.time)].show(time)
    return f"{moment} in the series {quote(series)}" if timeline.derive.per else moment


def _steps(values: pd.DataFrame, timeline: Timeline) -> pd.Series:
    time = values.index.get_level_values("time").to_numpy()
    if timeline.in_months:
        time = as_moments(time).to_numpy().astype("datetime64[M]").astype(float)
    moments = pd.Series(time, index=values.index)
    if timeline.derive.irregular:  # one series may pause for long; the whole table does not
        return moments.sort_values().diff()
    return moments.groupby(level="series").diff().round(7)


def derive_columns(table: pd.DataFrame, timeline: Timeline) -> tuple[pd.DataFrame, np.ndarray]:
    """The derived columns of each row, and which rows have all the past that they need."""
    own, places = _sources(table, timeline)
    ready = np.zeros(len(table), dtype=bool)
    if timeline.history is None:
        values, ready[:] = own.copy(), True
    else:
        values = own.combine_first(timeline.history).sort_index()
        if not timeline.derive.irregular:
            values = values[values.index.isin(own.index.unique("series"), level="series")]
        holes = _steps(values, timeline) > timeline.longest
        if holes.any():
            uneven = " If rows come at uneven times, train with derive.irregular: true."
            raise InputError(
                f"The history has a hole just before {_where(timeline, *holes.idxmax())}. Add the "
                f"missing rows.{'' if timeline.derive.irregular else uneven}"
            )
        earlier = values.groupby(level="series").cumcount().reindex(own.index)
        ready[places] = earlier >= timeline.warm_up
    for step in timeline.derive.columns:
        values[step.name] = _apply(step, values)
    names = [step.name for step in timeline.derive.columns]
    derived = values[names].reindex(own.index).set_axis(places).reindex(range(len(table)))
    return cells.from_frame(derived).reindex(range(len(table))), ready


def require_past_labels(
    table: pd.DataFrame, derived: pd.DataFrame, timeline: Timeline, target: str
) -> None:
    """A lag of the target cannot be had for a row whose earlier rows are unlabelled themselves."""
    if timeline.time is None or timeline.history is None or target not in timeline.sources:
        return
    needing = {target}
    for step in timeline.derive.columns:
        needing |= {step.name} if needing & set(step.sources) else set()
    rows = table.loc[derived.index[derived.filter(items=needing).isna().any(axis=1)]]
    rows = rows[cells.as_text(rows[target]) == ""]
    times = np.asarray(read_column(rows[timeline.time], timeline.columns[timeline.time]))
    late = times[times > timeline.history.index.get_level_values("time").max()]
    if len(late):
        raise InputError(
            f"The model needs earlier values of {quote(target)} for the row of "
            f"{timeline.columns[timeline.time].show(late.min())}. "
            "Add them, or score only earlier rows."
        )


def _apply(step: Derived, values: pd.DataFrame) -> pd.Series:
    source = values[step.sources[0]]
    if step.lag:
        return source.groupby(level="series").shift(step.periods or 1)
    if any(values[name].dtype != float for name in step.sources):
        raise InputError(f"The derived column {quote(step.name)} needs numbers to work on.")
    if step.compare:
        other = values[step.sources[1]]
        answer = (source > other).map({True: "Yes", False: "No"})
        return answer.where(source.notna() & other.notna())
    if step.change:
        before = source.groupby(level="series").shift(step.periods or 1)
        change = source / before - 1 if step.relative else source - before
        return change.where(np.isfinite(change))
    earlier = source.groupby(level="series").shift().groupby(level="series")
    window = earlier.rolling(step.periods) if step.periods else earlier.expanding()
    return window.mean().droplevel(0)


def tainted(derive: Derive, target: str, columns: list[str]) -> list[str]:
    """What the target was made from and what else is made from that, but for earlier rows."""
    spelt = match_columns({source for step in derive.columns for source in step.sources}, columns)
    found = {target}
    for step in reversed(derive.columns):
        if step.name in found:
            found.update(spelt[source] for source in step.sources)
    for step in derive.columns:
        if (step.change or step.compare) and any(spelt[s] in found for s in step.sources):
            found.add(step.name)
    found -= set(derive.lagged)
    return [name for name in columns if name in found and name != target]
