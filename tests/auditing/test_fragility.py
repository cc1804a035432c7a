import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from rbridge_trees.auditing.engines import subject_for
from rbridge_trees.auditing.probes import probe_rows
from rbridge_trees.auditing.subject import Call, numbered


def clear_winners():
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(2000, 3)), columns=["a", "b", "noise"])
    return data.assign(y=4 * (data["a"] > 0) + 2 * (data["b"] > 0) + rng.normal(size=2000))


def ties_of(result):
    return result.facts["fragility"]["ties"]


@pytest.mark.parametrize("engine", ["rpart", "chaid"])
def test_clear_winners_are_not_flagged(offline, engine):
    fragility = offline("y ~ .", clear_winners(), engine).facts["fragility"]
    assert fragility["ties"]["splits"] >= 3 and fragility["ties"]["nodes"] == []
    chosen = {variable["name"]: variable for variable in fragility["resampling"]["variables"]}
    assert chosen["a"]["at_root"] == chosen["b"]["chosen"] == fragility["resampling"]["resamples"] == 20


@pytest.mark.parametrize(
    ("engine", "arguments"), [("rpart", {"maxdepth": 1, "maxcompete": 0}), ("chaid", {"max_depth": 1})]
)
def test_a_twin_predictor_matters_only_for_new_rows(offline, engine, arguments):
    data = clear_winners().assign(twin=lambda d: 2 * d["a"])
    holdout = pd.DataFrame({"a": [-3, 3, 3], "twin": [6, -6, 6], "b": 0, "noise": 0, "y": [0, 1, 2]})
    (tie,) = ties_of(offline("y ~ .", data, engine, {"holdout": holdout}, **arguments))["described"]
    (rival,) = tie["rivals"]
    assert (tie["node"], rival["variable"]) == (1, "twin")
    assert (rival["predictions_changed"], rival["holdout_predictions_changed"]) == (0, 2)


@pytest.mark.parametrize("method", ["anova", "class", "poisson"])
@pytest.mark.parametrize("x", ["x", "ordered(x)"])
def test_two_cuts_of_one_predictor_tie(offline, method, x):
    data = pd.DataFrame({"x": np.repeat([1, 2, 3], [30, 20, 30]), "y": np.repeat([1, 0, 1], [30, 20, 30])})
    data.loc[[0, 79], "y"] = 0
    result = offline(f"y ~ {x}", data, audit={"show_rows": True}, method=method, maxdepth=1, cp=-1)
    ((rival,),) = (tie["rivals"] for tie in ties_of(result)["described"])
    assert rival["score_gap"] < 1e-12 and rival["rows_moved"] == 60
    assert len(rival["row_numbers"]) == rival["predictions_changed"] == (0 if method == "class" else 60)


def test_two_groupings_of_one_factor_tie(offline):
    data = pd.DataFrame({"g": np.repeat(["low", "mid", "top"], 30), "y": np.repeat([0.1, 0.2, 0.3], 30)})
    (tie,) = ties_of(offline("y ~ g", data, maxdepth=1))["described"]
    assert {tie["split"], tie["rivals"][0]["split"]} == {"g in {low}", "g in {low, mid}"}
    assert tie["rivals"][0]["predictions_changed"] == 30


def test_the_correct_xerror_stands_beside_rs(offline, credit):
    with pytest.warns(rt.CrossValidationWarning):
        result = offline("Status ~ .", credit, parms={"loss": [[0, 5], [1, 0]]})
    (fault,) = result.facts["fragility"]["r_faults"]
    root = fault["table"][0]
    assert root["correct xerror"] == pytest.approx(1) and root["xerror in R"] == pytest.approx(5)


