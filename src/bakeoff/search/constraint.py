"""What the monotone columns cost: the same race, run again without them."""

import numpy as np
from scipy.special import stdtrit

from bakeoff.search.blend import blend
from bakeoff.search.race import Race
from bakeoff.search.trials import Scorer, Trial, standard_error


def best_of(race: Race, trials: list[Trial], *, blended: bool) -> Trial:
    found = blend(trials, race.predictions, race.scorer) if blended else None
    return found[0] if found else race.scorer.ranked([t for t in trials if t.contends])[0]


def cost_of(free: Trial, constrained: Trial, scorer: Scorer) -> dict[str, float] | None:
    """The lead of the free model on the folds, with its 95% interval."""
    if len(lead := scorer.lead(free, constrained)) < 2:
        return None
    mean, margin = (
        float(np.mean(lead)),
        stdtrit(len(lead) - 1, 0.975) * standard_error(lead, scorer.overlap),
    )
    return {"value": mean, "low": float(mean - margin), "high": float(mean + margin)}
