"""The `bakeoff` command."""

import contextlib
import gc
import io
import os
import sys

import click

from bakeoff import __version__
from bakeoff.command import folder, scoring, training
from bakeoff.urls import with_safe_urls


@click.group(
    commands=[
        training.run,
        scoring.score,
        scoring.outcomes,
        folder.runs,
        folder.compare,
        folder.promote,
        folder.convert,
        folder.prune,
        folder.export,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="bakeoff")
def bakeoff() -> None:
    """Which model should I ship, how should I act on it, and how well will it really do?"""


def main() -> None:
    """Leave at once: a fit abandoned at a deadline or on Ctrl-C must not hold the process."""
    gc.set_threshold(100_000)  # the imports alone would set off hundreds of collections
    # OpenMP's threads would otherwise hold a core for milliseconds at every wait.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    sys.modules["catboost.widget"] = None  # type: ignore[assignment]  # it would import IPython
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
