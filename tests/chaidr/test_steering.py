"""The options that chaidr lacks, each against the chaidr calls that amount to it."""

import json
import pickle
import sqlite3
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt
from rbridge_trees.cli import main
from rbridge_trees.estimators import ChaidClassifier, ChaidRegressor

pytestmark = [
    pytest.mark.filterwarnings("ignore::r_reference.RWarning"),
    pytest.mark.filterwarnings("ignore:.*s in chaidr"),
]
each_response = pytest.mark.parametrize("response", ["kind", "band", "amount"])

PREDICTORS = "x + group + grade"
BREAKS = [-9.0, -1.0, 0.0, 0.25, 1.0]  # The first bin is empty, and some values equal a break.
STEERING = {"first_variable": "grade", "bins": {"x": BREAKS}, "max_compete": 2}


def cut(values, breaks):
    return pd.cut(values, [-np.inf, *breaks, np.inf], labels=range(len(breaks) + 1))


def outline(nodes):
    """All but the ids, flat."""
    splits = [n.split and (n.split.var, str(n.split.groups), n.split.statistic, n.split.p_adj) for n in nodes]
    parts = [
        (n.n, n.W, *n.dist, *(split or [n.terminal_reason])) for n, split in zip(nodes, splits, strict=True)
    ]
    return [part for node in parts for part in node]


def closely(values):
    return [value if isinstance(value, str) else pytest.approx(value, rel=1e-9, abs=0) for value in values]


def rows_in(fit, node):
    """The training rows in and below a node."""
    after = [other.id for other in fit.nodes[node.id :] if other.depth <= node.depth]
    return fit.predict(type="node").between(node.id, min(after, default=np.inf), "left")


@each_response
def test_breaks_give_the_tree_of_a_column_cut_beforehand(r_answers, table, response):
    formula, precut = f"{response} ~ {PREDICTORS}", table.assign(x=cut(table.x, BREAKS))
    ours, theirs = rt.chaid(formula, table, bins={"x": BREAKS}), r_reference.chaid(formula, precut)
    assert outline(ours.nodes) == closely(outline(theirs.nodes))
    new = table.assign(x=table.x * 10)
    assert (
        ours.predict(new, "node").tolist()
        == theirs.predict(new.assign(x=cut(new.x, BREAKS)), "node").tolist()
    )


def test_each_predictor_has_its_own_number_of_bins(r_answers, table):
    table["w"] = np.tile([0.5, 1, 2.5], 300)
    breaks = r_reference.chaid("kind ~ x", table, "w", n_bins=3).predictors["x"].breaks
    ours = rt.chaid("group ~ x + amount", table, "w", bins={"x": 3}, n_bins=7)
    theirs = r_reference.chaid("group ~ x + amount", table.assign(x=cut(table.x, breaks[:-1])), "w", n_bins=7)
    assert ours.predictors["x"].breaks == breaks
    assert {node.split.var for node in ours.nodes if node.split} == {"x", "amount"}
    assert outline(ours.nodes) == closely(outline(theirs.nodes))


@pytest.mark.parametrize("hour", ["", " 06:00"])
def test_a_dates_breaks_may_be_dates(table, hour):
    table["day"] = pd.Timestamp(f"2020-01-01{hour}") + pd.to_timedelta((table.amount * 50).round(), "D")
    fit = rt.chaid("kind ~ day", table, bins={"day": pd.to_datetime(["2020-03-01"])})
    assert fit.nodes[1].n == (table.day <= "2020-03-01").sum()
    assert "Breaks of day: 2020-03-01\n" in fit.summary()


@each_response
def test_a_forced_variable_splits_the_root_and_growth_goes_on_as_usual(r_answers, table, response):
    table = table.assign(x=cut(table.x, BREAKS), noise=pd.Categorical(np.arange(900) % 3))
    formula = f"{response} ~ {PREDICTORS} + noise"
    with pytest.warns(UserWarning, match="forced split on 'noise' is not significant"):
        ours = rt.chaid(formula, table, first_variable="noise", adjust_across="holm")
    root = r_reference.chaid(f"{response} ~ noise", table, alpha_split=1, max_depth=1)
    expected, leaves = outline(root.nodes[:1]), root.predict(table, "node")
    for child in root.nodes[1:]:
        rows = table[leaves == child.id]
        expected += outline(r_reference.chaid(formula, rows, max_depth=2, adjust_across="holm").nodes)
    assert outline(ours.nodes) == closely(expected)
    assert ours.nodes[0].split.p_final == pytest.approx(root.nodes[0].split.p_final)
    assert str(ours).count("[forced]") == 1


