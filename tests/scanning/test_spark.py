"""Spark frames, on a local session."""

import datetime as dt
import decimal
import operator
import os
import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rbridge_trees import monitor, predict, rpart
from tests.support.clusters import assert_same_trees, spark_session
from tests.support.surveys import arrays_of, assert_same_frame, kept_rows, surveyed

PENGUINS = Path(__file__).parents[2] / "docs/examples/penguins.csv"


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with spark_session(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def spark(session):
    """The session, which must be left as it was found."""
    settings = session.conf.getAll
    yield session
    assert session.conf.getAll == settings
    assert session.sparkContext._jsc.getPersistentRDDs().isEmpty()


def numbered(spark, n_parts=2):
    return spark.range(0, 40, 1, n_parts).selectExpr("double(id) as y", "string(id % 3) as x")


def test_every_type_of_column(spark):
    table = pa.table(
        {
            "y": [1.5, None, 2.0, 7.0],
            "a.b `c`": [None, None, "b", "A"],
            "whole": [1, None, 2**40, 0],
            "yes": [True, None, False, True],
            "day": [dt.date(2020, 2, 29), None, dt.date(1500, 1, 1), dt.date(2021, 1, 1)],
            "time": [dt.datetime(2020, 1, 1, hour, tzinfo=dt.UTC) for hour in range(4)],
            "money": [decimal.Decimal("0.07"), decimal.Decimal("1.10"), None, decimal.Decimal("3.00")],
        }
    )
    assert_same_frame("y ~ .", spark.createDataFrame(table), table)


def test_many_partitions_are_added_in_order_and_some_may_be_empty(spark):
    frame = numbered(spark, n_parts=18).where("y < 5 or y > 12")
    with surveyed("y ~ x", frame).keep(arrays_of, by_row=np.arange(32)) as kept:
        rows = kept_rows(kept)
    assert (rows["0"].tolist(), rows["by_row"].tolist()) == ([*range(5), *range(13, 40)], list(range(32)))


@pytest.mark.posix
def test_the_folder_that_cached_rows_spill_to_is_private(spark):
    (folder,) = Path(spark.conf.get("spark.local.dir")).glob("blockmgr-*")
    folder.chmod(0o755)
    with surveyed("y ~ x", numbered(spark)).keep(arrays_of):
        assert folder.stat().st_mode & 0o777 == 0o700


def test_a_partition_that_changes_is_named(spark, tmp_path):
    def until_the_file_exists(batches):
        return (batch for batch in batches if batch["y"][0].as_py() < 20 or not (tmp_path / "late").exists())

    found = surveyed("y ~ x", numbered(spark).mapInArrow(until_the_file_exists, "y double, x string"))
    (tmp_path / "late").touch()
    with pytest.raises(ValueError, match=r"^Partition 1 changed between two passes"), found.keep(arrays_of):
        pass


@pytest.mark.posix
def test_a_lost_worker_an_error_and_ctrl_c(spark, tmp_path):
    driver = os.getpid()

    def die_once(arrays):
        if arrays["0"][0] and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return arrays["0"].sum()

    def fail(arrays):
        return 1 // (int(arrays["0"][0]) - 20)

    def interrupt(arrays):
        if not arrays["0"][0]:
            os.kill(driver, signal.SIGINT)
        time.sleep(30)
        (tmp_path / "finished").touch()

    with pytest.raises(KeyboardInterrupt), surveyed("y ~ x", numbered(spark)).keep(arrays_of) as kept:
        assert kept.total(die_once, operator.add, "Adding") == sum(range(40)) and (tmp_path / "died").exists()
        with pytest.raises(ZeroDivisionError, match=r"^Partition 1: "):
            kept.total(fail, max, "Failing")
        kept.total(interrupt, max, "Waiting")
    while spark.sparkContext.statusTracker().getActiveJobsIds():
        time.sleep(0.1)
    assert not (tmp_path / "finished").exists()


def test_a_fit_is_used_where_the_rows_lie(spark):
    table = pd.read_csv(PENGUINS).rename(columns={"bill_len": "bill.len"})
    fit, frame = (
        rpart("species ~ . - year", table, xval=0),
        spark.createDataFrame(pa.table(table)).coalesce(1),
    )
    scored = predict(fit, frame, type="class").toArrow()
    assert scored.column_names == [*table.columns, "prediction"]
    assert scored["prediction"].to_pylist() == predict(fit, table, type="class").tolist()
    assert str(monitor(fit, frame, by="year")) == str(monitor(fit, table, by="year"))


@pytest.mark.parametrize("engine", ["chaid", "rpart"])
def test_spark_grows_the_same_trees(engine, spark):
    def as_frame(dice, table):
        return spark.createDataFrame(pa.Table.from_pandas(table)).coalesce(2)

    assert_same_trees(engine, as_frame, n_tables=2, has_categories=False)
