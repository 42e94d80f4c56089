"""Hold a batch's counts against the profile. A change must be both real and large to be told."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from bakeoff.errors import count, listing, quote
from bakeoff.findings import Finding
from bakeoff.model.profile import ColumnProfile, Profile, Tally, countable, tally
from bakeoff.table.values.columns import Column

_FALSE_ALARMS = 0.01  # per batch, shared among its tests
_SHIFT = 0.12  # the share of rows that must move; half a standard deviation moves about 0.2
LEANED_ON = 0.05  # of the profile's weight
_BY_CHANCE = 1e-4  # per column: a refusal stops someone's night
# Any row may be odd once in twenty times, whatever training saw. So it takes four rows that are
# all odd in one way to refuse a batch.
_ODD_ROW = 0.05
_FEW_ROWS = 100


def _more_than(found: int, rows: int, share: float, effect: float, alpha: float) -> bool:
    return found > 0 and found / rows >= share + effect and bdtrc(found - 1, rows, share) < alpha


def _shift(before: Tally, now: Tally, alpha: float) -> float:
    """The largest change in a share of rows, if real: Kolmogorov and Smirnov's test at the cuts."""
    if not before.filled or not now.filled or not before.at_cuts:
        return 0
    moved = np.abs(np.array(now.at_cuts) / now.filled - np.array(before.at_cuts) / before.filled)
    chance = np.sqrt(-np.log(alpha / 2) / 2 * (1 / now.filled + 1 / before.filled))
    return float(moved.max()) if moved.max() >= max(_SHIFT, chance) else 0


def _factor(before: Tally, now: Tally) -> float:
    """How many times larger the column's typical non-zero value has become."""
    if min(before.nonzero, now.nonzero) < 4:
        return 1
    return float(10 ** (now.magnitude / now.nonzero - before.magnitude / before.nonzero))


def _beyond_chance(found: int, rows: int, seen: int, trained: int) -> bool:
    """Whether so many of the rows are odd that training's share of such rows cannot explain it."""
    return _more_than(found, rows, max((seen + 1) / (trained + 2), _ODD_ROW), 0, _BY_CHANCE)


def _breakage(column: Column, profile: ColumnProfile, now: Tally) -> str | None:
    before = profile.tally
    lost = now.filled < 0.2 * now.rows * before.filled / before.rows
    if lost and _beyond_chance(now.gaps, now.rows, before.gaps, before.rows):
        return f"is empty or unreadable in {now.gaps / now.rows:.0%} of the rows"
    recoded = column.has_levels and now.unseen > now.filled * (0.4 + 0.6 * profile.novelty)
    novel = round(profile.novelty * before.filled)
    if recoded and _beyond_chance(now.unseen, now.filled, novel, before.filled):
        return f"holds codes that training never saw in {now.unseen / now.rows:.0%} of the rows"
    return _changed_scale(profile, now) if column.kind == "number" else None


def _factor_by_chance(profile: ColumnProfile, now: Tally) -> float:
    """Four standard errors of the factor, from how widely training's quantiles differ in size."""
    sizes = np.log10([abs(cut) for cut in profile.scale.cuts if abs(cut) > 1e-300])
    spread = max(float(sizes.std()), 0.25) if len(sizes) >= 5 else 1
    return float(10 ** min(4 * spread / np.sqrt(max(now.nonzero, 1)), 300))


def _one_segment(profile: ColumnProfile, now: Tally) -> bool:
    """A few rows of a size that is common in training, such as those of the newest customers."""
    sizes = np.log10([abs(cut) for cut in profile.scale.cuts[1:-1] if abs(cut) > 1e-300])
    typical = now.magnitude / now.nonzero
    return now.rows < _FEW_ROWS and len(sizes) > 0 and sizes.min() <= typical <= sizes.max()


def _changed_scale(profile: ColumnProfile, now: Tally) -> str | None:
    before, scale = profile.tally, profile.scale
    factor = _factor(before, now)
    size, few_values = max(factor, 1 / factor), len(scale.cuts) <= 8
    if size >= max(8, _factor_by_chance(profile, now)) and not _one_segment(profile, now):
        way = "large" if factor > 1 else "small"
        return f"has values about {size:,.3g} times as {way} as in training"
    zeros = before.filled - before.nonzero
    zeroed = not now.nonzero and not few_values and zeros < before.filled / 2
    if zeroed and _beyond_chance(now.filled, now.filled, zeros, before.filled):
        return "is 0 in every row"
    if scale.low >= 1900 and scale.high <= 2100 and size < 1.02:  # later years are no drift
        return None
    recoded = few_values and now.far > now.filled / 20 and _shift(before, now, 1e-6) > 0.4
    outside = now.far > now.filled / 2 and _beyond_chance(now.far, now.filled, 0, before.filled)
    if recoded or outside:
        return f"lies far outside its training range in {now.far / now.rows:.0%} of the rows"
    return None


