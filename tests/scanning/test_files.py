"""scan: which files it reads, how it reads text, and what it says of faults."""

import errno
import gzip
import operator
import os
import signal
import tempfile
import threading
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rbridge_trees import read_table, scan
from rbridge_trees.scanning import on_files, parts
from rbridge_trees.scanning.sources import as_source
from tests.support.surveys import arrays_of, assert_same_frame, kept_rows, surveyed, written
from tests.support.traffic import measuring_traffic

TABLE = pd.DataFrame({"y": np.arange(12.0), "x": list("abcabcabcabd")})
THIRDS = [TABLE[:4], TABLE[4:8], TABLE[8:]]


def test_files_go_in_natural_order_and_a_list_in_its_own(tmp_path):
    written(tmp_path, [TABLE] * 11)
    for hidden in ("_SUCCESS", ".part-0.parquet.crc"):
        (tmp_path / hidden).write_text("x")
    ordered = tuple(tmp_path / f"part-{number}.parquet" for number in range(11))
    assert scan(tmp_path).files == scan(str(tmp_path / "*")).files == ordered
    assert scan([ordered[3], tmp_path / "part-1*"]).files == (ordered[3], ordered[1], ordered[10])


def test_hive_folders_give_columns(tmp_path):
    table = TABLE.assign(year=[9] * 6 + [10] * 6, town=["a/b c"] * 3 + [None] * 3 + ["é"] * 6)
    pq.write_to_dataset(pa.Table.from_pandas(table), tmp_path, ["year", "town"])
    table = pd.concat([table[3:6], table[:3], table[6:]])  # The folder for a missing value sorts first.
    assert_same_frame("y ~ .", scan(tmp_path), table)
    assert_same_frame("year ~ town", scan(tmp_path / "year=*" / "*" / "*.parquet"), table)
    assert_same_frame("y ~ .", scan(tmp_path, factors="year"), table.astype({"year": "category"}))


def test_a_pandas_index_is_no_column(tmp_path):
    TABLE.set_axis(list("mnopqrstuvwx")).to_parquet(tmp_path / "a.parquet")
    TABLE.to_csv(tmp_path / "b.csv")
    assert_same_frame("y ~ .", scan(tmp_path), pd.concat([TABLE, TABLE]))


def test_only_the_columns_needed_are_read(tmp_path):
    data = scan(
        written(tmp_path, [THIRDS[0].assign(extra=[[1]] * 4), THIRDS[1].assign(extra="a"), THIRDS[2]])
    )
    assert_same_frame("y ~ x", data, TABLE)


def test_empty_parts_are_fine(tmp_path):
    written(tmp_path, [TABLE[:0], TABLE, pd.DataFrame()])
    (tmp_path / "a.csv").write_text("")
    (tmp_path / "b.csv").write_text("y,x\n")
    assert_same_frame("y ~ .", scan(tmp_path), TABLE)
    for name in ("part-0.parquet", "a.csv", "b.csv"):
        with pytest.raises(ValueError, match="The data has no rows"):
            surveyed("y ~ x", scan(tmp_path / name))


def test_what_scan_cannot_name(tmp_path):
    with pytest.raises(FileNotFoundError, match="There is no file in"):
        scan(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"No file matches .*\*\.csv"):
        scan(tmp_path / "*.csv")
    with pytest.raises(ValueError, match="local and mounted disks"):
        scan("s3://loans/2024")
    written(tmp_path, THIRDS)
    with pytest.raises(ValueError, match="temp_dir must be a folder"):
        scan(tmp_path, temp_dir=tmp_path / "absent")
    with pytest.raises(ValueError, match="scan reads every row"):
        scan(tmp_path, rows=5)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(ValueError, match="is a Delta table"):
        scan(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "y;x;when\n1,5;a;2020-01-02\n2;b;2020-01-03\n3,25;NA;\n4;;2021-05-06\n1.234,5;c;2020-01-02\n",
        "A title\n\ny\tx\tok\n1\t\tTRUE\n2\t\tFALSE\n\n3\t\tNA\n4.5\tlate\tTRUE\n\t\t\n",
        'y,x,,\n1,"two\nlines",,\n2,b,,\n0.1234567890123456789,b,,\n',
        "y,x\n1,13/01/2020\n2,14/01/2020\n3,01/02/2020\n",
    ],
)
def test_text_is_read_as_read_table_reads_it(text, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PIECE_ROWS", 2)
    (file := tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode()))
    assert_same_frame("y ~ .", scan(file), read_table(file))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("1 2 3 n/a", r"a\.csv, line 5, column 'x': 'n/a' is not a number.*--na 'n/a'"),
        ("? ? 3 4", r"'x' holds numbers in .*a\.csv, but text further up"),
        ("F F T F", r"'x' holds booleans in .*a\.csv, but text further up"),
        ("13/01/2020 14/01/2020 01/13/2020", r"a\.csv, line 4, column 'x': '01/13/2020' is not a date"),
    ],
)
def test_a_type_that_changes_late_in_a_file(cells, message, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PIECE_ROWS", 2)
    (file := tmp_path / "a.csv").write_text("y,x\n" + "".join(f"1,{cell}\n" for cell in cells.split()))
    with pytest.raises(ValueError, match=message):
        surveyed("y ~ x", scan(file))
    assert_same_frame("y ~ x", scan(file, text="x"), read_table(file, text="x"))


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (THIRDS[2].drop(columns="x"), r"part-2\.parquet has no column 'x', but .*part-0\.parquet has"),
        (THIRDS[2].assign(z=1), r"part-0\.parquet has no column 'z', but .*part-2\.parquet has"),
        (THIRDS[2].assign(x=1), r"'x' holds numbers in .*part-2\.parquet, but text in .*part-0\.parquet"),
        (THIRDS[2].assign(y=True), r"'y' holds booleans in .*part-2\.parquet, but numbers in"),
        (THIRDS[2].assign(x=[[1]] * 4), r"part-2\.parquet: 'x' holds list"),
    ],
)
def test_parts_that_differ_are_named(last, message, tmp_path):
    with pytest.raises((ValueError, TypeError), match=message):
        surveyed("y ~ .", scan(written(tmp_path, [*THIRDS[:2], last])))


