"""Choosing cp, and how it relates to scikit-learn's ccp_alpha."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.tree import DecisionTreeRegressor

import rbridge_trees as rt
from rbridge_trees.estimators import RpartClassifier, RpartRegressor

X, Y = make_friedman1(300, 5, noise=1, random_state=0)
X = X.astype(np.float32)  # scikit-learn's trees would round to this.


@pytest.mark.parametrize("rule", ["min", "1se"])
def test_random_state_is_the_seed(rule):
    fit = rt.rpart("y ~ .", pd.DataFrame(X).add_prefix("x").assign(y=Y), cp=0.001, seed=7)
    model = RpartRegressor(cp=0.001, prune=rule, random_state=7).fit(X, Y)
    pd.testing.assert_frame_equal(model.unpruned_fit_.cptable, fit.cptable, check_exact=True)
    assert model.cp_ == rt.best_cp(fit, rule)
    assert str(model.fit_) == str(fit.prune(model.cp_))


def test_folds_are_drawn_only_to_choose_cp():
    rt.set_seed(1)
    assert "xerror" not in RpartRegressor().fit(X, Y).fit_.cptable
    after_fitting = rt.sample(1000, 3)
    rt.set_seed(1)
    np.testing.assert_equal(rt.sample(1000, 3), after_fitting)


@pytest.mark.parametrize("cp", [0.3, 0.1, 0.05, 0.02, 0.01, 0.005])
def test_ccp_alpha_is_cp_times_the_variance(cp):
    theirs = DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7, ccp_alpha=cp * Y.var())
    np.testing.assert_allclose(RpartRegressor(cp=cp).fit(X, Y).predict(X), theirs.fit(X, Y).predict(X))


def test_the_regression_path_is_scikit_learns():
    ours = RpartRegressor().cost_complexity_pruning_path(X, Y)
    theirs = DecisionTreeRegressor(min_samples_split=20, min_samples_leaf=7).cost_complexity_pruning_path(
        X, Y
    )
    np.testing.assert_allclose(ours.ccp_alphas, theirs.ccp_alphas)
    np.testing.assert_allclose(ours.impurities, theirs.impurities)


def test_the_classification_path_counts_errors():
    y = np.quantile(Y, 0.6) < Y
    path = RpartClassifier().cost_complexity_pruning_path(X, y)
    np.testing.assert_allclose(path.ccp_alphas, path.cps * y.mean())
    assert len(path.cps) > 3
    for cp, error, leaves in zip(path.cps, path.impurities, path.n_leaves, strict=True):
        model = RpartClassifier(cp=cp).fit(X, y)
        assert (model.get_n_leaves(), 1 - model.score(X, y)) == pytest.approx((leaves, error))
