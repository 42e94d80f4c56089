"""Changes that no ordinary population shows: what a fault upstream does to a column.

A segment, such as the newest customers, looks like a part of the training rows. A fault looks like
all of them once it is undone.
"""

import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from bakeoff.batch.reference import BY_CHANCE, Compared, beyond_chance, more_than
from bakeoff.table.values.calendars import month_numbers
from bakeoff.table.values.cells import GAP_WORDS

_OTHER_UNIT = 8  # times; prices and habits can move a column by less
_FEW_ROWS = 100
_FEW_CUTS = 8
_MOST_SWAPPED = 30  # columns, of which all pairs are tried


def breakage(one: Compared, strays: Sequence[str], *, segment: bool | None) -> str | None:
    """`segment` says if other columns show these rows to be one. None is for a whole table."""
    before, now = one.before, one.now
    lost = now.filled < 0.2 * now.rows * before.filled / before.rows
    usual = segment and not strays and before.gaps >= 0.02 * before.rows
    if lost and not usual and beyond_chance(now.gaps, now.rows, before.gaps, before.rows):
        return f"is empty or unreadable in {now.gaps / now.rows:.0%} of the rows"
    if one.column.has_levels:
        novelty = one.profile.novelty
        most = now.unseen > now.filled * (0.4 + 0.6 * novelty)
        real = most and beyond_chance(
            now.unseen, now.filled, round(novelty * before.filled), before.filled
        )
        if real and not _next_in_series(one.column.levels, strays):
            return f"holds codes that training never saw in {now.unseen / now.rows:.0%} of the rows"
    if one.column.kind == "date" and now.filled and before.filled:
        return _in_another_age(one)
    if (
        one.column.kind != "number"
        or not now.filled
        or not before.filled
        or one.follows_the_calendar
    ):
        return None
    return _zeroed(one, segment) or _flipped(one) or _in_another_unit(one, segment) or _outside(one)


def _next_in_series(levels: list[str], new: Sequence[str]) -> bool:
    """A month that training lacks, or a few more codes of the known form, but no whole set."""
    levels, new = [x for x in levels if x not in GAP_WORDS], [x.lower() for x in new]
    if not new or (len(new) > max(len(levels) / 2, 1) and len(levels) <= 30):
        return False
    forms, new_forms = (
        {re.sub(r"\d", "9", x).replace("99", "9") for x in xs} for xs in (levels, new)
    )
    if new_forms <= forms and all("9" in form for form in new_forms):
        return True
    months = month_numbers([*levels, *new])
    return months is not None and not set(months[: len(levels)]) & set(months[len(levels) :])


def _in_another_age(one: Compared) -> str | None:
    """Time moves on, but not by decades, nor back."""
    low, high = one.profile.scale.low, one.profile.scale.high
    early, late = (max(high - low, years * 365) for years in (3, 20))
    odd = one.filled[(one.filled < low - early) | (one.filled > high + late)]
    if not beyond_chance(len(odd), one.now.filled, 0, one.before.filled):
        return None
    example = one.column.show(float(np.quantile(odd, 0.5, method="nearest")))
    share = len(odd) / one.now.rows
    return f"lies far outside its training range in {share:.0%} of the rows, as {example} does"


def _zeroed(one: Compared, segment: bool | None) -> str | None:
    before, scale = one.before, one.profile.scale
    zeros = before.filled - before.nonzero
    if one.now.nonzero or len(one.cuts) <= _FEW_CUTS or zeros >= before.filled / 2:
        return None
    low, middle = one.training_quantile(np.array([0.05, 0.5]))
    counts = one.whole and scale.low in (0, 1) and low <= max(middle / 4, 1) and middle <= 100
    if segment is not None and (counts or (segment and zeros)):  # as for new customers
        return None
    real = beyond_chance(one.now.filled, one.now.filled, zeros, before.filled)
    return "is 0 in every row" if real else None


def _undone_by(one: Compared, values: np.ndarray) -> bool:
    undone = one.holding(values.round() if one.whole else values)
    clear = one.distance >= max(0.25, one.chance(0.01))
    return clear and undone.as_in_training and undone.distance < one.distance / 2


def _rarity(one: Compared) -> float:
    """The share of training's rows that lie as far out as most of these do."""
    low, high = np.quantile(one.filled, [0.1, 0.9], method="nearest")
    return min(one.share_up_to(high), 1 - one.share_up_to(np.nextafter(low, -np.inf)))


def _is_a_slice(one: Compared) -> bool:
    """Whether the values are spread as training's are between the same two ends."""
    low, high = (
        one.share_up_to(end) for end in (np.nextafter(one.filled.min(), -np.inf), one.filled.max())
    )
    if high <= low or (one.whole and np.mean(one.filled % 1 > 0) > 0.2):
        return False
    expected = np.clip((one.shares - low) / (high - low), 0, 1)
    fits = np.abs(one.moves + one.shares - expected).max() < max(0.2, one.chance(0.01))
    return bool(fits and _rarity(one) >= (0.002 if one.whole else 0.02))


