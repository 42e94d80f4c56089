"""The commands that work on a folder's runs."""

import json

import click

from bakeoff import api
from bakeoff.command.options import (
    answer,
    folder_argument,
    json_option,
    run_option,
)
from bakeoff.errors import InputError, count
from bakeoff.runs.folder import Folder, folder_at
from bakeoff.runs.stored import StoredRun


@click.command()
@folder_argument
@json_option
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


@click.command()
@folder_argument
@click.argument("first", metavar="RUN")
@click.argument("second", metavar="RUN")
@json_option
def compare(folder: str, first: str, second: str, as_json: bool) -> None:
    """Give the second RUN's lead over the first, and what changed between them."""
    answer(api.compare(api.load(folder, first), api.load(folder, second)), as_json)


@click.command()
@folder_argument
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


@click.command()
@folder_argument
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


@click.command()
@folder_argument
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
    removed, records, freed = pruning.prune(found, keep, wait)
    _write_history(found)
    scored = f", and the record of {count(records, 'scoring')}," if records else ""
    click.echo(f"Removed {count(len(removed), 'run')}{scored} and freed {freed / 1e6:,.1f} MB.")


@click.command()
@folder_argument
@click.option(
    "--out", metavar="FOLDER", required=True, help="Or a .pkl file, for use without bakeoff."
)
@run_option
@click.option("--format", type=click.Choice(["mlflow"]), help="For mlflow models serve.")
def export(folder: str, out: str, run: str | None, format: str | None) -> None:
    """Write the live model of DIR, for bakeoff.load_model."""
    written = api.export(folder, out, run, format=format)
    click.echo(f"Wrote {out}" + ("." if written.is_dir() else f" and its requirements, {written}."))


def _write_history(folder: Folder) -> None:
    from bakeoff.runs.history import write_history

    write_history(folder)
