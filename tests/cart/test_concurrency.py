import multiprocessing
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.cart import problem
from rbridge_trees.rlang.formulas.model_frame import model_frame


def figures(n_jobs):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(3000, 4)).round(1), columns=list("yabc"))
    data["a"] = (data["a"] + data["y"]).mask(rng.random(3000) < 0.1)
    fit = rt.rpart("y ~ .", data, cp=0.001, seed=1, n_jobs=n_jobs)
    return fit.cptable.to_numpy().tobytes(), fit.splits.to_numpy().tobytes(), fit.where.tolist()


def test_results_are_identical_for_any_n_jobs_and_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(figures, [2, 3, 16, -1, None])) == [figures(1)] * 5


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_forked_workers_fit_after_the_parent_has():
    expected = figures(2)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(figures, [2, 2]).get(timeout=120) == [expected] * 2


def test_ctrl_c_stops_a_fit_that_would_take_hours():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(
        {"y": rng.integers(0, 5, 5000).astype(str), "g": rng.integers(0, 32, 5000).astype(str)}
    )
    rt.rpart("y ~ g", data.assign(g=data["g"].str[0]))  # Compiles.
    before = set(threading.enumerate())
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        rt.rpart("y ~ g", data, xval=1000)
    for thread in set(threading.enumerate()) - before:
        thread.join(timeout=60)
        assert not thread.is_alive()


def test_threads_that_ask_at_once_get_the_same_sorter(monkeypatch):
    """Kernels read the columns' addresses from it, and a second one would have none."""
    both_inside, real = threading.Barrier(2, timeout=30), problem.Sorter

    def made_together(*arguments):
        both_inside.wait()
        return real(*arguments)

    monkeypatch.setattr(problem, "Sorter", made_together)
    prepared = problem.prepare(model_frame("y ~ x", {"y": [1.0, 2.0], "x": [3.0, 4.0]}))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: prepared.sorter, range(2))
    assert first is second is prepared.sorter