def test_orders_that_contradict_each_other_are_named(tmp_path):
    tables = [TABLE.assign(x=pd.Categorical(TABLE["x"], list(each), True)) for each in ("abcd", "bacd")]
    with pytest.raises(ValueError, match=r"b < a < c < d in .*part-1\.parquet, but a < b < c < d in"):
        surveyed("y ~ x", scan(written(tmp_path, tables)))


@pytest.mark.parametrize(
    "damage", [lambda it: it[:-20], lambda it: b"", lambda it: it[:4] + bytes(40) + it[44:]]
)
def test_a_corrupt_file_is_named(damage, tmp_path):
    file = written(tmp_path, THIRDS) / "part-1.parquet"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(ValueError, match=r"part-1\.parquet cannot be read as Parquet"):
        surveyed("y ~ x", scan(tmp_path))


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_a_file_that_changes_between_passes_is_named(ending, tmp_path):
    found = surveyed("y ~ x", scan(written(tmp_path, THIRDS, ending)))
    getattr(TABLE, f"to_{ending}")(tmp_path / f"part-1.{ending}", index=False)
    with (
        pytest.raises(ValueError, match=rf"part-1\.{ending} changed between two passes"),
        found.keep(arrays_of),
    ):
        pass


def test_a_change_that_keeps_the_size_and_the_time_is_found(tmp_path):
    file = written(tmp_path, THIRDS, "csv") / "part-1.csv"
    found, before = surveyed("y ~ x", scan(tmp_path)), file.stat()
    THIRDS[1][::-1].to_csv(file, index=False)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(ValueError, match=r"part-1\.csv changed between two passes"):
        found.gathered()


def test_an_error_in_a_pass_keeps_its_type_and_names_the_part(tmp_path):
    def fail_on_five(arrays):
        if 5 in arrays["0"]:
            raise ZeroDivisionError("five")

    found = surveyed("y ~ x", scan(written(tmp_path, THIRDS)))
    with found.keep(arrays_of) as kept, pytest.raises(ZeroDivisionError, match=r"part-1\.parquet: five"):
        kept.total(fail_on_five, max, "Failing")


def test_results_are_added_in_order_and_few_wait(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PIECE_ROWS", 1)
    started, ahead = [], []

    def slow_at_first(arrays):
        started.append(first := arrays["0"][0])
        if first == 0:
            time.sleep(0.2)
            ahead.append(len(started))
        return [first]

    with (
        surveyed("y ~ x", scan(written(tmp_path, THIRDS))).keep(arrays_of) as kept,
        measuring_traffic() as traffic,
    ):
        assert kept.total(slow_at_first, operator.iadd, "Listing") == list(range(12))
    assert ahead[0] <= 4 and kept.passes == 1 and 0 < traffic[0] < 200


def test_raw_pieces_are_totalled_and_mapped(tmp_path):
    source = as_source(scan(written(tmp_path, THIRDS)))
    assert source.total(["y"], lambda table: table.vector("y").values.sum(), operator.add, "Adding") == 66
    results = source.map(["x"], lambda table: pd.Series(table.vector("x").levels), None)
    assert ["".join(each) for each in results] == ["abc", "abc", "abcd"]


@pytest.fixture
def temporary_files(monkeypatch):
    made, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **given: made.append((make(**given), given)) or made[-1][0]
    )
    return made


@pytest.mark.posix
def test_kept_rows_are_private_and_nameless(tmp_path, temporary_files):
    (folder := tmp_path / "kept").mkdir()
    with surveyed("y ~ x", scan(written(tmp_path / "data", THIRDS), temp_dir=folder)).keep(arrays_of) as kept:
        ((file, given),) = temporary_files
        status = os.fstat(file.fileno())
        assert (status.st_mode & 0o077, status.st_nlink, given["dir"]) == (0, 0, folder)
        assert kept_rows(kept)["0"].tolist() == list(range(12))
    assert file.closed


def test_a_full_disk_says_what_to_do(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(on_files._KeptInFile, "write", full)
    found = surveyed("y ~ x", scan(written(tmp_path, THIRDS)))
    with pytest.raises(OSError, match=r"no room for the coded rows.*temp_dir"), found.keep(arrays_of):
        pass


@pytest.mark.posix
def test_ctrl_c_stops_the_reading_and_removes_the_kept_rows(tmp_path, monkeypatch, temporary_files):
    monkeypatch.setattr(parts, "PIECE_ROWS", 1)
    coded, is_over = [], threading.Event()

    def interrupt(frame, by_row):
        coded.append(threading.current_thread())
        if frame.response[0].values[0] == 0:
            os.kill(os.getpid(), signal.SIGINT)
        is_over.wait(30)
        return arrays_of(frame, by_row)

    found = surveyed("y ~ x", scan(written(tmp_path, THIRDS)))
    with pytest.raises(KeyboardInterrupt), found.keep(interrupt):
        pass
    is_over.set()
    for thread in coded:
        thread.join(30)
    assert len(coded) <= 2 and temporary_files[0][0].closed
