"""The record of what a scoring issued: each row's ids and forecast, for when the labels come."""

from collections.abc import Iterator
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from bakeoff.batch.write import Destination

KEPT = "(kept) "  # before the name of a chunk's column that is for the record alone
ID, FORECAST, AMOUNT, RECALLED = "id ", "forecast ", "amount ", "recalled"


def record_of(
    ids: dict[str, pd.Series],
    forecast: np.ndarray,
    amounts: dict[str, np.ndarray],
    recalled: np.ndarray,
) -> pd.DataFrame:
    columns = {ID + name: text for name, text in ids.items()} | {RECALLED: recalled}
    columns |= {f"{FORECAST}{at}": each for at, each in enumerate(forecast.T)}
    columns |= {AMOUNT + name: each for name, each in amounts.items()}
    return pd.DataFrame(columns, copy=False)


def named(record: pd.DataFrame, prefix: str) -> pd.DataFrame:
    """The columns of one kind, under their own names."""
    own = [name for name in record if str(name).startswith(prefix)]
    return record[own].rename(columns=lambda name: name.removeprefix(prefix))


def recorded(chunks: Iterator[pd.DataFrame], record: Destination | None) -> Iterator[pd.DataFrame]:
    """The chunks without the columns for the record, which are written to it as they pass."""
    with ExitStack() as stack:
        writer = None
        for chunk in chunks:
            kept = named(chunk, KEPT)
            if record and kept.size:
                table = pa.Table.from_pandas(kept, preserve_index=False).replace_schema_metadata()
                if writer is None:
                    file = stack.enter_context(record.access.create(record.path))
                    settings = {
                        "compression": "zstd",
                        "use_dictionary": False,
                        "write_statistics": False,
                    }
                    writer = stack.enter_context(
                        pyarrow.parquet.ParquetWriter(file, table.schema, **settings)
                    )
                writer.write_table(table)
            yield chunk.drop(columns=[KEPT + name for name in kept])
