"""Take in late labels, store them beside their batches, and say what they show."""

import json
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.access import Access, access_of
from bakeoff.batch.terms import LABEL
from bakeoff.bundle import jsonable
from bakeoff.decision.verdict import show_figure
from bakeoff.errors import InputError, count, listing, quote
from bakeoff.files import write_anew
from bakeoff.recipe import Outcomes
from bakeoff.runs import ledger
from bakeoff.runs.folder import Folder
from bakeoff.runs.history import write_history
from bakeoff.runs.joining import Joined, join
from bakeoff.runs.ledger import ISSUED, LABELS, OUTCOME, ScoredBatch
from bakeoff.runs.realised import realised, recorded_terms
from bakeoff.table.derive import ordered_column, time_column
from bakeoff.table.names import find_column, match_columns
from bakeoff.table.read.files import read_table
from bakeoff.table.read.places import Origin, origin_name
from bakeoff.table.read.request import Request
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation, read_column
from bakeoff.table.values.notation import in_notation
from bakeoff.task.amounts import Amounts
from bakeoff.task.metrics import METRICS

_CAME = "(came)"  # the time at which a row first got a label
_STRANGE = 0.2  # of a batch's labels: more than a new class would make


@dataclass(frozen=True)
class _Labels:
    table: pd.DataFrame
    column: str
    notation: Notation
    name: str


def _open_batches(folder: Folder, wanted: str | None) -> list[ScoredBatch]:
    if not (found := ledger.batches(folder)):
        raise InputError(f"{folder.path} has no record of a scored batch. Score one first.")
    if wanted is not None:
        known = [f"{batch.id} ({batch.facts['table']})" for batch in found[::-1]]
        found = [batch for batch in found if wanted == batch.facts["table"] or wanted in batch.id]
        if len(found) != 1:
            raise InputError(
                f"{quote(wanted)} does not name one batch. The newest are {listing(known)}."
            )
    if not any(batch.facts["ids"] for batch in found):
        raise InputError(
            "The scored rows had no id, so no label can find its prediction. Give the table an id "
            "column, train again with --id and its name, and keep it in each batch."
        )
    if not any(batch.has_rows for batch in found):
        raise InputError(
            "The rows of those batches have been pruned. Their figures are in the history."
        )
    return found


def _arrived(batch: ScoredBatch, labels: _Labels, pairs: pd.DataFrame) -> pd.DataFrame:
    """By place in the batch: the label, and any weight or amount that came with it."""
    rows, terms = labels.table.iloc[pairs["line"]].reset_index(drop=True), recorded_terms(batch)
    target = terms.task.target
    if isinstance(target, Amounts):
        target = replace(
            target,
            written=in_notation(target.written, labels.table[labels.column], labels.notation),
        )
    values = target.encode(rows[labels.column])
    if len(strays := target.strays(rows[labels.column], values)) > _STRANGE * len(rows):
        known = "amounts" if isinstance(target, Amounts) else listing(target.labels)
        raise InputError(
            f"In {labels.name}, {quote(labels.column)} holds {listing(list(strays.unique()))}, "
            f"where the model knows {known}. Mend those labels, or leave them empty."
        )
    found = pd.DataFrame({LABEL: values, "line": pairs["line"].to_numpy()})
    amounts = [*(terms.gain.columns if terms.gain else []), *filter(None, [terms.weight])]
    for name, own in match_columns(amounts, rows.columns).items():
        found[name] = read_column(rows[own], ordered_column(labels.table, own, labels.notation))
    return found.set_axis(pairs["place"])[target.is_label(values)]


def _without_old_news(
    arrived: dict[ScoredBatch, pd.DataFrame], lines: int
) -> dict[ScoredBatch, pd.DataFrame]:
    """A label that had come before its id was scored again is not that scoring's outcome."""
    came = np.full(lines, np.inf)
    for batch, new in arrived.items():
        if (path := batch.home / LABELS).exists():
            before = pd.read_parquet(path, columns=[_CAME])[_CAME].reindex(new.index)
            np.fmin.at(came, new["line"].to_numpy(), before.to_numpy())
    return {b: new[came[new["line"]] > b.scored.timestamp()] for b, new in arrived.items()}


def _merged(
    batch: ScoredBatch, new: pd.DataFrame, shared: np.ndarray, labels: _Labels
) -> tuple[pd.DataFrame, int]:
    """All of the batch's labels so far, and how many were corrected.

    `shared` says, per line of the labels, whether it went to several batches.
    """
    path, fix = (
        batch.home / LABELS,
        "Say which scoring each is for: add its time column, or use --date or --batch.",
    )
    if len(torn := new[new.groupby(level=0)[LABEL].transform("nunique") > 1]):
        lines = " and ".join(
            f"{n + 1:,}" for n in torn.loc[[torn.index[0]]].drop_duplicates(LABEL)["line"][:2]
        )
        raise InputError(
            f"Rows {lines} of {labels.name} give one scored row different labels. {fix}"
        )
    new = new[~new.index.duplicated()]
    old = pd.read_parquet(path) if path.exists() else new.iloc[:0].drop(columns="line")
    before = old[LABEL].reindex(new.index)
    changed = new["line"][before.notna() & (before != new[LABEL])]
    if len(unclear := changed[shared[changed]]):
        raise InputError(
            f"Row {unclear.iloc[0] + 1:,} of {labels.name} has an id that was scored several "
            f"times, and that already has another label. {fix}"
        )
    came = old.reindex(index=new.index, columns=[_CAME]).fillna(time.time())
    return new.drop(columns="line").join(came).combine_first(old).sort_index(), len(changed)


