"""The project's own `kedro` commands. Kedro looks for them in a module of this name."""

import subprocess
import sys
import tarfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import click
from kedro.framework.project import settings
from kedro.framework.startup import ProjectMetadata


@click.group(name="bakeoff")
def cli() -> None:
    """Commands that this project changes."""


def _shareable(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    """Kedro reads credentials from any file or folder whose name starts with that word."""
    inside = PurePosixPath(entry.name).parts[1:]
    secret = any(fnmatch(part.lower(), "*credentials*") or part[0] == "." for part in inside)
    return None if secret or (inside[:1] == ("local",) and not entry.isdir()) else entry


def archive_conf(conf: Path, out: Path) -> None:
    with tarfile.open(out, "w:gz") as archive:
        archive.add(conf, conf.name, filter=_shareable)


@cli.command()
@click.pass_obj
def package(metadata: ProjectMetadata) -> None:
    """Build a wheel, and archive the configuration without credentials or conf/local."""
    root = metadata.project_path
    built = subprocess.run([sys.executable, "-m", "build", "--wheel", "--outdir", "dist"], cwd=root)
    if built.returncode:
        raise click.exceptions.Exit(built.returncode)
    archive_conf(root / settings.CONF_SOURCE, root / f"dist/conf-{metadata.package_name}.tar.gz")
