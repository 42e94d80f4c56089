"""What a study is for: its metric, its gains and the rule for its threshold."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    model_validator,
)

from bakeoff.recipe.parts import Name, Part, Share


class Amount(Part):
    column: Name
    times: float = 1
    plus: float = 0
    afterwards: bool | None = None  # whether it is known only with the outcome


class Gain(Part):
    tp: float | Amount = 0
    fp: float | Amount = 0
    fn: float | Amount = 0
    tn: float | Amount = 0

    @property
    def columns(self) -> list[str]:
        return [worth.column for _, worth in self if isinstance(worth, Amount)]


AMOUNT_METRICS = ["rmse", "mae", "r2", "rmsle", "mape", "pinball"]
AMOUNT_METRICS += [f"{kind}_deviance" for kind in ("poisson", "gamma", "tweedie")]
_SHORT = {name.partition("_")[0]: name for name in AMOUNT_METRICS} | {"pinball_loss": "pinball"}


class Goal(Part):
    metric: Annotated[str, AfterValidator(lambda name: _SHORT.get(name, name))] = ""  # the task's
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    tweedie_power: Annotated[float, Field(gt=1, lt=2)] | None = None
    threshold: Annotated[float, Field(ge=0, le=1)] | None = None
    min_precision: Annotated[float, Field(gt=0, le=1)] | None = None
    min_recall: Annotated[float, Field(gt=0, le=1)] | None = None
    capacity: Share | None = None
    gain: Gain | None = None
    prevalence: Share | None = None

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        rules = self.stated("threshold", "min_precision", "min_recall", "capacity")
        if len(rules) > 1:
            raise ValueError(f"{' and '.join(rules)} each set the threshold: keep one")
        if self.metric == "gain" and self.gain is None:
            raise ValueError("the metric gain needs the worth of each outcome: pass --gain")
        for key, metric in (("quantile", "pinball"), ("tweedie_power", "tweedie_deviance")):
            if self.stated(key) and self.metric != metric:
                raise ValueError(f"{key} needs the metric {metric}")
        return self

    @property
    def function(self) -> str | None:
        """The import path or file of a metric that is the user's own."""
        return self.metric if "." in self.metric else None

    @property
    def of_amounts(self) -> dict[str, Any] | None:
        """The settings that models of an amount train for, if the metric is one of theirs."""
        keys = self.stated("metric", "quantile", "tweedie_power")
        return {key: getattr(self, key) for key in keys} if self.metric in AMOUNT_METRICS else None