def _flipped(one: Compared) -> str | None:
    scale, signs = one.profile.scale, np.sign(one.filled[one.filled != 0])
    wrong = int(
        np.sum(signs < 0) if scale.low >= 0 else np.sum(signs > 0) if scale.high <= 0 else 0
    )
    unheard_of = wrong > len(signs) / 2 and beyond_chance(wrong, len(signs), 0, one.before.filled)
    mirrored = one.distance >= 0.45 and _undone_by(one, -one.values) and not _is_a_slice(one)
    return "has its sign flipped" if unheard_of or mirrored else None


def factor_of(one: Compared) -> float:
    """How many times larger the column's typical non-zero value has become."""
    before, now = one.before, one.now
    if min(before.nonzero, now.nonzero) < 4:
        return 1
    return float(10 ** (now.magnitude / now.nonzero - before.magnitude / before.nonzero))


def times(factor: float) -> str:
    size = float(f"{max(factor, 1 / factor):.2g}")
    return f"about {size:,.10g} times as {'large' if factor > 1 else 'small'} as in training"


def _in_another_unit(one: Compared, segment: bool | None) -> str | None:
    factor = factor_of(one)
    # Four standard errors of the factor, from how widely training's quantiles differ in size.
    sizes = np.log10(np.abs(one.cuts[np.abs(one.cuts) > 1e-300]))
    spread = max(float(sizes.std()), 0.25) if len(sizes) >= 5 else 1
    by_chance = 10 ** min(4 * spread / np.sqrt(max(one.now.nonzero, 1)), 300)
    if max(factor, 1 / factor) < max(_OTHER_UNIT, by_chance):
        return None
    typical = one.now.magnitude / one.now.nonzero
    if (
        one.now.rows < _FEW_ROWS
        and len(sizes) > 2
        and sizes[1:-1].min() <= typical <= sizes[1:-1].max()
    ):
        return None
    if segment is not None and _rarity(one) > 0:
        nonzero = one.now.nonzero / one.now.filled  # only these can show a unit
        undone = one.holding((one.values / factor).round() if one.whole else one.values / factor)
        fits = (undone.as_in_training and undone.distance < one.distance / 2) or nonzero < 0.5
        if not fits or _is_a_slice(one):
            return None
    return f"has values {times(factor)}"


def _outside(one: Compared) -> str | None:
    now = one.now
    recoded = len(one.cuts) <= _FEW_CUTS and now.far > now.filled / 20 and one.shift(1e-6) > 0.4
    most = now.far > now.filled / 2 and beyond_chance(now.far, now.filled, 0, one.before.filled)
    if recoded or most:
        return f"lies far outside its training range in {now.far / now.rows:.0%} of the rows"
    return None


def partly_outside(one: Compared, alpha: float) -> tuple[str, bool, np.ndarray] | None:
    """For values that training came nowhere near: what they are, if that is a fault, and which."""
    if (
        one.column.kind != "number"
        or not one.now.filled
        or not one.before.filled
        or one.follows_the_calendar
    ):
        return None
    scale, values = one.profile.scale, one.values
    margin, smallest = (scale.high - scale.low) / 4, max(scale.smallest, scale.low)
    wrong_sign = (values < 0) & (scale.low >= 0) | (values > 0) & (scale.high <= 0)
    large = ((values > scale.high + margin) | (values < scale.low - margin)) & ~wrong_sign
    tiny = (values != 0) & (np.abs(values) < smallest / 2) & ~wrong_sign
    odd = max(wrong_sign, tiny, large & ~tiny, key=np.sum)
    # A new row is the most extreme so far once in as many rows as training had.
    if odd.sum() < 3 or not more_than(
        int(odd.sum()), one.now.filled, min(3 / one.before.filled, 1), 0.005, alpha
    ):
        return None
    low, high = one.training_quantile(np.array([0.05, 0.95]))
    if low * high > 0 and np.all(values[odd] * low < 0):  # a sign that training hardly had
        odd = wrong_sign = values * low < 0
    part, share = one.holding(values[odd]), odd.sum() / one.now.rows
    factor = -1.0 if odd is wrong_sign else factor_of(part)
    example = one.column.show(float(np.quantile(values[odd], 0.5, method="nearest")))
    what = "the other sign than in training" if factor < 0 else f"values {times(factor)}"
    what = (
        what
        if factor < 0 or max(factor, 1 / factor) >= 2
        else "values far outside its training range"
    )
    undone = part.holding(part.values / factor)
    fault = (factor < 0 or max(factor, 1 / factor) >= _OTHER_UNIT) and share >= 0.05
    fault = fault and more_than(int(odd.sum()), one.now.rows, 0.02, 0, BY_CHANCE)
    fault = fault and odd.sum() >= 20 and undone.as_in_training and len(np.unique(part.values)) > 3
    return (
        f"has {what} in {share:.{0 if share >= 0.02 else 1}%} of the rows, such as {example}",
        bool(fault),
        odd,
    )


def swaps(columns: list[Compared]) -> Iterator[tuple[Compared, Compared]]:
    """Pairs of numbers of which each looks as the other did in training."""
    moved = [one for one in columns if one.column.kind == "number" and one.shift(BY_CHANCE)]
    moved = sorted(moved, key=lambda one: -one.profile.weight)[:_MOST_SWAPPED]
    for first, second in itertools.combinations(moved, 2):
        varied = max(len(first.cuts), len(second.cuts)) > _FEW_CUTS  # two flags may just move apart
        if varied and _undone_by(first, second.values) and _undone_by(second, first.values):
            yield first, second
