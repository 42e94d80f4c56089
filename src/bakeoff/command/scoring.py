"""The commands that score a batch, and judge it later."""

import contextlib
import json
import sys
from typing import Any

import click

from bakeoff import api
from bakeoff.command.options import (
    answer,
    flag,
    folder_argument,
    json_option,
    reading_options,
    run_option,
)


@click.command()
@folder_argument
@click.argument("table", required=False)
@click.option(
    "--out", metavar="FILE", required=True, help="The predictions: a .csv or .parquet file or URL."
)
@run_option
@flag("--explain", help="Add each row's three main reasons.")
@click.option("--top", metavar="500|10%", help="Write only the highest rows, best first.")
@click.option("--jobs", type=int, metavar="N", help="Cores to use. Default: all.")
@click.option(
    "--no-record", "record", flag_value=False, default=None, help="Keep no record for late labels."
)
@flag("--force", help="Score a batch that looks broken.")
@click.option(
    "--accept", metavar="COLUMN", multiple=True, help="Do not check this column. May be repeated."
)
@click.option("--recipe", metavar="FILE", help="Take settings from this recipe's scoring section.")
@reading_options
@json_option
def score(
    folder: str, table: str | None, out: str, recipe: str | None, as_json: bool, **options: Any
) -> None:
    """Write predictions for TABLE with the live model in DIR."""
    from bakeoff import terminal

    with contextlib.redirect_stdout(sys.stderr):
        report = api.score_table(folder, table, out, recipe, options)[1]
    click.echo(json.dumps(report)) if as_json else terminal.show_batch(report, out)


@click.command()
@folder_argument
@click.argument("labels")
@click.option("--label", metavar="COLUMN", help="Of the labels. Default: the target's name.")
@click.option(
    "--date", metavar="COLUMN", help="Give each label to the last scoring of its id by then."
)
@click.option(
    "--batch", metavar="ID", help="The one batch that they are for, by its id or its table."
)
@reading_options
@json_option
def outcomes(folder: str, labels: str, as_json: bool, **options: Any) -> None:
    """Join late LABELS to the predictions that were issued, and judge each batch."""
    answer(api.outcomes(folder, labels, **options), as_json)
