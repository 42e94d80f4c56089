"""Hold a sample of a batch against the profile, and weigh each change by what it does."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.batch import breaks
from bakeoff.batch.reference import BY_CHANCE, Compared, more_than
from bakeoff.errors import count, listing, number, quote
from bakeoff.findings import Finding
from bakeoff.model.profile import Profile
from bakeoff.model.spec import Model
from bakeoff.table.values.columns import Column
from bakeoff.task.classes import Classes

_FALSE_ALARMS = 0.01  # per batch, shared among its tests
LEANED_ON = 0.05  # of the profile's weight
_MATTERS = 0.15  # of the usual distance between a score and the middle one
_SEGMENT = 0.3  # the share of rows by which a sound column shows them to be a segment
MOST_STRAYS = 40
_TOLD, _WEIGHED, _WEIGHED_ROWS = 3, 12, 1_000

Strays = Mapping[str, Sequence[str]]  # by column: cells that hold no value that the model knows


@dataclass(frozen=True)
class Change:
    check: str
    message: str
    mended: dict[str, np.ndarray]  # the columns as they would be without it
    weight: float
    is_fault: bool = False


def _leaned_on(typed: pd.DataFrame, columns: list[Column], profile: Profile) -> Iterator[Compared]:
    for column in columns:
        if (own := profile.columns[column.name]).weight >= LEANED_ON:
            yield Compared.of(column, own, typed[column.name])


def broken_columns(
    typed: pd.DataFrame, columns: list[Column], profile: Profile, strays: Strays | None = None
) -> dict[str, str]:
    """How each column of a whole table is broken, among those that the model leans on."""
    found = {
        one.column.name: breaks.breakage(one, (strays or {}).get(one.column.name, ()), segment=None)
        for one in _leaned_on(typed, columns, profile)
    }
    return {name: how for name, how in found.items() if how}


def shifted_columns(
    typed: pd.DataFrame, columns: list[Column], profile: Profile
) -> dict[str, float]:
    """The share of each column's rows that has moved, among those that the model leans on."""
    return {one.column.name: one.shift(BY_CHANCE) for one in _leaned_on(typed, columns, profile)}


def _how_shifted(one: Compared) -> str:
    column, at = one.column, int(np.argmax(np.abs(one.moves)))
    cut, before, now = one.cuts[at], one.shares[at], one.shares[at] + one.moves[at]
    if column.has_levels:
        return f"is {quote(column.show(cut))} in {now:.0%} of the rows, against {before:.0%}"
    way = "lower" if now > before else "higher"
    middle, usual = np.median(one.filled), float(one.training_quantile(0.5))
    if abs(one.share_up_to(middle) - one.share_up_to(usual + 1e-9)) > one.distance / 2:
        return f"is {way}: its median is {column.show(middle)}, against {column.show(usual)}"
    side = "below" if np.nextafter(cut, np.inf) in one.cuts else "at most"
    bound = f"{side} {column.show(round(cut, 12) + 0)}"
    return f"is {bound} in {now:.0%} of the rows, against {before:.0%}"


def _change(one: Compared, strays: Sequence[str], segment: bool, alpha: float) -> Change | None:
    """The most telling one."""
    name, before, now, profile = one.column.name, one.before, one.now, one.profile
    such_as = f", such as {listing(strays[:3])}" if strays else ""

    def change(
        check: str, how: str, is_fault: bool = False, rows: np.ndarray | None = None
    ) -> Change:
        mended = (
            one.mended()
            if rows is None
            else np.where(
                rows, one.holding(np.where(rows, one.values, np.nan)).mended(), one.values
            )
        )
        return Change(check, f"{quote(name)} {how}.", {name: mended}, profile.weight, is_fault)

    if how := breaks.breakage(one, strays, segment=segment):
        return change("shift", how + such_as, True)
    if outside := breaks.partly_outside(one, alpha):
        return change("shift", *outside)
    # Where training saw every level at least twice, a new one is no matter of chance.
    novelty = profile.novelty and profile.novelty + 2 * np.sqrt(profile.novelty / before.filled)
    if more_than(now.unseen, now.rows, min(novelty, 1), 0.01 + novelty / 2, alpha):
        share = now.unseen / now.rows
        return change(
            "unseen", f"has values that training never saw in {share:.0%} of the rows{such_as}"
        )
    gaps = (before.gaps + 2 * np.sqrt(before.gaps)) / before.rows
    if more_than(now.gaps, now.rows, min(gaps, 1), 0.05 if before.gaps else 0.01, alpha):
        unread = "" if one.column.has_levels else such_as
        return change(
            "gaps",
            f"is empty or unreadable in {now.gaps / now.rows:.0%} of the rows, against "
            f"{before.gaps / before.rows:.0%} in training{unread}",
        )
    return change("shift", f"{_how_shifted(one)} in training") if one.shift(alpha) else None


def _changes(compared: list[Compared], strays: Strays, alpha: float) -> Iterator[Change]:
    swapped: set[str] = set()
    for first, second in breaks.swaps(compared):
        a, b = first.column.name, second.column.name
        if not swapped & {a, b}:
            swapped |= {a, b}
            message = (
                f"{quote(a)} and {quote(b)} seem swapped: each looks as the other did in training."
            )
            weight = first.profile.weight + second.profile.weight
            yield Change("shift", message, {a: second.values, b: first.values}, weight, True)
    rest = [one for one in compared if one.column.name not in swapped]
    moved = (one for one in rest if one.shift(BY_CHANCE) >= _SEGMENT)
    witnesses = {
        one.column.name
        for one in moved
        if not breaks.breakage(one, strays.get(one.column.name, ()), segment=False)
    }
    for one in rest:
        name = one.column.name
        if change := _change(one, strays.get(name, ()), bool(witnesses - {name}), alpha):
            yield change


