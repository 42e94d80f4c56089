"""The pages' templates. Whatever they show is escaped."""

import math
from functools import cache

import jinja2

from bakeoff.errors import number


def shown_number(value: float | None, digits: int = 3) -> str:
    return "\N{EN DASH}" if value is None or math.isnan(value) else number(float(value), digits)


@cache
def templates() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.PackageLoader("bakeoff", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.filters |= {"number": shown_number, "whole": lambda value: shown_number(value, 0)}
    return made
