"""The command that trains."""

import contextlib
import json
import sys
import time
from collections.abc import Mapping
from typing import Any

import click

from bakeoff import api
from bakeoff.command.options import (
    flag,
    json_option,
    reading_options,
)
from bakeoff.errors import NotLiveError

_STARTED = time.time()


@click.command()
@click.argument("table", required=False)
@click.option("--target", metavar="COLUMN", help="The column to predict.")
@click.option("--out", metavar="DIR", help="Default: bakeoff-runs/<table>-<target>.")
@click.option(
    "--positive",
    metavar="LABEL",
    help="Default: the last run's, else 1, true or yes, else the rarer.",
)
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"]),
    help="Default: the folder's, else the metric's, else by the target's values.",
)
@click.option("--metric", metavar="NAME", help="What ranks the models. Default: roc_auc or rmse.")
@click.option("--quantile", type=float, help="That the metric pinball asks for. Default: 0.5.")
@click.option("--tweedie-power", type=float, help="Of the metric tweedie. Default: 1.5.")
@click.option("--weight", metavar="COLUMN", help="How much each row counts. It is no feature.")
@click.option("--baseline", metavar="COLUMN", help="The score in use today, for the model to beat.")
@click.option(
    "--monotone",
    metavar="COLUMN=up|down",
    multiple=True,
    help="The prediction may only rise, or fall, with it. May be repeated.",
)
@click.option(
    "--segment",
    metavar="COLUMN",
    multiple=True,
    help="Give the held-out figures per value. May be repeated.",
)
@click.option("--name", metavar="TEXT", help="Stands for the run's id in every command.")
@click.option(
    "--drop", metavar="COLUMN", multiple=True, help="Never use this column. May be repeated."
)
@click.option(
    "--keep", metavar="COLUMN", multiple=True, help="Use this column whatever the audit finds."
)
@click.option(
    "--id", metavar="COLUMN", multiple=True, help="No feature, but copied into predictions."
)
@click.option("--test", metavar="TABLE", help="Held-out rows; all of TABLE is then for training.")
@click.option(
    "--time", metavar="COLUMN", help="Hold out the latest rows, and validate in time order."
)
@click.option("--group", metavar="COLUMN", help="Keep each group on one side of every split.")
@click.option(
    "--related",
    type=click.Choice(["together", "mixed"]),
    help="Keep related rows on one side of a stated split too, or let them mix.",
)
@click.option(
    "--mix", metavar="COLUMN", multiple=True, help="Its entities or times may cross the split."
)
@flag("--real-rows", help="No row was copied or interpolated to balance the classes.")
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "high"]),
    help="Trade time for accuracy. Default: normal.",
)
@click.option("--models", metavar="A,B,C", help="Compare these instead of the default portfolio.")
@flag("--exhaustive", help="Run every model on every fold.")
@click.option("--gain", metavar="tp=12.5,fp=-2", help="The worth of each outcome: tp, fp, fn, tn.")
@click.option("--threshold", type=float, help="Fix the threshold on the model's own scores.")
@click.option("--min-precision", type=float, help="Flag as many as this precision allows.")
@click.option("--min-recall", type=float, help="Flag as few as this recall allows.")
@click.option("--capacity", type=float, help="Flag at most this share of the rows, such as 0.1.")
@click.option(
    "--prevalence", type=float, help="The real share of positives, if the table is oversampled."
)
@click.option(
    "--choose", type=click.Choice(["best", "simplest"]), help="Which of the tied models ships."
)
@flag("--refit", help="After the test, fit the same choice on all rows.")
@click.option(
    "--promote",
    type=click.Choice(["if-sound", "if-better", "always", "never"]),
    help="When the new run goes live. Default: if-sound.",
)
@flag("--require-live", help="Exit with 4 if the run is stored but does not go live.")
@click.option(
    "--readers",
    type=click.Choice(["owner", "group", "anyone"]),
    help="Who may read the run's files. Default: whoever may read TABLE.",
)
@click.option("--mlflow", metavar="URI", help="Also record the run there.")
@click.option("--budget", type=float, metavar="SECONDS", help="Bound the whole command's time.")
@click.option("--jobs", type=int, metavar="N", help="Fits at a time. Default: one per core.")
@click.option("--seed", type=int, metavar="N", help="Seed of the split, the folds and the models.")
@click.option(
    "--recipe", metavar="FILE", help="A study's parameters.yml; TABLE and options override it."
)
@reading_options
@json_option
def run(table: str | None, as_json: bool, **options: Any) -> None:
    """Compare, tune, test and store a model for TABLE."""
    from bakeoff import terminal

    def show(summary: Mapping[str, Any]) -> None:
        click.echo(json.dumps(summary)) if as_json else terminal.show_run(summary)

    try:
        with contextlib.redirect_stdout(sys.stderr):  # a verbose model must not spoil the JSON
            result = api.run(table, started=_STARTED, **options)
    except NotLiveError as error:
        show(error.summary)
        raise
    show(result.summary)
