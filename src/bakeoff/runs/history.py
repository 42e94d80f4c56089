"""The folder's one page of history. Whatever changes the folder writes it anew."""

import contextlib
from pathlib import Path

from bakeoff.access import ANYONE, access_of
from bakeoff.files import write_anew
from bakeoff.report.history import history_page
from bakeoff.runs import ledger
from bakeoff.runs.folder import Folder
from bakeoff.runs.stored import StoredRun

_SHOWN = 400  # the newest runs, and the newest batches


def write_history(folder: Folder) -> Path:
    """The page only repeats what is stored, so a failure to write it fails no command."""
    path, access, runs = folder.path / "history.html", ANYONE, []
    if path.exists() and b"bakeoff history" not in _start(path):
        path = path.with_name("bakeoff-history.html")  # that one is the user's
    with contextlib.suppress(OSError, ValueError, KeyError), folder.lock():
        for manifest in folder.tested()[-_SHOWN:]:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                run = StoredRun(folder, manifest)
                runs.append(
                    {
                        **run.summary,
                        "finished": manifest.finished,
                        "page": manifest.files["html_report"],
                    }
                )
                access &= access_of(run.path("summary"), path)
        batches, live = ledger.batches(folder, _SHOWN), folder.live()
        for batch in batches:
            access &= access_of(batch.home / ledger.FACTS, path)
        scored = [batch.outcome | {"findings": batch.facts["findings"]} for batch in batches]
        page = history_page(
            folder.path.name, runs, live.run if live else None, folder.by_hand(), scored
        )
        write_anew(path, page.encode(), access)
    return path


def _start(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(400)
    except OSError:
        return b""
