"""Who may read what is made from a table: whoever may read the table, unless the recipe says."""

from pathlib import Path

from bakeoff.access import ANYONE, GROUP, OWNER, Access, access_of
from bakeoff.recipe import Source, Table
from bakeoff.urls import is_url, safe_url

STATED = {"owner": OWNER, "group": GROUP, "anyone": ANYONE}


def _of_location(location: str, copy: Path) -> Access:
    """A web address that needs no secret is public. What a store or a login guards is not."""
    if is_url(location):
        return ANYONE if location.startswith("http") and safe_url(location) == location else OWNER
    return access_of(Path(location), copy) if Path(location).exists() else OWNER


def readers_of(source: Source, copy: Path) -> Access:
    """A frame or a query has no permissions to go by, and counts as private."""
    dataset = source.dataset or {}
    location = source.path or (None if "sql" in dataset else dataset.get("filepath"))
    test = source.test if isinstance(source, Table) else None
    synthetic = isinstance(source, Table) and source.synthetic and not dataset
    access = _of_location(location, copy) if location else ANYONE if synthetic else OWNER
    return access & _of_location(test, copy) if test else access
