"""Convert the pickled model of format 1. None of its classes exists, and its constants are here."""

import io
import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np

from bakeoff.errors import InputError
from bakeoff.model.design import Candidate, Design, Rule
from bakeoff.model.estimator import FittedEstimator
from bakeoff.model.features import operations as ops
from bakeoff.model.features.encodings import Encoding, Ranks, Standard
from bakeoff.model.features.steps import operation_of
from bakeoff.model.schema import Schema
from bakeoff.model.spec import Blueprint, Fit, Model, assemble
from bakeoff.recipe import Derive, Preprocess
from bakeoff.table.derive import Timeline
from bakeoff.table.values.columns import Column, Vocabulary
from bakeoff.task.binary import Binary
from bakeoff.task.classes import Classes
from bakeoff.task.kinds import AnyTask
from bakeoff.task.multiclass import Multiclass
from bakeoff.task.pooling import Pooling

_FEW_LEVELS, _PAIR_BASE, _TAIL, _CURVE_POINTS = 42, 1_000_003, 0.02, 1_001
_LONGEST_TEXT, _TEXT_ENDING = 2_000, " __"
_GAPS = ["", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "?", "-", "--", ".", "\\n"]
_GAPS += ["#n/a", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"]
_VOCABULARY = Vocabulary(
    _GAPS, ["true", "yes", "y", "t", "1"], ["false", "no", "n", "f", "0"], 1e30
)


class _Holder:
    """Stands in for any class of ours, and only keeps its attributes."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state.get("__dict__", state))  # pydantic nests them


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _Holder if module.split(".")[0] == "bakeoff" else super().find_class(module, name)


def _plain(value: Any) -> Any:
    if isinstance(value, _Holder):
        return {name: _plain(each) for name, each in vars(value).items()}
    return [_plain(each) for each in value] if isinstance(value, list) else value


def task_of(old: dict[str, Any]) -> AnyTask:
    classes = Classes(*(old[key] for key in ("column", "keys", "labels", "gaps", "native")))
    if old["positive"] is None:
        return Multiclass(classes)
    return Binary(classes, old["positive"], old["guessed"])


def _schema(intake: Any) -> Schema:
    old = intake.timeline
    timeline = Timeline(
        Derive(**_plain(old.derive)),
        {name: Column(**vars(column)) for name, column in old.columns.items()},
        old.time,
        list(old.history.columns),
        old.history if old.time else None,
        bool(old.in_months),
        float(old.longest) if old.time else None,
    )
    columns = [Column(**vars(column)) for column in intake.columns]
    return Schema(columns, intake.classes.column, intake.missing, timeline, _VOCABULARY)


def _pooling(old: Any) -> Pooling | None:
    return old and Pooling(**vars(old))


def _candidate(old: Any) -> Candidate:
    fields = dict(vars(old))
    return Candidate(encoding=fields.pop("view"), **fields)


def _design(old: Any) -> Design:
    rule = old.rule
    odds = None if rule.odds == 1 else [rule.odds if at == rule.positive else 1.0 for at in (0, 1)]
    converted = Rule(_pooling(rule.calibration), odds, rule.threshold)
    candidates = [_candidate(member) for member in old.members]
    return Design(old.name, candidates, _pooling(old.blend), converted, old.seed)


def _unlabelled(old: Any, column: Any) -> Iterator[ops.Operation]:
    name, levels = column.name, len(column.levels)
    if column.kind == "text":
        yield ops.Length(name)
    elif column.kind not in ("category", "boolean"):
        yield ops.Number(name)
    elif levels > _FEW_LEVELS:
        yield ops.Lookup(name, np.log(old.counts_[name].clip(1)))
    else:
        yield ops.Lookup(name, np.arange(levels + 1.0))
    if column.kind == "date":
        yield ops.DateParts(name, ["month", "day_of_week"])
        yield from [ops.DateParts(name, ["hour"])] if name in old.clocked_ else []


def _features(old: Any) -> ops.Features:
    fills, operations = {name: float(fill) for name, fill in old.fills_.items()}, []
    for column, encoder in old.steps_:
        if hasattr(encoder, "steps"):
            fills[column.name], encoder = float(encoder[0].statistics_[0]), encoder[-1]
        table = (getattr(encoder, "kw_args", None) or {}).get("table")
        name = column.name
        operations.append(operation_of(name, encoder) if table is None else ops.Lookup(name, table))
    operations += [each for column in old.rest_ for each in _unlabelled(old, column)]
    if old.rated_:
        sources = [[column.name] for column in old.rated_] + [list(pair) for pair in old.pairs_]
        operations += _rates(old.rates_, sources)
    for name, words in old.words_.items():
        operations.append(words_of(name, words.vectorizer_, words.model_))
    return ops.Features(fills, operations, [ops.Feature(**vars(f)) for f in old.features_])


def words_of(column: str, tfidf: Any, ridge: Any) -> ops.Words:
    words = tfidf.get_feature_names_out().tolist()
    reading = _LONGEST_TEXT, _TEXT_ENDING, tfidf.token_pattern, words, tfidf.idf_
    return ops.Words(
        column, *reading, np.atleast_2d(ridge.coef_).T, np.atleast_1d(ridge.intercept_)
    )


def _encoding(view: Any) -> Encoding:
    if view.name in ("gaps", "levels"):
        return Encoding(view.taken, [], np.zeros(0), None, [], [], [])
    taken = dict(zip(view.taken, view.features, strict=True))
    shaper: Standard | Ranks | None = None
    if view.numbers_ and view.name == "scaled":
        shaper = Standard(view.centres_, view.spreads_, view.limits_)
    elif view.numbers_ and view.name != "filled":
        curves = view.curves_.transform(np.linspace(0, 1, _CURVE_POINTS)[:, None])
        curved = view.curved_.tolist() if view.name == "splines" else []
        shaper = Ranks(view.ranks_.quantiles_, view.ranks_.references_, _TAIL, curved, curves)
    return Encoding(
        [at for at, feature in taken.items() if feature.role == "ready"],
        [view.taken[at] for at in view.numbers_],
        view.fills_,
        shaper,
        view.gappy_.tolist(),
        [(at, len(feature.levels)) for at, feature in taken.items() if feature.role == "level"],
        [],
    )


def _fit(member: Any, features: ops.Features) -> Fit:
    encoding, candidate = _encoding(member.view), _candidate(member.candidate)
    fitted = FittedEstimator(candidate, member.estimator, member.present.tolist(), member.classes)
    return encoding, fitted.stored(len(encoding.outputs(features.outputs)))


def convert(content: bytes) -> Model:
    """Needs the library versions that made the pickle."""
    try:
        old: Any = _Reader(io.BytesIO(content)).load()
    except (pickle.UnpicklingError, EOFError):
        old = None
    if "intake" not in getattr(old, "__dict__", ()):
        raise InputError("This file is no model of format 1. Load an exported .pkl with pickle.")
    task, features = task_of(vars(old.intake.classes)), _features(old.preprocessor_)
    preprocess = Preprocess(**_plain(old.preprocess))
    blueprint = Blueprint(task, _schema(old.intake), preprocess, _design(old.design))
    return assemble(blueprint, features, [_fit(member, features) for member in old.members_])


def _rates(encoder: Any, sources: list[list[str]]) -> Iterator[ops.Rates]:
    """What a fitted TargetEncoder does to each of its columns."""
    means = np.atleast_1d(encoder.target_mean_)
    for at, (columns, keys) in enumerate(zip(sources, encoder.categories_, strict=True)):
        known = np.column_stack(encoder.encodings_[at * len(means) : (at + 1) * len(means)])
        yield ops.Rates(columns, _PAIR_BASE, keys, np.vstack([known, means]))
