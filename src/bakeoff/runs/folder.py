"""A study's folder. A run exists for readers once its manifest does.

runs/<run>/recipe.yml, manifest.json
<layer>/<dataset file>/<run>/<dataset file>
promoted.json
"""

import json
import os
import re
import shlex
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from bakeoff.errors import InputError, quote, suggest
from bakeoff.files import FORMAT, flush, write_whole
from bakeoff.urls import is_url, location

RUN_ID = r"\d{4}-\d\d-\d\dT\d\d\.\d\d\.\d\d\.\d{3}Z-[0-9a-f]{4}"


@dataclass(frozen=True)
class Manifest:
    format: int
    run: str
    finished: str
    target: str
    files: dict[str, str]  # by dataset, from the folder; a partial run shares its parent's
    recipe: dict[str, Any]
    libraries: dict[str, str]
    table_sha256: str
    result: dict[str, Any] | None  # set if this run tested a model

    @property
    def name(self) -> str | None:
        return self.recipe.get("run", {}).get("name")

    def version(self, dataset: str) -> str:
        return Path(self.files[dataset]).parent.name


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def folder_at(place: str | os.PathLike[str]) -> "Folder":
    if is_url(text := location(place)):
        raise InputError(
            f"A study's folder cannot be a URL such as {text}: runs rely on file locks and on "
            "renaming, which only a local or mounted disk has. Predictions can go to a URL."
        )
    return Folder(Path(text).expanduser().absolute())


@dataclass(frozen=True)
class Folder:
    path: Path

    def home(self, run: str) -> Path:
        return self.path / "runs" / run

    def homes(self) -> list[Path]:
        """Any other folder under `runs` is the user's."""
        return [home for home in self.path.glob("runs/*") if re.fullmatch(RUN_ID, home.name)]

    def lock(self) -> FileLock:
        """Held to announce, finish, promote or prune runs."""
        return FileLock(self.path / "runs" / "prune.lock")

    def manifests(self) -> list[Manifest]:
        """The finished runs, oldest first."""
        found = []
        for path in (home / "manifest.json" for home in self.homes()):
            try:
                fields = json.loads(path.read_bytes())
            except FileNotFoundError:  # unfinished, or pruned just now
                continue
            except ValueError:
                raise InputError(
                    f"{path} is damaged. Restore it, or delete that run's folder."
                ) from None
            if fields["format"] > FORMAT:
                raise InputError(
                    f"{self.path} holds runs in format {fields['format']}, from a newer bakeoff. "
                    "Upgrade to read them."
                )
            found.append(Manifest(**fields))
        return sorted(found, key=lambda manifest: manifest.finished)

    def tested(self) -> list[Manifest]:
        return [manifest for manifest in self.manifests() if manifest.result]

    def by_hand(self) -> list[dict[str, str]]:
        """The promotions, oldest first."""
        path = self.path / "promoted.json"
        last = json.loads(path.read_bytes()) if path.exists() else {}
        return [*last.pop("earlier", []), last] if last else []

    def live(self) -> Manifest | None:
        """The run that was promoted last, by finishing or by hand."""
        runs = {manifest.run: manifest for manifest in self.tested()}
        events = [(m.finished, m.run) for m in runs.values() if m.result and m.result["promoted"]]
        events += [(each["at"], each["run"]) for each in self.by_hand()[-1:] if each["run"] in runs]
        return runs[max(events)[1]] if events else None

    def find(self, run: str | None) -> Manifest:
        """The newest run of this name or the only one with this in its id, or the live one."""
        runs = {manifest.run: manifest for manifest in self.tested()}
        if run is None or not runs:
            if live := self.live():
                return live
            if runs:
                raise InputError(
                    f"No run in {self.path} is live. Name one with --run, or make the newest live "
                    f"with: {self.promote_command(list(runs)[-1])}"
                )
            raise InputError(
                f"{self.path} holds no finished run with a model. Train one there first."
            )
        names = {manifest.name: manifest.run for manifest in runs.values() if manifest.name}
        matches = (
            [names[run]]
            if run in names and run not in runs
            else [each for each in runs if run in each]
        )
        if len(matches) != 1:
            hint = suggest(run, [*names, *runs])
            raise InputError(f"{quote(run)} does not name one run in {self.path}. {hint}")
        return runs[matches[0]]

    def promote(self, run: str) -> None:
        with self.lock():
            event = {"run": self.find(run).run, "at": now(), "earlier": self.by_hand()}
            write_whole(self.path / "promoted.json", json.dumps(event).encode())

    def finish(self, manifest: Manifest) -> None:
        for file in manifest.files.values():
            flush(self.path / file)
        text = json.dumps(asdict(manifest), indent=2)
        write_whole(self.home(manifest.run) / "manifest.json", text.encode())

    def promote_command(self, run: str) -> str:
        return shlex.join(["bakeoff", "promote", str(self.path), run])

    def command(self, run: str) -> str:
        """The one command that trains a run again."""
        recipe = self.home(run) / "recipe.yml"
        return shlex.join(["bakeoff", "run", "--recipe", str(recipe), "--out", str(self.path)])
