"""What people see in a terminal. Users' text is never markup here."""

import logging
import shlex
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

from bakeoff.errors import count, number, printable
from bakeoff.findings import MISSED, QUESTIONS
from bakeoff.urls import with_safe_urls

_MOST_FINDINGS = 20


def _console() -> Console:
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def _legible(text: str) -> str:
    """Spell out control characters, and those that the console's encoding lacks."""
    encoding = _console().encoding
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def say(text: str, style: str = "") -> None:
    """Lines are left for the terminal to wrap, so that a path or command can be copied."""
    _console().print(_legible(text), style=style, soft_wrap=True)


class _Bar(logging.Handler):
    def __init__(self, bar: Progress) -> None:
        super().__init__()
        self.bar, self.task = bar, bar.add_task("Starting", total=1)

    def emit(self, record: logging.LogRecord) -> None:
        if hasattr(record, "done"):
            self.bar.update(self.task, completed=record.done, total=vars(record)["total"] + 0.01)
        else:
            self.bar.update(self.task, description=record.getMessage(), completed=0)


class _Lines(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(time.strftime("%Y-%m-%d %H:%M:%S"), record.getMessage(), file=sys.stderr, flush=True)


@contextmanager
def progress() -> Iterator[None]:
    """A bar on a terminal; a dated line per step in a log file; nothing in a notebook."""
    console, log = Console(stderr=True), logging.getLogger("bakeoff")
    live = sys.stderr.isatty()
    columns = (
        SpinnerColumn(),
        TextColumn("{task.description:<38}"),
        BarColumn(),
        TimeElapsedColumn(),
    )
    bar = Progress(*columns, console=console, transient=True, redirect_stdout=False)
    handler = (
        _Bar(bar) if live else logging.NullHandler() if console.is_jupyter else _Lines(logging.INFO)
    )
    level, propagates = log.level, log.propagate
    log.setLevel(logging.DEBUG)
    log.propagate = False
    log.addHandler(handler)
    try:
        if live:
            bar.start()
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
        log.propagate = propagates
        if live:
            bar.stop()


def _number(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else number(value, digits)


def _with_interval(figure: Mapping[str, Any]) -> list[str]:
    value, low, high = (_number(figure[key], 3) for key in ("value", "low", "high"))
    return [value, f"{low} to {high}"]


def _table(header: list[str], rows: list[list[str]], left: tuple[int, ...]) -> None:
    table = Table(box=box.SIMPLE_HEAD if sys.stdout.isatty() else None, pad_edge=False)
    for at, title in enumerate(header):
        table.add_column(
            title,
            justify="left" if at in left else "right",
            overflow="fold",
            no_wrap=at < len(header) - 1,
        )
    for row in rows:
        table.add_row(*map(_legible, row))
    _console().print(table)
    if not sys.stdout.isatty():
        say("")


def _findings(findings: list[dict[str, Any]]) -> None:
    for finding in findings[:_MOST_FINDINGS]:
        say(f"- {finding['message']}")
    if len(findings) > _MOST_FINDINGS:
        say(f"- {len(findings) - _MOST_FINDINGS:,} more findings are in the JSON.")


def _show_fate(summary: Mapping[str, Any]) -> None:
    run, promotion = summary["run"], summary["promotion"]
    if promotion["promoted"]:
        say(f"Run {run} is live: {promotion['reason']}.")
        return
    stays = f", and run {promotion['live']} stays so" if promotion["live"] else ""
    say(f"Run {run} is not live{stays}: {promotion['reason']}.", "yellow")
    folder = Path(summary["report"]).parents[3]
    say(f"To make it live all the same: {shlex.join(['bakeoff', 'promote', str(folder), run])}")


def _show_segments(segments: list[dict[str, Any]], metric: str) -> None:
    lines = []
    for segment in segments:
        figure = segment["test"].get(metric) or dict.fromkeys(("value", "low", "high"))
        rows = f"{segment['rows']:,}"
        lines.append([segment["column"], segment["value"], rows, *_with_interval(figure)])
    _table(["segment", "value", "held-out rows", metric, "95% interval"], lines, (0, 1))


def show_run(summary: Mapping[str, Any]) -> None:
    rows = summary["rows"]
    say(
        f"{summary['table']['name']}: {count(rows['read'], 'row')}, {rows['train']:,} "
        f"for training and {rows['test']:,} held out; "
        f"{count(len(summary['features']), 'feature')}.",
        "bold",
    )
    _findings(
        [
            finding
            for finding in summary["findings"]
            if finding["check"] not in (MISSED, "attempts", *QUESTIONS)
        ]
    )
    say("")
    lines = []
    for row in summary["leaderboard"]:
        standing = (
            "tied" if row["tied"] else row["status"].replace("finished", "").replace("_", " ")
        )
        scores = [
            _number(row["mean"]),
            _number(row["behind"]),
            str(row["folds"]),
            f"{row['seconds']:.1f}",
        ]
        lines.append(
            [row["model"], *scores, "chosen" if row["model"] == summary["winner"] else standing]
        )
    _table(["model", summary["metric"], "behind", "folds", "seconds", ""], lines, (0, 5))
    if segments := summary.get("segments"):
        _show_segments(segments, summary["metric"])
    if "monotone" in summary:
        say(summary["terms"]["monotone"])
    _show_fate(summary)
    say(f"Report: {summary['report']}")
    say("")
    blocking = sum(finding["check"] in QUESTIONS for finding in summary["findings"])
    for at, line in enumerate(summary["verdict"].split("\n")):
        say(line, "yellow" if at < blocking else "bold" if at == blocking else "")


def show_batch(report: dict[str, Any], out: str) -> None:
    scored = f"Scored {count(report['rows'], 'row')} with run {report['run']}"
    say(f"{scored}, and wrote {with_safe_urls(out)}")
    _findings([finding for finding in report["findings"] if finding["check"] != "retrain"])
    if report["performance"]:
        say(report["performance"]["message"])


def show_runs(runs: list[dict[str, Any]]) -> None:
    lines = [
        [
            run["run"],
            run["name"] or "",
            run["winner"],
            run["status"].replace("_", " "),
            run["metric"],
            *_with_interval(run),
            "live" if run["live"] else "",
        ]
        for run in runs
    ]
    _table(
        ["run", "name", "model", "status", "metric", "held out", "95% interval", ""],
        lines,
        (0, 1, 2, 3, 4, 7),
    )
