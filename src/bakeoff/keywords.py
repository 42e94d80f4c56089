"""Messages name the command's options. For a caller in Python, they name the keywords."""

import functools
import json
import re
import shlex
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from bakeoff.errors import BakeoffError
from bakeoff.strings import arrow_text

Given = ParamSpec("Given")
Made = TypeVar("Made")

_FLAGS = ("force", "refit", "explain", "exhaustive", "real_rows", "require_live")
_NO_VALUES = "to|with|if|and|or|in|for|needs|takes|says|there|is|as|on|instead|the|a"
# A user's quoted text, or a whole command to paste, stays as it is.
_OPTION = re.compile(
    r'"[^"]*"|\bbakeoff (?:run|score|promote|prune|convert) .*'
    rf"|(?<![\w-])--([a-z][a-z-]*)(?: (?!(?:{_NO_VALUES})\b)"
    r"((?:'[^']*'|\"'\")+|[\w@%+=:/][\w@%+=:./-]*(?<![.:])))?"
)


def _keyword(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0]
    name = found[1].replace("-", "_")
    if name in _FLAGS:
        return f"{name}=True{f' {found[2]}' if found[2] else ''}"
    return f"{name}={json.dumps(shlex.split(found[2])[0], ensure_ascii=False) if found[2] else ''}"


def with_keywords(message: str) -> str:
    return _OPTION.sub(_keyword, message)


def from_python(call: Callable[Given, Made]) -> Callable[Given, Made]:
    """The command calls the function without this."""

    @functools.wraps(call)
    def worded(*arguments: Given.args, **keywords: Given.kwargs) -> Made:
        try:
            with arrow_text():
                return call(*arguments, **keywords)
        except BakeoffError as error:
            error.args = (with_keywords(error.message),)
            vars(error)["message"] = error.args[0]
            raise

    return worded
