"""Tell a file's format by its first bytes, or else by its name."""

import re
from pathlib import PurePath
from typing import Literal

from bakeoff.errors import InputError

Format = Literal["text", "workbook", "parquet", "feather", "stata", "json", "zip"]

# Each with a pattern for its first bytes, and its suffixes.
_READ: dict[Format, tuple[bytes, str]] = {
    "parquet": (rb"PAR1\x15", ".parquet .pq .parq"),
    "feather": (rb"ARROW1\0|FEA1\0", ".feather .arrow .ipc"),
    "stata": (rb"<stata_dta>", ".dta"),
    "workbook": (rb"\xd0\xcf\x11\xe0", ".xlsx .xlsm .xlsb .xls .ods"),
    "zip": (rb"PK\x03\x04", ".zip"),
    "json": (rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"', ".json .jsonl .ndjson"),
    "text": (rb"(?!)", ".csv .tsv .tab .psv .txt .dat .data"),
}
_EXPORT = "Save its table as CSV or Parquet."
_IN_PANDAS = "Save it as CSV or Parquet, or pass bakeoff.run the frame that pandas.{} gives."
_QUERY = "Name a query in a recipe's table.dataset, or save the table as CSV."
_OTHERS = [
    ("a SAS file", rb"\0{12}\xc2\xea\x81|HEADER RECORD\*", ".sas7bdat .xpt", "read_sas"),
    ("an SPSS file", rb"\$FL[23]@", ".sav .zsav .por", "read_spss"),
    ("a Python pickle", rb"\x80[\x02-\x05][\x95c}\]]", ".pkl .pickle .joblib", "read_pickle"),
    ("an HDF5 file", rb"\x89HDF", ".h5 .hdf .hdf5", "read_hdf"),
    ("an ORC file", rb"ORC[\0-\x1f]", ".orc", "read_orc"),
    ("a web page", rb"(?i:(\xef\xbb\xbf)?\s*<(!doctype html|html|table))", ".html", "read_html"),
    ("an XML file", rb"(\xef\xbb\xbf)?<\?xml", ".xml", "read_xml"),
    ("a SQLite database", rb"SQLite format 3", ".sqlite .sqlite3", _QUERY),
    ("a DuckDB database", rb".{8}DUCK\x40", ".duckdb", _QUERY),
    ("an Access database", rb".{4}Standard (Jet|ACE)", ".mdb .accdb", _QUERY),
    ("a dBase file", rb"(?!)", ".dbf", _EXPORT),
    ("an R data file", rb"RD[XA][23]\n|X\n\0\0", ".rds .rda .rdata .fst", _EXPORT),
    ("an Avro file", rb"Obj\x01", ".avro", _EXPORT),
    ("a Weka ARFF file", rb"(?i:@relation\s)", ".arff", _EXPORT),
    ("a MATLAB file", rb"MATLAB \d", ".mat", _EXPORT),
    ("a NumPy file", rb"\x93NUMPY", ".npy .npz", _EXPORT),
    ("a PDF", rb"%PDF-", ".pdf", _EXPORT),
    ("a document", rb"\{\\rtf", ".doc .docx .odt .rtf .pptx", _EXPORT),
    ("an Apple Numbers file", rb"(?!)", ".numbers", _EXPORT),
    ("a picture", rb"\x89PNG|\xff\xd8\xff", ".png .jpg .jpeg", _EXPORT),
    ("a tar archive", rb".{257}ustar", ".tar .tgz", "Unpack it first."),
    ("a 7z or RAR archive", rb"7z\xbc\xaf|Rar!\x1a", ".7z .rar", "Unpack it first."),
    ("a Zstandard archive", rb"\x28\xb5\x2f\xfd", ".zst", "Unpack it first."),
]
_COMPRESSED = {b"\x1f\x8b": "gzip", b"BZh91AY": "bz2", b"\xfd7zXZ": "xz"}


def compression_of(start: bytes) -> str | None:
    return next((name for magic, name in _COMPRESSED.items() if start.startswith(magic)), None)


def suffix_of(name: str) -> str:
    return PurePath(re.sub(r"\.(gz|bz2|xz|zst|lz4)$", "", name.lower())).suffix


def named_format(name: str) -> Format | None:
    suffix = suffix_of(name)
    return next((kind for kind, (_, ends) in _READ.items() if suffix in ends.split()), None)


def format_of(name: str, start: bytes) -> Format:
    for what, magic, suffixes, advice in _OTHERS:
        if re.match(magic, start, re.S) or suffix_of(name) in suffixes.split():
            advice = advice if " " in advice else _IN_PANDAS.format(advice)
            raise InputError(f"{name} is {what}, which bakeoff does not read. {advice}")
    shown = next((kind for kind, (magic, _) in _READ.items() if re.match(magic, start)), None)
    return shown or named_format(name) or "text"
