"""Replay the live model on a new run's table, and find which rows are new to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bakeoff.audit.columns import BY_THE_AUDIT
from bakeoff.batch.checks import LEANED_ON, MOST_STRAYS
from bakeoff.decision.intervals import Forecast
from bakeoff.decision.summary import Test
from bakeoff.model.profile import Profile
from bakeoff.model.schema import TypedRows
from bakeoff.model.spec import Model
from bakeoff.runs.stored import StoredRun
from bakeoff.table.names import match_columns
from bakeoff.table.values import cells
from bakeoff.table.values.cells import row_hashes
from bakeoff.table.values.columns import Column, Notation
from bakeoff.task.observations import Observations

_MOST_ROWS = 60_000  # of each side of the split; more would sharpen no comparison
_ABOUT_THE_SPLIT = ("repeated_entity", "time_order", "interpolated")


def _doubted(run: StoredRun) -> set[str]:
    return {c for f in run.findings if f.check in ("leak", "giveaway") for c in f.columns}


def _both_sides(run: StoredRun, dataset: str, columns: list[str] | None = None) -> pd.DataFrame:
    sides = [run.load(f"{side}_{dataset}", columns) for side in ("train", "test")]
    return pd.concat(sides, ignore_index=True)


@dataclass(frozen=True)
class Replay:
    new: StoredRun
    live: StoredRun

    @property
    def model(self) -> Model:
        return self.live.model

    @property
    def profile(self) -> Profile:
        assert self.model.card is not None
        return self.model.card.profile

    @cached_property
    def places(self) -> np.ndarray:
        """Of the rows that are replayed, counting the training rows and then the held-out."""
        rows = self.new.summary["rows"]
        sides = np.split(np.arange(rows["train"] + rows["test"]), [rows["train"]])
        return np.concatenate([side[:: len(side) // _MOST_ROWS + 1] for side in sides])

    @cached_property
    def known(self) -> Observations:
        return Observations.from_frame(_both_sides(self.new, "observations")).take(self.places)

    @cached_property
    def rows(self) -> pd.DataFrame:
        return _both_sides(self.new, "rows").iloc[self.places].reset_index(drop=True)

    @cached_property
    def spelt(self) -> dict[str, str]:
        """The live model's features that the table still has, with the table's spelling."""
        names = [column.name for column in self.model.schema.columns]
        if self.new.recipe.derive != self.live.recipe.derive:
            names = [name for name in names if name not in self.model.schema.derived]
        return match_columns(names, self.rows.columns)

    @cached_property
    def doubted(self) -> set[str]:
        return _doubted(self.live)

    @property
    def kept(self) -> list[Column]:
        return [c for c in self.model.schema.columns if c.name not in self.given_up]

    @cached_property
    def given_up(self) -> list[str]:
        """Features that the user has removed, or that were doubted and no longer are."""
        aside, still = self.new.load("audit")["set_aside"], _doubted(self.new)
        features = self.new.summary["features"]
        removed = {name for name, why in aside.items() if why not in BY_THE_AUDIT}
        return [
            name
            for name in self.live.summary["features"]
            if (now := self.spelt.get(name)) is None
            or now in removed
            or (name in self.doubted and not (now in still and now in features))
        ]

    @cached_property
    def _read(self) -> TypedRows:
        """As the live model reads the rows. A column that is gone is empty."""
        optional = (column.name for column in self.model.schema.optional)
        spelt = self.spelt | match_columns(optional, self.rows.columns)
        named = self.rows[list(spelt.values())].set_axis(list(spelt), axis=1)
        gone = {
            column.name: "" for column in self.model.schema.columns if column.name not in self.spelt
        }
        stated = self.new.load("audit")["reading"]["notation"]
        notation = Notation(stated["decimal"], stated["dates"], stated.get("separator"))
        return self.model.schema.read(named.assign(**gone), notation, derive=False)

    @property
    def typed(self) -> pd.DataFrame:
        return self._read.frame

    @cached_property
    def strays(self) -> dict[str, list[str]]:
        return {c.name: list(self._read.strays(c).unique()[:MOST_STRAYS]) for c in self.kept}

    @cached_property
    def labels(self) -> np.ndarray:
        """As the live model has them."""
        return self.model.task.relabel(self.new.task, self.known.outcome)

    @cached_property
    def live_labels(self) -> np.ndarray:
        known = _both_sides(self.live, "observations")
        return known["amount" if "amount" in known else "label"].to_numpy()

    @cached_property
    def _marks(self) -> tuple[np.ndarray, np.ndarray]:
        """Fingerprints of these rows and of the live run's, by the features that both have."""
        same = [name for name in self.spelt if name not in self.given_up] or [
            c.name for c in self.model.schema.columns
        ]
        return row_hashes(self.typed[same]), row_hashes(_both_sides(self.live, "features", same))

    @cached_property
    def added(self) -> np.ndarray:
        """Rows that the live run did not have, on either side of its split."""
        return ~np.isin(*self._marks)

    @cached_property
    def relabelled(self) -> float:
        """Of the rows that both runs have, the share whose label has changed."""
        labels = self.labels, self.live_labels
        now, then = (
            pd.DataFrame({"mark": marks, "label": each})
            for marks, each in zip(self._marks, labels, strict=True)
        )

        def shared(keys: list[str]) -> int:
            counts = now.value_counts(keys).align(then.value_counts(keys), join="inner")
            return int(np.minimum(*counts).sum())

        return 1 - shared(["mark", "label"]) / both if (both := shared(["mark"])) else 0

    @cached_property
    def untrained(self) -> np.ndarray:
        """Rows that the live model was not fitted on, and whose group and id it never met."""
        summary = self.live.summary
        fitted = slice(None if summary["refit"] else summary["rows"]["train"])
        seen = np.isin(self._marks[0], self._marks[1][fitted])
        keys = [run.recipe.split.group for run in (self.new, self.live)]
        keys += [c for f in self.new.findings if f.check == "id" for c in f.columns]
        here = match_columns(filter(None, keys), self.rows.columns)
        for name, there in match_columns(here, self.live.columns("train_rows")).items():
            met = cells.keyed(_both_sides(self.live, "rows", [there])[there].iloc[fitted])[1]
            positions, values = cells.keyed(self.rows[here[name]])
            seen |= (values.isin(met) & (values != ""))[positions]
        return ~seen

    def forecast(self, rows: np.ndarray, without: list[str]) -> Forecast:
        kinds = {column.name: column.kind for column in self.model.schema.columns}
        blanks = {name: "" if kinds[name] == "text" else np.nan for name in without}
        typed = self.typed.iloc[rows].assign(**blanks)
        return Forecast(self.model.forecast(typed), self.model.threshold)

    @cached_property
    def leans_on_given_up(self) -> bool:
        """Whether a real part of the live run's score came from columns that are now given up."""
        columns = self.profile.columns
        return sum(columns[name].weight for name in self.given_up) >= LEANED_ON

    @cached_property
    def promise(self) -> Test | None:
        """The live run's held-out figures, unless a column or its split may have flattered them."""
        splits = [r.recipe.split.model_dump(exclude={"seed"}) for r in (self.new, self.live)]
        asked = any(f.check in _ABOUT_THE_SPLIT for f in self.live.findings)
        fair = not (self.leans_on_given_up or asked) and splits[0] == splits[1]
        return self.live.summary["test"] if fair and self.live.summary["beats_baseline"] else None
