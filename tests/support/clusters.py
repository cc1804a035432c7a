"""A Dask cluster of several processes and a local Spark session, both on the loopback interface only."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import warnings
from functools import partial

import pytest

import rbridge_trees
from tests.support import random_tables as tables
from tests.support.chaid_scans import large_path
from tests.support.rpart_scans import on_parts

LOOPBACK = "127.0.0.1"
FEW_PASSES = {"small_node_rows": 0, "pass_bytes": 10**7, "most_values": 64, "ranges": 32, "most_slices": 256}


@contextlib.contextmanager
def dask_cluster(folder, n_workers=2):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host=LOOPBACK,
            dashboard_address=f"{LOOPBACK}:0",  # Where the scheduler answers HTTP, even without a dashboard.
            scheduler_kwargs={"dashboard": False},
            worker_dashboard_address=None,
            local_directory=str(folder),
            silence_logs="CRITICAL",
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@contextlib.contextmanager
def spark_session(folder, other_settings=None):
    pyspark = pytest.importorskip("pyspark")
    if not shutil.which("java") or subprocess.run(["java", "-version"], capture_output=True).returncode:
        pytest.skip("Spark needs Java, which is not installed")
    if os.name != "posix":
        pytest.skip("Spark needs Hadoop's tools on Windows")
    settings = {
        "spark.master": "local[2, 2]",  # Two threads, and a second try for each task.
        "spark.driver.host": LOOPBACK,
        "spark.driver.bindAddress": LOOPBACK,
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # It starts sooner.
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.local.dir": str(folder),
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.sql.shuffle.partitions": "3",
    } | (other_settings or {})
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "PySpark does not yet")
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
        on_ctrl_c = signal.getsignal(signal.SIGINT)  # Spark leaves its own behind.
        session = pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate()
        gateway = pyspark.SparkContext._gateway
        try:
            yield session
        finally:
            signal.signal(signal.SIGINT, on_ctrl_c)
            session.stop()
            gateway.shutdown()
            gateway.proc.stdin.close()  # The JVM ends with its input.
            gateway.proc.wait(30)
            pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None


def assert_same_trees(engine, as_frame, n_tables, has_categories=True):
    """Random tables, on the path for large ones. `as_frame(dice, table)` puts a table on the cluster."""
    for seed in range(n_tables):
        dice = tables.Dice(18, seed)
        table, score = tables.predictors(dice, 600)
        table["y"] = tables.amounts(dice, score) if seed % 2 else tables.classes(dice, score)
        if not has_categories:
            table = table.astype(dict.fromkeys(table.select_dtypes("category"), object))
        options = {"seed": seed, "maxdepth": 3} if engine == "rpart" else {"max_depth": 2}
        grow = partial(getattr(rbridge_trees, engine), "y ~ .", **options)
        with large_path(gathers_nodes=False) if engine == "chaid" else on_parts(**FEW_PASSES):
            fit = grow(as_frame(dice, table))
        comparison = rbridge_trees.compare(fit, grow(table), table)
        assert comparison.matches, comparison
