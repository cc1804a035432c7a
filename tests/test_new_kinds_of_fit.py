"""Each public function serves a tree of several outputs or of medians, or refuses it by name."""

import inspect
import json
import re
import sqlite3
from contextlib import closing
from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import r_reference
import rbridge_trees as rt
from rbridge_trees.cli import main
from tests.storage.samples import HERE, read_penguins

DATA = read_penguins()
RIGHT = "island + body_mass + flipper_len"
CALLS = {
    "numbers": (f"cbind(bill_len, log(bill_dep)) ~ {RIGHT}", "anova"),
    "classes": (f"cbind(species, male) ~ {RIGHT}", "class"),
    "medians": (f"cbind(bill_len, bill_dep) ~ {RIGHT}", "absolute_error"),
    "median": (f"bill_len ~ {RIGHT}", "absolute_error"),
}
TAKE_A_FIT = [
    name
    for name in rt.__all__
    if inspect.isfunction(function := getattr(rt, name))
    for first in list(inspect.signature(function).parameters.values())[:1]
    if re.search(r"Fit|RpartModel|Predicts|Prunes|Comparable", str(first.annotation)) or name == "plot"
]
NEED_ONE_OUTPUT = {
    *("evaluate", "explain", "gains", "chaid_gains", "validate", "chaid_validate", "monitor"),
    *("to_pmml", "rpart_rules", "meanvar", "plot_meanvar"),
}
NEED_MEANS = {"gains", "chaid_gains", "validate", "chaid_validate", "meanvar", "plot_meanvar"}
REFUSED = {
    "numbers": NEED_ONE_OUTPUT,
    "classes": NEED_ONE_OUTPUT,
    "medians": NEED_ONE_OUTPUT,
    "median": NEED_MEANS,
    "one class output": {"prune", "xpred_rpart", "meanvar", "plot_meanvar"},
    "one number output": {"prune", "xpred_rpart"},
}


@cache
def fit_of(kind):
    if kind.startswith("one"):
        return fit_of("classes" if "class" in kind else "numbers").output(1)
    formula, method = CALLS[kind]
    return rt.rpart(formula, DATA, method=method, seed=1, maxdepth=2)


@pytest.mark.filterwarnings("ignore:R-squared may not apply")
@pytest.mark.parametrize("kind", REFUSED)
def test_every_function_serves_the_fit_or_says_why_not(kind, tmp_path):
    fit, refused = fit_of(kind), set()
    given = {"data": DATA, "newdata": DATA, "table": "t", "path": tmp_path / "fit.json", "b": fit}
    given |= {"cp": 0.1, "toss": 2, "nodes": [3]}
    assert len(TAKE_A_FIT) > 35
    for name in TAKE_A_FIT:
        _, *others = inspect.signature(getattr(rt, name)).parameters.values()
        required = [p.name for p in others if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
        try:
            getattr(rt, name)(fit, *map(given.__getitem__, required))
        except TypeError as error:
            assert re.search("needs a (chaid fit|fit from chaid)", str(error)), (name, error)
        except ValueError as error:
            assert re.search("several outputs|'absolute_error'|not 'class'", str(error)), (name, error)
            refused.add(name)
        plt.close("all")
    assert refused == REFUSED[kind]


@pytest.mark.parametrize("kind", REFUSED)
def test_a_saved_fit_is_of_format_2_and_comes_back_whole(kind, tmp_path):
    fit = fit_of(kind)
    rt.save(fit, tmp_path / "fit.json")
    back = rt.load(tmp_path / "fit.json")
    assert json.loads((tmp_path / "fit.json").read_text())["format_version"] == 2
    assert (back.summary(), back.terms, back.is_one_output) == (fit.summary(), fit.terms, fit.is_one_output)
    assert back.predict(DATA).equals(fit.predict(DATA))
    assert rt.compare(back, fit, DATA).matches


def test_compare_sees_the_last_output():
    changed = DATA.assign(male=DATA["male"].mask(DATA.index == 0, False))
    other = rt.rpart(CALLS["classes"][0], changed, method="class", seed=1, maxdepth=2)
    assert "n.male.FALSE" in str(rt.compare(fit_of("classes"), other, DATA).differences)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d["outputs"][0]["levels"].pop(), "values do not suit its outputs"),
        (lambda d: d["nodes"][1]["yval"].__setitem__(1, 3), "unknown class"),
        (lambda d: d.update(method="anova"), "outputs do not suit its method"),
    ],
)
def test_a_bad_file_of_several_outputs_is_refused(change, message, tmp_path):
    rt.save(fit_of("classes"), path := tmp_path / "fit.json")
    change(document := json.loads(path.read_text()))
    path.write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        rt.load(path)