def test_probes_lie_on_and_beside_every_cut_and_reach_every_leaf(penguins):
    formula, table = "species ~ log(bill_len) + flipper_len + island", numbered(penguins)
    subject = subject_for("rpart", Call(formula, table, {"xval": 0}), None, None)
    probes, splits = probe_rows(subject)[0], subject.fit.splits
    used = splits[splits["adj"] > 0], splits.iloc[:1]
    for name, cut in pd.concat(used)["index"].items():
        if name == "flipper_len":
            assert {np.nextafter(cut, 0), cut, np.nextafter(cut, 999)} <= set(probes.vector(name).values)
        elif name != "island":
            gaps = np.log(probes.vector("bill_len").values) - cut
            assert gaps[gaps < 0].max() > -1e-14 and gaps[gaps >= 0].min() < 1e-14
    assert set(probes.vector("island").values) == {-1, 0, 1, 2}
    assert {leaf.position for leaf in subject.tree.leaves} <= set(subject.tree.positions(probes)[1])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_chaid_predictor_in_one_bin_is_listed_with_the_way_out(offline):
    data = clear_winners().assign(rare=lambda d: 1 * (d["noise"] > 1.7), constant=1)
    result = offline("y ~ a + rare + constant", data, "chaid")
    assert "write factor(rare) in the formula" in result.html and "one bin: rare." in str(result)
    assert "one bin" not in str(offline("y ~ a + factor(rare)", data, "chaid"))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_chaid_split_that_absorbing_left_insignificant_is_listed(offline):
    g = pd.Categorical(np.repeat(list("abc"), [100, 20, 100]), ordered=True)
    data = pd.DataFrame({"g": g, "y": np.repeat(["no", "yes", "no", "yes"], [90, 30, 90, 10])})
    result = offline("y ~ g", data, "chaid", alpha_split=0.001)
    assert "not significant: node 1." in str(result) and "on g at node 1 is not significant" in result.html


def cause_of(result):
    assert not result.matches
    return result.facts["verdict"]["likely_cause"]


def audit_of_rounded_fit(path, engine, formula, data, seed, **arguments):
    """The saved model stands for one from another processor: its response differed in the last bits."""
    y = data["y"] * (1 + 1e-14 * np.random.default_rng(seed).normal(size=len(data)))
    rt.save(getattr(rt, engine)(formula, data.assign(y=y), **arguments), path)
    return rt.audit(formula, data, r_model=path)


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + mirror", "y ~ strong + x"])
def test_an_rpart_tie_in_a_file_names_apple_silicon(tmp_path, formula):
    x = np.repeat([1, 2, 3], [30, 20, 30])
    data = pd.DataFrame({"x": x, "mirror": -x, "strong": np.arange(80) % 2})
    data["y"] = 0.3 + 0.7 * (x == 2) + 5 * data["strong"] * ("strong" in formula)
    arguments = {"maxdepth": 1, "xval": 0, "maxsurrogate": 0}
    results = [
        audit_of_rounded_fit(tmp_path / "m.json", "rpart", formula, data, s, **arguments) for s in range(6)
    ]
    causes = [cause_of(result) for result in results if not result.matches]
    assert causes and all(c["kind"] == "tie" and "Apple silicon" in c["explanation"] for c in causes)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tie_between_two_chaid_merges_is_called_a_tie(tmp_path):
    data = pd.DataFrame({"g": np.repeat(list("abc"), 4), "y": np.repeat([1, 2, 3], 4) + [-1, 1.0] * 6})
    arguments = {"min_parent": 10, "min_child": 2, "alpha_split": 1}
    results = [
        audit_of_rounded_fit(tmp_path / "m.json", "chaid", "y ~ g", data, s, **arguments) for s in range(6)
    ]
    assert {cause_of(result)["kind"] for result in results if not result.matches} == {"tie"}
    assert all("At node 1 a rival scores as well" in result.html for result in results if not result.matches)


@pytest.mark.filterwarnings("ignore:A class's weights")
@pytest.mark.parametrize("as_in_r", [False, True])
def test_a_saved_fit_with_small_weights_matches_with_either_probabilities(offline, credit, as_in_r):
    result = offline("Status ~ .", credit.assign(w=1 / 1500), weights="w", xval=0, r_probabilities=as_in_r)
    assert result.matches and "Probabilities under small weights" in str(result)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tie_among_chaid_groups_of_one_row_is_called_a_tie(tmp_path):
    data = pd.DataFrame(
        {"g": list("aaaabbccde"), "y": np.array([1, 2, 0, 0, 2, 0, 2, 3, 1, 3]) / 10, "w": 1.0}
    )
    arguments, kinds = {"min_parent": 8, "min_child": 2, "alpha_split": 1, "alpha_merge": 0.5}, set()
    for noise in np.random.default_rng(0).normal(size=(12, 10)):
        rt.save(rt.chaid("y ~ g", data.assign(w=1 + 1e-15 * noise), "w", **arguments), tmp_path / "m.json")
        if not (result := rt.audit("y ~ g", data, r_model=tmp_path / "m.json")):
            kinds.add(cause_of(result)["kind"])
    assert kinds == {"tie"}
