from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff.batch.score import ScoringRequest, score_table
from bakeoff.model.wrapper import TableModel
from bakeoff.recipe import Scoring
from bakeoff.table.read.places import Origin, as_origin


def score_batch(
    batch: Origin, model: TableModel, scoring_request: ScoringRequest | None, stated: Scoring
) -> tuple[Path | pd.DataFrame, dict[str, Any]]:
    """The predictions are a frame, or a staged file that the catalog moves into place."""
    return score_table(as_origin(batch), model.model_, scoring_request or ScoringRequest(stated))
