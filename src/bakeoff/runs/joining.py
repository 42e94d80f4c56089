"""Find the issued rows that each late label belongs to, without guessing."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow.parquet

from bakeoff.batch.issued import FORECAST, ID, named
from bakeoff.errors import InputError, listing, quote
from bakeoff.model.memory import id_text
from bakeoff.runs.ledger import ISSUED, ScoredBatch
from bakeoff.table.names import match_columns

_DAY = 86_400


@dataclass(frozen=True)
class Joined:
    pairs: pd.DataFrame  # batch (its number), place (the row in it), line (the row of the labels)
    keys: list[str]
    example: str  # of a scored row's key


def _key(frame: pd.DataFrame) -> pd.Series:
    first, *others = (frame[name] for name in frame)
    return first.str.cat(others, sep=", ") if others else first


def _in_batch(batch: ScoredBatch, labels: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    if not (spelt := match_columns(batch.facts["ids"] * batch.has_rows, labels.columns)):
        return pd.DataFrame({"place": [], "line": []}, dtype=int), []
    record = pd.read_parquet(batch.home / ISSUED)
    ours = _key(named(record, ID)[list(spelt)])
    theirs = _key(pd.DataFrame({name: id_text(labels[own]) for name, own in spelt.items()}))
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


def join(
    batches: list[ScoredBatch], labels: pd.DataFrame, days: np.ndarray | None, where: str
) -> Joined:
    """A label goes to every batch with its id or, given its day, to the last by then."""
    found = [_in_batch(batch, labels) for batch in batches]
    if not (keys := list(dict.fromkeys(name for _, names in found for name in names))):
        ids = list(dict.fromkeys(name for batch in batches for name in batch.facts["ids"]))
        raise InputError(f"{where} has none of the ids that were scored. Add {listing(ids)} to it.")
    pairs = pd.concat(
        [own.assign(batch=at) for at, (own, _) in enumerate(found)], ignore_index=True
    )
    if days is not None:
        scored = np.array(
            [datetime.fromisoformat(b.facts["scored"]).timestamp() / _DAY for b in batches]
        )
        ends = np.where(days % 1 == 0, days + 1, days)
        pairs = pairs[scored[pairs["batch"]] <= ends[pairs["line"]]]
        pairs = pairs[pairs["batch"] == pairs.groupby("line")["batch"].transform("max")]
        # A later batch whose rows are pruned may have had the id too.
        for at in (at for at, b in enumerate(batches) if b.facts["ids"] and not b.has_rows):
            pairs = pairs[(pairs["batch"] > at) | (ends[pairs["line"]] < scored[at])]
    batch, names = next((b, names) for b, (_, names) in zip(batches, found, strict=True) if names)
    with pyarrow.parquet.ParquetFile(batch.home / ISSUED) as file:
        first = next(file.iter_batches(1, columns=[ID + name for name in names])).to_pandas()
    return Joined(pairs, keys, _key(first).iloc[0])