@pytest.mark.parametrize(
    ("kind", "type"), [("numbers", "vector"), ("classes", "prob"), ("classes", "class"), ("median", "vector")]
)
def test_sql_predicts_as_the_fit_does(kind, type):
    fit, table = fit_of(kind), DATA[RIGHT.split(" + ")]
    with closing(sqlite3.connect(":memory:")) as database:
        table.to_sql("t", database, index=False)
        scored = pd.read_sql(rt.to_sql(fit, "t", "sqlite", type), database).iloc[:, 3:]
    assert scored.to_numpy().tolist() == pd.DataFrame(fit.predict(table, type)).to_numpy().tolist()


def test_one_output_has_that_outputs_own_figures():
    fit = fit_of("numbers").prune(0.05)
    rows, one = DATA.loc[fit.where.index], fit.output("log(bill_dep)")
    by_leaf = np.log(rows["bill_dep"]).groupby(fit.predict(type="node"))
    segments = rt.segment_table(fit).set_index("node")[1:]
    np.testing.assert_allclose(segments["log(bill_dep).sd"].sort_index(), by_leaf.std())
    np.testing.assert_allclose(one.predict(rows), by_leaf.transform("mean"))
    assert rt.evaluate(one, rows).metrics["MAE"] == pytest.approx(
        fit.residuals()["log(bill_dep)"].abs().mean()
    )
    why = rt.explain(one, rows)
    np.testing.assert_allclose(why.base + why.contributions.sum(axis=1), one.predict(rows))
    with pytest.raises(ValueError, match="Did you mean 'bill_len'"):
        fit.output("bill_length")


def test_a_tree_of_medians_is_evaluated_by_medians():
    fit = fit_of("median")
    leaves = rt.evaluate(fit, DATA).leaves
    np.testing.assert_allclose(leaves["observed"], leaves["predicted"])
    for leaf in leaves.itertuples():
        values = DATA["bill_len"][fit.predict(DATA, "node") == leaf.node].dropna()
        assert (leaf.lower, leaf.upper) == tuple(stats.quantile_test(values).confidence_interval(0.95))
    with pytest.raises(ValueError, match="predicts medians"):
        rt.evaluate(fit, DATA).plot("deciles")
    with pytest.raises(ValueError, match="need the rows in memory"):
        rt.evaluate(fit, rt.scan(HERE.parents[1] / "docs/examples/penguins.csv"))
    assert "does not predict the mean outcome" in str(rt.monitor(fit, DATA))


def test_pictures_name_what_a_node_predicts():
    assert re.search(r"species: Gentoo.*male: FALSE", rt.rpart_dot(fit_of("classes")))
    assert "median bill_len" in rt.rpart_dot(fit_of("median"))


@pytest.mark.parametrize("kind", CALLS)
def test_checks_against_r_say_that_it_lacks_them(kind):
    formula, method = CALLS[kind]
    for check in (
        lambda: r_reference.assert_parity("rpart", formula, DATA, method=method),
        lambda: rt.audit(formula, DATA, method=method),
        lambda: r_reference.as_rpart(fit_of(kind)),
    ):
        with pytest.raises(ValueError, match=r"R lacks|rpart lacks"):
            check()


@pytest.mark.parametrize("kind", ["numbers", "median"])
def test_growth_on_parts_refuses_them(kind):
    formula, method = CALLS[kind]
    with pytest.raises(ValueError, match="in memory"):
        rt.rpart(formula, rt.scan(HERE.parents[1] / "docs/examples/penguins.csv"), method=method)


def test_the_command_fits_scores_and_exports_several_outputs(tmp_path, capsys):
    data, model, scored = (str(tmp_path / name) for name in ("data.csv", "fit.json", "scored.csv"))
    DATA.to_csv(data, index=False)
    assert main(["fit", data, f"cbind(species, sex) ~ {RIGHT}", "--method", "class", "--save", model]) == 0
    for type in ("class", "prob"):
        assert main(["predict", model, data, "--type", type, "--only", "--out", scored]) == 0
        assert pd.read_csv(scored).shape == rt.load(model).predict(DATA, type).shape
    assert pd.read_csv(scored).columns[-1] == "prediction_sex_male"
    assert main(["export", model, "--format", "rules"]) == 0
    assert "] Gentoo, male when" in capsys.readouterr().out
