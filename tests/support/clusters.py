"""A Dask cluster of several processes and a local Spark session, both on the loopback interface only."""

import contextlib
import os
import shutil
import subprocess
import sys
import warnings

import pytest

LOOPBACK = "127.0.0.1"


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
        patch.setenv("PYTHONPATH", os.pathsep.join([os.getcwd(), *sys.path]))
        session = pyspark.sql.SparkSession.builder.config(map=settings).getOrCreate()
        gateway = pyspark.SparkContext._gateway
        try:
            yield session
        finally:
            session.stop()
            gateway.shutdown()
            gateway.proc.stdin.close()  # The JVM ends with its input.
            gateway.proc.wait(30)
            pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None
