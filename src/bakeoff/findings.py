"""A finding is one thing that the product changed or doubts."""

from collections.abc import Iterable
from dataclasses import dataclass

# The checks of a training run, most serious first, with their titles in the report.
CHECKS = {
    "missed": "An aim that is clearly missed",
    "leak": "Columns that may be known too late",
    "giveaway": "Columns that give the target away",
    "interpolated": "Made-up rows",
    "copied": "Copied rows of one class",
    "repeated_entity": "An entity or related rows on both sides of the split",
    "time_order": "A time order that the split ignores",
    "memory": "A score for new cases",
    "repeated_rows": "Repeated and related rows",
    "few_rows": "Too few rows to go by",
    "outlier": "An amount that outweighs all others",
    "fit": "Amounts or ranges that miss the held-out rows",
    "threshold": "A threshold that does not do its job",
    "aim": "A precision or recall that is not shown",
    "gain": "A gain that may need no model",
    "last_period": "A lead over the last period's label that is not shown",
    "in_use": "A lead over the score in use that is not shown",
    "attempts": "Many attempts on the same held-out rows",
    "monotone": "A monotone direction that the rows go against",
    "rare_class": "Rare classes",
    "id": "Ids and row counters",
    "constant": "Constant and empty columns",
    "task": "Classes or an amount",
    "metric": "Your own metric",
    "amounts": "Amounts in the gain",
    "labels": "Missing or misspelt labels",
    "positive": "The positive class",
    "layout": "Titles, footers and repeated headers",
    "values": "Stray values and spellings",
    "types": "Dates, codes and free text",
    "derived": "Filtered rows and derived columns",
    "recall": "What the model recalls of related rows",
    "models": "Models that failed or were left out",
    "budget": "The time budget",
    "mlflow": "Recording in MLflow",
}
MISSED = "missed"
# Settle these before a launch: the verdict opens with them.
QUESTIONS = (
    "leak",
    "interpolated",
    "copied",
    "repeated_entity",
    "time_order",
    "few_rows",
    "outlier",
    "fit",
    "threshold",
    "aim",
    "gain",
    "last_period",
    "in_use",
)


@dataclass(frozen=True)
class Finding:
    check: str
    columns: list[str]
    message: str


def in_order(findings: Iterable[Finding]) -> list[Finding]:
    """Each once, the most serious first."""
    unique = {finding.message: finding for finding in findings}.values()
    return sorted(unique, key=lambda finding: list(CHECKS).index(finding.check))
