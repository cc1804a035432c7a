"""The command beside the Rscript that does the same, from starting the process to its last line."""

import subprocess
import sys
import tempfile
from pathlib import Path

from r_reference import run_r

from .tables import synthetic
from .timing import heading, ratio_row, seconds

_R_FIT = (
    """library(rpart); f <- rpart(y ~ ., read.csv("data.csv")); print(f); printcp(f); saveRDS(f, "f.rds")"""
)
_R_PREDICT = """library(rpart); d <- read.csv("data.csv"); d$prediction <- predict(readRDS("f.rds"), d)
write.csv(d, "scored.csv", row.names = FALSE)"""


def command_beside_rscript(seed):
    heading("The command, on a CSV file", "Command", "Rows", "Rscript", "Python", "Ratio")
    rscript = Path(run_r('R.home("bin")')) / "Rscript"
    for rows in (1000, 200_000):
        with tempfile.TemporaryDirectory() as folder:
            synthetic(rows, decimals=4, seed=seed).to_csv(Path(folder) / "data.csv", index=False)
            for code, *arguments in [
                (_R_FIT, "fit", "data.csv", "y ~ .", "--save", "f.json"),
                (_R_PREDICT, "predict", "f.json", "data.csv", "--out", "scored.csv"),
            ]:
                ours = _seconds(folder, sys.executable, "-m", "rbridge_trees", *arguments)
                ratio_row((arguments[0], f"{rows:,}"), ours, _seconds(folder, rscript, "-e", code))


def _seconds(folder, *command):
    return seconds(lambda: subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL))
