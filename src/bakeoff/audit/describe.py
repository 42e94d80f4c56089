"""What is known of each row besides its features: its class, time, group and amounts."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from bakeoff.errors import InputError, count, listing, quote
from bakeoff.findings import Finding
from bakeoff.recipe import Amount, Gain, Split
from bakeoff.table.derive import Timeline, ordered_column, passes, read_bound, time_column
from bakeoff.table.names import find_column
from bakeoff.table.read.source import Reading
from bakeoff.table.values import cells
from bakeoff.table.values.columns import VOCABULARY, Notation, read_column
from bakeoff.task.amounts import Amounts, as_amounts
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes
from bakeoff.task.observations import Observations, strata_of

_MOST_REPEATS = 20
_FEWEST_IN_USE = 10


@dataclass(frozen=True)
class InUse:
    column: str
    kind: Literal["numbers", "grades", "classes"]


@dataclass(frozen=True)
class Roles:
    """Columns whose part is settled before the audit."""

    reserved: dict[str, str]  # those that can never be features, and why
    keys: list[str]  # the time, group and series
    lagged: list[str]
    amounts: list[str] = field(default_factory=list)  # of the gain
    weight: str | None = None
    in_use: InUse | None = None


def eligible_rows(
    table: pd.DataFrame, timeline: Timeline, ready: np.ndarray
) -> tuple[np.ndarray, list[Finding]]:
    """The rows that pass the recipe's filters and have the past that derived columns need."""
    kept, notes = passes(table, timeline.derive.where, timeline.columns), []
    if not kept.any():
        raise InputError("No row passes the recipe's derive.where. Check its values.")
    if not kept.all():
        notes.append(f"The recipe's filters leave out {count(int((~kept).sum()), 'row')}.")
    if not timeline.derive.irregular and (early := int((kept & ~ready).sum())):
        notes.append(
            f"Left out {count(early, 'row')} with too short a past for the derived columns."
        )
        kept &= ready
    return kept, [Finding("derived", [], note) for note in notes]


def describe_rows(
    table: pd.DataFrame,
    target: Classes | Amounts,
    split: Split,
    per: str | None,
    notation: Notation,
) -> tuple[Observations, list[Finding]]:
    """The usable rows, each a unit of its own so far."""
    labels = target.encode(table[target.column])
    known = pd.DataFrame({"row": table.index, "label": labels})
    if isinstance(target, Classes) and len(strange := target.strays(table[target.column], labels)):
        raise InputError(
            f"The test file's {quote(target.column)} holds {listing(list(strange.unique()))}, "
            f"but the table's classes are {listing(target.labels)}. Use the same labels in both."
        )
    usable, findings = pd.Series(target.is_label(labels)), []
    if split.group is not None:
        positions, keys = cells.keyed(table[find_column(split.group, table.columns)])
        alone = len(keys) + np.arange(len(table))  # a row with no group is a group of its own
        known["group"] = pd.factorize(np.where((keys == "")[positions], alone, positions))[0]
    if split.time is not None:
        column = time_column(table, find_column(split.time, table.columns), notation)
        known["time"] = read_column(table[column.name], column)
        if undated := int((usable & known["time"].isna()).sum()):
            message = f"Left out {count(undated, 'row')} with no time in {quote(column.name)}."
            findings.append(Finding("values", [column.name], message))
        usable &= known["time"].notna()
        if split.after is not None:
            known["late"] = known["time"] > read_bound(split.after, column, whole_day=True)
        if per is None and split.group is None and (per := _series_column(table, known["time"])):
            message = f"{quote(per)} has one row per period, so its values are taken as the series."
            findings.append(Finding("derived", [per], message))
        series = cells.keyed(table[per])[0] if per else np.zeros(len(table), dtype=int)
        known["previous"] = _previous_label(known.assign(series=series)[usable], split.gap)
    known = known[usable].assign(unit=np.arange(usable.sum()))
    if isinstance(target, Amounts):
        known = known.assign(amount=known["label"], label=strata_of(known["label"].to_numpy()))
    return Observations.from_frame(known), findings