@pytest.mark.parametrize(
    ("column", "why"), [(["a"] * 900, "no two groups"), (["a"] * 890 + ["b"] * 10, "as large as min_child")]
)
def test_a_forced_variable_that_cannot_split_says_why(table, column, why):
    with pytest.warns(UserWarning, match=f"first_variable='z' cannot split the root: .*{why}"):
        assert len(rt.chaid("kind ~ x + z", table.assign(z=column), first_variable="z").nodes) == 1


@each_response
def test_runners_up_are_the_fits_of_each_predictor_alone(r_answers, table, response):
    table["x"], names = cut(table.x, BREAKS), PREDICTORS.split(" + ")
    settings = {"alpha_split": 1e-11, "max_depth": 2, "min_child": 1}
    fit = rt.chaid(f"{response} ~ {PREDICTORS}", table, max_compete=5, **settings)
    plain = rt.chaid(f"{response} ~ {PREDICTORS}", table, **settings)
    assert [replace(node, competitors=()) for node in fit.nodes] == list(plain.nodes)
    searched = [node for node in fit.nodes if node.split or node.terminal_reason == "not_significant"]
    assert searched == [node for node in fit.nodes if node.competitors]
    for node in searched[:3]:
        rows, left = table[rows_in(fit, node)], [n for n in names if not node.split or n != node.split.var]
        for competitor in node.competitors:
            # Without the constant, a row would go if it lacked the predictors that are left.
            call = (f"{response} ~ {' + '.join(left)} + constant", rows.assign(constant=1.0))
            best = r_reference.chaid(*call, alpha_split=1, max_depth=1, min_child=1).nodes[0].split
            expected = (best.var, len(best.groups), best.statistic, best.p_unadj, best.B, best.p_adj)
            assert list(astuple(competitor)) == closely(expected)
            left.remove(best.var)


def test_the_table_of_runners_up_shows_what_a_forced_variable_displaced(table):
    formula = f"kind ~ {PREDICTORS}"
    free = rt.chaid(formula, table).nodes[0].split
    fit = rt.chaid(formula, table, first_variable="grade", max_compete=1, alpha_split=1e-9)
    found = rt.chaid_competitors(fit)
    assert found[found.node == 1][["variable", "chosen"]].to_numpy().tolist() == [
        ["grade", True],
        [free.var, False],
    ]
    assert found.statistic[1] == free.statistic
    assert "Runner-up predictors:\n  [1] split: grade (adj.p=" in fit.summary()


@pytest.mark.parametrize(
    ("response", "arguments"),
    [
        ("kind", {}),
        ("kind", {"costs": [[0, 1, 4], [1, 0, 1], [2, 1, 0]], "freq": "f"}),
        ("amount", {"weights": "w", "freq": "f"}),
    ],
)
def test_cross_validated_risk_is_that_of_fits_without_each_fold(r_answers, table, response, arguments):
    table = table.assign(w=np.tile([0.5, 1, 2.5], 300), f=np.tile([1, 2, 4, 1], 225))
    table.loc[:9, response] = np.nan
    formula, used = f"{response} ~ {PREDICTORS}", table[10:]
    folds = r_reference.run_r("set.seed(3); sample(rep(1:4, length = 890), 890)")
    own = r_reference.chaid(formula, used, **arguments).predict(used)
    fits = {k: r_reference.chaid(formula, used[folds != k], **arguments) for k in range(1, 5)}
    held_out = pd.concat([fit.predict(used[folds == k]) for k, fit in fits.items()]).sort_index()

    def risk(predicted):
        if response == "amount":
            loss = (used.amount - predicted) ** 2
        else:
            loss = np.array(arguments.get("costs", 1 - np.eye(3)))[used.kind.cat.codes, predicted.cat.codes]
        weights = used.w if "weights" in arguments else np.ones(890)
        loss, weights = (np.repeat(of, used.f if "freq" in arguments else 1) for of in (loss, weights))
        mean = np.average(loss, weights=weights)
        return [mean, np.linalg.norm(weights * (loss - mean)) / weights.sum()]

    fit = rt.chaid(formula, table, xval=4, seed=3, **arguments)
    assert rt.chaid_risk(fit).to_numpy().ravel().tolist() == closely(risk(own) + risk(held_out))
    assert f"cross-validation, 4 folds: {risk(held_out)[0]:.4g} (std. error" in fit.summary()
    given = table.assign(fold=[None] * 10 + [f"fold {k}" for k in folds])
    assert rt.chaid(formula, given, xval="fold", n_jobs=1, **arguments).risks == fit.risks


