"""A column that carries the model, and may be known only after the outcome."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bakeoff.audit.experiment import Bench, judge
from bakeoff.audit.giveaways import codes_of
from bakeoff.errors import listing, option
from bakeoff.findings import Finding
from bakeoff.model.features import signal
from bakeoff.table.names import words_of
from bakeoff.table.values.columns import Column

_RIVALS, _ROUNDS = 60, 3
_STRONG, _TOO_GOOD = 0.87, 0.97  # ROC AUC alone
# Words for what is measured while an outcome comes about, or after it.
_AFTERWARDS = re.compile(
    r"duration|length|minutes|seconds|outcome|result|status|reason|final|actual|after|post|next|"
    r"future|end(ed)?|paid|(refund|clos|cancel|recover|settle|resol|discharg|charg(ed)?off).*"
)


def either_answer(names: Sequence[str]) -> str:
    keeps, drops = (" ".join(option(how, name) for name in names) for how in ("--keep", "--drop"))
    return f"If so, run again with {keeps} or, if not, with {drops}"


def known_in_time(names: Sequence[str]) -> str:
    return f"{'Are' if names[1:] else 'Is'} {listing(names, 20)} known at the moment of prediction?"


def is_table_of_texts(columns: Sequence[Column]) -> bool:
    return sum(column.kind != "text" for column in columns) <= 3


def _explained_share(codes: np.ndarray, by: np.ndarray) -> float:
    """The share of one column's entropy that another accounts for (Theil's U)."""

    def entropy(values: np.ndarray) -> float:
        shares = np.unique(values, return_counts=True)[1] / len(values)
        return float(-(shares * np.log(shares)).sum())

    left = entropy(codes * (by.max() + 1) + by) - entropy(by)
    return 1 - left / max(entropy(codes), 1e-9)


def _twins(frame: pd.DataFrame, suspect: Column, others: list[Column]) -> list[Column]:
    """Columns that restate the suspect, and would hide how much rests on it."""
    codes, found = codes_of(frame, suspect), []
    for other in others:
        if suspect.kind == other.kind == "number":
            pair = frame[[suspect.name, other.name]]
            if abs(pair.corr("spearman").iloc[0, 1]) >= 0.85:
                found.append(other)
                continue
        if codes.max() < len(codes) / 20 and _explained_share(codes_of(frame, other), codes) >= 0.9:
            found.append(other)
    return found


def _acts_as_a_cause(bench: Bench, suspect: Column, others: np.ndarray) -> bool:
    """Whether the suspect behaves as an honest column does, and not as an effect of the outcome.

    Once the class is known, a mere effect of it says nothing about the other columns' score. A
    cause does: where it explains the outcome the others need not, or it sums them up.
    """
    own = signal.lifts(codes_of(bench.frame, suspect), bench.classes, signal.parts_of(bench.units))
    label = int(np.bincount(bench.classes).argmax())
    inside = bench.classes == label
    ranks = [rankdata(scores[:, label]) for scores in (own, others)]
    if min(np.ptp(each) for each in ranks) == 0:
        return False
    r = np.corrcoef([*ranks, inside])
    explained = r[0, 2] * r[1, 2]
    left, noise = r[0, 1] - explained, np.sqrt((1 - r[0, 2] ** 2) / len(np.unique(bench.units)))
    if r[1, 2] < 0.03 + 2 / np.sqrt(len(inside)):  # the others know nothing, so it alone must
        return True
    return bool(left < -max(0.5 * explained, 1.5 * noise) or left > max(0.08, 3 * noise))


def _is_independent(bench: Bench, first: Column, second: Column) -> bool:
    """Within each class, as two leaks are and two readings of one cause are not."""
    if not first.kind == second.kind == "number":
        return True
    ranks = bench.frame[[first.name, second.name]].groupby(bench.classes).rank(pct=True)
    return not abs(ranks.corr().iloc[0, 1]) > 0.15


def _carrier(
    bench: Bench, alone: Mapping[str, float], kept: Collection[str], gone: list[str]
) -> Finding | None:
    """The strongest column that is left, if it stands out and the others together do no better."""
    honest = [
        c.name for c in bench.columns if c.kind == "text" and is_table_of_texts(bench.columns)
    ]
    left = [c for c in bench.columns if c.name not in (*kept, *gone, *honest)][:_RIVALS]
    if len(bench.columns) - len(gone) < 2 or not left or (own := alone[left[0].name]) < 0.7:
        return None
    suspect, *others = left
    suggestive = any(map(_AFTERWARDS.fullmatch, words_of(suspect.name)))
    if own < _STRONG and not suggestive:
        return None
    peers = [c for c in others[:2] if c.kind != "date" and alone[c.name] >= max(0.9, own - 0.05)]
    peers = [peer for peer in peers if _is_independent(bench, peer, suspect)]
    rarer = len(bench.labels) - np.bincount(bench.labels).max()
    lead = max(0.05, 0.02 + 0.8 / np.sqrt(rarer))
    close = [c for c in others if c not in peers and own - alone[c.name] < lead]
    if len(close) > 4 or len(_twins(bench.frame, suspect, close)) < len(close):
        return None
    twins = peers + _twins(bench.frame, suspect, [c for c in others if c not in peers])
    names = [column.name for column in (suspect, *twins)]
    rest = bench.predict(bench.features(without=[*gone, *names]), bench.classes, bench.parts)
    without = judge(bench.classes, rest, bench.parts)
    vouched = any(alone.get(name, 0) >= 0.7 for name in kept)
    if own < without.value - 0.03 and not vouched:
        return None
    if own < _TOO_GOOD and not suggestive and _acts_as_a_cause(bench, suspect, rest):
        return None
    whole = bench.score(bench.features(without=gone, besides=names))
    if not whole.leads(without, max(0.3 * (1 - without.value), 0.005), 0):
        return None
    also = f" and those like it ({listing(names[1:])})" if twins else ""
    high, low = whole.beside(without)
    return Finding(
        "leak",
        names,
        f"{known_in_time(names[:1])} It carries the model: a quick check scores ROC AUC {high} "
        f"with it, {low} without it{also}, and {own:.2f} on it alone. {either_answer(names)}",
    )


def find_leaks(
    bench: Bench, alone: Mapping[str, float], kept: Collection[str], doubted: Sequence[str]
) -> Iterator[Finding]:
    """One after another, so that no column hides the next."""
    gone = list(doubted)
    for _ in range(_ROUNDS):
        if not (found := _carrier(bench, alone, kept, gone)):
            return
        gone += found.columns
        yield found
