"""The highest rows of a batch, best first, in flat memory however many there are."""

import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

RANKED_BY, ROW = "(ranked by)", "(row)"  # columns that each chunk comes with
_AT_ONCE = 300_000  # rows


def _wanted(top: int | str, rows: int) -> int:
    share = None if isinstance(top, int) else float(top.removesuffix("%")) / 100
    return min(int(top) if share is None else max(round(share * rows), 1), rows)


def _best(rows: pa.Table, most: int) -> pa.Table:
    """Of rows that tie, the earlier comes first."""
    return rows.take(np.lexsort((rows[ROW].to_numpy(), -rows[RANKED_BY].to_numpy()))[:most])


def _next_best(file: Any, after: tuple[float, int], most: int) -> pa.Table:
    file.seek(0)
    kept, least = (reader := pa.ipc.open_stream(file)).schema.empty_table(), -np.inf
    for chunk in reader:
        scores, places = chunk[RANKED_BY].to_numpy(), chunk[ROW].to_numpy()
        later = (scores < after[0]) | ((scores == after[0]) & (places > after[1]))
        kept = pa.concat_tables([kept, pa.table(chunk.filter(later & (scores > least)))])
        if len(kept) >= 2 * most:
            kept = _best(kept, most)
            least = kept[RANKED_BY][-1].as_py()
    return _best(kept, most)


def highest(chunks: Iterator[pd.DataFrame], top: int | str) -> Iterator[pd.DataFrame]:
    """All rows wait in a private file with no name, which is read once per part of the list."""
    with tempfile.TemporaryFile() as file:
        first = pa.Table.from_pandas(next(chunks), preserve_index=False)
        with pa.ipc.new_stream(file, first.schema) as writer:
            writer.write_table(first)
            rows = len(first)
            for chunk in chunks:
                writer.write_table(
                    pa.Table.from_pandas(chunk, preserve_index=False).cast(first.schema)
                )
                rows += len(chunk)
        wanted, after = _wanted(top, rows), (np.inf, -1)
        for done in range(0, max(wanted, 1), _AT_ONCE):
            part = _next_best(file, after, max(min(_AT_ONCE, wanted - done), 1)).to_pandas()
            after = (part[RANKED_BY].iloc[-1], part[ROW].iloc[-1]) if len(part) else after
            part = part.rename(columns={"rank": "input_rank"})
            part.insert(0, "rank", done + 1 + np.arange(len(part)))
            yield part
