"""Fits on data in parts, beside Spark MLlib's tree. Each runs in a new process. Linux only."""

import contextlib
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import rbridge_trees as rt
from tests.support.clusters import spark_session
from tests.support.traffic import measuring_traffic

from .tables import real
from .timing import heading, ratio_row, row, shown

_NUMBERS = ["month", "day", "dep_time", "sched_dep_time", "dep_delay", "air_time", "distance"]
_TEXT = ["carrier", "origin"]
_RIGHT = " + ".join(_NUMBERS + _TEXT)
_FILE_ROWS, _DEPTH = 1_000_000, 6
_FITS = {
    "regression": {"formula": f"arr_delay ~ {_RIGHT}"},
    "two classes": {"formula": f"late ~ {_RIGHT}"},
}


def beside_mllib(rows=20_000_000):
    heading(f"{rows:,} flights in Parquet, depth {_DEPTH}, no folds", "Fit", "From", "MLlib", "Ours", "Ratio")
    with tempfile.TemporaryDirectory() as folder:
        files = _write_flights(Path(folder), rows)
        for name, arguments in _FITS.items():
            arguments = arguments | {"maxdepth": _DEPTH, "cp": 0, "xval": 0}
            theirs, on_spark = _in_new_process("_on_spark", files, arguments)
            ratio_row((name, "`scan`"), _in_new_process("_scanned", files, arguments)["seconds"], theirs)
            ratio_row((name, "local Spark"), on_spark, theirs)


def growth_with_the_rows(sizes=(20_000_000, 200_000_000)):
    heading("`scan` with R's defaults", "Fit", "Rows", "Time", "Peak memory", "Passes", "Largest reply")
    with tempfile.TemporaryDirectory() as folder:
        files = _write_flights(Path(folder), max(sizes))
        for name, arguments in _FITS.items():
            for rows in sizes:
                found = _in_new_process("_scanned", files[: rows // _FILE_ROWS], arguments | {"seed": 1})
                memory, reply = f"{found['peak'] / 2**20:,.0f} MB", f"{found['reply'] / 2**20:.1f} MB"
                row(name, f"{rows:,}", shown(found["seconds"]), memory, str(found["passes"]), reply)


def _write_flights(folder, rows):
    """The complete flights, drawn again and again at random."""
    flights = real("flights", as_text=True)[["arr_delay", "late", *_NUMBERS, *_TEXT]].dropna()
    table, rng, files = pa.Table.from_pandas(flights, preserve_index=False), np.random.default_rng(0), []
    for start in range(0, rows, _FILE_ROWS):
        files.append(str(folder / f"part-{start // _FILE_ROWS}.parquet"))
        pq.write_table(table.take(rng.integers(0, len(table), min(_FILE_ROWS, rows - start))), files[-1])
    return files


def _in_new_process(function, *arguments):
    code = f"import json, {__name__} as m; print(json.dumps(m.{function}(*{arguments!r})))"
    done = subprocess.run([sys.executable, "-c", code], check=True, stdout=subprocess.PIPE, text=True)
    return json.loads(done.stdout.splitlines()[-1])


def _timed(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _scanned(files, arguments):
    rt.rpart(data=rt.scan(files[:2]), **arguments)  # This loads or compiles the kernels.
    with measuring_traffic() if "seed" in arguments else contextlib.nullcontext([]) as traffic:
        seconds = _timed(lambda: rt.rpart(data=rt.scan(files), **arguments))
    peak = 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return {"seconds": seconds, "peak": peak, "passes": len(traffic), "reply": max(traffic, default=0)}


def _on_spark(files, arguments):
    """MLlib's time and ours, in one session. Both include reading the files, after a first fit on two."""
    from pyspark.ml import Pipeline, classification, feature, regression

    settings = {"spark.master": "local[*]", "spark.driver.memory": "8g", "spark.driver.extraJavaOptions": ""}
    response = arguments["formula"].split()[0]
    text = [*_TEXT, *[response] * (response == "late")]
    tree = classification.DecisionTreeClassifier if response == "late" else regression.DecisionTreeRegressor
    with spark_session(Path(files[0]).parent / "spark", settings) as spark:
        stages = [
            feature.StringIndexer(inputCols=text, outputCols=[f"{name}_code" for name in text]),
            feature.VectorAssembler(
                inputCols=[*_NUMBERS, *(f"{name}_code" for name in _TEXT)], outputCol="features"
            ),
            tree(labelCol=response + "_code" * (response in text), maxDepth=_DEPTH, maxBins=256),
        ]
        fits = Pipeline(stages=stages).fit, lambda frame: rt.rpart(data=frame, **arguments)
        for fit in fits:
            fit(spark.read.parquet(*files[:2]))
        return [_timed(lambda fit=fit: fit(spark.read.parquet(*files))) for fit in fits]
