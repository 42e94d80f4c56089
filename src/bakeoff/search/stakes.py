"""What acting on each training row would gain, as a fold's own fit would have estimated it."""

import numpy as np
import pandas as pd

from bakeoff.audit.columns import Audit
from bakeoff.model.stakes import Stakes, fit_stakes
from bakeoff.recipe import Gain
from bakeoff.search.folds import read_folds
from bakeoff.task.binary import Binary
from bakeoff.task.observations import Observations

_COLUMNS = ["stake_0", "stake_1"]


def stakes_of(
    features: pd.DataFrame, known: Observations, audit: Audit, gain: Gain | None
) -> Stakes | None:
    """None unless gains differ by row."""
    if not (gain and gain.columns and isinstance(audit.task, Binary)):
        return None
    return fit_stakes(features, audit.strongest, known, gain, audit.task.positive, audit.afterwards)


def with_stakes(
    roles: pd.DataFrame,
    features: pd.DataFrame,
    known: Observations,
    audit: Audit,
    gain: Gain | None,
) -> pd.DataFrame:
    if not (gain and gain.columns):
        return roles
    found = np.zeros((len(known), 2))
    for fold in (fold for fold in read_folds(roles) if fold.repeat == 0):
        if not (stakes := stakes_of(features.iloc[fold.fit], known.take(fold.fit), audit, gain)):
            return roles
        found[fold.check] = stakes(features.iloc[fold.check], len(fold.check))
    return roles.join(pd.DataFrame(found, columns=_COLUMNS))


def read_stakes(roles: pd.DataFrame) -> np.ndarray | None:
    return roles[_COLUMNS].to_numpy() if _COLUMNS[0] in roles else None
