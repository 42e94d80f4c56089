"""The table of models. Adding one is one entry here."""

import importlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from sklearn.utils.validation import has_fit_parameter

from bakeoff.errors import InputError, quote, suggest
from bakeoff.model.learners.base import Learner
from bakeoff.model.learners.catboost import CatBoost
from bakeoff.model.learners.kernel import Kernels
from bakeoff.model.learners.lightgbm import LightGBM
from bakeoff.model.learners.net import Net
from bakeoff.model.learners.own import RAW, Own
from bakeoff.model.learners.parameters import main_names, overlaid
from bakeoff.model.learners.scikit import Scikit
from bakeoff.model.learners.xgboost import XGBoost
from bakeoff.own import SUFFIX

BASELINE = "baseline"
PERSISTENCE = "same_as_last_period"
BLEND = "blend"
OWN = "own.estimator"  # a candidate that carries the user's estimator

_LEARNERS = {
    "sklearn": Scikit(),
    "lightgbm": LightGBM(),
    "xgboost": XGBoost(),
    "catboost": CatBoost(),
}


@dataclass(frozen=True)
class ModelKind:
    path: str
    encoding: str  # see features/encodings.py
    complexity: int  # orders the tied models for --choose simplest
    cost: float = 1  # rough time per fit; slow fits start first
    defaults: Mapping[str, Any] = field(default_factory=dict)
    most_rows: int | None = None  # beyond this it cannot scale
    rounds: str | None = None  # the parameter that counts boosting rounds
    adapter: Learner | None = None  # in place of its library's

    @property
    def library(self) -> str:
        return self.path.partition(".")[0]

    @property
    def learner(self) -> Learner:
        return self.adapter or _LEARNERS.get(self.library, _LEARNERS["sklearn"])

    @property
    def is_linear(self) -> bool:
        return self.encoding == "scaled" and self.path.startswith(
            (_LINEAR, "sklearn.discriminant_analysis.Linear")
        )

    def monotone_params(self, signs: list[int]) -> dict[str, Any] | None:
        """None if it cannot obey. A linear model instead drops an input of the wrong sign."""
        if self.is_linear:
            return {}
        listed = self.library in _LEARNERS and self.encoding != "scaled" and not self.adapter
        return self.learner.monotone_params(self.path.rpartition(".")[2], signs) if listed else None

    def overlaid(self, ours: Mapping[str, Any], stated: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters of both, under their main names."""
        return overlaid(self.library, ours, stated)


_LINEAR, _ENSEMBLE = "sklearn.linear_model.", "sklearn.ensemble."
_LOGISTIC: dict[str, Any] = {"defaults": {"max_iter": 1000}}
_MLP = "sklearn.neural_network.MLPClassifier"
_NET = {"hidden_layer_sizes": (96, 48), "alpha": 0.03, "learning_rate_init": 0.007, "max_iter": 30}

MODELS = {
    BASELINE: ModelKind("", "", 0),
    PERSISTENCE: ModelKind("", "", 0),
    "logistic_regression": ModelKind(_LINEAR + "LogisticRegression", "scaled", 1, 0.2, **_LOGISTIC),
    "lda": ModelKind("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", "scaled", 2, 0.2),
    "naive_bayes": ModelKind("sklearn.naive_bayes.GaussianNB", "scaled", 2, 0.1),
    "sgd": ModelKind(_LINEAR + "SGDClassifier", "scaled", 2, 0.2),
    "perceptron": ModelKind(_LINEAR + "Perceptron", "scaled", 2, 0.1),
    "decision_tree": ModelKind("sklearn.tree.DecisionTreeClassifier", "filled", 3, 0.3),
    "spline_regression": ModelKind(_LINEAR + "LogisticRegression", "splines", 3, 0.4, **_LOGISTIC),
    "qda": ModelKind(
        "sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis",
        "scaled",
        4,
        0.2,
        {"reg_param": 0.05},  # one-hot columns leave the plain covariance singular
    ),
    "knn": ModelKind("sklearn.neighbors.KNeighborsClassifier", "scaled", 4, most_rows=200_000),
    "adaboost": ModelKind(_ENSEMBLE + "AdaBoostClassifier", "filled", 5, 2, rounds="n_estimators"),
    "svc": ModelKind("sklearn.svm.SVC", "scaled", 5, 5, most_rows=50_000),
    "random_forest": ModelKind(_ENSEMBLE + "RandomForestClassifier", "filled", 6, 3),
    "extra_trees": ModelKind(_ENSEMBLE + "ExtraTreesClassifier", "filled", 6, 2),
    "gradient_boosting": ModelKind(
        _ENSEMBLE + "GradientBoostingClassifier", "filled", 7, 5, rounds="n_estimators"
    ),
    "hist_gradient_boosting": ModelKind(
        _ENSEMBLE + "HistGradientBoostingClassifier", "gaps", 7, 2, rounds="max_iter"
    ),
    "lightgbm": ModelKind(
        "lightgbm.LGBMClassifier",
        "gaps",
        7,
        # Left alone, LightGBM picks its histogram layout by timing both.
        defaults={"verbose": -1, "force_row_wise": True, "importance_type": "gain"},
        rounds="n_estimators",
    ),
    "xgboost": ModelKind(
        "xgboost.XGBClassifier",
        "gaps",
        7,
        defaults={"verbosity": 0},
        rounds="n_estimators",
    ),
    "catboost": ModelKind(
        "catboost.CatBoostClassifier",
        "gaps",
        7,
        4,
        {"silent": True, "allow_writing_files": False},
        rounds="iterations",
    ),
    "mlp": ModelKind(_MLP, "normal", 8, 3),
    "net": ModelKind(_MLP, "ramps", 8, 3.5, _NET, rounds="max_iter", adapter=Net()),
    "kernel": ModelKind(
        _LINEAR + "LogisticRegression",
        "smooth",
        5,
        1.5,
        {"C": 10.0, "max_iter": 150},
        50_000,
        adapter=Kernels(),
    ),
    BLEND: ModelKind("", "", 10),
}


def _for_amounts(name: str) -> ModelKind:
    return replace(MODELS[name], path=MODELS[name].path.replace("Classifier", "Regressor"))


# Left to choose, RidgeCV takes twice as long over the same result.
_PENALTIES = {"alphas": tuple(10 ** (half / 2) for half in range(-8, 4)), "gcv_mode": "svd"}
_BOTH = "sgd decision_tree knn adaboost random_forest extra_trees gradient_boosting mlp lightgbm"
_BOTH += " hist_gradient_boosting xgboost catboost net"
AMOUNTS = ":amounts"  # after the name of a model that has a form for classes too
REGRESSORS = {name + AMOUNTS: _for_amounts(name) for name in _BOTH.split()} | {
    "linear_regression": ModelKind(_LINEAR + "Ridge", "scaled", 1, 0.1),
    "lasso": ModelKind(_LINEAR + "Lasso", "scaled", 1, 0.2, {"alpha": 0.005}),
    "elastic_net": ModelKind(_LINEAR + "ElasticNet", "scaled", 1, 0.2, {"alpha": 0.005}),
    "tweedie_regression": ModelKind(
        _LINEAR + "TweedieRegressor", "scaled", 1, 0.2, {"alpha": 1e-3}
    ),
    "spline_regression" + AMOUNTS: ModelKind(_LINEAR + "Ridge", "splines", 3, 0.2),
    "kernel" + AMOUNTS: replace(MODELS["kernel"], path=_LINEAR + "RidgeCV", defaults=_PENALTIES),
    "svr": ModelKind("sklearn.svm.SVR", "scaled", 5, 5, most_rows=50_000),
}


def model_for(name: str, *, amounts: bool) -> str:
    """The form of a named model that suits the target."""
    if amounts and name + AMOUNTS in REGRESSORS:
        return name + AMOUNTS
    if name in (MODELS if amounts else REGRESSORS) and find_model(name).path:
        own, other = ("classes", "an amount") if amounts else ("an amount", "classes")
        instead = "linear_regression" if amounts else "logistic_regression"
        raise InputError(
            f"{name} predicts {own}, but the target is taken as {other}. Choose another model, "
            f"such as {instead}, or pass --task."
        )
    return name


def find_model(name: str) -> ModelKind:
    if found := MODELS.get(name) or REGRESSORS.get(name):
        return found
    if name == OWN or name.endswith(SUFFIX):
        return ModelKind(OWN, RAW, 9, 2, adapter=Own())
    if "." not in name:
        names = [*MODELS, *(each for each in REGRESSORS if AMOUNTS not in each)]
        raise InputError(f"There is no model {quote(name)}. {suggest(name, names)}")
    plain = (model for model in (MODELS | REGRESSORS).values() if not model.adapter)
    listed = next((model for model in plain if model.path == name), None)
    return listed or ModelKind(name, "scaled", 9, 2)


def _estimator_class(model: ModelKind) -> Any:
    module, _, name = model.path.rpartition(".")
    try:
        found = getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(f"The model {quote(model.path)} cannot be imported: {error}.") from None
    if not all(hasattr(found, method) for method in ("fit", "predict", "get_params")):
        raise InputError(f"{quote(model.path)} is not a scikit-learn estimator.")
    return found


def import_libraries(models: Iterable[str]) -> None:
    """Call before threads start: one must not meet a module that another has half imported."""
    for model in map(find_model, models):
        if model.library in _LEARNERS:
            _estimator_class(model)


def takes_weights(name: str) -> bool:
    return bool(has_fit_parameter(_estimator_class(find_model(name)), "sample_weight"))


def check_params(name: str, params: Mapping[str, Any]) -> None:
    """Refuse a parameter that the model does not have, before anything is fitted."""
    model = find_model(name)
    if model.path == OWN:  # its parameters are checked as it is made
        return
    kind = _estimator_class(model)
    known = model.learner.parameters(kind) | set(main_names(model.library))
    if takes_weights(name) and name not in REGRESSORS:
        known.add("class_weight")
    for key in params:
        if key not in known:
            raise InputError(
                f"{name.removesuffix(AMOUNTS)} has no parameter {quote(key)}. "
                f"{suggest(key, sorted(known))}"
            )


def make_estimator(name: str, params: Mapping[str, Any], seed: int, threads: int = 1) -> Any:
    model = find_model(name)
    kind = _estimator_class(model)
    seeded = {"random_state": seed} if "random_state" in model.learner.parameters(kind) else {}
    ours = {**model.defaults, **seeded, **model.learner.thread_params(kind, threads)}
    return kind(**{k: _value(v, seed) for k, v in model.overlaid(ours, params).items()})


def _value(value: Any, seed: int) -> Any:
    """A parameter may be a model of its own. JSON has no infinity, so runs store it as text."""
    if isinstance(value, dict) and "model" in value:
        return make_estimator(value["model"], value.get("params", {}), seed)
    return float("inf") if value == "inf" else value
