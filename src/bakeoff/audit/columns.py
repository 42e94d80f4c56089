"""Decide, from the training rows, which columns are features and what type each has."""

import contextlib
import itertools
import re
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from bakeoff.audit import giveaways
from bakeoff.audit.crowding import crowded_out
from bakeoff.audit.describe import InUse
from bakeoff.audit.doubts import Evidence, find_doubts
from bakeoff.audit.gains import judge_amounts
from bakeoff.audit.ids import judge_codes, named_like_id
from bakeoff.audit.leaks import is_table_of_texts
from bakeoff.audit.monotone import against_the_rows, check_derived, with_monotone
from bakeoff.audit.rows import WEIGHT, Problem
from bakeoff.cores import spread
from bakeoff.errors import InputError, count, listing, quote
from bakeoff.findings import Finding
from bakeoff.model.features import signal
from bakeoff.model.features.rates import has_few_levels
from bakeoff.model.features.steps import check_steps
from bakeoff.model.memory import row_marks
from bakeoff.model.schema import Schema
from bakeoff.recipe import Recipe
from bakeoff.table.derive import Timeline, ordered_column
from bakeoff.table.names import find_columns
from bakeoff.table.read.source import Reading
from bakeoff.table.values import cells
from bakeoff.table.values.columns import FEW_LEVELS, VOCABULARY, Column, Notation, read_columns
from bakeoff.table.values.describe import describe_columns, guess_kind
from bakeoff.task.kinds import AnyTask
from bakeoff.task.observations import Observations

_KEEP = "To use it anyway, pass --keep."
_BYSTANDERS = 20
_ID, _FLAT, _GIVEAWAY = "an id", "constant or empty", "gives the target away"
_NO_TIME = "no time within the budget"
BY_THE_AUDIT = _ID, _FLAT, _GIVEAWAY, _NO_TIME


@dataclass(frozen=True)
class Audit:
    """What the later stages need to know of the table. It holds no value of a held-out row."""

    reading: Reading
    task: AnyTask
    missing: cells.Markers
    inputs: list[str]  # the columns that a table to score must have
    columns: list[Column]  # the features
    ids: list[str]  # copied into predictions
    set_aside: dict[str, str]  # column: reason
    alone: dict[str, float]  # each feature's ROC AUC by itself
    findings: list[Finding]  # all so far
    optional: list[Column] = field(default_factory=list)  # amounts of a gain, and the weight
    afterwards: list[str] = field(default_factory=list)  # amounts that come with the outcome
    in_use: InUse | None = None
    padded: list[str] = field(default_factory=list)  # the ids with leading zeros

    @property
    def weight(self) -> str | None:
        return next((name for name, why in self.set_aside.items() if why == WEIGHT), None)

    @property
    def strongest(self) -> list[Column]:
        return sorted(self.columns, key=lambda column: -self.alone[column.name])

    def marks(self, rows: pd.DataFrame, typed: pd.DataFrame) -> pd.DataFrame:
        return pd.DataFrame({"mark": row_marks(typed, self.columns, [rows[n] for n in self.ids])})

    def schema(self, timeline: Timeline) -> Schema:
        target, encoding = self.task.target.column, self.reading.encoding
        return Schema(
            self.columns, target, self.missing, timeline, VOCABULARY, encoding, self.optional
        )