def with_weights(
    rows: Observations, table: pd.DataFrame, name: str, reading: Reading
) -> tuple[Observations, list[Finding]]:
    """Small whole weights count as repeats. Others are shares, and get a mean of 1."""
    column, where = table.loc[rows.row, name], f"The weight {quote(name)}"
    if (amounts := as_amounts(column, reading.notation, VOCABULARY)) is None:
        raise InputError(f"{where} holds no numbers, but {listing(list(column.head(3)))}.")
    weights = amounts.encode(column)
    for fault, what in ((np.isnan(weights), "is empty or no number"), (weights < 0, "is negative")):
        if fault.any():
            first = rows.row[fault][0] + 1
            raise InputError(
                f"{where} {what} in {count(int(fault.sum()), 'row')}, first in row {first:,}."
            )
    if not (own := weights[(rows.row < reading.rows) & (weights > 0)]).size:
        raise InputError(f"{where} is 0 in every row.")
    weights = weights / (own.mean() if (own % 1).any() or own.mean() > _MOST_REPEATS else 1)
    message = f"Left out {count(int(np.sum(weights == 0)), 'row')} whose weight is 0."
    kept = replace(rows, weight=weights).take(weights > 0)
    findings = [Finding("values", [name], message)] if len(kept) < len(rows) else []
    return replace(kept, unit=np.arange(len(kept))), findings


def with_in_use(
    rows: Observations, column: pd.Series, target: Classes | Amounts, notation: Notation
) -> tuple[Observations, InUse]:
    name, column = str(column.name), column.loc[rows.row]
    many = isinstance(target, Classes) and len(target.keys) > 2
    if not many and (amounts := as_amounts(column, notation, VOCABULARY)):
        return replace(rows, in_use=amounts.encode(column)), InUse(name, "numbers")
    if isinstance(target, Amounts):
        raise InputError(
            f"The baseline {quote(name)} holds no amounts, but {listing(list(column.head(3)))}."
        )
    if many and not len(target.strays(column, labels := target.encode(column))):
        return replace(rows, in_use=np.where(labels < 0, np.nan, labels)), InUse(name, "classes")
    positions, keys = cells.keyed(column)
    return replace(rows, in_use=np.where((keys == "")[positions], np.nan, positions)), InUse(
        name, "grades"
    )


def check_in_use(in_use: InUse, train: Observations, test: Observations) -> None:
    train, test = (side.take(~np.isnan(np.asarray(side.in_use))) for side in (train, test))
    if len(test) < _FEWEST_IN_USE or (train.amount is None and len(np.unique(train.label)) < 2):
        raise InputError(
            f"The baseline {quote(in_use.column)} has a value in {len(train):,} training and "
            f"{len(test):,} held-out rows, which is too few to judge by."
        )


def _series_column(table: pd.DataFrame, time: pd.Series) -> str | None:
    """In a panel, the column whose values recur over the periods, but never within one."""
    period = pd.factorize(time, use_na_sentinel=False)[0]
    fullest = table[period == np.bincount(period).argmax()]
    if len(fullest) < 3:
        return None
    for name in (name for name in table if fullest[name].is_unique):
        series, keys = cells.keyed(table[name])
        if (
            len(keys) <= min(len(table) / 3, 5 * len(fullest))
            and pd.Index(period * len(keys) + series).is_unique
        ):
            return str(name)
    return None


def _previous_label(known: pd.DataFrame, gap: int) -> pd.Series:
    """The commonest label, or the mean amount, at the series' last timestamp before the gap."""
    key = ["series", "time"]
    counts = known.value_counts([*key, "label"]).reset_index()
    periods = counts.sort_values([*key, "count", "label"]).drop_duplicates(key, keep="last")
    if known["label"].dtype.kind == "f":
        periods = known.groupby(key, as_index=False)[["label"]].mean()
    periods["previous"] = periods.groupby("series")["label"].shift(gap + 1)
    found = known[key].merge(periods, on=key, how="left")["previous"]
    return found.set_axis(known.index)


def with_gains(
    rows: Observations, amounts: pd.DataFrame, task: Binary, gain: Gain, notation: Notation
) -> Observations:
    """What each row is worth if it is acted on, and if it is passed over."""

    def worth(outcome: float | Amount, applies: np.ndarray) -> np.ndarray:
        if not isinstance(outcome, Amount):
            return np.where(applies, outcome, 0.0)
        column = ordered_column(amounts, find_column(outcome.column, amounts.columns), notation)
        values = np.asarray(read_column(amounts[column.name].iloc[rows.row], column))
        if empty := int(np.isnan(values[applies]).sum()):
            raise InputError(
                f"{quote(column.name)} has no amount in {count(empty, 'row')} whose gain needs "
                "one. Fill them in, or filter them out with derive.where."
            )
        return np.where(applies, values * outcome.times + outcome.plus, 0.0)

    positive = rows.label == task.positive
    return replace(
        rows,
        gain_acted=worth(gain.tp, positive) + worth(gain.fp, ~positive),
        gain_passed=worth(gain.fn, positive) + worth(gain.tn, ~positive),
    )
