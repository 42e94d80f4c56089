#!/usr/bin/env bash
# Run the DAG for real on a synthetic table. `bakeoff` and its `python` must be on the PATH.
# Airflow is installed in $AIRFLOW_VENV, by default .venv-airflow in the checkout. --install stops there.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=${AIRFLOW_VENV:-$here/../.venv-airflow}

[ -x "$venv/bin/pip" ] || python3 -m venv "$venv"
"$venv/bin/pip" install --quiet --no-compile --disable-pip-version-check apache-airflow==3.4.1
if [ "${1:-}" = --install ]; then exit 0; fi

BAKEOFF_COMMAND=$(command -v bakeoff) || { echo "bakeoff is not on the PATH." >&2; exit 1; }

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A name that a shell or Jinja would change, to show that paths stay text.
data="$scratch/it's \$HOME {{ ds }}"
mkdir "$data"
export BAKEOFF_COMMAND BAKEOFF_TARGET=subscribed
export BAKEOFF_TABLE="$data/history.csv" BAKEOFF_RUNS="$data/runs"
export BAKEOFF_BATCH="$data/batch.csv" BAKEOFF_PREDICTIONS="$data/predictions.csv"

python - <<'PYTHON'
import os

from bakeoff.table.synthetic import marketing_list

marketing_list(1_000).to_csv(os.environ["BAKEOFF_TABLE"], index=False)
batch = marketing_list(250, seed=1).drop(columns="subscribed")
batch.to_csv(os.environ["BAKEOFF_BATCH"], index=False)
PYTHON

# Settings of a real Airflow in this shell must not lead the test to its database.
unset "${!AIRFLOW_@}"
export AIRFLOW_HOME="$scratch/airflow" AIRFLOW__CORE__DAGS_FOLDER="$here"
export AIRFLOW__CORE__LOAD_EXAMPLES=False
export AIRFLOW__METRICS__OTEL_ON=False AIRFLOW__TRACES__OTEL_ON=False DO_NOT_TRACK=1

"$venv/bin/airflow" db migrate
"$venv/bin/airflow" dags test bakeoff_nightly

# A second night, with shuffled labels: it must fail, say why, and score as the first did.
mv "$BAKEOFF_PREDICTIONS" "$data/first.csv"
python - <<'PYTHON'
import os

import pandas as pd

table = pd.read_csv(os.environ["BAKEOFF_TABLE"])
table["subscribed"] = table["subscribed"].sample(frac=1, random_state=0).to_numpy()
table.to_csv(os.environ["BAKEOFF_TABLE"], index=False)
PYTHON
if "$venv/bin/airflow" dags test bakeoff_nightly > "$scratch/second.log" 2>&1; then
  echo "A night whose run did not go live passed in silence." >&2
  exit 1
fi
grep -m1 "stopped on a run that did not go live. Error: Run" "$scratch/second.log"
cmp "$data/first.csv" "$BAKEOFF_PREDICTIONS"

python - <<'PYTHON'
import os
import sys

import pandas as pd

batch, predictions = (pd.read_csv(os.environ[f"BAKEOFF_{x}"]) for x in ("BATCH", "PREDICTIONS"))
if not predictions["customer_id"].equals(batch["customer_id"]):
    sys.exit(f"The {len(predictions)} predictions do not match the batch's {len(batch)} rows.")
print(f"The DAG wrote one prediction for each of {len(batch)} rows.")
PYTHON
