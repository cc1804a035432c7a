"""predict, evaluate and monitor on data in parts, and predict on Polars expressions."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rbridge_trees as rt
from rbridge_trees.scanning.sources import as_source
from tests.support.chaid_scans import in_files
from tests.support.using import TOLERANCE, assert_same_evaluation, assert_same_monitoring, loans

dd = pytest.importorskip("dask.dataframe")

TRAINING, TABLE = loans(seed=1), loans()
RIGHT = "income + age + region + owner"
CALLS = {
    "two classes": (rt.rpart, f"status ~ {RIGHT}"),
    "three classes": (rt.chaid, f"grade ~ {RIGHT}"),
    "means": (rt.chaid, f"amount ~ {RIGHT}"),
    "offset": (rt.rpart, "amount ~ log(income) + region + offset(years)"),
    "rates": (rt.rpart, f"cbind(years, claims) ~ {RIGHT}"),
    "survival": (rt.rpart, "Surv(years, owner) ~ income + age"),
}


@cache
def fitted(name):
    engine, formula = CALLS[name]
    return engine(formula, TRAINING, **{"xval": 0, "cp": 0.003} if engine is rt.rpart else {})


@pytest.fixture
def cut(tmp_path):
    """A table as files, of which one is empty and one has a single row."""
    return lambda table, name="rows": in_files(table, tmp_path / name, [0, 1, 300, 610])


KINDS = [
    ("two classes", "class"),
    ("two classes", None),
    ("rates", "matrix"),
    ("three classes", "prob"),
    ("three classes", "response"),
    ("means", "node"),
    ("means", None),
]


@pytest.mark.parametrize(("name", "kind"), KINDS)
def test_predictions_equal_those_in_memory(name, kind, cut):
    fit, table = fitted(name), TABLE.set_axis(range(5000, 5900))
    expected = rt.predict(fit, table, kind)
    lazy = rt.predict(fit, dd.from_pandas(table, npartitions=3), kind)
    assert isinstance(lazy, dd.Series if expected.ndim == 1 else dd.DataFrame)
    assert lazy.compute().equals(expected)
    assert pd.concat(rt.predict(fit, cut(table), kind)).equals(expected.reset_index(drop=True))

    rows, new = pl.from_pandas(table), rt.predict(fit, pl.all(), kind)
    names = ["prediction"] if expected.ndim == 1 else [f"prediction_{label}" for label in expected]
    for scored in (rows.with_columns(new), rows.lazy().with_columns(new).collect(engine="streaming")):
        assert scored.columns == [*rows.columns, *names]
        assert scored[names].to_numpy().tolist() == pd.DataFrame(expected).to_numpy().tolist()


def test_a_polars_table_still_gets_pandas():
    assert isinstance(rt.predict(fitted("means"), pl.from_pandas(TABLE)), pd.Series)


def test_a_polars_table_without_rows_gets_the_new_column():
    scored = pl.from_pandas(TABLE).clear().with_columns(rt.predict(fitted("three classes"), pl.all()))
    assert scored.schema["prediction"] == pl.String


def test_nothing_is_read_until_it_is_asked_for():
    def unreadable(_):
        raise OSError("It was read.")

    lazy = rt.predict(fitted("means"), dd.from_map(unreadable, [0], meta=TABLE[:0]))
    with pytest.raises(OSError, match="It was read"):
        lazy.compute()


def test_training_rows_stay_off_the_workers():
    frame, sizes = dd.from_pandas(TABLE[:1], npartitions=1), []
    for copies in (1, 5):
        fit = rt.rpart("amount ~ owner", pd.concat([TRAINING] * copies, ignore_index=True), xval=0)
        sizes.append(len(pickle.dumps(dict(rt.predict(fit, frame).dask))))
    assert sizes[1] < sizes[0] + 1000


def test_text_files_are_read_in_the_models_types_and_names(tmp_path):
    table = pd.DataFrame({"zip.code": ["007", "010", "7a"] * 40, "y": [1.0, 5.0, 9.0] * 40})
    fit = rt.rpart("y ~ zip.code", table, xval=0)
    (file := tmp_path / "new.csv").write_text("zip code,y\n007,2\n010,5\n")
    assert pd.concat(rt.predict(fit, rt.scan(file))).tolist() == [1, 5]
    assert rt.evaluate(fit, rt.scan(file)).metrics["MAE"] == 0.5


def test_what_predict_refuses(cut):
    fit = fitted("two classes")
    with pytest.raises(ValueError, match="take no na_action"):
        rt.predict(fit, cut(TABLE), na_action="na_omit")
    with pytest.raises(ValueError, match="no column 'age'"):
        rt.predict(fit, dd.from_pandas(TABLE.drop(columns="age")))
    with pytest.raises(ValueError, match=r"part-4\.parquet: 'region' has levels that the model never saw"):
        list(rt.predict(fit, cut(TABLE.assign(region=["east"] * 899 + ["moon"]))))


@pytest.mark.parametrize("name", list(CALLS)[:-1])
@pytest.mark.parametrize("options", [{}, {"freq": "count"}, {"weights": "weight", "freq": "count"}], ids=len)
def test_evaluate_gives_the_figures_in_memory(name, options, cut):
    assert_same_evaluation(fitted(name), cut(TABLE), TABLE, **options)


def test_evaluate_lists_classes_that_the_fit_lacks(cut):
    table = TABLE.copy()
    table.loc[[0, 400, 800], "grade"], table.loc[700, "grade"] = "z", "Y"
    found, _ = assert_same_evaluation(fitted("three classes"), cut(table), table, positive="b")
    assert found.confusion.table.columns.tolist() == ["a", "b", "c", "Y", "z"]


def test_evaluate_keeps_equal_outcomes_equal(cut):
    table = TABLE.assign(amount=0.1)
    found, _ = assert_same_evaluation(fitted("means"), cut(table), table, weights="weight")
    assert np.isnan(found.metrics["Rsquared"])


def test_scores_go_to_performance(cut):
    found, expected = assert_same_evaluation(fitted("two classes"), cut(TABLE), TABLE)
    for measure in ("lift", "aucpr", "chisq", "mxe", "rmse", "sar"):
        curves = (rt.performance(each.scores, measure).y_values for each in (found, expected))
        np.testing.assert_allclose(*curves, **TOLERANCE)
    with pytest.raises(ValueError, match="'cal' slides over single rows"):
        rt.performance(found.scores, "cal")


def test_what_evaluate_refuses(cut):
    files = cut(TABLE)
    assert "Concordance ranks single rows" in repr(rt.evaluate(fitted("rates"), files))
    with pytest.raises(ValueError, match=r"method 'exp'.* needs its rows in memory"):
        rt.evaluate(fitted("survival"), files)
    with pytest.raises(TypeError, match="weights must be a column's name"):
        rt.evaluate(fitted("means"), files, weights=TABLE["weight"])
    with pytest.raises(ValueError, match="No row of the data has both"):
        rt.evaluate(fitted("means"), cut(TABLE.assign(amount=np.nan)))


@pytest.mark.parametrize("name", list(CALLS)[:-1])
def test_monitor_gives_the_figures_in_memory(name, cut):
    table = TABLE.copy()
    table.loc[[5, 700], "region"], table.loc[[400, 701], "region"] = "sun", "Moon"
    table.loc[[0, 650], "day"] = pd.NaT
    options = {"weights": "weight", "freq": "count"} if len(name) % 2 else {}
    found = assert_same_monitoring(fitted(name), cut(table), table, by="day", **options)
    assert found.periods.index[-1] == "(missing)" and len(found.new_levels)


@pytest.mark.parametrize(
    "periods",
    [
        pd.Categorical(["late", "early", "never"] * 300, ["never", "late", "early"]),
        ["Q1 2024"] * 400 + ["Q4 2023"] * 500,
        [None] + [10.0] * 400 + [9.0] * 499,
        TABLE["day"].dt.strftime("%Y-%m-%d"),
        [None] * 900,
    ],
    ids=["categories", "text", "numbers", "dates as text", "none"],
)
def test_periods_keep_their_order(periods, cut):
    table = TABLE.assign(period=periods)
    assert_same_monitoring(fitted("two classes"), cut(table), table, by="period")


def test_either_table_may_be_in_parts(cut):
    fit, frame = fitted("two classes"), dd.from_pandas(TABLE, npartitions=3)
    for data, baseline in (frame, TRAINING), (TABLE, cut(TRAINING)):
        assert_same_monitoring(fit, data, TABLE, (baseline, TRAINING), by="day", every="week")
    assert_same_evaluation(fit, frame, TABLE)


def test_periods_may_be_folders(tmp_path):
    table = TABLE.assign(year=np.repeat([2023, 2024], 450))
    table.to_parquet(tmp_path, partition_cols=["year"], index=False)
    assert_same_monitoring(fitted("means"), rt.scan(tmp_path), table, by="year")


def test_monitor_says_why_it_has_no_outcomes(cut):
    for table in TABLE.drop(columns="amount"), TABLE.assign(amount=np.nan):
        assert assert_same_monitoring(fitted("means"), cut(table), table).facts["not_measured"]
    assert "in memory" in rt.monitor(fitted("survival"), cut(TABLE)).facts["not_measured"]


def test_monitor_refuses_periods_of_mixed_kinds(cut):
    with pytest.raises(ValueError, match="'period' holds dates in some parts"):
        rt.monitor(fitted("means"), cut(TABLE.assign(period=["2024-01-31"] * 899 + ["soon"])), "period")


def test_what_a_piece_sends_does_not_grow_with_its_rows(tmp_path, monkeypatch):
    sizes = {}
    for copies in (1, 8):
        source = as_source(in_files(pd.concat([TABLE] * copies), tmp_path / str(copies), []))
        total, sizes[copies] = source.total, []

        def measured(*arguments, total=total, sizes=sizes[copies]):
            sizes.append(len(pickle.dumps(result := total(*arguments))))
            return result

        monkeypatch.setattr(source, "total", measured)
        rt.evaluate(fitted("means"), source)
        rt.monitor(fitted("two classes"), source, "day")
    np.testing.assert_allclose(sizes[8], sizes[1], atol=50)
    assert len(sizes[1]) == 4