def _leaned_on(
    typed: pd.DataFrame, columns: list[Column], profile: Profile
) -> Iterator[tuple[Column, ColumnProfile, Tally]]:
    for column in columns:
        if (own := profile.columns[column.name]).weight >= LEANED_ON:
            yield column, own, tally(countable(typed[column.name], column), own.scale)


def broken_columns(typed: pd.DataFrame, columns: list[Column], profile: Profile) -> dict[str, str]:
    """How each column is broken, among those that the model leans on."""
    counted = _leaned_on(typed, columns, profile)
    return {c.name: how for c, own, now in counted if (how := _breakage(c, own, now))}


def shifted_columns(
    typed: pd.DataFrame, columns: list[Column], profile: Profile
) -> dict[str, float]:
    """The share of each column's rows that has moved, among those that the model leans on."""
    counted = _leaned_on(typed, [c for c in columns if c.kind != "date"], profile)
    return {c.name: _shift(own.tally, now, _BY_CHANCE) for c, own, now in counted}


def _column_findings(
    column: Column, profile: ColumnProfile, now: Tally, strays: list[str], alpha: float
) -> Iterator[Finding]:
    name, before = quote(column.name), profile.tally
    broken = _breakage(column, profile, now)
    such_as = f", such as {listing(strays, 3)}" if strays else ""
    if broken:
        check = "broken" if profile.weight >= LEANED_ON else "shift"
        yield Finding(check, [column.name], f"{name} {broken}{such_as}.")
        return
    # Where training saw every level at least twice, a new one is no matter of chance.
    novelty = profile.novelty and profile.novelty + 2 * np.sqrt(profile.novelty / before.filled)
    if _more_than(now.unseen, now.rows, min(novelty, 1), 0.01 + novelty / 2, alpha):
        message = (
            f"{name} has values that training never saw in {count(now.unseen, 'row')}{such_as}."
        )
        yield Finding("unseen", [column.name], message)
    gaps = (before.gaps + 2 * np.sqrt(before.gaps)) / before.rows
    if _more_than(now.gaps, now.rows, min(gaps, 1), 0.05 if before.gaps else 0.01, alpha):
        message = (
            f"{name} is empty or unreadable in {now.gaps / now.rows:.0%} of the rows, against "
            f"{before.gaps / before.rows:.0%} in training{'' if column.has_levels else such_as}."
        )
        yield Finding("gaps", [column.name], message)
    if column.kind != "date" and (moved := _shift(before, now, alpha)):
        message = f"{name} has shifted: {moved:.0%} of its rows lie elsewhere than in training."
        yield Finding("shift", [column.name], message)


def check_batch(
    columns: list[Column],
    profile: Profile,
    tallies: dict[str, Tally],
    scores: Tally,
    strays: dict[str, list[str]],
) -> list[Finding]:
    if not scores.rows:
        return []
    alpha = _FALSE_ALARMS / (len(columns) + 1)
    findings = [
        finding
        for c in columns
        for finding in _column_findings(
            c, profile.columns[c.name], tallies[c.name], strays[c.name], alpha
        )
    ]
    full = [name for name, own in profile.columns.items() if not own.tally.gaps]
    useless = [name for name in full if tallies[name].filled == tallies[name].unseen]
    if len(useless) > max(0.75 * len(full), 1):
        message = f"No cell of {listing(useless)} holds a value that the model can use."
        return [Finding("broken", useless, message)]
    # Later dates are no drift, and neither is what they do to the scores.
    dated = any(c.kind == "date" and profile.columns[c.name].weight >= LEANED_ON for c in columns)
    if not dated and (moved := _shift(profile.scores.tally, scores, alpha)):
        message = f"The scores have shifted: {moved:.0%} of them lie elsewhere than in the test."
        findings.append(Finding("score_shift", [], message))
    return sorted(findings, key=lambda finding: finding.check != "broken")