def audit_rows(
    rows: pd.DataFrame,
    known: Observations,
    problem: Problem,
    timeline: Timeline,
    study: Recipe,
    seconds: float,
) -> tuple[Audit, pd.DataFrame]:
    """Return the audit and the typed features. `seconds` is what a budget leaves."""
    recipe, preprocess, reading = study.columns, study.preprocess, problem.reading
    roles, known = problem.roles, _in_two(known)
    besides = dict.fromkeys(filter(None, [*roles.amounts, roles.weight]))
    optional = [ordered_column(rows, name, reading.notation) for name in besides]
    amounts = read_columns(rows, [c for c in optional if c.name in roles.amounts])
    afterwards, about_amounts = judge_amounts(amounts, known, study.goal.gain)
    own = [n for n in roles.amounts if n in afterwards or n not in find_columns(recipe.keep, rows)]
    reserved, keys = dict.fromkeys(own, "the amount of the gain") | roles.reserved, roles.keys

    def find(names: list[str]) -> list[str]:
        return find_columns(names, rows.columns)

    kept = find(
        [*recipe.keep, *(recipe.use or []), *(c for s in preprocess.steps for c in s.columns)]
    )
    stated = dict(zip(find(list(recipe.types)), recipe.types.values(), strict=True))
    aside = dict.fromkeys(find(recipe.drop), "dropped as asked") | dict(reserved)
    if barred := [name for name in kept if name in reserved]:
        raise InputError(f"{quote(barred[0])} cannot be a feature: it is {reserved[barred[0]]}.")
    kept = [name for name in kept if name not in aside]
    if recipe.use is not None:
        aside = {name: "not in columns.use" for name in rows if name not in kept} | aside
    aside = {name: "splits the rows" for name in keys if name not in kept} | aside
    named = {*kept, *stated, *find([*recipe.ids, *recipe.monotone]), *roles.lagged}
    free = [name for name in rows if name not in aside]
    spared = crowded_out(rows[free], known, named, reading.notation, seconds)
    aside |= dict.fromkeys(spared, _NO_TIME)
    settled = {*reserved, *stated, *spared}
    open_to_doubt = [name for name in rows if name not in settled]
    reasons, usable = judge_codes(rows[open_to_doubt], known, kept)
    stated |= usable
    ids, findings = [*reasons, *find(recipe.ids)], list[Finding]()
    if spared:
        message = (
            f"To keep within the budget, {len(spared):,} of {len(free):,} columns were set "
            "aside. Those that clearly predict by themselves stayed in, and then the first ones in "
            "the table. For more, give a longer budget, or name them with --keep."
        )
        findings.append(Finding("budget", spared, message))
    for why in dict.fromkeys(reasons.get(name, "was named as one") for name in ids):
        alike = [n for n in ids if n not in aside and reasons.get(n, "was named as one") == why]
        if fresh := list(dict.fromkeys(alike)):
            message = f"Set aside as an id, since it {why}: {listing(fresh, 20)}. {_KEEP}"
            findings.append(Finding("id", fresh, message))
            aside |= dict.fromkeys(fresh, _ID)

    columns = describe_columns(rows[[n for n in rows if n not in aside]], stated, reading.notation)
    typed = read_columns(rows, columns)
    if flat := [c.name for c in columns if c.name not in kept and _is_constant(typed[c.name])]:
        message = f"Set aside as empty or the same in every training row: {listing(flat, 20)}."
        findings.append(Finding("constant", flat, message))
        aside |= dict.fromkeys(flat, _FLAT)
    sample, alone = giveaways.draw_sample(typed.reindex(range(len(rows))), known), {}
    for column in (column for column in columns if column.name not in aside):
        name, scores = column.name, giveaways.column_scores(sample, column)
        alone[name] = signal.auc(sample.labels, scores)
        if column.kind == "text" and is_table_of_texts(columns):
            continue
        if how := giveaways.how_given_away(sample, column, scores, alone[name]):
            fate = "It stays in, as asked." if name in kept else f"It was set aside. {_KEEP}"
            message = f"{quote(name)} gives the target away almost exactly, {how}. {fate}"
            findings.append(Finding("giveaway", [name], message))
            aside |= {} if name in kept else {name: _GIVEAWAY}
    columns = [column for column in columns if column.name not in aside]
    if not columns:
        fates = "; ".join(f"{quote(name)}: {why}" for name, why in list(aside.items())[:10])
        raise InputError(f"No column is left to learn from ({fates}). Pass --keep to use one.")
    check_steps(preprocess, columns)
    monotone = dict(
        zip(find(list(recipe.monotone)), map(str, recipe.monotone.values()), strict=True)
    )
    check_derived(monotone, timeline.derive, [column.name for column in columns])
    columns = with_monotone(columns, monotone, aside, preprocess, problem.task)
    findings += against_the_rows(columns, typed, known.outcome)

    unused = [
        n for n in aside if n not in reserved and aside[n] not in (_FLAT, _GIVEAWAY, _NO_TIME)
    ]
    bystanders = _bystanders(rows[[n for n in unused if n not in keys]], reading.notation)
    evidence = Evidence(
        typed.assign(**read_columns(rows, bystanders)), columns, bystanders, alone, known
    )
    findings += filter(None, find_doubts(evidence, problem, study, list(rows.columns)))
    each = ((rows[c.name], typed[c.name], c) for c in columns)
    findings += itertools.chain(*spread(lambda x: _column_findings(*x), each, len(rows)))
    findings += _many_valued(columns)
    names = [column.name for column in columns]
    ids = [
        name
        for name in rows
        if name in ids or name in keys or (name not in reserved and named_like_id(name))
    ]
    task, missing, alone = problem.task, study.table.missing, {n: alone[n] for n in names}
    inputs = Schema(columns, task.target.column, missing, timeline, VOCABULARY).inputs
    if lacking := [name for name in inputs if name in reading.lacking]:
        raise InputError(f"The test file lacks {listing(lacking)}. Add it there, or pass --drop.")
    findings = problem.findings + about_amounts + findings
    facts = reading, task, missing, inputs, columns, ids, aside, alone, findings
    padded = [n for n in ids if cells.is_text(rows[n]) and rows[n].str.match(r"0\d+$").any()]
    return Audit(*facts, optional, afterwards, roles.in_use, padded), typed[names].assign(**amounts)


