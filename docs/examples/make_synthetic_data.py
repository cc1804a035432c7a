"""Write credit.csv and loans.csv, beside this script. Both are synthetic: no row describes anyone."""

from pathlib import Path

import numpy as np
import pandas as pd


def happens(rng, log_odds):
    return rng.random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))


def credit(n=1500):
    """Applicants, and whether their credit went bad. Some did not state an income."""
    rng = np.random.RandomState(2)  # NumPy keeps this generator's draws the same in every version.
    age = rng.randint(19, 70, n)
    seniority = np.minimum(age - 18, rng.exponential(7, n)).round()
    job = rng.choice(["fixed", "freelance", "parttime", "other"], n, p=[0.58, 0.22, 0.14, 0.06])
    home = rng.choice(["owner", "rent", "parents"], n, p=[0.48, 0.32, 0.2])
    records = rng.choice(["no", "yes"], n, p=[0.82, 0.18])
    income = (rng.lognormal(4.7, 0.4, n) + 2 * seniority).round()
    amount = (rng.lognormal(6.8, 0.45, n) / 50).round() * 50
    risk = 1.9 * (records == "yes") + 1.6 * (job == "parttime") + 0.9 * (home != "owner")
    risk += 1.4 * (seniority < 3) + 1.5 * np.log(amount / income / 7) - 2.9
    columns = {
        "Status": np.where(happens(rng, risk), "bad", "good"),
        "Seniority": seniority,
        "Home": home,
        "Age": age,
        "Records": records,
        "Job": job,
        "Income": np.where(rng.random(n) < 0.05, np.nan, income),
        "Amount": amount,
    }
    return pd.DataFrame(columns)


def loans(n=1200):
    """Loans, about a fifth of which defaulted."""
    rng = np.random.RandomState(3)
    fico = rng.normal(700, 40, n).round()
    rate = (12 - (fico - 700) / 20 + rng.normal(0, 1.5, n)).round(2)
    purpose = rng.choice(["business", "card", "car", "home"], n, p=[0.2, 0.4, 0.15, 0.25])
    inquiries = rng.poisson(1.5, n)
    risk = (rate - 12) / 2.5 + 2 * (purpose == "business") + 1.3 * (inquiries > 2) - 2.6
    defaulted = np.where(happens(rng, risk), "yes", "no")
    return pd.DataFrame(
        {"defaulted": defaulted, "purpose": purpose, "rate": rate, "fico": fico, "inquiries": inquiries}
    )


def as_csv(table):
    return table.to_csv(index=False, float_format="%g", na_rep="NA", lineterminator="\n")


if __name__ == "__main__":
    for make in (credit, loans):
        Path(__file__).with_name(f"{make.__name__}.csv").write_text(as_csv(make()))
