"""The options that R lacks, beside scikit-learn. Run it small: python -m ci.benchmark.options 5000"""

import sys
from functools import partial

import numpy as np
from scipy.special import ndtri
from sklearn.tree import DecisionTreeRegressor

from rbridge_trees.estimators import RpartRegressor

from .timing import heading, row, seconds, shown

_COLUMNS = 20
_CASES = {
    "monotonic_cst": {"monotonic_cst": [1, 0, 1] + [0] * (_COLUMNS - 3)},
    "max_leaf_nodes=32": {"max_leaf_nodes": 32},
    "max_leaf_nodes=1000": {"max_leaf_nodes": 1000},
    'max_features="sqrt"': {"max_features": "sqrt"},
    'splitter="random"': {"splitter": "random"},
    "min_weight_fraction_leaf=0.001": {"min_weight_fraction_leaf": 0.001},
}


def options_beside_scikit_learn(seed, rows=100_000):
    """Each is timed with R's surrogates and competitors, and without: scikit-learn finds neither."""
    columns = "scikit-learn", "Python", "Ratio", "Without surrogates", "Ratio"
    heading(f"Options beside scikit-learn, on {rows:,} rows", "Option", *columns)
    rng = np.random.default_rng(seed)
    # Normal quantiles, which stay distinct in scikit-learn's float32.
    values = ndtri((np.arange(rows) + 0.5) / rows).astype(np.float32).astype(float)
    x = np.column_stack([rng.permutation(values) for _ in range(_COLUMNS)])
    signal = x[:, 0] + np.sin(2 * x[:, 1]) + 0.8 * x[:, 2] * (x[:, 3] > 0) + 0.4 * np.abs(x[:, 4])
    y, weights = signal + rng.normal(size=rows), rng.uniform(0.2, 3, rows)
    for name, options in _CASES.items():
        _time(name, options, x, y, weights if "weight" in name else None)
    _time("three outputs", {}, x, np.column_stack([y, x[:, 5:7] + rng.normal(size=(rows, 2))]))
    # Absolute errors often tie exactly, unless the rows are weighted and the nodes are large.
    _time("absolute_error, weighted, depth 8", {"criterion": "absolute_error"}, x, y, weights, depth=8)


def _time(name, options, *data, depth=30):
    peer = DecisionTreeRegressor(
        max_depth=depth, min_samples_split=20, min_samples_leaf=7, random_state=1, **options
    )
    their_time, cells = seconds(partial(peer.fit, *data)), []
    for lean in ({}, {"maxsurrogate": 0, "maxcompete": 0}):
        estimator = RpartRegressor(cp=0, maxdepth=depth, random_state=1, **options, **lean)
        time = seconds(partial(estimator.fit, *data))
        np.testing.assert_allclose(estimator.predict(data[0]), peer.predict(data[0]), rtol=1e-9, atol=1e-9)
        cells += [shown(time), f"{their_time / time:.1f}"]
    row(name, shown(their_time), *cells)


if __name__ == "__main__":
    options_beside_scikit_learn(0, int(sys.argv[1]))
