"""Dask frames: on Dask's threads, and on a cluster of processes that loses one."""

import operator
import os
import signal
import time

import numpy as np
import pandas as pd
import pytest

from rbridge_trees.scanning import parts
from rbridge_trees.scanning.sources import as_source
from tests.support import random_tables as tables
from tests.support.clusters import assert_same_trees, dask_cluster
from tests.support.surveys import arrays_of, assert_same_frame, cut_into_parts, kept_rows, surveyed

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")

TABLE = pd.DataFrame({"y": np.arange(40.0), "x": list("abcd") * 10})


def from_parts(tables):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_map(
            lambda at: tables[at], range(len(tables)), meta=tables[0][:0], enforce_metadata=False
        )


def from_file(file):
    """Its second partition is whatever the file then holds."""
    TABLE[20:].to_pickle(file)
    return dd.from_map(lambda at: pd.read_pickle(file) if at else TABLE[:20], [0, 1], meta=TABLE[:0])


@pytest.mark.parametrize("seed", range(5))
def test_random_tables(seed, monkeypatch):
    dice = tables.Dice(17, seed)
    table, score = tables.predictors(dice, n := dice.row_count(300))
    table["y"] = tables.classes(dice, score).mask(dice.mask(n, 0.2))
    monkeypatch.setattr(parts, "PIECE_ROWS", 25)
    assert_same_frame("y ~ .", from_parts(cut_into_parts(dice, table, most=40)), table)


def test_a_partition_without_values_takes_the_type_of_the_others():
    table = TABLE.astype({"x": object})
    table.loc[:19, "x"] = None
    assert_same_frame("y ~ x", from_parts([table[:20], table[20:]]), table)


def test_partitions_that_differ_are_named():
    with pytest.raises(ValueError, match="'x' holds numbers in Partition 1, but text in Partition 0"):
        surveyed("y ~ x", from_parts([TABLE, TABLE.assign(x=1)]))
    with pytest.raises(ValueError, match="Partition 1: The data has no column 'x'"):
        surveyed("y ~ x", from_parts([TABLE, TABLE[["y"]]]))


@pytest.mark.parametrize("later", [TABLE[:19:-1], TABLE[:0]], ids=["reordered", "emptied"])
def test_a_partition_that_changes_is_named(later, tmp_path):
    found = surveyed("y ~ x", from_file(file := tmp_path / "rows"))
    later.to_pickle(file)
    with pytest.raises(ValueError, match="Partition 1 changed between two passes"), found.keep(arrays_of):
        pass


def test_raw_pieces_are_mapped_lazily():
    source = as_source(dd.from_pandas(TABLE.set_axis(range(100, 140)), npartitions=3))
    doubled = source.map(["y"], lambda table: pd.Series(2 * table.vector("y").values), pd.Series(dtype=float))
    assert doubled.compute().to_dict() == {100 + at: 2 * at for at in range(40)}
    assert source.total(["y"], operator.attrgetter("n_rows"), operator.add, "Counting") == 40


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("workers"), n_workers=3) as client:
        yield client


def kill_a_worker_that_holds_rows(client):
    address = max((held := client.has_what()), key=lambda address: len(held[address]))
    assert held[address]
    os.kill(client.run(os.getpid, workers=[address])[address], signal.SIGKILL)


def assert_nothing_stays(client):
    for _ in range(300):
        if not (left := client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.tasks))):
            return
        time.sleep(0.05)
    pytest.fail(f"The cluster still holds {left}.")


@pytest.mark.posix
@pytest.mark.parametrize("engine", ["chaid", "rpart"])
def test_a_cluster_that_loses_a_worker_grows_the_same_trees(engine, client, monkeypatch):
    total, killed = parts.Kept.total, []

    def after_a_loss(kept, *arguments):
        if kept.passes == 1 and not killed:
            killed.append(kill_a_worker_that_holds_rows(client))
        return total(kept, *arguments)

    monkeypatch.setattr(parts.Kept, "total", after_a_loss)
    assert_same_trees(engine, lambda dice, table: from_parts(cut_into_parts(dice, table)), n_tables=4)
    assert killed
    assert_nothing_stays(client)


@pytest.mark.posix
def test_a_lost_partition_that_is_recomputed_otherwise_is_named(client, tmp_path):
    with surveyed("y ~ x", from_file(file := tmp_path / "rows")).keep(arrays_of) as kept:
        assert kept_rows(kept)["0"].tolist() == list(range(40))
        TABLE[:19:-1].to_pickle(file)
        holders = client.who_has(distributed.futures_of(kept.parts)[1:])
        addresses = [address for listed in holders.values() for address in listed]
        for process in client.run(os.getpid, workers=addresses).values():
            os.kill(process, signal.SIGKILL)
        with pytest.raises(ValueError, match="Partition 1 changed between two passes"):
            kept_rows(kept)
    assert_nothing_stays(client)


@pytest.mark.posix
def test_ctrl_c_frees_the_cluster(client):
    driver = os.getpid()

    def interrupt(arrays):
        if arrays["0"][0] == 0:
            os.kill(driver, signal.SIGINT)
        time.sleep(0.5)

    found = surveyed("y ~ x", dd.from_pandas(TABLE, npartitions=4))
    with pytest.raises(KeyboardInterrupt) as held, found.keep(arrays_of) as kept:
        kept.total(interrupt, max, "Waiting")
    assert_nothing_stays(client)
    assert held.tb  # A notebook keeps the traceback too, and with it every frame's variables.
