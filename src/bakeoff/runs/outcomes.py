"""Judge each batch by its late labels, on the very predictions that were issued."""

import contextlib
import json
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from bakeoff.access import Access, access_of
from bakeoff.audit.describe import with_gains
from bakeoff.batch.issued import AMOUNT, FORECAST, RECALLED, named
from bakeoff.batch.performance import FEWEST_ROWS
from bakeoff.bundle import adapter, jsonable
from bakeoff.decision.evaluation import held_out_figures
from bakeoff.decision.intervals import Bootstrap, Forecast, clearly_worse
from bakeoff.decision.verdict import show_figure
from bakeoff.errors import InputError, count, listing, quote, suggest
from bakeoff.files import write_anew
from bakeoff.model.memory import own_rows
from bakeoff.recipe import Gain, Outcomes
from bakeoff.runs import ledger
from bakeoff.runs.folder import Folder
from bakeoff.runs.history import write_history
from bakeoff.runs.joining import join
from bakeoff.runs.ledger import ISSUED, LABELS, OUTCOME, ScoredBatch
from bakeoff.table.derive import ordered_column, time_column
from bakeoff.table.names import find_column, match_columns
from bakeoff.table.read.files import read_table
from bakeoff.table.read.places import Origin, origin_name
from bakeoff.table.read.request import Request
from bakeoff.table.values import cells
from bakeoff.table.values.columns import Notation, read_column
from bakeoff.table.values.notation import in_notation
from bakeoff.task.amounts import Amounts
from bakeoff.task.binary import Binary
from bakeoff.task.kinds import AnyTask
from bakeoff.task.metrics import METRICS
from bakeoff.task.observations import Observations

# From 95% intervals to 99.9% ones: at 95%, half of all sound months would have an alarm.
_WIDER = 3.29 / 1.96
_LABEL = "(label)"


@dataclass(frozen=True)
class _Labels:
    table: pd.DataFrame
    column: str
    notation: Notation
    name: str


def _task(batch: ScoredBatch) -> AnyTask:
    task: AnyTask = adapter(AnyTask).validate_python(batch.facts["task"])
    return task


def _open_batches(folder: Folder, wanted: str | None) -> list[ScoredBatch]:
    if not (found := ledger.batches(folder)):
        raise InputError(f"{folder.path} has no record of a scored batch. Score one first.")
    if wanted is not None:
        ids, found = (
            [each.id for each in found],
            [
                each
                for each in found
                if wanted in (each.facts["table"], each.id) or wanted in each.id
            ],
        )
        if len(found) != 1:
            raise InputError(f"{quote(wanted)} does not name one batch. {suggest(wanted, ids)}")
    if not any(batch.facts["ids"] for batch in found):
        raise InputError(
            "The scored rows had no id, so no label can find its prediction. Give the table an id "
            "column, train again with --id and its name, and keep it in each batch."
        )
    if not (found := [batch for batch in found if batch.has_rows]):
        raise InputError(
            "The rows of those batches have been pruned. Their figures are in the history."
        )
    return found


def _arrived(batch: ScoredBatch, labels: _Labels, pairs: pd.DataFrame) -> pd.DataFrame:
    """By place in the batch: the label, and any amounts of the gain that came with it."""
    rows, target = labels.table.iloc[pairs["line"]].reset_index(drop=True), _task(batch).target
    if isinstance(target, Amounts):
        target = replace(
            target,
            written=in_notation(target.written, labels.table[labels.column], labels.notation),
        )
    values = target.encode(rows[labels.column])
    if len(strays := target.strays(rows[labels.column], values)):
        known = "amounts" if isinstance(target, Amounts) else listing(target.labels)
        raise InputError(
            f"In {labels.name}, {quote(labels.column)} holds {listing(list(strays.unique()))}, "
            f"where the model knows {known}. Mend those labels, or leave them empty."
        )
    found = pd.DataFrame({_LABEL: values, "line": pairs["line"].to_numpy()})
    for name, own in match_columns(Gain(**batch.facts["gain"] or {}).columns, rows.columns).items():
        found[name] = read_column(rows[own], ordered_column(labels.table, own, labels.notation))
    return found.set_axis(pairs["place"])[target.is_label(values)]


def _merged(
    batch: ScoredBatch, new: pd.DataFrame, shared: np.ndarray, labels: _Labels
) -> tuple[pd.DataFrame, int]:
    """All of the batch's labels so far, and how many were corrected.

    `shared` says, per line of the labels, whether it went to several batches.
    """
    path, fix = batch.home / LABELS, "Say which scoring each label is for, with --date or --batch."
    if len(torn := new[new.groupby(level=0)[_LABEL].transform("nunique") > 1]):
        lines = " and ".join(
            f"{n + 1:,}" for n in torn.loc[[torn.index[0]]].drop_duplicates(_LABEL)["line"][:2]
        )
        raise InputError(
            f"Rows {lines} of {labels.name} give one scored row different labels. {fix}"
        )
    new = new[~new.index.duplicated()]
    old = pd.read_parquet(path) if path.exists() else new.iloc[:0].drop(columns="line")
    before = old[_LABEL].reindex(new.index)
    changed = new["line"][before.notna() & (before != new[_LABEL])]
    if len(unclear := changed[shared[changed]]):
        raise InputError(
            f"Row {unclear.iloc[0] + 1:,} of {labels.name} has an id that was scored several "
            f"times, and that already has another label. {fix}"
        )
    return new.drop(columns="line").combine_first(old).sort_index(), len(changed)


