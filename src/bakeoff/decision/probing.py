"""Ask the model what it would say if one column were otherwise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bakeoff.model.estimator import StoredEstimator
from bakeoff.model.features.operations import Feature
from bakeoff.model.spec import Model
from bakeoff.search.pool import Pool

MOST_COLUMNS = 40
_PROBED_ROWS = 4_000  # over all columns


def inputs_of(model: Model, estimator: StoredEstimator) -> list[Feature]:
    return model.encodings[estimator.encoding].outputs(model.features.outputs)


def by_source(inputs: list[Feature], values: np.ndarray) -> pd.Series:
    """Shares of their total size. A feature of several columns is theirs in equal parts."""
    pairs = zip(inputs, np.abs(values), strict=True)
    names, sizes = zip(
        *((n, size / (1 + len(f.others))) for f, size in pairs for n in (f.source, *f.others)),
        strict=True,
    )
    return pd.Series(sizes).groupby(list(names)).sum() / max(sum(sizes), 1e-12)


def main_columns(model: Model, alone: dict[str, float]) -> list[str]:
    """Every column or, in a wide table, those that the estimators themselves weigh most."""
    if len(alone) <= MOST_COLUMNS:
        return list(alone)
    weight = pd.Series(alone) * 1e-3
    for estimator in model.estimators:
        if own := estimator.weights:
            weight = weight.add(by_source(inputs_of(model, estimator), own.values), fill_value=0)
    return list(weight.nlargest(MOST_COLUMNS).index)


def with_each(
    pool: Pool, frame: pd.DataFrame, changes: list[tuple[str, object]]
) -> list[np.ndarray]:
    """The forecast for the frame under each change of one column, in a few large calls."""
    model: Model = pool.shared
    size = max(min(6_000_000 // frame.size, -(-len(changes) // 2)), 1)

    def scored(_: Model, start: int) -> list[np.ndarray]:
        copies = [frame.assign(**{name: values}) for name, values in changes[start : start + size]]
        return np.split(model.without_range(pd.concat(copies, ignore_index=True)), len(copies))

    return [each for part in pool.map(scored, range(0, len(changes), size)) for each in part]


@dataclass(frozen=True)
class Shuffles:
    """A forecast for some rows as they are, and with each of some columns shuffled in turn."""

    plain: np.ndarray
    others: dict[str, np.ndarray]

    def moves(self, model: Model) -> pd.Series:
        """How far each column moves the scores, on average."""
        outputs = model.task.outputs
        far = (np.abs(other - self.plain)[:, :outputs].mean() for other in self.others.values())
        return pd.Series(list(far), list(self.others), dtype=float)


def shuffled(pool: Pool, frame: pd.DataFrame, names: list[str]) -> Shuffles:
    order = np.random.default_rng(0).permutation(len(frame))
    changes: list[tuple[str, object]] = [(names[0], frame[names[0]].array)]
    changes += [(name, frame[name].array[order]) for name in names]
    plain, *others = with_each(pool, frame, changes)
    return Shuffles(plain, dict(zip(names, others, strict=True)))


def probe(pool: Pool, trained: pd.DataFrame, alone: dict[str, float]) -> Shuffles:
    """The main columns, in few enough training rows to be quick."""
    names = main_columns(pool.shared, alone)
    rows = min(len(trained), _PROBED_ROWS // len(names), 500)
    return shuffled(pool, trained.sample(rows, random_state=0), names)
