"""The candidates of a study: the recipe's list, or a portfolio sized to the table."""

from dataclasses import dataclass, field
from typing import Any

from bakeoff.errors import InputError, listing, quote, suggest
from bakeoff.recipe import ModelEntry, Search, Tuning
from bakeoff.search.models import BASELINE, BLEND, MODELS, PERSISTENCE, check_params, find_model
from bakeoff.table.labels import Classes


@dataclass(frozen=True)
class Candidate:
    name: str
    model: str
    params: dict[str, Any] = field(default_factory=dict)
    view: str | None = None  # in place of the model's usual one
    stops_early: bool = False
    tuned_from: str | None = None
    tuned: dict[str, Any] = field(default_factory=dict)

    @property
    def is_baseline(self) -> bool:
        return self.model in (BASELINE, PERSISTENCE)

    @property
    def encoding(self) -> str:
        return self.view or find_model(self.model).view


def portfolio(rows: int, columns: int, classes: int) -> list[Candidate]:
    """Learning rates rise with the work per round, so that fits stay short on big tables."""
    work = rows * max(columns, 10) * (1 if classes == 2 else classes)
    rate = 0.06 if work < 100_000 else 0.1 if work < 600_000 else 0.15
    wide = columns > 300

    def booster(name: str, view: str, **shape: Any) -> Candidate:
        shared = {"n_estimators": 1_000, "learning_rate": rate, "reg_lambda": 2}
        shared |= {"min_child_samples": max(2, min(20, rows // 25)), "colsample_bytree": 0.6}
        shared |= {"colsample_bytree": 0.15, "max_bin": 31} if wide else {}
        return Candidate(name, "lightgbm", shared | shape, view, stops_early=True)

    forest = {"n_estimators": 150 if rows < 5_000 else 70, "min_samples_leaf": 1 + rows // 15_000}
    shallow = {"num_leaves": 3, "colsample_bytree": 0.6} if wide else {"num_leaves": 6}
    linear = {"C": 0.01 if wide else 0.3, "tol": 1e-3}
    lineup = [
        Candidate("logistic_regression", "logistic_regression", linear),
        booster("lightgbm_shallow", "gaps", learning_rate=1.5 * rate, **shallow),
        booster("lightgbm", "levels", num_leaves=40),
        booster("lightgbm_extra", "gaps", num_leaves=40, extra_trees=True, learning_rate=2 * rate),
        Candidate("extra_trees", "extra_trees", forest),
    ]
    if wide:
        return lineup
    # CatBoost's time goes with its leaves, however few the rows.
    trees = {"depth": 6 if rows >= 3_000 else 4, "border_count": 48}
    trees_and_rate = {"iterations": 500, "learning_rate": 2 * rate} | trees
    lineup.append(Candidate("spline_regression", "spline_regression", linear))
    lineup.append(Candidate("catboost", "catboost", trees_and_rate, stops_early=True))
    if rows >= 5_000:
        net = {"hidden_layer_sizes": [64], "alpha": 0.01, "learning_rate_init": 0.006}
        net |= {"batch_size": 256, "max_iter": max(4, min(25, 250_000 // rows))}
        lineup.append(Candidate("mlp", "mlp", net))
    return lineup


def entry_name(entry: ModelEntry) -> str:
    return entry.name or entry.model.rpartition(".")[2]


def stated_candidates(entries: list[ModelEntry], classes: Classes) -> list[Candidate]:
    return [
        Candidate(entry_name(entry), entry.model, with_class_numbers(entry.params, classes))
        for entry in entries
        if find_model(entry.model).path
    ]


def with_class_numbers(params: dict[str, Any], classes: Classes) -> dict[str, Any]:
    """A recipe weighs classes by their labels; models know them by number."""
    weights = params.get("class_weight")
    if not isinstance(weights, dict):
        return params
    by_number = {classes.find(label): weight for label, weight in weights.items()}
    return params | {"class_weight": [by_number.get(at, 1) for at in range(len(classes.labels))]}


def wants_blend(search: Search) -> bool:
    return search.models is None or any(entry.model == BLEND for entry in search.models)


def check_models(search: Search, tuning: Tuning) -> None:
    """Refuse a wrong model, name or parameter before the table is even read."""
    entries = [entry for entry in search.models or [] if find_model(entry.model).path]
    if search.models and not entries:
        raise InputError("The list of models needs one that learns, such as logistic_regression.")
    names = [entry_name(entry) for entry in entries]
    taken = [n for at, n in enumerate(names) if n in [*names[:at], BASELINE, PERSISTENCE, BLEND]]
    if taken:
        raise InputError(
            f"The model name {listing(taken)} is in use. Give each model its own name."
        )
    for entry in entries:
        check_params(entry.model, entry.params)
    models = {name: name for name, model in MODELS.items() if model.path}
    models |= {c.name: c.model for c in portfolio(10_000, 1, 2)} if search.models is None else {}
    models |= {entry_name(entry): entry.model for entry in entries}
    for space in tuning.spaces or []:
        if space.model not in models:
            raise InputError(
                f"There is no model {quote(space.model)} to tune. {suggest(space.model, models)}"
            )
        if not space.grid and not space.ranges:
            raise InputError(f"Tuning {space.model} needs a grid or ranges.")
        check_params(models[space.model], space.grid | space.ranges)