class _Effects:
    """What each change does: the model's scores for the rows as they are, and as if mended."""

    def __init__(self, model: Model, typed: pd.DataFrame) -> None:
        self.model, self.some = model, slice(None, None, len(typed) // _WEIGHED_ROWS + 1)
        self.rows = typed.iloc[self.some]
        self.actual = model.forecast(self.rows)

    def of(self, change: Change) -> tuple[float, str]:
        model, texts = self.model, [c.name for c in self.model.schema.columns if c.kind == "text"]
        if set(change.mended) & set(texts):  # no text can be made up for an empty cell
            return change.weight / 2, ""
        mended = self.rows.assign(**{n: values[self.some] for n, values in change.mended.items()})
        usual, task = model.forecast(mended), model.task
        moves = (self.actual - usual)[:, : task.outputs]
        rise, size = moves.mean(axis=0), np.abs(moves).sum(axis=1).mean() / min(task.outputs, 2)
        classes = isinstance(task.target, Classes)
        flipped = np.mean(model.decide(self.actual) != model.decide(usual)) if classes else 0
        if size < (0.002 if classes else 0.005 * usual[:, 0].std()) and flipped < 0.005:
            return size, " That hardly moves the predictions."
        (at,) = task.focus(np.abs(rise)[None])
        told = f"moves a {'probability' if classes else 'prediction'} by about {number(size)}"
        if not size:
            return size, f" That changes {flipped:.0%} of the predictions."
        if abs(rise[at]) > size / 3:
            way = "raises" if rise[at] > 0 else "lowers"
            told = f"{way} the {task.output_name(at)} by about {number(abs(rise[at]))}"
        changed = f", and changes {flipped:.0%} of the predictions" if classes else ""
        return size, f" That {told} on average over all rows{changed}."


def _weighed(
    changes: list[Change], model: Model, profile: Profile, typed: pd.DataFrame
) -> list[Finding]:
    """Whatever is broken, then the weightiest few, then the rest in one."""
    changes = sorted(changes, key=lambda change: (not change.is_fault, -change.weight))
    effects, scores = _Effects(model, typed), np.array(profile.scores.scale.cuts)
    matters = _MATTERS * np.abs(scores - np.median(scores)).mean()
    sized = []
    for at, change in enumerate(changes):
        size, effect = effects.of(change) if at < _WEIGHED else (0.0, "")
        broken = change.is_fault and (change.weight >= LEANED_ON or size > matters)
        check = "broken" if broken else change.check
        sized.append((broken, size, Finding(check, list(change.mended), change.message + effect)))
    findings = [finding for *_, finding in sorted(sized, key=lambda each: each[:2], reverse=True)]
    if len(rest := findings[_TOLD:]) < 2:
        return findings
    names = [name for finding in rest for name in finding.columns]
    message = f"{count(len(names), 'more column')} changed, to less effect: {listing(names, 10)}."
    return [
        *findings[:_TOLD],
        Finding("broken" if rest[0].check == "broken" else "shift", names, message),
    ]


def _score_shift(profile: Profile, scores: np.ndarray, alpha: float) -> list[Finding]:
    one = Compared(Column("", "number"), profile.scores, scores)
    if not one.shift(alpha):
        return []
    now, before = np.median(scores), float(one.training_quantile(0.5))
    message = (
        f"The scores are {'higher' if now > before else 'lower'}: their median is {number(now)}, "
        f"against {number(before)} in the test, and {one.distance:.0%} of them have moved."
    )
    return [Finding("score_shift", [], message)]


def check_batch(
    model: Model,
    profile: Profile,
    typed: pd.DataFrame,
    scores: np.ndarray,
    strays: Strays,
    accepted: Collection[str] = (),
) -> list[Finding]:
    if not len(typed):
        return []
    amounts = model.watched[len(model.schema.columns) :]
    columns = [*model.schema.columns, *(c for c in amounts if typed[c.name].notna().any())]
    compared = [Compared.of(c, profile.columns[c.name], typed[c.name]) for c in columns]
    full = [one for one in compared if not one.before.gaps and one.column.name not in accepted]
    useless = [one.column.name for one in full if one.now.filled == one.now.unseen]
    if len(useless) > max(0.75 * len(full), 1):
        message = f"No cell of {listing(useless)} holds a value that the model can use."
        return [Finding("broken", useless, message)]
    alpha = _FALSE_ALARMS / (len(columns) + 1)
    changes = list(_changes(compared, strays, alpha))
    told = [change for change in changes if not set(change.mended) <= set(accepted)]
    findings = _weighed(told, model, profile, typed) if told else []
    # Later dates are no drift, and neither is what they or an accepted change do to the scores.
    dated = any(one.profile.weight >= LEANED_ON and one.follows_the_calendar for one in compared)
    explained = dated or len(told) < len(changes) or any(f.check == "broken" for f in findings)
    explained = explained or (profile.remembers and not findings)
    return findings if explained else findings + _score_shift(profile, scores, alpha)
