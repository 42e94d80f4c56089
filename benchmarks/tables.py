"""The benchmark tables, cleaned of ids and leaks so that every tool gets the same columns."""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import train_test_split

SHARED = Path(__file__).resolve().parents[2] / "shared"

_CTG_LEAKS = ["A", "B", "C", "D", "E", "AD", "DE", "LD", "FS", "SUSP", "CLASS"]
_CTG_IDS = ["FileName", "Date", "SegFile", "b", "e"]

# name: (file, target, columns to remove)
TABLES = {
    "bank": ("data/bank.csv", "y", ["duration"]),
    "german": ("data/german_credit_dataset.csv", "Credit Rating", []),
    "telco": ("tables/telco_churn.csv", "Churn", ["customerID"]),
    "hmeq": ("tables/hmeq.csv", "BAD", []),
    "magic04": ("tables/magic04.csv", "Class", []),
    "adult": ("tables/adult.csv", "income", []),
    "amazon": ("tables/amazon_employee_access.csv", "ACTION", []),
    "cardiotocography": ("tables/cardiotocography.csv", "NSP", _CTG_LEAKS + _CTG_IDS),
    "dry_bean": ("tables/dry_bean.xlsx", "Class", []),
    "wine": ("tables/wine_white.csv", "quality", []),
}


def write_split(name: str, folder: Path, seed: int = 0) -> tuple[Path, Path, str]:
    """Write one stratified 70/30 split as two plain CSV files."""
    file, target, removed = TABLES[name]
    path = SHARED / file
    if path.suffix == ".xlsx":
        table = pd.read_excel(path, engine="calamine")
    else:
        table = pd.read_csv(path, sep=None, engine="python", skipinitialspace=True)
    table = table.drop(columns=removed).dropna(subset=target)
    table[target] = table[target].convert_dtypes()
    parts = train_test_split(table, test_size=0.3, random_state=seed, stratify=table[target])
    paths = folder / f"{name}-train.csv", folder / f"{name}-test.csv"
    for part, out in zip(parts, paths, strict=True):
        part.to_csv(out, index=False)
    return *paths, target
