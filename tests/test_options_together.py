"""Monotone trees and `prune_by` where R's tree is assumed: a right result, or a refusal by name."""

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt
from rbridge_trees.cli import main
from rbridge_trees.estimators import RpartClassifier

rng = np.random.default_rng(0)
DATA = pd.DataFrame({"x": rng.random(400), "z": rng.random(400), "w": rng.uniform(1, 3, 400)})
DATA["y"] = rng.poisson(1 + 3 * DATA["x"] + 6 * (DATA["z"] > 0.6))
DATA["bad"] = np.where(DATA["y"] + rng.normal(size=400) > 5, "yes", "no")
DATA.loc[::9, "x"] = np.nan


def monotone(response, **arguments):
    formula = f"{response} ~ x + z"
    return rt.rpart(formula, DATA, weights="w", monotonic_cst={"x": 1}, cp=-1, xval=0, **arguments)


@pytest.mark.parametrize("response", ["y", "y + 0 * z", "cbind(w, y)"])
def test_training_figures_of_a_monotone_tree_are_its_rows_own(response):
    fit = monotone(response, usesurrogate=0 if response == "y" else 2)
    trained, measured = rt.gains(fit).unrounded, rt.gains(fit, DATA, weights="w").unrounded
    pd.testing.assert_frame_equal(trained, measured)
    assert np.abs(trained["rate"] - fit.frame["yval"][trained["node"]].to_numpy()).max() > 0.1
    assert (rt.validate(fit, DATA, weights="w").nodes["diff_rate"] == 0).all()


def test_what_needs_a_monotone_trees_means_says_so(tmp_path):
    fit = monotone("y")
    rt.save(fit, tmp_path / "fit.json")
    loaded = rt.load(tmp_path / "fit.json")
    for refused in (
        lambda: rt.gains(loaded),
        lambda: rt.validate(loaded, DATA),
        lambda: rt.meanvar(fit),
        lambda: r_reference.as_party(fit, DATA, "w"),
        lambda: r_reference.train("y ~ z", DATA, control=fit.control),
    ):
        with pytest.raises(ValueError, match="monotonic_cst"):
            refused()


def test_a_party_of_medians_is_refused():
    with pytest.raises(ValueError, match="absolute_error"):
        r_reference.as_party(rt.rpart("y ~ x", DATA, method="absolute_error", xval=0), DATA)


def test_segments_tell_the_bounded_prediction_from_the_rows_own():
    assert {"mean", "sd", "value"} & set(rt.segment_table(monotone("y"))) == {"value"}
    fit = monotone("bad")
    table = rt.segment_table(fit).set_index("node")
    np.testing.assert_allclose(table["bounded_p_yes"], fit.yval2["p.yes"][table.index], atol=5e-5)
    assert (table["bounded_p_yes"] - table["p_yes"]).abs().max() > 0.01


@pytest.mark.live_r
def test_options_come_back_from_rs_file(tmp_path):
    options = {"max_leaf_nodes": 5, "max_features": 1, "splitter": "random", "min_weight_fraction_leaf": 0.1}
    data = DATA.assign(three=DATA["y"] % 3, group=(DATA["y"] % 4).astype(str))
    ordered = rt.rpart("three ~ group", data, method="class", order_levels=["group"], xval=0)
    for fit in (monotone("y", seed=1, **options), ordered):
        r_reference.write_rds(fit, tmp_path / "fit.rds")
        assert rt.read_rds(tmp_path / "fit.rds").control.options == fit.control.options != {}


def test_an_estimator_pruned_by_a_score_is_not_pruned_by_errors():
    model = RpartClassifier(prune_by="brier", maxdepth=3).fit(DATA[["x", "z"]], DATA["bad"])
    for refused in (lambda model: rt.prune(model, 0.1), rt.best_cp, rt.printcp, rt.plotcp, rt.xpred_rpart):
        with pytest.raises(ValueError, match="prune_by='brier'"):
            refused(model)
    assert rt.compare(model, model.fit_).departures == (("prune_by",), ())
    model.set_params(prune_by="errors").fit(DATA[["x", "z"]], DATA["bad"])
    assert len(rt.prune(model, 1).frame) == 1


@pytest.mark.parametrize("steering", [{"first_variable": "x"}, {"bins": {"x": 3}}, {"max_compete": 1}])
def test_rs_chaid_says_that_it_lacks_steering(steering):
    with pytest.raises(ValueError, match=f"{next(iter(steering))}, which R lacks"):
        r_reference.chaid("bad ~ x + z", DATA, **steering)


def test_rs_rpart_says_that_it_lacks_medians():
    with pytest.raises(ValueError, match="absolute_error', which R lacks"):
        r_reference.rpart("y ~ x", DATA, method="absolute_error")


def test_the_command_draws_for_a_meeting(tmp_path):
    DATA.to_csv(data := tmp_path / "data.csv", index=False)
    call = ["fit", str(data), "bad ~ x + z", "--plot", str(picture := tmp_path / "tree.svg")]
    assert main([*call, "--plot-target", "yes"]) == 0
    upright = picture.read_text()
    assert "Index 100" in upright
    assert main([*call, "--plot-target", "yes", "--plot-sideways"]) == 0
    assert picture.read_text().partition("viewBox")[0] != upright.partition("viewBox")[0]


def test_monitor_refuses_a_table_as_its_periods():
    with pytest.raises(ValueError, match="by must be a column's name"):
        rt.monitor(monotone("bad"), DATA, DATA)
