"""The `bakeoff` command."""

import contextlib
import gc
import io
import json
import os
import sys
import time
from collections.abc import Callable, Mapping
from typing import Any

import click

from bakeoff import __version__, api
from bakeoff.errors import InputError, NotLiveError, count
from bakeoff.runs.folder import Folder, folder_at
from bakeoff.runs.stored import StoredRun
from bakeoff.urls import with_safe_urls

_STARTED = time.time()

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _flag(*names: str, help: str) -> Decorator:
    """Unset unless given, so that it overrides a recipe only then."""
    return click.option(*names, is_flag=True, default=None, help=help)


_json = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
_folder = click.argument("folder", metavar="DIR")
_run = click.option(
    "--run", metavar="RUN", help="Use the run with this name or id instead of the live one."
)


def _reading(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option(
            "--dates",
            type=click.Choice(["day_first", "month_first"]),
            help="For dates such as 01/02/2024.",
        ),
        click.option("--decimal", type=click.Choice([".", ","]), help="For numbers such as 1.234."),
        click.option("--separator", metavar="CHAR", help="Between a text file's cells."),
        click.option("--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."),
        click.option("--sheet", metavar="NAME", help="The workbook's sheet."),
    ):
        command = option(command)
    return command


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="bakeoff")
def bakeoff() -> None:
    """Which model should I ship, how should I act on it, and how well will it really do?"""


@bakeoff.command()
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
@_flag("--real-rows", help="No row was copied or interpolated to balance the classes.")
@click.option(
    "--effort",
    type=click.Choice(["quick", "normal", "high"]),
    help="Trade time for accuracy. Default: normal.",
)
@click.option("--models", metavar="A,B,C", help="Compare these instead of the default portfolio.")
@_flag("--exhaustive", help="Run every model on every fold.")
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
@_flag("--refit", help="After the test, fit the same choice on all rows.")
@click.option(
    "--promote",
    type=click.Choice(["if-sound", "if-better", "always", "never"]),
    help="When the new run goes live. Default: if-sound.",
)
@_flag("--require-live", help="Exit with 4 if the run is stored but does not go live.")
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
@_reading
@_json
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


@bakeoff.command()
@_folder
@click.argument("table", required=False)
@click.option(
    "--out", metavar="FILE", required=True, help="The predictions: a .csv or .parquet file or URL."
)
@_run
@_flag("--explain", help="Add each row's three main reasons.")
@click.option("--top", metavar="500|10%", help="Write only the highest rows, best first.")
@click.option("--jobs", type=int, metavar="N", help="Cores to use. Default: all.")
@click.option(
    "--no-record", "record", flag_value=False, default=None, help="Keep no record for late labels."
)
@_flag("--force", help="Score a batch that looks broken.")
@click.option(
    "--accept", metavar="COLUMN", multiple=True, help="Do not check this column. May be repeated."
)
@click.option("--recipe", metavar="FILE", help="Take settings from this recipe's scoring section.")
@_reading
@_json
def score(
    folder: str, table: str | None, out: str, recipe: str | None, as_json: bool, **options: Any
) -> None:
    """Write predictions for TABLE with the live model in DIR."""
    from bakeoff import terminal

    with contextlib.redirect_stdout(sys.stderr):
        report = api.score_table(folder, table, out, recipe, options)[1]
    click.echo(json.dumps(report)) if as_json else terminal.show_batch(report, out)


@bakeoff.command()
@_folder
@_json
def runs(folder: str, as_json: bool) -> None:
    """List the finished runs in DIR, oldest first."""
    from bakeoff import terminal

    found = folder_at(folder)
    if not found.tested():
        found.find(None)  # which says so
    live = (manifest := found.live()) and manifest.run
    listed = [
        {"run": m.run, "name": m.name, "finished": m.finished, "live": m.run == live}
        | {key: value for key, value in (m.result or {}).items() if key != "marks"}
        | {"status": StoredRun(found, m).status}
        | {"report": str(found.path / m.files["html_report"])}
        for m in found.tested()
    ]
    click.echo(json.dumps({"live": live, "runs": listed})) if as_json else terminal.show_runs(
        listed
    )


@bakeoff.command()
@_folder
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@_json
def compare(folder: str, first: str, second: str, as_json: bool) -> None:
    """Give the second RUN's lead over the first, and what changed between them."""
    _answer(api.compare(api.load(folder, first), api.load(folder, second)), as_json)


