"""What a run predicted for its own table's rows, by models that had not seen them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bakeoff.decision.evidence import probabilities_in
from bakeoff.decision.summary import cut_of
from bakeoff.runs.stored import StoredRun
from bakeoff.task.observations import Observations


def own_predictions(run: StoredRun, indexes: Mapping[str, pd.Index]) -> pd.DataFrame:
    """`indexes` has those of the `source` and the `test_source`, where they were frames."""
    task, summary, parts = run.task, run.summary, []
    ids = run.model.card.profile.ids if run.model.card else []
    for part, dataset in (("train", "chosen_predictions"), ("test", "test_predictions")):
        if part == "test" and not summary["rows"]["test"]:
            continue
        known, scored = run.load(f"{part}_observations"), run.load(dataset)
        at = scored["row"].to_numpy() if part == "train" else np.arange(len(known))
        forecast = probabilities_in(scored)
        if part == "train" and run.model.ranges:
            forecast = run.model.with_range(run.load("train_features").iloc[at], forecast)
        made = task.columns(forecast, cut_of(summary))
        cells = run.load(f"{part}_rows", ids).iloc[at].reset_index(drop=True) if ids else {}
        actual = task.shown(Observations.from_frame(known).outcome[at])
        own = {"part": part, "actual": actual} | made
        named = {f"input_{name}" if name in own else name: cells[name] for name in ids}
        frame = pd.DataFrame({"part": part, "actual": actual} | named | made)
        parts.append(frame.set_axis(known["row"].to_numpy()[at]))
    whole, rows = pd.concat(parts).sort_index(), summary["rows"]["read"]
    table, given = whole[whole.index < rows], whole[whole.index >= rows]
    sides = {"source": table, "test_source": given.set_axis(given.index - rows)}
    return pd.concat(
        side.set_axis(indexes[name][side.index]) if name in indexes else side
        for name, side in sides.items()
        if len(side)
    )
