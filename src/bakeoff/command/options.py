"""What the commands share."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import click

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def flag(*names: str, help: str) -> Decorator:
    """Unset unless given, so that it overrides a recipe only then."""
    return click.option(*names, is_flag=True, default=None, help=help)


json_option = click.option(
    "--json", "as_json", is_flag=True, help="Print one JSON object and nothing else."
)
folder_argument = click.argument("folder", metavar="DIR")
run_option = click.option(
    "--run", metavar="RUN", help="Use the run with this name or id instead of the live one."
)


def reading_options(command: Callable[..., None]) -> Callable[..., None]:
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


def answer(found: Mapping[str, Any], as_json: bool) -> None:
    from bakeoff import terminal

    if as_json:
        click.echo(json.dumps(found))
    for line in () if as_json else found["verdict"].split("\n"):
        terminal.say(line)