def _in_two(known: Observations) -> Observations:
    """Amounts as two classes, for the quick looks: zero against the rest, or low against high."""
    if known.amount is None:
        return known
    some = known.amount != 0
    high = some if 0.02 < some.mean() < 0.85 else known.label > np.median(known.label) - 0.5
    return replace(known, label=(high if not high.all() else known.label > 0).astype(int))


def _bystanders(unused: pd.DataFrame, notation: Notation) -> list[Column]:
    """Of the columns that are no features, those that could name an entity or a time."""
    found = []
    for name in unused.columns[:_BYSTANDERS]:
        some = cells.spaced(unused[name], 20_000)
        if (kind := guess_kind(some)) in ("date", "number") or not some.is_unique:
            with contextlib.suppress(InputError):  # no setting is asked for an unused column
                found += describe_columns(unused[[name]], {name: kind}, notation)
    return found


def _is_constant(typed: pd.Series) -> bool:
    return all(len(pd.unique(values)) < 2 for values in (typed.array[:100], typed.array))


def _many_valued(columns: list[Column]) -> list[Finding]:
    """One finding for all, since a wide table may have hundreds."""
    sizes = {c.name: len(c.levels) for c in columns if len(c.levels) > FEW_LEVELS}
    if not sizes:
        return []
    verb = "has" if len(sizes) == 1 else "have up to"
    told = f"{listing(list(sizes), 10)} {verb} {max(sizes.values()):,} categories"
    return [Finding("types", list(sizes), f"{told}; each counts by its rows' outcome.")]


def _column_findings(raw: pd.Series, typed: pd.Series, column: Column) -> list[Finding]:
    name, notes, values = quote(column.name), [], typed.to_numpy()
    empty = pd.isna(values)
    if column.kind in ("number", "date") and len(stray := cells.strays(raw, empty)):
        what = "finite numbers" if column.kind == "number" else "dates"
        message = f"{name} holds {what}, but for {count(len(stray), 'training cell')} "
        notes.append(("values", f"{message}read as empty: {listing(list(stray.unique()))}."))
    if column.has_levels:
        spelt = cells.distinct(raw)[1]
        if (merged := sum(map(bool, spelt.tolist())) - np.unique(values[~empty]).size) > 0:
            message = f"In {name}, {count(merged, 'spelling')} differing from another only in form"
            notes.append(
                ("values", f"{message}, such as letter case or spaces, counted as that one.")
            )
    if (quantity := column.quantity) and len(quantity.currencies) > 1:
        message = f"{name} is in {listing(quantity.currencies)}. No exchange rate was applied."
        notes.append(("values", message))
    scales = {abs(times) for times, _ in quantity.units.values()} if quantity else set()
    if quantity and len(scales) > 1 and quantity.units.get("days") != (24, 0):  # a clock has one
        usual = next(unit for unit, scale in quantity.units.items() if scale == (1, 0))
        notes.append(("types", f"{name} has several units, and is read in {quote(usual)}."))
    if column.kind == "text":
        notes.append(("types", f"{name} is free text; the model reads its words."))
    elif column.kind == "date" and not column.monotone:
        notes.append(("types", f"{name} is a date; the model uses it with its month and weekday."))
    elif has_few_levels(column) and any(re.fullmatch(r"0\d+", key) for key in column.levels):
        notes.append(("types", f"{name} has leading zeros, so its values are codes, not numbers."))
    return [Finding(check, [column.name], message) for check, message in notes]
