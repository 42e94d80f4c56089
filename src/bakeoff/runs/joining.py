"""Find the issued rows that each late label belongs to, without guessing."""

import contextlib
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.parquet

from bakeoff.batch.issued import FORECAST, ID, named
from bakeoff.errors import InputError, listing, quote
from bakeoff.model.memory import id_text
from bakeoff.runs.ledger import ISSUED, ScoredBatch
from bakeoff.table.derive import time_column
from bakeoff.table.names import match_columns
from bakeoff.table.values.columns import Notation, read_column

_DAY = 86_400


@dataclass(frozen=True)
class Joined:
    pairs: pd.DataFrame  # batch (its number), place (the row in it), line (the row of the labels)
    keys: list[str]
    hint: str  # if no label found a row


def _key(frame: pd.DataFrame) -> pd.Series:
    first, *others = (frame[name] for name in frame)
    return first.str.cat(others, sep=", ") if others else first


def _same_times(sides: list[pd.DataFrame], name: str, notations: list[Notation]) -> None:
    """Each file may write its dates in its own way. If one cannot be read, they stay text."""
    with contextlib.suppress(InputError):
        pairs = zip(sides, notations, strict=True)
        times = [read_column(side[name], time_column(side, name, each)) for side, each in pairs]
        for side, own in zip(sides, times, strict=True):
            side[name] = pd.Series(own).astype("str").fillna("")


def _in_batch(
    batch: ScoredBatch, labels: pd.DataFrame, notation: Notation
) -> tuple[pd.DataFrame, list[str]]:
    if not (spelt := match_columns(batch.facts["ids"] * batch.has_rows, labels.columns)):
        return pd.DataFrame({"place": [], "line": []}, dtype=int), []
    record = pd.read_parquet(batch.home / ISSUED)
    written = [
        named(record, ID)[list(spelt)],
        pd.DataFrame({n: id_text(labels[own]) for n, own in spelt.items()}),
    ]
    for name in match_columns(filter(None, [batch.facts["time"]]), spelt).values():
        _same_times(written, name, [Notation(dates=batch.facts["dates"]), notation])
    ours, theirs = map(_key, written)
    ours = ours[ours.isin(theirs) & (ours.str.strip(", ") != "")]
    # A row that was scored twice over, with one result, is no puzzle.
    different = named(record, FORECAST).loc[ours.index].assign(key=ours).drop_duplicates()["key"]
    if len(repeated := different[different.duplicated()]):
        lacking = [name for name in batch.facts["ids"] if name not in spelt]
        fix = (
            f"Add {listing(lacking)} to the labels."
            if lacking
            else ("Train again with --id for each column that tells its rows apart.")
        )
        raise InputError(
            f"In batch {batch.id}, several rows have the {listing(list(spelt))} "
            f"{quote(repeated.iloc[0])}, so a label cannot find its row. {fix}"
        )
    sides = ours.rename("key").rename_axis("place"), theirs.rename("key").rename_axis("line")
    return sides[0].reset_index().merge(sides[1].reset_index())[["place", "line"]], list(spelt)


def _example(batches: list[ScoredBatch], keys: list[str]) -> str:
    batch = next(each for each in batches if each.has_rows and {*keys} & {*each.facts["ids"]})
    with pyarrow.parquet.ParquetFile(batch.home / ISSUED) as file:
        first = _key(named(next(file.iter_batches(1)).to_pandas(), ID).filter(keys)).iloc[0]
    return f"The rows that are on record have ids such as {quote(first)}."


def join(
    batches: list[ScoredBatch],
    labels: pd.DataFrame,
    days: np.ndarray | None,
    where: str,
    notation: Notation,
) -> Joined:
    """A label goes to every batch with its id or, given its day, to the last by then."""
    found = [_in_batch(batch, labels, notation) for batch in batches]
    if not (keys := list(dict.fromkeys(name for _, names in found for name in names))):
        ids = list(dict.fromkeys(name for batch in batches for name in batch.facts["ids"]))
        raise InputError(f"{where} has none of the ids that were scored. Add {listing(ids)} to it.")
    pairs = pd.concat(
        [own.assign(batch=at) for at, (own, _) in enumerate(found)], ignore_index=True
    )
    hint = "Their dates come before those scorings." if len(pairs) else _example(batches, keys)
    if days is not None:
        scored = np.array([batch.scored.timestamp() / _DAY for batch in batches])
        ends = np.where(days % 1 == 0, days + 1, days)
        pairs = pairs[scored[pairs["batch"]] <= ends[pairs["line"]]]
        pairs = pairs[pairs["batch"] == pairs.groupby("line")["batch"].transform("max")]
        # A later batch whose rows are pruned may have had the id too.
        for at in (at for at, b in enumerate(batches) if b.facts["ids"] and not b.has_rows):
            pairs = pairs[(pairs["batch"] > at) | (ends[pairs["line"]] < scored[at])]
    return Joined(pairs, keys, hint)
