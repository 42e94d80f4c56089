"""A generated table like a bank's marketing list. No row describes a real person."""

import numpy as np
import pandas as pd
from scipy.special import expit

_JOBS = {
    "office": 0.0,
    "trades": -0.4,
    "services": -0.2,
    "manager": 0.1,
    "retired": 0.6,
    "student": 0.7,
}
_LAST_CAMPAIGN = {"not contacted": 0.0, "declined": -0.1, "accepted": 2.2}


def marketing_list(rows: int, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    job = pd.Series(random.choice(list(_JOBS), rows, p=[0.3, 0.24, 0.18, 0.17, 0.07, 0.04]))
    age = random.normal(job.map({"retired": 68, "student": 23}).fillna(42), 8).clip(18, 95).round()
    balance = (random.lognormal(6.6, 1.2, rows) - 250).round(2)
    last = pd.Series(random.choice(list(_LAST_CAMPAIGN), rows, p=[0.8, 0.15, 0.05]))
    mortgage, calls = random.random(rows) < 0.5, random.geometric(0.4, rows)
    channel = random.choice(["mobile", "landline", ""], rows, p=[0.65, 0.15, 0.2])
    odds = (
        -2.1
        + job.map(_JOBS)
        + last.map(_LAST_CAMPAIGN)
        + 0.45 * (np.log(balance + 260) - 6.6)
        + ((age - 45) / 24) ** 2
        - 0.7 * mortgage
        - 0.18 * (calls - 1)
        - 0.9 * (channel == "")
        + 0.9 * ((age < 35) & (balance > 1_000))
    )
    return pd.DataFrame(
        {
            "customer_id": [f"SYN-{number:07d}" for number in range(1, rows + 1)],
            "age": age.astype(int),
            "job": job.mask(random.random(rows) < 0.03),
            "balance": np.where(random.random(rows) < 0.05, np.nan, balance),
            "mortgage": np.where(mortgage, "yes", "no"),
            "channel": channel,
            "customer_since": pd.Timestamp("2012-01-01")
            + pd.to_timedelta(random.integers(0, 4_400, rows), "D"),
            "calls": calls,
            "last_campaign": last,
            "subscribed": np.where(random.random(rows) < expit(odds), "yes", "no"),
        }
    )
