from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff import recipe
from bakeoff.batch.profile import Profile
from bakeoff.batch.score import Batch
from bakeoff.batch.write import stage
from bakeoff.decision.classifier import Classifier
from bakeoff.search.pool import one_quiet_thread
from bakeoff.table.read import Origin


def score_batch(
    batch: Origin,
    model: Classifier,
    profile: Profile,
    destination: Path | None,
    scoring: recipe.Scoring,
) -> tuple[Path | pd.DataFrame, dict[str, Any]]:
    """The predictions are a staged file that the catalog moves into place, or a frame."""
    scored = Batch(batch, model, profile, scoring)
    with one_quiet_thread():
        chunks = scored.chunks()
        predictions = (
            stage(chunks, destination) if destination else pd.concat(chunks, ignore_index=True)
        )
    return predictions, {"run": scoring.run, **scored.report}