def _line(found: dict[str, Any]) -> str:
    said = f"{found['table']} ({found['batch']}): "
    said += f"{found['labelled']:,} of {count(found['rows'], 'row')} labelled"
    said += (
        f", less {found['trained_on']:,} of its run's own table." if found["trained_on"] else "."
    )
    if not (now := found["realised"].get(metric := found["metric"])):
        return f"{said} Figures need two outcomes among rows that are new to the model."
    said += f" {METRICS[metric].label} {show_figure(now)}"
    said += f"; promised {show_figure(then)}." if (then := found["promised"].get(metric)) else "."
    return (
        said
        + {
            True: " Clearly worse.",
            False: "",
            None: " Not judged: too few rows, a top list, no weights or no test.",
        }[found["worse"]]
    )


def _store(batch: ScoredBatch, known: pd.DataFrame, access: Access) -> None:
    of_batch = access_of(batch.home / ISSUED, batch.home)
    access &= of_batch
    outcome = json.dumps(jsonable(realised(batch, known)), indent=1).encode()
    if (batch.home / LABELS).exists():
        access &= access_of(batch.home / LABELS, batch.home)
    write_anew(batch.home / LABELS, bytes(known.to_parquet()), access)
    write_anew(batch.home / OUTCOME, outcome, of_batch)


def _read(origin: Origin, settings: Outcomes, target: str) -> tuple[_Labels, np.ndarray | None]:
    """With each label's day, if a column gives it."""
    request = Request(origin_name(origin), settings, [target])
    table, where = cells.from_frame(read_table(origin, request)[0]), request.name
    labels = _Labels(table, find_column(target, table.columns, where), request.notation, where)
    if not settings.date:
        return labels, None
    dated = time_column(table, find_column(settings.date, table.columns, where), request.notation)
    if dated.kind != "date":
        raise InputError(f"{quote(dated.name)} holds no dates. Name another column with --date.")
    return labels, np.asarray(read_column(table[dated.name], dated))


def _how_matched(counts: dict[str, int], joined: Joined, *, by_date: bool) -> str:
    how = "the last batch by its date" if by_date else "every batch"
    more = {
        "empty": "had no label that the model knows",
        "in_several_batches": "had an id that was scored on several nights",
    }
    more["corrected"] = "corrected an earlier label"
    told = [f"{counts['unmatched']:,} found no prediction"]
    told += [f"{counts[key]:,} {what}" for key, what in more.items() if counts[key]]
    hint = "" if len(joined.pairs) else f" {joined.hint}"
    if counts["in_several_batches"]:
        hint = " A label does not count for nights after the one on which it first came."
        hint += " To tell the nights apart, use --date or --batch."
    return (
        f"{counts['matched']:,} of {count(counts['rows'], 'label')} matched by "
        f"{listing(joined.keys)}, each to {how} that scored its id. {', '.join(told)}.{hint}"
    )


def add_outcomes(
    folder: Folder, origin: Origin, settings: Outcomes, access: Access
) -> dict[str, Any]:
    """Nothing is stored unless every label's place is clear. `access` is that of the labels."""
    newest = recorded_terms(_open_batches(folder, settings.batch)[-1])
    labels, days = _read(origin, settings, settings.label or newest.task.target.column)
    with folder.lock():
        batches, lines = _open_batches(folder, settings.batch), len(labels.table)
        joined = join(batches, labels.table, days, labels.name, labels.notation)
        reach = np.bincount(
            joined.pairs.drop_duplicates(["line", "batch"])["line"], minlength=lines
        )
        by_batch = ((batches[at], pairs) for at, pairs in joined.pairs.groupby("batch"))
        arrived = {batch: _arrived(batch, labels, pairs) for batch, pairs in by_batch}
        if days is None:
            arrived = _without_old_news(arrived, lines)
        merged = {batch: _merged(batch, new, reach > 1, labels) for batch, new in arrived.items()}
        for batch, (known, _) in merged.items():
            _store(batch, known, access)
    used = len(np.unique(np.concatenate([[], *(new["line"] for new in arrived.values())])))
    counts = {"rows": lines, "matched": used, "unmatched": int((reach == 0).sum())}
    counts |= {"empty": int((reach > 0).sum()) - used, "in_several_batches": int((reach > 1).sum())}
    counts |= {"corrected": sum(changed for _, changed in merged.values())}
    told = [_how_matched(counts, joined, by_date=days is not None)]
    told += [
        *(_line(batch.outcome) for batch in merged),
        f"History: {(page := write_history(folder))}",
    ]
    return {
        "batches": [batch.outcome for batch in ledger.batches(folder)],
        "labels": counts | {"by": joined.keys},
        "history": str(page),
        "verdict": "\n".join(told),
    }
