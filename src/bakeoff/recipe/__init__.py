"""Every setting of a study, validated once. `None` means that the recipe does not state it."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from bakeoff.errors import InputError
from bakeoff.recipe.goal import AMOUNT_METRICS as AMOUNT_METRICS
from bakeoff.recipe.goal import Amount as Amount
from bakeoff.recipe.goal import Gain as Gain
from bakeoff.recipe.goal import Goal
from bakeoff.recipe.parts import Count, Kind, Label, Name, Part, Seed, Share


class Source(Part):
    """Where a table is, and the settings that settle an ambiguous file."""

    # Kedro hands parameters to every plugin, and some log them. A location may hold a secret.
    path: str | None = Field(default=None, repr=False)
    dataset: dict[str, Any] | None = Field(default=None, repr=False)
    sheet: Name | None = None
    encoding: str | None = None
    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = None
    names: list[Name] | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["day_first", "month_first"] | None = None


class Table(Source):
    test: str | None = Field(default=None, repr=False)
    synthetic: Annotated[int, Field(ge=200)] | None = None
    download: str | None = Field(default=None, repr=False)
    missing: list[Name] | dict[Name, list[Name]] | None = None


TaskName = Literal["classification", "regression"]


class Target(Part):
    column: Name
    task: TaskName | None = None
    weight: Name | None = None
    baseline: Name | None = None
    positive: Label | None = None


class Columns(Part):
    use: list[Name] | None = None
    drop: list[Name] = []
    keep: list[Name] = []
    ids: list[Name] = []
    types: dict[Name, Kind] = {}
    monotone: dict[Name, Literal["up", "down"]] = {}


class Filter(Part):
    column: Name
    one_of: list[Label] | None = None
    none_of: list[Label] | None = None
    at_least: Name | None = None
    at_most: Name | None = None


class Derived(Part):
    name: Name
    lag: Name | None = None
    change: Name | None = None
    mean: Name | None = None
    compare: Name | None = None
    above: Name | None = None
    periods: Count | None = None
    relative: bool = True

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        if len(self.stated("lag", "change", "mean", "compare")) != 1:
            raise ValueError("give exactly one of lag, change, mean and compare")
        if (self.compare is None) != (self.above is None):
            raise ValueError("compare and above go together")
        return self

    @property
    def sources(self) -> list[str]:
        return [getattr(self, n) for n in self.stated("lag", "change", "mean", "compare", "above")]


class Derive(Part):
    where: list[Filter] = []
    per: Name | None = None
    irregular: bool = False
    columns: list[Derived] = []

    @property
    def lagged(self) -> list[str]:
        """The derived columns that are made from earlier rows alone."""
        return [step.name for step in self.columns if step.lag or step.mean]


class Split(Part):
    test_size: Annotated[float, Field(ge=0, lt=1)] | None = None
    stratify: bool | None = None
    shuffle: bool | None = None
    seed: Seed | None = None
    group: Name | None = None
    time: Name | None = None
    after: Name | None = None
    gap: Annotated[int, Field(ge=0)] = 0
    related: Literal["together", "mixed"] | None = None
    mix: list[Name] = []
    real_rows: bool = False

    @model_validator(mode="after")
    def _needs_time(self) -> Self:
        if self.time is None and (self.after is not None or self.gap):
            raise ValueError("after and gap need a time column: set split.time")
        if self.shuffle is False and self.stratify:
            raise ValueError("rows that are not shuffled cannot be stratified")
        return self

    @property
    def is_literal(self) -> bool:
        """Such settings ask for scikit-learn's very split, whatever rows it parts."""
        return bool(self.stated("test_size", "stratify", "shuffle", "seed")) and not self.related

    @property
    def by_class(self) -> bool:
        """Rows are drawn one by one, in the table's class shares."""
        return False not in (self.stratify, self.shuffle) and not self.stated("group", "time")


