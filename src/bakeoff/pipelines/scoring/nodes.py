from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from bakeoff import recipe
from bakeoff.batch.profile import Profile
from bakeoff.batch.score import Batch
from bakeoff.batch.write import Destination, stage
from bakeoff.decision.classifier import Classifier
from bakeoff.findings import Finding
from bakeoff.search.pool import one_quiet_thread
from bakeoff.table.read import Origin


def score_batch(
    batch: Origin,
    model: Classifier,
    profile: Profile,
    destination: Destination | None,
    caution: str | None,
    scoring: recipe.Scoring,
) -> tuple[Path | pd.DataFrame, dict[str, Any]]:
    """The predictions are a staged file that the catalog moves into place, or a frame."""
    scored = Batch(batch, model, profile, scoring, may_be_empty=destination is None)
    with one_quiet_thread():
        predictions, findings = (
            stage(scored.chunks(), destination)
            if destination
            else (pd.concat(scored.chunks(), ignore_index=True), [])
        )
    first = [asdict(Finding("status", [], caution))] if caution else []
    found = [*first, *scored.report["findings"], *map(asdict, findings)]
    return predictions, {"run": scoring.run, **scored.report, "findings": found}
