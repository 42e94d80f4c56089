"""Which parts of a URL are safe to show: its scheme, host and path, and a few query keys."""

import os
import re
from collections.abc import Callable

# Keys that choose a form or a part of a table. Any other key's value may be a secret.
SAFE_QUERY_KEYS = frozenset(
    {"format", "output", "export", "download", "dl", "raw", "tqx", "gid", "sheet", "lang"}
    | {"version", "versionid", "ref", "year", "month", "day", "date", "page", "limit", "offset"}
)
_SCHEME = r"[a-zA-Z][\w+.-]+"
# A password may hold an unescaped / or ?, so all from a colon to the last @ counts as login.
_LOGIN = re.compile(r"([^/:?]*:.*|[^/?]*)@", re.S)

Hide = Callable[[str, str], str]  # from a part's name and its text, to what stands in for it


def is_url(text: str) -> bool:
    return bool(re.match(rf"({_SCHEME}::)*{_SCHEME}://", text))


def location(place: str | os.PathLike[str]) -> str:
    """As text. A `Path` has turned a URL's two slashes into one."""
    text = re.sub(rf"^({_SCHEME}:/)(?!/)", r"\1/", os.fspath(place))
    return re.sub(r"^file://(localhost)?/*", "/", text)


def _stars(name: str, text: str) -> str:
    return "***"


def safe_url(url: str, hide: Hide = _stars) -> str:
    """fsspec chains URLs with `::`."""
    return "::".join(_safe_link(link, hide) for link in re.split(rf"::(?={_SCHEME}://)", url))


def _safe_link(url: str, hide: Hide) -> str:
    scheme, slashes, rest = url.partition("://")
    if login := _LOGIN.match(rest):
        scheme, slashes = f"{scheme}://", hide("login", login[0][:-1]) + "@"
        rest = rest[login.end() :]
    place, *marked = re.split(r"([?;#])", rest, maxsplit=1)
    if not marked:
        return scheme + slashes + place

    def pair(found: re.Match[str]) -> str:
        key, equals, value = found[0].partition("=")
        if not equals or not value.strip("="):  # a bare token, which may be padded
            return hide("query", found[0])
        safe = key.lower() in SAFE_QUERY_KEYS and re.fullmatch(r"[\w.:%+-]*", value)
        return found[0] if safe else f"{key}={hide(key, value)}"

    return scheme + slashes + place + marked[0] + re.sub(r"[^&]+", pair, marked[1])


def with_safe_urls(text: str, hide: Hide = _stars) -> str:
    """A text with each URL in it made safe. Punctuation after a URL is no part of it."""
    if "://" not in text:
        return text
    return re.sub(r"""[\w+.-]{1,30}://\S*[^\s.,:;)'"]""", lambda url: safe_url(url[0], hide), text)
