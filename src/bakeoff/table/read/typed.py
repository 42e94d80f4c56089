"""Read the formats that hold values with their types: Parquet, Feather, Stata and JSON."""

import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from bakeoff.errors import InputError
from bakeoff.table.read.lines import survey
from bakeoff.table.read.places import Place
from bakeoff.table.read.request import CHUNK_CELLS, Request


def from_arrow(table: Any) -> pd.DataFrame:
    """Integers stay whole beside a gap, and decimals become the floats that their digits spell."""
    while any(map(pa.types.is_struct, table.schema.types)):
        table = pa.table(table).flatten()
    for at, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            digits = table.column(at).cast(pa.string())
            exact = digits.cast(pa.float64()) if field.type.scale > 0 else digits
            table = table.set_column(at, field.name, exact)
    whole = {kind: pd.ArrowDtype(kind) for kind in table.schema.types if pa.types.is_integer(kind)}
    frame = table.to_pandas(ignore_metadata=True, types_mapper=whole.get)
    return frame.drop(columns=[name for name in frame if name.startswith("__index_level_")])


def parquet_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    if place.root is not None:
        yield from _parts(place, request)
        return
    with place.open() as file:
        parquet = pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20)
        schema, rows = parquet.schema_arrow, parquet.metadata.num_rows
        request.check_size(rows, len(schema))
        batches = parquet.iter_batches(CHUNK_CELLS // max(len(schema), 1) + 1)
        yield from map(from_arrow, batches if rows else [schema.empty_table()])


def _parts(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    """With the columns of all parts, and those that folders such as `region=east` stand for."""
    from pyarrow import dataset

    options = {"filesystem": place.system, "partitioning": "hive", "partition_base_dir": place.root}
    parts = dataset.dataset(place.paths, **options)
    schemas = [parts.schema, *(part.physical_schema for part in parts.get_fragments())]
    schema, rows = pa.unify_schemas(schemas, promote_options="permissive"), parts.count_rows()
    request.check_size(rows, len(schema))
    size, held = CHUNK_CELLS // len(schema) + 1, []
    for part in parts.get_fragments():
        for batch in part.to_batches(schema, batch_size=size, batch_readahead=0, use_threads=False):
            held.append(batch)
            if sum(map(len, held)) >= size / 2:  # else many small parts make as many chunks
                yield from_arrow(pa.Table.from_batches(held))
                held = []
    if held or not rows:
        yield from_arrow(pa.Table.from_batches(held, schema))


def feather_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    from pyarrow import feather

    with place.open() as file:
        yield from_arrow(feather.read_table(file))


def stata_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    """Value labels count, unless they name only a few of a column's numbers."""
    with place.open() as file:
        frame = pd.read_stata(file)
    labelled = {name: frame[name].cat.categories for name in frame.select_dtypes("category")}
    if partly := [n for n, kinds in labelled.items() if sum(type(k) is not str for k in kinds) > 5]:
        with place.open() as file:
            frame[partly] = pd.read_stata(file, convert_categoricals=False, columns=partly)
    yield frame


def _flat(record: Mapping[str, Any], above: str = "") -> dict[str, Any]:
    cells: dict[str, Any] = {}
    for key, value in record.items():
        cells |= _flat(value, f"{above}{key}.") if type(value) is dict else {above + key: value}
    return cells


def _records(place: Place, request: Request) -> Any:
    with place.open() as file:
        is_list = file.read(512).lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[")
    if not is_list:
        survey(place, request)
    with place.open() as file:
        text = io.TextIOWrapper(file, request.source.encoding or "utf-8-sig").read()
    try:
        whole = json.loads(text)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
        return [
            _record(line, at, request) for at, line in enumerate(text.split("\n")) if line.strip()
        ]
    lists = [v for v in whole.values() if type(v) is list] if type(whole) is dict else [whole]
    return (
        lists[0] if len(lists) == 1 and not set(request.known) & set(map(str, whole)) else [whole]
    )


def _record(line: str, at: int, request: Request) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {at + 1:,} of {request.name} is cut off or is not JSON: {error.msg}."
        ) from None


def json_chunks(place: Place, request: Request) -> Iterator[pd.DataFrame]:
    """pandas' own reader would make floats of long ids that have a gap."""
    records = _records(place, request)
    by_column = (
        len(records) == 1
        and type(records[0]) is dict
        and all(type(v) in (dict, list) for v in records[0].values())
    )
    if by_column or not all(type(record) is dict for record in records):
        raise InputError(
            f"{request.name} is JSON, but no list of records. Save it with one object per row, "
            'as pandas does with orient="records".'
        )
    rows = [_flat(r) if dict in map(type, r.values()) else r for r in records]
    names = dict.fromkeys(name for row in rows for name in row)
    request.check_size(len(rows), len(names))
    yield pd.DataFrame({name: [row.get(name) for row in rows] for name in names}, dtype=object)
