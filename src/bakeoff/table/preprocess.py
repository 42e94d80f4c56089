"""From a typed frame to the one matrix of numbers that every model starts from."""

import itertools
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from sklearn import preprocessing
from sklearn.impute import SimpleImputer
from sklearn.model_selection import PredefinedSplit
from sklearn.pipeline import make_pipeline

from bakeoff.errors import InputError, quote
from bakeoff.recipe import Preprocess, Step
from bakeoff.table import cells, signal
from bakeoff.table.dates import as_moments
from bakeoff.table.names import match_columns
from bakeoff.table.schema import Column
from bakeoff.table.words import WordScores

FEW_LEVELS = 42
_PAIRED, _PAIRED_ROWS = 8, 200_000  # so many columns get rates by pair, up to so many rows
_SCREENED_ROWS = 30_000

# ready: encoded as the recipe states.   level: a category's number.
# rate: a class's share among like rows.  level_rate: the same, where `level` says as much.
Role = Literal["ready", "number", "level", "level_rate", "rate"]


@dataclass(frozen=True)
class Feature:
    source: str
    name: str
    role: Role
    levels: tuple[str, ...] = ()


def check_steps(recipe: Preprocess, columns: list[Column]) -> None:
    by_name = {column.name: column for column in columns}
    for step in recipe.steps:
        for name in match_columns(step.columns, by_name).values():
            column = by_name[name]
            by_level = step.encode in ("one_hot", "ordinal")
            if column.kind == "text" or (column.kind == "category" and not by_level):
                raise InputError(
                    f"{quote(name)} is {column.kind}, which {step.encode} cannot encode. "
                    "Choose another step, or set its type in columns.types."
                )
            if step.encode == "one_hot" and len(column.levels) > 5_000:
                raise InputError(f"{quote(name)} has too many values for one_hot. Remove the step.")
            if left := [
                x for x, at in zip(column.labels, _ranks(step, column), strict=True) if at < 0
            ]:
                raise InputError(
                    f"The order given for {quote(name)} lacks {quote(left[0])}. Add it."
                )


def _ranks(step: Step, column: Column) -> np.ndarray:
    """Each level's place in the step's order."""
    if step.order is None:
        return np.arange(len(column.levels))
    labels, ranks = pd.Series(column.labels, dtype="str"), np.full(len(column.levels), -1)
    for at, label in enumerate(step.order):
        ranks[cells.holds(labels, [label])] = at
    return ranks


def _encoder(step: Step, column: Column) -> Any:
    match step.encode:
        case "one_hot":
            return preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        case "ordinal" if column.has_levels:
            order = np.argsort(_ranks(step, column), kind="stable").astype(float)
            ranks = np.append(np.argsort(order), -1.0)
            return preprocessing.FunctionTransformer(_look_up, kw_args={"table": ranks})
        case "uniform_bins" | "quantile_bins":
            strategy = step.encode.removesuffix("_bins")
            return preprocessing.KBinsDiscretizer(
                step.bins, strategy=strategy, encode="onehot-dense", subsample=None
            )
        case "standard":
            return preprocessing.StandardScaler()
        case "min_max":
            return preprocessing.MinMaxScaler()
    return preprocessing.FunctionTransformer()


def _look_up(codes: np.ndarray, table: np.ndarray) -> np.ndarray:
    """The table's last entry serves gaps and unseen levels."""
    return table[np.nan_to_num(codes, nan=-1).astype(int)]


