"""A run's one status. The headline, the JSON, the report, `runs` and promotion all read it."""

from collections.abc import Iterable
from typing import Literal

from bakeoff.findings import MISSED, QUESTIONS, Finding

Status = Literal["ship", "settle_first", "do_not_ship", "untested"]

MEANINGS: dict[Status, str] = {
    "ship": "it is cleared to ship",
    "settle_first": "it has a question to settle first",
    "do_not_ship": 'its verdict is "Do not ship"',
    "untested": "it was not tested on held-out rows",
}


def decide_status(findings: Iterable[Finding], *, tested: bool, beats_baseline: bool) -> Status:
    checks = {finding.check for finding in findings}
    if not tested:
        return "untested"
    if not beats_baseline or MISSED in checks:
        return "do_not_ship"
    return "settle_first" if checks & set(QUESTIONS) else "ship"


def caution(run: str, status: Status, findings: list[Finding]) -> str | None:
    """What whoever scores with this run should know."""
    if status == "ship":
        return None
    causes = [finding.message for finding in findings if finding.check in (MISSED, *QUESTIONS)]
    return " ".join([f"Run {run} was not cleared to ship: {MEANINGS[status]}.", *causes[:1]])


def new_questions(findings: list[Finding], before: list[Finding]) -> list[Finding]:
    """Those that an earlier run did not ask, about the same columns."""

    def asked_before(question: Finding) -> bool:
        alike = [finding for finding in before if finding.check == question.check]
        return bool(alike) and set(question.columns) <= {c for f in alike for c in f.columns}

    return [f for f in findings if f.check in QUESTIONS and not asked_before(f)]
