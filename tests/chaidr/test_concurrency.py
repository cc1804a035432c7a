import multiprocessing
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from rbridge_trees import chaid
from rbridge_trees.chaidr import passes, search

FORMULA = "kind ~ x + group + grade"


@pytest.fixture
def large(table, monkeypatch):
    """Enough rows for threads to overlap."""
    for module in (passes, search):
        monkeypatch.setattr(module, "WORTH_THREADS", 0)
    return table.iloc[np.arange(200_000) % len(table)]


def nodes_of(data):
    return chaid(FORMULA, data).nodes


def test_n_jobs_changes_nothing(large):
    weights = np.linspace(0.5, 2, len(large))
    fits = [chaid("amount ~ x + group + grade", large, weights, n_jobs=n).nodes for n in (1, 2, 5)]
    assert fits[0] == fits[1] == fits[2]


def test_searching_a_level_in_batches_changes_nothing(table, monkeypatch):
    whole = nodes_of(table)
    monkeypatch.setattr(search, "_MOST_CELLS", 1)
    assert nodes_of(table) == whole


def test_a_used_fit_pickles(table):
    fit = chaid(FORMULA, table)
    predicted = fit.predict(table)
    assert pickle.loads(pickle.dumps(fit)).predict(table).equals(predicted)


SCRIBBLER = """
import contextlib, sys, threading, warnings
import numpy as np, pandas as pd
from rbridge_trees import chaid

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
x = rng.normal(size=100_000)
data = pd.DataFrame({"x": x, "y": x + rng.normal(size=len(x)) > 0}, copy=False)
assert np.shares_memory(x, data["x"].to_numpy())
fit, clean, stop = chaid("y ~ x", data), x.copy(), threading.Event()

def scribble():
    while not stop.is_set():
        x[1::2] = np.nan
        x[:] = clean

sys.setswitchinterval(1e-5)
threading.Thread(target=scribble, daemon=True).start()
for _ in range(40):
    with contextlib.suppress(ValueError, IndexError):
        chaid("y ~ x", data, n_jobs=1)
        chaid("y ~ x", data, weights=np.full(len(x), 2.0), n_jobs=1)
        fit.predict(data)
stop.set()
"""


def test_another_thread_writing_to_a_predictor_causes_no_crash():
    assert subprocess.run([sys.executable, "-c", SCRIBBLER], timeout=300).returncode == 0


def test_concurrent_callers(large):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(nodes_of, [large] * 3)) == [nodes_of(large)] * 3


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_worker(large):
    expected = nodes_of(large)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(nodes_of, [large]).get(120) == expected


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs signals")
def test_ctrl_c_ends_the_threads_of_an_endless_fit(table):
    chaid("band ~ x", table)  # Compiling cannot be cancelled.
    before = set(threading.enumerate())
    threading.Timer(0.5, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        chaid("band ~ x + group", table, epsilon=0, max_iter=2**31 - 1)
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


@pytest.mark.parametrize("sizes", [(1, 2, 2, 4, 16), (256, 1, 3), (300, 5, 51, 2), (3,) * 20])
@pytest.mark.parametrize("n_jobs", [1, 3])
def test_counting_by_joint_codes_changes_nothing(monkeypatch, sizes, n_jobs):
    rng = np.random.default_rng(len(sizes))
    codes = {f"x{at}": rng.integers(0, size, 3000) for at, size in enumerate(sizes)}
    data = pd.DataFrame(
        {
            name: pd.Categorical(of, range(size), True)
            for (name, of), size in zip(codes.items(), sizes, strict=True)
        }
    )
    data["y"] = pd.Categorical(sum(of >= of.mean() for of in codes.values()) + rng.integers(0, 2, 3000))
    plain = chaid("y ~ .", data, max_compete=20, min_segment=50).nodes
    for name in ("_FEWEST_JOINT", "_WORTH_JOINT", "WORTH_THREADS"):
        monkeypatch.setattr(passes, name, 0)
    assert len(plain) > 3
    assert chaid("y ~ .", data, max_compete=20, min_segment=50, n_jobs=n_jobs).nodes == plain
