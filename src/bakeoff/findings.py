"""A finding is one thing that the product changed or doubts."""

from dataclasses import dataclass

# The checks of a training run, most serious first, with their titles in the report.
CHECKS = {
    "leak": "A column that carries the model suspiciously",
    "giveaway": "Columns that give the target away",
    "repeated_entity": "An entity on both sides of the split",
    "time_order": "A time order that the split ignores",
    "repeated_rows": "Repeated rows",
    "few_rows": "Too few held-out rows to judge by",
    "threshold": "A threshold that misses its aim",
    "rare_class": "Rare classes",
    "id": "Ids and row counters",
    "constant": "Constant and empty columns",
    "labels": "Missing or misspelt labels",
    "positive": "The positive class",
    "layout": "Titles, footers and repeated headers",
    "values": "Stray values and spellings",
    "types": "Dates, codes and free text",
    "derived": "Filtered rows and derived columns",
    "models": "Models that failed or were left out",
    "budget": "The time budget",
}
# Settle these before a launch: the verdict opens with them.
BLOCKING = ("leak", "repeated_entity", "time_order", "few_rows", "threshold")


@dataclass(frozen=True)
class Finding:
    check: str
    columns: list[str]
    message: str