class Preprocessor:
    """The recipe's steps in their order, then sensible features for the columns left.

    `fit_transform` cross-fits whatever learns from the labels, so it differs from `transform`.
    """

    def __init__(self, columns: list[Column], recipe: Preprocess) -> None:
        self.columns = columns
        self.recipe = recipe

    def fit_transform(
        self, frame: pd.DataFrame, labels: np.ndarray, units: np.ndarray
    ) -> np.ndarray:
        labels, parts = signal.main_classes(labels), signal.parts_of(units)
        by_name = {column.name: column for column in self.columns}
        self.steps_ = [
            (by_name[name], self._fit_step(step, by_name[name], frame))
            for step in self.recipe.steps
            for name in match_columns(step.columns, by_name).values()
        ]
        stated = {column.name for column, _ in self.steps_}
        self.rest_ = [column for column in self.columns if column.name not in stated]
        self.fills_ = {
            column.name: self._imputer(column).fit(_values(frame, column)).statistics_[0]
            for column in self.rest_
            if self.recipe.impute and column.kind != "text"
        }
        frame = frame.fillna(self.fills_) if self.fills_ else frame
        self.counts_ = {c.name: _level_counts(frame, c) for c in self.rest_ if c.has_levels}
        self.clocked_ = [
            c.name for c in self.rest_ if c.kind == "date" and (frame[c.name] % 1).any()
        ]
        self.rated_ = [c for c in self.rest_ if _wants_rates(frame, c, labels, parts)]
        many = [c.name for c in self.rated_ if not _has_few_levels(c)][:_PAIRED]
        paired = len(frame) <= _PAIRED_ROWS and labels.max() < 2
        self.pairs_ = list(itertools.combinations(many, 2)) if paired else []
        self.words_ = {c.name: WordScores() for c in self.rest_ if c.kind == "text"}
        rates = None
        if self.rated_:
            self.rates_ = preprocessing.TargetEncoder(
                target_type="continuous" if labels.max() < 2 else "multiclass",
                smooth=10.0,
                cv=PredefinedSplit(parts),
            )
            rates = self.rates_.fit_transform(self._rated(frame), labels)
        words = {n: w.fit_transform(frame[n], labels, parts) for n, w in self.words_.items()}
        self.features_, matrix = self._assemble(frame, rates, words)
        return matrix

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        frame = frame.fillna(self.fills_) if self.fills_ else frame
        rates = self.rates_.transform(self._rated(frame)) if self.rated_ else None
        words = {name: scores.transform(frame[name]) for name, scores in self.words_.items()}
        return self._assemble(frame, rates, words)[1]

    def _imputer(self, column: Column) -> SimpleImputer:
        strategy = self.recipe.impute or "median"
        if column.has_levels and strategy != "constant":
            strategy = "most_frequent"
        fill = -1 if column.has_levels else 0
        return SimpleImputer(strategy=strategy, fill_value=fill, keep_empty_features=True)

    def _fit_step(self, step: Step, column: Column, frame: pd.DataFrame) -> Any:
        encoder, values = _encoder(step, column), _values(frame, column)
        if self.recipe.impute or step.encode not in ("one_hot", "ordinal") or not column.has_levels:
            encoder = make_pipeline(self._imputer(column), encoder)
        return encoder.fit(values)

    def _rated(self, frame: pd.DataFrame) -> np.ndarray:
        """Each rated column, then each pair of many-valued ones as one code."""
        pairs = [frame[first] * 1_000_003 + frame[second] for first, second in self.pairs_]
        return np.column_stack([*(frame[column.name] for column in self.rated_), *pairs])

    def _assemble(
        self, frame: pd.DataFrame, rates: np.ndarray | None, words: dict[str, np.ndarray]
    ) -> tuple[list[Feature], np.ndarray]:
        made: list[tuple[Feature, np.ndarray]] = []
        for column, encoder in self.steps_:
            block = encoder.transform(_values(frame, column)).T
            names = _step_names(column, encoder, len(block))
            made += [
                (Feature(column.name, n, "ready"), v) for n, v in zip(names, block, strict=True)
            ]
        for column in self.rest_:
            made += self._plain(column, frame[column.name])
        rated = [_rate_feature(column) for column in self.rated_]
        rated += [Feature(a, f"{a} with {b} (class rate)", "rate") for a, b in self.pairs_]
        blocks = np.split(rates, len(rated), axis=1) if rates is not None else []
        for feature, block in zip(rated, blocks, strict=True):
            made += [(feature, values) for values in block.T]
        for name, block in words.items():
            made += [(Feature(name, f"{name} (words)", "rate"), values) for values in block.T]
        return [feature for feature, _ in made], np.array([v for _, v in made], dtype=float).T

    def _plain(self, column: Column, typed: pd.Series) -> list[tuple[Feature, np.ndarray]]:
        """The features of one column that need no labels."""
        name, values = column.name, typed.to_numpy() if column.kind != "text" else typed.array
        numbers: dict[str, Any] = {name: values}
        if column.kind == "text":
            numbers = {f"{name} (length)": np.log1p(typed.str.len().to_numpy(dtype=float))}
        elif column.kind == "date":
            moments = as_moments(values)
            numbers |= {f"{name} (month)": moments.month, f"{name} (weekday)": moments.day_of_week}
            numbers |= {f"{name} (hour)": moments.hour} if name in self.clocked_ else {}
        elif column.has_levels and len(column.levels) > FEW_LEVELS:
            numbers = {f"{name} (rows)": np.log(_look_up(values, self.counts_[name]).clip(1))}
        elif column.has_levels:
            feature = Feature(name, name, "level", (*column.labels, "(empty)"))
            return [(feature, np.where(values >= 0, values, len(column.levels)))]
        return [(Feature(name, label, "number"), values) for label, values in numbers.items()]


def _has_few_levels(column: Column) -> bool:
    return column.has_levels and len(column.levels) <= FEW_LEVELS


def _rate_feature(column: Column) -> Feature:
    name = f"{column.name} (class rate)"
    if _has_few_levels(column):
        return Feature(column.name, name, "level_rate", (*column.labels, "(empty)"))
    return Feature(column.name, name, "rate")


def _values(frame: pd.DataFrame, column: Column) -> np.ndarray:
    return frame[column.name].to_numpy()[:, None]


def _level_counts(frame: pd.DataFrame, column: Column) -> np.ndarray:
    codes = frame[column.name].to_numpy()
    return np.bincount(codes[codes >= 0].astype(int), minlength=len(column.levels) + 1)


def _wants_rates(
    frame: pd.DataFrame, column: Column, labels: np.ndarray, parts: np.ndarray
) -> bool:
    if column.kind not in ("category", "number"):
        return False
    if column.kind == "category":
        return len(column.levels) > 2
    some = slice(None, None, len(frame) // _SCREENED_ROWS + 1)
    values = frame[column.name].to_numpy()[some]
    return signal.acts_as_code(values, signal.main_classes(labels[some]), parts[some])


def _step_names(column: Column, encoder: Any, width: int) -> list[str]:
    last = encoder[-1] if hasattr(encoder, "steps") else encoder
    if hasattr(last, "categories_"):
        return [f"{column.name} = {column.show(value)}" for value in last.categories_[0]]
    if hasattr(last, "bin_edges_"):
        return [f"{column.name} from {column.show(edge)}" for edge in last.bin_edges_[0][:-1]]
    return [column.name] * width