class Step(Part):
    encode: Literal[
        "one_hot", "ordinal", "uniform_bins", "quantile_bins", "standard", "min_max", "none"
    ]
    columns: Annotated[list[Name], Field(min_length=1)]
    bins: Annotated[int, Field(ge=2)] = 5
    order: list[Label] | None = None


class Preprocess(Part):
    impute: Literal["mean", "median", "most_frequent", "constant"] | None = None
    steps: list[Step] = []


class Folds(Part):
    splits: Annotated[int, Field(ge=2, le=100)] | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] | None = None
    seed: Seed | None = None
    window: Count | None = None

    def is_literal(self, split: Split) -> bool:
        """A seed asks for scikit-learn's very folds, whatever rows they part."""
        return self.seed is not None and not split.stated("related", "group", "time")


class ModelEntry(Part):
    model: str
    name: Name | None = None
    params: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value


Effort = Literal["quick", "normal", "high"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)


class Search(Part):
    effort: Effort = "normal"
    models: Annotated[list[ModelEntry], Field(min_length=1)] | None = None
    exhaustive: bool = False
    seed: Seed | None = None


class Range(Part):
    low: int | float
    high: int | float
    log: bool = False

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int) and isinstance(self.high, int)

    def rounded(self, drawn: float) -> float:
        return round(float(drawn)) if self.is_whole else float(f"{drawn:.4g}")


class Space(Part):
    model: Name
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    ranges: dict[str, Range] = {}
    draws: Count = 20


class Tuning(Part):
    spaces: list[Space] | None = None


class Ship(Part):
    choose: Literal["best", "simplest"] = "best"
    refit: bool = False
    promote: Literal["if-sound", "if-better", "always", "never"] = "if-sound"
    require_live: bool = False


class Report(Part):
    every_model: bool = False
    thresholds: list[Share] = []
    segments: list[Name] = []


class Run(Part):
    name: Annotated[Name, Field(min_length=1, max_length=100)] | None = None
    mlflow: str | None = Field(default=None, repr=False)
    out: str | None = None
    jobs: int | None = None
    budget: Annotated[float, Field(gt=0)] | None = None
    scheduler: str | None = Field(default=None, repr=False)
    readers: Literal["owner", "group", "anyone"] | None = None

    @model_validator(mode="after")
    def _some_jobs(self) -> Self:
        if self.jobs == 0:
            raise ValueError("jobs must be at least 1, or -1 for every core")
        return self


def _top(value: object) -> int | str:
    text = str(value).replace(" ", "")
    if text.isdecimal() and int(text) > 0:
        return int(text)
    if re.fullmatch(r"\d*\.?\d+%", text) and 0 < float(text[:-1]) <= 100:
        return text
    raise ValueError("give a number of rows such as 500, or a share such as 10%")


class Scoring(Source):
    out: str | None = Field(default=None, repr=False)
    run: str | None = None
    force: bool = False
    accept: Annotated[list[Name], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = []
    explain: bool = False
    top: Annotated[int | str, BeforeValidator(_top)] | None = None
    jobs: Count | None = None
    record: bool = True


class Outcomes(Source):
    label: Name | None = None
    date: Name | None = None
    batch: Name | None = None


class Recipe(Part):
    table: Table = Table()
    target: Target
    columns: Columns = Columns()
    derive: Derive = Derive()
    split: Split = Split()
    preprocess: Preprocess = Preprocess()
    folds: Folds = Folds()
    goal: Goal = Goal()
    search: Search = Search()
    tuning: Tuning = Tuning()
    ship: Ship = Ship()
    report: Report = Report()
    run: Run = Run()
    scoring: Scoring = Scoring()
    seed: Seed = 0


def parse_recipe(settings: Mapping[str, Any]) -> Recipe:
    try:
        return Recipe.model_validate(settings)
    except ValidationError as error:
        from bakeoff.recipe.problems import describe

        problems = sorted(error.errors(), key=lambda e: e["type"] != "extra_forbidden")
        raise InputError(describe(problems[0])) from None