def test_a_fold_may_hold_the_only_row_of_a_level_or_a_class(table):
    data = pd.DataFrame({"y": table.kind.astype(str), "g": table.group.astype(str), "flag": table.index == 5})
    data.loc[0, ["y", "g"]], folds = "a rarity", table.index % 3
    with pytest.warns(UserWarning, match="never saw"):
        parts = [rt.chaid("y ~ .", data[folds != k]).predict(data[folds == k]).astype(str) for k in range(3)]
    errors = pd.concat(parts).sort_index() != data.y
    assert rt.chaid("y ~ .", data, xval=folds).risks.cross_validation.estimate == pytest.approx(errors.mean())


@each_response
def test_snipping_a_level_gives_the_shallower_tree(r_answers, table, response):
    fit = rt.chaid(f"{response} ~ {PREDICTORS}", table)
    ours = rt.snip_chaid(fit, [node.id for node in fit.nodes if node.depth == 2])
    theirs = r_reference.chaid(f"{response} ~ {PREDICTORS}", table, max_depth=2)
    differences = rt.compare(ours, theirs, table).differences
    assert {found.field for found in differences} == {"terminal_reason"}
    assert ours.predict(type="node").tolist() == theirs.predict(table, "node").tolist()


def test_snipping_one_node_leaves_the_rest(table):
    fit = rt.chaid(f"amount ~ {PREDICTORS}", table, xval=2, seed=1)
    node = next(node for node in fit.nodes[1:] if node.split)
    smaller = rt.snip_chaid(fit, [node.id, node.id + 1])
    expected = fit.predict().mask(rows_in(fit, node), node.prediction)
    assert smaller.predict().equals(expected)
    assert smaller.predict(table).equals(expected)
    assert smaller.risks is None
    assert rt.snip_chaid(fit, len(fit.nodes)) is fit
    assert len(rt.snip_chaid(fit, 1).nodes) == 1


@pytest.mark.parametrize("option", [*STEERING, "xval", "snip_chaid"])
def test_each_kind_of_fit_is_saved_exported_and_kept_from_r(table, tmp_path, option):
    formula = f"kind ~ {PREDICTORS}"
    arguments = {name: value for name, value in (STEERING | {"xval": 3}).items() if name == option}
    fit = rt.chaid(formula, table, seed=1, **arguments)
    fit = fit if arguments else rt.snip_chaid(fit, next(node.id for node in fit.nodes[1:] if node.split))
    rt.save(fit, file := tmp_path / "model.json")
    assert json.loads(file.read_text())["format_version"] == 2
    for copy in (rt.load(file), pickle.loads(pickle.dumps(fit))):
        assert (copy.nodes, copy.steering, copy.risks) == (fit.nodes, fit.steering, fit.risks)
        assert copy.summary() == fit.summary()
    new = table.assign(x=table.x * 10)
    new.to_sql("new", database := sqlite3.connect(":memory:"))
    scored = pd.read_sql(rt.to_sql(fit, "new", dialect="sqlite"), database)
    database.close()
    assert scored.prediction.tolist() == fit.predict(new).tolist()
    explained = rt.explain(fit, new, target="high")
    assert np.allclose(explained.base + explained.contributions.sum(axis=1), fit.predict(new, "prob")["high"])
    if arguments:
        with pytest.raises(ValueError, match=f"uses {option}, which R lacks"):
            r_reference.assert_parity("chaid", formula, table, **arguments)
    with pytest.raises(ValueError, match=f"uses {option}, which R lacks"):
        rt.audit(data=table, r_model=file)


