"""Features from the outcomes of the nearest training rows, by a distance that is learned.

Trees need thousands of splits to follow a fine pattern in several columns, as of prices on a map.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from bakeoff.model.features import operations as ops
from bakeoff.model.features import signal
from bakeoff.model.features.distance import learn_distance
from bakeoff.model.features.generated import strengths
from bakeoff.model.features.operations import Feature, Features
from bakeoff.model.features.space import Cloud, space_of
from bakeoff.table.values.columns import Column
from bakeoff.task.observations import Observations

_COLUMNS, _CLASSES = 12, 4
_PARTS, _TEACHING, _ASKING = 10, 3, 400  # so many of the parts teach the distance, by so many rows
_COUNTS = [1, 3, 8, 20]


def with_nearby(
    features: Features,
    matrix: np.ndarray,
    frame: pd.DataFrame,
    known: Observations,
    columns: list[Column],
) -> tuple[Features, np.ndarray]:
    """A training row's neighbours are of the other parts."""
    usable = ops.combinable(features, columns)
    names = [name for name in strengths(features, matrix, known).index if name in usable]
    typed = pd.DataFrame(ops.filled(frame, features.fills))[names[:_COLUMNS]]
    space, wanted = (
        space_of(typed, [usable[name] for name in typed]),
        signal.wanted(known, _CLASSES),
    )
    if not space.axes:
        return features, matrix
    values = wanted[:, None] if known.amount is not None else np.eye(wanted.max() + 1)[wanted]
    values = values[:, -1:] if values.shape[1] == 2 else values
    values = (values - values.mean(axis=0)).astype(np.float32)
    parts, weights = signal.parts_of(known.unit, _PARTS), known.weights / known.weights.mean()
    sides = [(np.flatnonzero(parts == p), np.flatnonzero(parts != p)) for p in np.unique(parts)]
    meetings = [(own[:: len(own) // _ASKING + 1], others) for own, others in sides[:_TEACHING]]
    distance = learn_distance(space, Cloud(space(typed), values, weights), meetings)
    cloud = Cloud(distance.space(typed), values, weights)
    nearby = ops.Nearby(distance.space, cloud, _COUNTS)
    found = [replace(nearby, cloud=cloud.of(rest)).at(cloud.points[own]) for own, rest in sides]
    block = np.hstack(found)[:, np.argsort(np.concatenate([own for own, _ in sides]))]
    first, *others = distance.space.main_columns
    named = Feature(first, f"rows near in {', '.join([first, *others])}", "nearby", (), (*others,))
    return features.extended(matrix, [(nearby, [named] * len(block), block)])
