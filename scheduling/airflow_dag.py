"""Train every night, then score a batch with whichever run is live. For Airflow 3.2+.

The tasks call the `bakeoff` command, so Airflow and bakeoff each keep their own environment.
Paths must be absolute: a task starts in a temporary folder.

A run that does not go live fails the task `train`, and with it the night, so your usual alerts for
failures tell you. The batch is still scored, by the run that stays live.
"""

import os
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.providers.standard.hooks.subprocess import SubprocessHook
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import DAG, BaseOperator, Context
from airflow.sdk.exceptions import AirflowFailException

COMMAND = os.environ.get("BAKEOFF_COMMAND", "bakeoff")
TABLE = os.environ.get("BAKEOFF_TABLE", "/srv/bakeoff/history.csv")
TARGET = os.environ.get("BAKEOFF_TARGET", "subscribed")
RUNS = os.environ.get("BAKEOFF_RUNS", "/srv/bakeoff/runs")
BATCH = os.environ.get("BAKEOFF_BATCH", "/srv/bakeoff/batch.csv")
PREDICTIONS = os.environ.get("BAKEOFF_PREDICTIONS", "/srv/bakeoff/predictions.csv")

NOT_WORTH_A_RETRY = {
    2: "bad input or settings",
    3: "a broken batch",
    4: "a run that did not go live",
}


class Bakeoff(BaseOperator):
    """One `bakeoff` command. Neither a shell nor Jinja reads its arguments."""

    def __init__(self, *, arguments: list[str], **options: Any) -> None:
        super().__init__(**options)
        self.arguments = arguments
        self.hook = SubprocessHook()

    def execute(self, context: Context) -> None:
        code, last_line = self.hook.run_command([COMMAND, *self.arguments])
        if code in NOT_WORTH_A_RETRY:
            raise AirflowFailException(f"bakeoff stopped on {NOT_WORTH_A_RETRY[code]}. {last_line}")
        if code:
            raise RuntimeError(f"bakeoff failed with exit code {code}.")

    def on_kill(self) -> None:
        self.hook.send_sigterm()


with DAG(
    "bakeoff_nightly",
    schedule="30 2 * * *",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 1, "retry_delay": timedelta(minutes=5)},
):
    promotion = ["--promote", "if-better", "--require-live"]
    train = Bakeoff(
        task_id="train", arguments=["run", TABLE, "--target", TARGET, "--out", RUNS, *promotion]
    )
    score = Bakeoff(
        task_id="score",
        arguments=["score", RUNS, BATCH, "--out", PREDICTIONS],
        trigger_rule="all_done",
    )
    # Airflow judges a night by its last tasks, and scoring alone would hide a failed training.
    train >> [score, EmptyOperator(task_id="went_live")]
