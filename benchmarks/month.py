"""A month of nights on bank-full.csv: train, score, and judge each batch by labels that come late.

The rows are shuffled, so the data is steady. In a second month, most labels are shuffled too
from night 20 on, which stands for a world that the model no longer knows.
"""

import contextlib
import io
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import metrics
from tables import SHARED

import bakeoff

START, BATCH, NIGHTS, DECAY, DELAY = 9_000, 1_200, 30, 20, 5
RECIPE = {
    "folds": {"splits": 3},
    "goal": {"gain": {"tp": 8, "fp": -1}},
    "search": {"models": ["lightgbm"]},
}


def figures(issued: pd.DataFrame, labels: pd.Series) -> dict[str, float]:
    yes, flagged = labels[issued["id"]].to_numpy() == "yes", issued["prediction"] == "yes"
    return {
        "roc_auc": metrics.roc_auc_score(yes, issued["probability_yes"]),
        "precision": metrics.precision_score(yes, flagged),
        "calibration": issued["probability_yes"].mean() - yes.mean(),
        "gain": np.mean(flagged * np.where(yes, 8, -1)),
    }


def month(folder: Path, *, decays: bool) -> None:
    table = pd.read_csv(SHARED / "data" / "bank-full.csv", sep=";").drop(columns="duration")
    table = table.sample(frac=1, random_state=0).reset_index(drop=True)
    table = table.set_axis([f"C{at:05}" for at in table.index]).rename_axis("id")
    if decays:
        late = table.iloc[START + DECAY * BATCH :].sample(frac=0.8, random_state=1).index
        table.loc[late, "y"] = np.random.default_rng(1).permutation(table.loc[late, "y"])
    nights = [table.iloc[START + at * BATCH :][:BATCH].reset_index() for at in range(NIGHTS)]
    issued, out = [], folder / "runs"
    for at, night in enumerate(nights):
        known = table.iloc[: START + max(at - DELAY, 0) * BATCH].reset_index()
        if at % 5 == 0:
            bakeoff.run(known, "y", recipe=RECIPE, out=out)
        issued.append(bakeoff.score(out, night.drop(columns="y")))
        # Half of a night's labels come after five nights, and the rest, out of order, at the end.
        if at >= DELAY:
            bakeoff.outcomes(out, nights[at - DELAY][["id", "y"]].iloc[::2])
    found = bakeoff.outcomes(out, pd.concat(nights[::-1])[["id", "y"]])["batches"]
    gap = max(
        abs(batch["realised"][name]["value"] - value)
        for batch, own in zip(found, issued, strict=True)
        for name, value in figures(own, table["y"]).items()
    )
    alarms = [at for at, batch in enumerate(found) if batch["worse"]]
    which = "decay from night 20" if decays else "steady"
    print(f"{which}: alarms on nights {alarms}; {gap:.0e} from scikit-learn's figures")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for decays in (False, True):
        with tempfile.TemporaryDirectory() as name, contextlib.redirect_stderr(io.StringIO()):
            month(Path(name), decays=decays)
