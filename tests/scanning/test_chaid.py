"""chaid on data in parts. ci/random_scans.py runs many more of the random tables."""

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from tests.support.chaid_scans import assert_same_fit, check_chaid, in_files, large_path
from tests.support.traffic import measuring_traffic
from tests.support.using import loans

TABLE = loans()
RIGHT = "income + age + region + owner"


@pytest.fixture
def both(tmp_path):
    """A call's fit on the large path, and in memory."""

    def fit(formula, table, gathers_nodes=True, **options):
        files = in_files(table, tmp_path, [0, 1, len(table) // 3, len(table) - 2])
        with large_path(gathers_nodes):
            return rt.chaid(formula, files, **options), rt.chaid(formula, table, **options)

    return fit


@pytest.mark.parametrize("seed", [*range(20), 138, 438])
def test_random_tables(seed):
    check_chaid(seed)


def test_a_small_table_is_fitted_in_memory_to_the_bit(tmp_path):
    files = in_files(TABLE, tmp_path, [100, 500])
    found, expected = (rt.chaid(f"amount ~ {RIGHT}", data, "weight") for data in (files, TABLE))
    assert found.nodes == expected.nodes
    assert_same_fit(found, expected)


@pytest.mark.parametrize("options", [{}, {"freq": "count"}, {"weights": "count", "method": "exhaustive"}])
def test_counts_give_the_fit_to_the_bit(options, both):
    found, expected = both(f"grade ~ {RIGHT}", TABLE, gathers_nodes=False, **options)
    assert found.nodes == expected.nodes and len(found.nodes) > 5 and not found.rounding_nodes


def test_other_sums_do_not_depend_on_the_parts(tmp_path):
    with large_path(gathers_nodes=False):
        one, other = (
            rt.chaid(f"amount ~ {RIGHT}", in_files(TABLE, tmp_path / str(len(cuts)), cuts), "weight")
            for cuts in ([], [7, 8, 333, 801])
        )
    assert one.nodes == other.nodes


@pytest.mark.filterwarnings("ignore:All the values")
@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"n_bins": 400}])
def test_bins_are_exact_at_any_scale(options, both):
    rng, n = np.random.default_rng(0), 3000
    columns = {
        "neighbours": 1 + rng.integers(0, 2000, n) * 2.0**-52,
        "wide": rng.normal(size=n) * 10.0 ** rng.integers(-300, 300, n),
        "infinite": rng.choice([-np.inf, -0.0, 0.0, 5e-324, np.inf, np.nan], n),
        "lumpy": np.where(rng.random(n) < 0.95, 0, rng.normal(size=n) ** 2),
        "constant": np.full(n, 2.5),
        "blank": np.full(n, np.nan),
    }
    table = pd.DataFrame(columns).assign(y=rng.random(n) < 0.5, w=rng.gamma(0.2, size=n))
    found, expected = both("y ~ . - w", table, max_depth=1, **options)
    assert dict(found.predictors) == dict(expected.predictors)


def test_dropped_rows_keep_their_levels_but_not_their_classes(both):
    table = TABLE.assign(owner=True, weight=1.0)
    table.loc[899, ["region", "grade", "owner", "weight"]] = "moon", "z", False, 0.0
    found, expected = both(f"grade ~ {RIGHT}", table, weights="weight")
    assert_same_fit(found, expected)
    assert "moon" in found.predictors["region"].categories and "z" not in found.response.levels


def test_steering_works_on_parts(both):
    options = {"first_variable": "age", "bins": {"income": [0.5, 2], "age": 4}, "max_compete": 2}
    found, expected = both(f"status ~ {RIGHT}", TABLE, **options)
    assert found.nodes == expected.nodes and found.nodes[0].competitors
    assert_same_fit(found, expected)


def test_a_choice_that_rounding_decides_is_listed_unless_the_node_is_small(both, tmp_path):
    table = TABLE.assign(mirror=-TABLE["age"], amount=TABLE["amount"] + TABLE["age"])
    options = {"n_bins": 900, "max_depth": 1, "alpha_merge": 1, "min_child": 1}
    found, expected = both("amount ~ age + mirror", table, **options)
    assert_same_fit(found, expected)
    assert found.rounding_nodes == ()
    found, _ = both("amount ~ age + mirror", table, gathers_nodes=False, **options)
    assert found.rounding_nodes == (1,)
    rt.save(found, tmp_path / "model.json")
    assert rt.load(tmp_path / "model.json").rounding_nodes == (1,)


def test_a_class_that_rounding_decides_is_listed(both):
    table = pd.DataFrame({"y": list("abbb"), "x": 1, "w": [0.6, 0.1, 0.2, 0.3]})
    assert_same_fit(*both("y ~ x", table, weights="w"))
    assert both("y ~ x", table, gathers_nodes=False, weights="w")[0].rounding_nodes == (1,)


def test_the_fit_holds_no_rows(both):
    found, expected = both(f"status ~ {RIGHT}", TABLE)
    assert found.summary() == expected.summary()
    with pytest.raises(ValueError, match="Nor does a fit on data in parts"):
        found.predict()


def test_traffic_does_not_grow_with_the_rows(tmp_path):
    sizes = {}
    for n in (3000, 30_000):
        with large_path(), measuring_traffic() as sizes[n]:
            rt.chaid(f"amount ~ {RIGHT}", in_files(loans(n), tmp_path / str(n), []), max_depth=1)
    assert max(sizes[30_000]) < 1.2 * max(sizes[3000])


@pytest.mark.parametrize(
    ("formula", "options", "error", "words"),
    [
        ("status ~ age", {"xval": 5}, ValueError, "xval needs the rows in memory"),
        ("status ~ age", {"weights": np.ones(900)}, TypeError, "weights must be a column's name"),
        (
            "status ~ age",
            {"weights": "none"},
            ValueError,
            "None of the 900 rows can be used: .* in 900, weights",
        ),
        ("status ~ age", {"costs": np.ones((3, 3))}, ValueError, "costs must be a 2 by 2 matrix"),
        ("status ~ age + offset(years)", {}, ValueError, "chaid has no offsets"),
        ("I(1 / none) ~ age", {}, ValueError, "holds infinite values"),
    ],
)
def test_what_is_refused(formula, options, error, words, tmp_path):
    with large_path(), pytest.raises(error, match=words):
        rt.chaid(formula, in_files(TABLE.assign(none=0), tmp_path, [400]), **options)


@pytest.mark.parametrize(("right", "advice"), [("x", "Lower n_bins"), ("factor(x)", "Group its levels")])
def test_too_many_categories_are_refused(right, advice, tmp_path):
    table = pd.DataFrame({"x": np.arange(5100), "y": True})
    with large_path(), pytest.raises(ValueError, match=f"chaid merges at most 5000. {advice}"):
        rt.chaid(f"y ~ {right}", in_files(table, tmp_path, [2000]), n_bins=10_000)