def _realised(batch: ScoredBatch, known: pd.DataFrame) -> dict[str, Any]:
    facts, task, record = batch.facts, _task(batch), pd.read_parquet(batch.home / ISSUED)
    own = own_rows(record[RECALLED].to_numpy(), facts["chance"])[known.index]
    found = {"labelled": len(known), "trained_on": int(own.sum()), "realised": {}, "worse": None}
    known, record = known[~own], record.loc[known.index[~own]]
    outcome = known[_LABEL].to_numpy(dtype=float if task.outputs == 1 else int)
    if len(np.unique(outcome)) < 2:
        return found
    rows, amounts = Observations.of(outcome), known.combine_first(named(record, AMOUNT))
    comparable = not facts["top"] and len(rows) >= FEWEST_ROWS
    if weight := facts["weight"]:
        weights = amounts[weight].to_numpy()
        comparable &= (usable := bool((weights > 0).all()))
        rows = replace(rows, weight=weights / weights.mean()) if usable else rows
    if facts["gain"] and isinstance(task, Binary):
        with contextlib.suppress(InputError):  # an amount has not come, so there is no gain yet
            rows = with_gains(
                rows, amounts.reset_index(drop=True), task, Gain(**facts["gain"]), Notation()
            )
    forecast = Forecast(named(record, FORECAST).to_numpy(), facts["threshold"])
    now, then = (
        held_out_figures(Bootstrap(rows.truth(task), rows.unit), forecast),
        facts["promised"],
    )
    judged = [
        n
        for n in (facts["metric"], "gain")
        if all(t.get(n, {}).get("value") is not None for t in (now, then))
    ]
    worse = (
        any(clearly_worse(now[n], then[n], n, _WIDER) for n in judged)
        if comparable and judged
        else None
    )
    return found | {"realised": now, "worse": worse}


def _line(found: dict[str, Any]) -> str:
    said = f"{found['table']}, scored {found['scored'][:16].replace('T', ' ')}: "
    said += f"{found['labelled']:,} of {count(found['rows'], 'row')} labelled"
    said += (
        f", less {found['trained_on']:,} of its run's own table." if found["trained_on"] else "."
    )
    if not (now := found["realised"].get(metric := found["metric"])):
        return f"{said} They give no figures yet."
    said += f" {METRICS[metric].label} {show_figure(now)}"
    said += f"; promised {show_figure(then)}." if (then := found["promised"].get(metric)) else "."
    return said + {True: " Clearly worse.", False: "", None: " Not comparable."}[found["worse"]]


def _store(batch: ScoredBatch, known: pd.DataFrame, access: Access) -> None:
    access &= access_of(batch.home / ISSUED, batch.home)
    outcome = json.dumps(jsonable(_realised(batch, known)), indent=1).encode()
    if (batch.home / LABELS).exists():
        access &= access_of(batch.home / LABELS, batch.home)
    write_anew(batch.home / LABELS, bytes(known.to_parquet()), access)
    write_anew(batch.home / OUTCOME, outcome, access_of(batch.home / ISSUED, batch.home))


def add_outcomes(
    folder: Folder, origin: Origin, settings: Outcomes, access: Access
) -> dict[str, Any]:
    """Nothing is stored unless every label's place is clear. `access` is that of the labels."""
    batches = _open_batches(folder, settings.batch)
    target = settings.label or _task(batches[-1]).target.column
    request = Request(origin_name(origin), settings, [target])
    table = cells.from_frame(read_table(origin, request)[0])
    labels = _Labels(
        table, find_column(target, table.columns, request.name), request.notation, request.name
    )
    days = None
    if settings.date:
        dated = time_column(
            table, find_column(settings.date, table.columns, request.name), request.notation
        )
        if dated.kind != "date":
            raise InputError(
                f"{quote(dated.name)} holds no dates. Name another column with --date."
            )
        days = np.asarray(read_column(table[dated.name], dated))
    with folder.lock():
        joined = join(batches, table, days, request.name)
        reach = np.bincount(
            joined.pairs.drop_duplicates(["line", "batch"])["line"], minlength=len(table)
        )
        arrived = {
            batches[at]: _arrived(batches[at], labels, own)
            for at, own in joined.pairs.groupby("batch")
        }
        merged = {batch: _merged(batch, new, reach > 1, labels) for batch, new in arrived.items()}
        for batch, (known, _) in merged.items():
            _store(batch, known, access)
    used = len(np.unique(np.concatenate([[], *(new["line"] for new in arrived.values())])))
    counts = {"rows": len(table), "matched": used, "unmatched": int((reach == 0).sum())}
    counts |= {"empty": int((reach > 0).sum()) - used, "in_several_batches": int((reach > 1).sum())}
    counts |= {"corrected": sum(changed for _, changed in merged.values())}
    how = (
        "every batch that scored its id"
        if days is None
        else "the last batch that scored its id by its date"
    )
    told = f"{used:,} of {count(len(table), 'label')} matched by {listing(joined.keys)}, each to "
    told += f"{how}. {counts['unmatched']:,} found no prediction"
    more = {
        "empty": "were empty",
        "in_several_batches": "went to several batches",
        "corrected": "corrected an earlier label",
    }
    told += "".join(f", {counts[key]:,} {what}" for key, what in more.items() if counts[key]) + "."
    listed, touched = [each.outcome for each in ledger.batches(folder)], {b.id for b in merged}
    lines = [told, *(_line(each) for each in listed if each["batch"] in touched)]
    lines.append(f"History: {(page := write_history(folder))}")
    return {
        "batches": listed,
        "labels": counts | {"by": joined.keys},
        "history": str(page),
        "verdict": "\n".join(lines),
    }
