"""Columns from which an amount can be worked out: a near-copy, its parts or its factors."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from bakeoff.audit.experiment import Bench
from bakeoff.audit.giveaways import rank_correlation
from bakeoff.audit.leaks import either_answer, known_in_time
from bakeoff.errors import listing, quote
from bakeoff.findings import Finding

_FOLLOWS = 0.985  # rank correlation
_EXACT, _CLOSE = 4e-4, 0.01  # of the variance that a formula may leave
_TERMS, _COLUMNS, _FEWEST = 12, 200, 30


def _formula(inputs: pd.DataFrame, wanted: np.ndarray) -> list[str]:
    """The fewest columns of which the target is a weighted sum, if it is one."""
    if len(wanted) < _FEWEST or not wanted.std():
        return []
    names = [name for name in inputs if inputs[name].std() > 0][: min(_COLUMNS, len(wanted) // 10)]
    scales = inputs[names].std().to_numpy()
    x = (inputs[names].to_numpy() - inputs[names].mean().to_numpy()) / scales
    y = (wanted - wanted.mean()) / wanted.std()
    gram, shared = x.T @ x / len(y) + 1e-10 * np.eye(len(names)), x.T @ y / len(y)

    def fitted(terms: list[int]) -> tuple[float, np.ndarray]:
        slopes = np.linalg.solve(gram[np.ix_(terms, terms)], shared[terms])
        return 1 - float(slopes @ shared[terms]), slopes

    terms = list(range(len(names)))
    if not terms or (least := fitted(terms)[0]) > _CLOSE:
        return []
    while len(terms) > 1:
        losses = fitted(terms)[1] ** 2 / np.diag(np.linalg.inv(gram[np.ix_(terms, terms)]))
        fewer = [term for at, term in enumerate(terms) if at != losses.argmin()]
        if fitted(fewer)[0] > 2 * least + 1e-6:
            break
        terms = fewer
    left, slopes = fitted(terms)
    plain = np.abs(np.abs(slopes * wanted.std() / scales[terms]) - 1).max() < 0.05
    found = 1 < len(terms) <= _TERMS and (left < _EXACT or (plain and left < _CLOSE))
    return [names[term] for term in terms] if found else []


def _suspects(
    bench: Bench, amounts: np.ndarray, names: list[str]
) -> Iterator[tuple[list[str], str]]:
    frame = bench.frame[names]
    for name in names[:3]:
        if rank_correlation(frame[name].to_numpy(), amounts) >= _FOLLOWS:
            yield [name], f"The target follows {quote(name)} almost exactly."
    if found := _formula(frame.fillna(0), amounts):
        yield found, f"{listing(found, _TERMS)} add up to the target."
    positive = frame[amounts > 0].loc[:, lambda rows: (rows > 0).mean() > 0.9]
    rows = (positive > 0).all(axis=1).to_numpy()
    if found := _formula(positive[rows].apply(np.log), np.log(amounts[amounts > 0][rows])):
        yield found, f"The target is a product or ratio of {listing(found, _TERMS)}."


def find_formulas(bench: Bench, kept: Collection[str]) -> Iterator[Finding]:
    assert bench.amounts is not None
    numbers, gone = [c.name for c in bench.columns if c.kind == "number"], list[str]()
    for names, how in _suspects(bench, bench.amounts, numbers[:_COLUMNS]):
        if not (names := [name for name in names if name not in kept]) or set(names) & set(gone):
            continue
        whole = bench.score(bench.features(without=gone, besides=names))
        without = bench.score(bench.features(without=[*gone, *names]))
        exact = "follows" not in how  # which a quick model cannot match
        if 1 - without.value > (_CLOSE if exact else 2 * (1 - whole.value)):
            gone += names
            high, low = whole.beside(without)
            scores = f"A quick check scores R² {high} with that, and {low} without."
            yield Finding(
                "leak", names, f"{known_in_time(names)} {how} {scores} {either_answer(names)}"
            )
