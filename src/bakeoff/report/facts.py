"""What only the run itself knows."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

from bakeoff.decision.attempts import Attempt
from bakeoff.task.kinds import AnyTask


def new_run_id() -> str:
    """Kedro's own form of a version, and four digits, since two runs may start in a millisecond."""
    return f"{datetime.now(UTC):%Y-%m-%dT%H.%M.%S.%f}"[:-3] + f"Z-{uuid.uuid4().hex[:4]}"


@dataclass(frozen=True)
class RunFacts:
    id: str
    started: float  # a budget counts from here
    recipe: str  # as it may be recorded
    # These come from a study's folder, where there is one.
    report: str | None = None
    command: str | None = None
    last_task: AnyTask | None = None
    attempts: list[Attempt] = field(default_factory=list)