@pytest.mark.parametrize(("estimator", "response"), [(ChaidClassifier, "kind"), (ChaidRegressor, "amount")])
def test_the_estimators_steer_by_name_or_position(table, estimator, response):
    expected, x = rt.chaid(f"{response} ~ {PREDICTORS}", table, **STEERING), table[["x", "group", "grade"]]
    for steering in (STEERING, {"first_variable": 2, "bins": {0: BREAKS}, "max_compete": 2}):
        assert estimator(**steering).fit(x, table[response]).fit_.nodes == expected.nodes
    with pytest.raises(ValueError, match="X has no feature 3"):
        estimator(first_variable=3).fit(x, table[response])


def test_the_command_steers(capsys):
    file, formula = "docs/examples/penguins.csv", "species ~ island + bill_len + body_mass"
    words = ["fit", file, formula, "--engine", "chaid", "--first-variable", "island", "--max-compete", "1"]
    words += ["--bins", "body_mass=4", "--breaks", "bill_len=40,45"]
    steering = {"first_variable": "island", "max_compete": 1, "bins": {"body_mass": 4, "bill_len": [40, 45]}}
    fit = rt.chaid(formula, pd.read_csv(file), xval=5, seed=2, **steering)
    for more, expected in ((["--xval", "5", "--seed", "2"], fit), (["--snip", "2"], rt.snip_chaid(fit, 2))):
        assert main([*words, *more, "--summary"]) == 0
        assert capsys.readouterr().out == f"{expected.summary()}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"first_variable": "grades"}, "not a predictor. Did you mean 'grade'"),
        ({"first_variable": 1}, "needs a predictor's name"),
        ({"bins": 5}, "give n_bins"),
        ({"bins": {"group": 3}}, "holds categories"),
        ({"bins": {"x": 2.5}}, "single break in a list"),
        ({"bins": {"x": 1}}, "at least 2"),
        ({"bins": {"x": [1, 1]}}, "must rise"),
        ({"bins": {"x": [1, np.nan]}}, "must rise"),
        ({"bins": {"x": [-np.inf, np.inf]}}, "at least one finite"),
        ({"bins": {"x": ["a"]}}, "are text"),
        ({"max_compete": -1}, "max_compete must be at least 0"),
        ({"xval": 1}, "two folds"),
        ({"xval": [1, 2]}, "xval has 2 values"),
        ({"xval": "grade"}, "some are missing"),
    ],
)
def test_bad_steering_is_refused(table, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rt.chaid(f"kind ~ {PREDICTORS}", table, **arguments)


def test_what_a_fit_lacks_is_refused(table):
    fit = rt.chaid("kind ~ x", table)
    for call, message in [(rt.chaid_risk, "with xval"), (rt.chaid_competitors, "with max_compete")]:
        with pytest.raises(ValueError, match=message):
            call(fit)
    with pytest.raises(ValueError, match="no node 99"):
        rt.snip_chaid(fit, [1, 99])


@pytest.mark.parametrize("name", ["steered", "snipped"])
def test_files_of_format_2_still_open(name):
    """They are never regenerated."""
    penguins = pd.read_csv("docs/examples/penguins.csv")
    steering = {"first_variable": "island", "bins": {"bill_len": [40, 45], "body_mass": 4}, "max_compete": 1}
    fit = rt.chaid(
        "species ~ island + bill_len + body_mass", penguins, xval=5, seed=1, min_child=30, **steering
    )
    fit = rt.snip_chaid(fit, 2) if name == "snipped" else fit
    saved = rt.load(Path(__file__).parent / "format_2" / f"{name}.json")
    assert saved.summary() == fit.summary()
    assert saved.predict(penguins).equals(fit.predict(penguins))