@bakeoff.command()
@_folder
@click.argument("labels")
@click.option("--label", metavar="COLUMN", help="Of the labels. Default: the target's name.")
@click.option(
    "--date", metavar="COLUMN", help="Give each label to the last scoring of its id by then."
)
@click.option(
    "--batch", metavar="ID", help="The one batch that they are for, by its id or its table."
)
@_reading
@_json
def outcomes(folder: str, labels: str, as_json: bool, **options: Any) -> None:
    """Join late LABELS to the predictions that were issued, and judge each batch."""
    _answer(api.outcomes(folder, labels, **options), as_json)


def _answer(found: Mapping[str, Any], as_json: bool) -> None:
    from bakeoff import terminal

    if as_json:
        click.echo(json.dumps(found))
    for line in () if as_json else found["verdict"].split("\n"):
        terminal.say(line)


@bakeoff.command()
@_folder
@click.argument("run_id", metavar="RUN")
def promote(folder: str, run_id: str) -> None:
    """Make RUN the live run of DIR. Its name will do, or any unique part of its id."""
    found = folder_at(folder)
    chosen = StoredRun(found, found.find(run_id))
    card = chosen.model.card  # one that cannot be loaded must not go live
    found.promote(chosen.id)
    _write_history(found)
    click.echo(f"Run {chosen.id} is live.")
    if card and card.caution:
        click.echo(card.caution, err=True)


@bakeoff.command()
@_folder
def convert(folder: str) -> None:
    """Save the models that 0.1.0 pickled in DIR as data, so that they outlive an upgrade."""
    found = folder_at(folder)
    stored = [StoredRun(found, manifest) for manifest in found.tested() or [found.find(None)]]
    old, failed = [each for each in stored if not each.is_converted], []
    for each in old:
        try:
            if each.model and not each.is_converted:
                failed.append(f"Run {each.id}: {each.model_folder} cannot be written.")
        except InputError as error:
            failed.append(error.message)
    click.echo(f"Converted {count(len(old) - len(failed), 'model')}.")
    if failed:
        raise InputError("\n".join(failed))


@bakeoff.command()
@_folder
@click.option(
    "--keep", type=click.IntRange(1), default=5, show_default=True, help="Newest runs to keep."
)
@click.option(
    "--wait",
    type=click.FloatRange(0),
    metavar="DAYS",
    help="For a batch's labels. Default: for ever.",
)
def prune(folder: str, keep: int, wait: float | None) -> None:
    """Delete old runs from DIR. The live run always stays."""
    from bakeoff.runs import prune as pruning

    found = folder_at(folder)
    if not found.homes():
        raise InputError(f"{folder} holds no runs.")
    removed, freed = pruning.prune(found, keep, wait)
    _write_history(found)
    click.echo(f"Removed {count(len(removed), 'run')} and freed {freed / 1e6:,.1f} MB.")


@bakeoff.command()
@_folder
@click.option(
    "--out", metavar="FOLDER", required=True, help="Or a .pkl file, for use without bakeoff."
)
@_run
@click.option("--format", type=click.Choice(["mlflow"]), help="For mlflow models serve.")
def export(folder: str, out: str, run: str | None, format: str | None) -> None:
    """Write the live model of DIR, for bakeoff.load_model."""
    written = api.export(folder, out, run, format=format)
    click.echo(f"Wrote {out}" + ("." if written.is_dir() else f" and its requirements, {written}."))


def _write_history(folder: Folder) -> None:
    from bakeoff.runs.history import write_history

    write_history(folder)


def main() -> None:
    """Leave at once: a fit abandoned at a deadline or on Ctrl-C must not hold the process."""
    gc.set_threshold(100_000)  # the imports alone would set off hundreds of collections
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # spell out what the console cannot show
            stream.reconfigure(errors="backslashreplace")
    code = 0
    try:
        code = bakeoff.main(prog_name="bakeoff", standalone_mode=False) or 0
    except click.ClickException as error:
        shown = io.StringIO()
        error.show(shown)
        click.echo(with_safe_urls(shown.getvalue()), err=True, nl=False)
        code = error.exit_code
    except click.Abort:
        click.echo("Stopped. Earlier runs are unchanged.", err=True)
        code = 130
    except OSError as error:
        click.echo(
            f"Error: {error.filename or 'A file'} cannot be used: {error.strerror}.", err=True
        )
        code = 2
    with contextlib.suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(code)
