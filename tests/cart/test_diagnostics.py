import pytest

import rbridge_trees as rt

DATA = {"x": range(40), "y": [0, 2] * 10 + [10, 14] * 10}


def test_rsq_prints_the_cp_table_and_returns_r_squared(capsys):
    fit = rt.rpart("y ~ x", DATA, seed=1)
    table = rt.rsq_rpart(fit)
    assert "Root node error: 1310/40" in capsys.readouterr().out
    assert table["apparent"].tolist() == pytest.approx([0, 1 - 100 / 1310])
    assert table["x_relative"].equals(1 - fit.cptable["xerror"])


def test_rsq_needs_cross_validation_and_doubts_other_methods():
    with pytest.raises(ValueError, match="xval=10"):
        rt.rsq_rpart(rt.rpart("y ~ x", DATA, xval=0))
    with pytest.warns(UserWarning, match="may not apply"):
        rt.rsq_rpart(rt.rpart("y ~ x", DATA, method="poisson"))


def test_meanvar_gives_each_leafs_mean_and_variance():
    assert rt.meanvar(rt.rpart("y ~ x", DATA)).to_dict("list") == {"x": [1, 12], "y": [1, 4], "label": [2, 3]}
    with pytest.raises(ValueError, match="method 'anova'"):
        rt.meanvar(rt.rpart("y ~ x", DATA, method="class"))
