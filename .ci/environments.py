"""Install the other environments: the lowest libraries that pyproject.toml allows, and Airflow.

It needs no library, so it can run while the pinned ones are being installed.
"""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOWEST = ROOT / ".venv-lowest"
TESTING = ["pytest", "pytest-xdist", "hypothesis", "openpyxl", "sqlalchemy", "polars"]

if __name__ == "__main__":
    needs = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    lowest = [re.sub(r"[>~]=", "==", need, count=1) for need in needs]
    subprocess.run([sys.executable, "-m", "venv", LOWEST], check=True)
    pip = [LOWEST / "bin" / "pip", "install", "-q", "--no-compile"]
    subprocess.run([*pip, *lowest, *TESTING], check=True)
    subprocess.run([ROOT / "scheduling" / "test_dag.sh", "--install"], check=True)
