"""Time and memory on wide sparse matrices. Linux only. Small: python -m ci.benchmark.sparse 5000"""

import re
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.preprocessing import OneHotEncoder, normalize
from sklearn.tree import DecisionTreeClassifier

from rbridge_trees.estimators import ChaidClassifier, RpartClassifier

from .timing import heading, row, shown

_LEVELS = (3, 7, 20, 50, 120, 300, 500, 1000, 1000, 2000)
_WORDS, _WORDS_IN_A_TEXT = 20_000, 60
_MODELS = {
    "RpartClassifier": RpartClassifier(),
    "ChaidClassifier": ChaidClassifier(),
    "scikit-learn": DecisionTreeClassifier(max_depth=30, min_samples_split=20, min_samples_leaf=7),
}


def sparse_input(rows=100_000):
    heading("Sparse input", "Matrix", "Model", "Leaves", "Time", "Memory added", "Sparse size", "Dense size")
    for kind, model in product(("one-hot", "word counts", "word frequencies"), _MODELS):
        with ProcessPoolExecutor(1, max_tasks_per_child=1) as fresh:
            row(kind, model, *fresh.submit(_measure, kind, model, rows).result())


def _matrix(kind, rows, generator):
    def draw(levels, size):
        chances = 1 / np.arange(1, levels + 1)
        return generator.choice(levels, size, p=chances / chances.sum())

    if kind == "one-hot":
        return OneHotEncoder().fit_transform(np.column_stack([draw(levels, rows) for levels in _LEVELS]))
    texts = np.arange(rows).repeat(_WORDS_IN_A_TEXT)
    counts = csr_matrix((np.ones(len(texts)), (texts, draw(_WORDS, len(texts)))), (rows, _WORDS))
    return counts if kind == "word counts" else normalize(counts)


def _measure(kind, name, rows):
    warnings.simplefilter("ignore")
    generator = np.random.default_rng(0)
    X, model = _matrix(kind, rows, generator), _MODELS[name]
    signal = (X > 0) @ generator.normal(size=X.shape[1])
    y = signal + generator.normal(0, signal.std() / 2, rows) > np.median(signal)
    model.fit(X[:3000], y[:3000])
    Path("/proc/self/clear_refs").write_text("5")  # This resets the peak.
    before, start = _status("VmRSS"), time.perf_counter()
    model.fit(X, y)
    taken, sizes = time.perf_counter() - start, (X.data.nbytes + X.indices.nbytes, 8 * rows * X.shape[1])
    megabytes = (f"{size / 2**20:,.0f} MB" for size in (_status("VmHWM") - before, *sizes))
    return str(model.get_n_leaves()), shown(taken), *megabytes


def _status(name):
    return 1024 * int(re.search(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


if __name__ == "__main__":
    sparse_input(*map(int, sys.argv[1:]))
