"""The run's one JSON object. It stays a plain dict, so that any JSON dataset can store it."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic takes typing's own only from Python 3.12

from bakeoff.decision.status import Status


class Figure(TypedDict):
    value: float | None
    low: float | None
    high: float | None


Test = dict[str, Any]  # a Figure per metric, and "confusion"


class TableFacts(TypedDict):
    name: str
    sha256: str


class RowCounts(TypedDict):
    read: int
    train: int
    test: int


class FindingRecord(TypedDict):
    check: str
    columns: list[str]
    message: str


class LeaderboardRecord(TypedDict):
    model: str
    mean: float | None
    std: float | None
    folds: int
    seconds: float
    tied: bool
    behind: float | None
    p_value: float | None
    status: str
    note: str
    params: dict[str, Any]
    test: NotRequired[Test]
    test_at: NotRequired[dict[str, Test]]


class TuningRecord(TypedDict):
    model: str | None
    params: dict[str, Any]
    mean: float | None
    shared_mean: float | None  # over the folds that all of a model's variants ran
    folds: int
    status: str


class Baseline(TypedDict):
    test: Test
    beaten: bool
    metric: str
    rows: NotRequired[int]  # of a score in use: the held-out rows that have one
    lead: NotRequired[list[float | None]]  # and the model's interval on those


class SegmentRecord(TypedDict):
    column: str
    value: str
    rows: int
    test: Test  # with "flagged", where there is a threshold


class Monotone(TypedDict):
    columns: dict[str, str]
    cost: Figure | None  # how far the same search leads without the constraint, on the folds


class Promotion(TypedDict):
    promoted: bool
    live: str | None  # the run that scoring uses from now on
    reason: str


class Summary(TypedDict):
    format: int  # in which the run was stored
    run: str
    name: NotRequired[str]
    status: Status
    task: Literal["binary", "multiclass", "regression"]
    table: TableFacts
    target: str
    classes: list[str] | None
    positive: str | None
    metric: str
    prevalence: float | None
    rows: RowCounts
    features: list[str]
    inputs: list[str]
    findings: list[FindingRecord]
    leaderboard: list[LeaderboardRecord]
    tuning: list[TuningRecord]
    picks: dict[str, str]
    winner: str
    threshold: float | None
    least_gain: NotRequired[float]  # in place of a threshold, where each row's own gain decides
    weight: NotRequired[str]
    unit: NotRequired[str]  # of an amount: a pattern such as "${}"
    guess: NotRequired[str]  # what its baseline predicts, such as "mean"
    calibrated: bool
    beats_baseline: bool
    test: Test | None
    test_at: dict[str, Test]
    baselines: dict[str, Baseline]
    per_thousand: dict[str, float]
    gains: dict[str, Figure]
    segments: NotRequired[list[SegmentRecord]]
    monotone: NotRequired[Monotone]
    attempts: NotRequired[int]  # that these held-out rows have tested
    terms: NotRequired[dict[str, str]]  # the split, the rule, the gains and the blend, in words
    refit: bool
    learners: list[str]
    report: str | None
    verdict: str
    promotion: NotRequired[Promotion]  # added by a study's folder, as the run ends


def cut_of(summary: Summary) -> float | None:
    """What the deciding score is held against."""
    return summary.get("least_gain", summary["threshold"])
