import dataclasses

import numpy as np
import pandas as pd
import pytest

from rbridge_trees import chaid, predict
from rbridge_trees.chaidr.routing import split_routing

FORMULA = "kind ~ x + group + grade"


def test_new_rows_land_where_training_rows_did(table):
    fit = chaid(FORMULA, table, min_parent=20, min_child=5, n_bins=50)
    nodes = predict(fit, table, type="node")
    assert nodes.equals(predict(fit, type="node"))
    assert nodes.value_counts().to_dict() == {node.id: node.n for node in fit.nodes if not node.split}


def test_many_rows_score_as_few_do(table):
    fit = chaid(FORMULA, table)
    rows = np.arange(300_001) % len(table)
    assert np.array_equal(fit.predict(table.iloc[rows], "node"), fit.predict(table, "node").iloc[rows])


def test_shares_and_means_are_the_leaves(table):
    fit = chaid(FORMULA, table)
    shares = pd.get_dummies(table["kind"]).groupby(fit.predict(table, "node")).transform("mean")
    assert fit.predict(table, "prob").columns.tolist() == ["low", "mid", "high"]
    np.testing.assert_allclose(fit.predict(table, "prob"), shares)
    fit = chaid("amount ~ x + group", table)
    means = table["amount"].groupby(fit.predict(table, "node")).transform("mean")
    np.testing.assert_allclose(fit.predict(table), means)


def test_classes_keep_their_own_values_and_order(table):
    assert set(map(type, chaid("I(amount > 2) ~ x + group", table).predict(table).tolist())) == {bool}
    assert chaid("band ~ x + group", table).predict(table).dtype == table["band"].dtype


def test_the_layout_of_new_data_does_not_matter(table):
    fit = chaid(FORMULA, table)
    new = table.iloc[:, ::-1].assign(extra=1, group=table["group"].cat.reorder_categories(list("fedcba")))
    new.index = [5] * len(new)
    assert fit.predict(new).tolist() == fit.predict(table).tolist()
    assert fit.predict(new).index.equals(new.index)


def test_computed_terms(table):
    fit = chaid("kind ~ exp(x) + group", table)
    assert fit.predict(table, "node").equals(chaid("kind ~ x + group", table).predict(table, "node"))


def test_no_rows_and_blank_rows(table):
    fit = chaid(FORMULA, table)
    assert fit.predict(table[:0], "prob").shape == (0, 3)
    assert fit.predict(pd.DataFrame({"x": [None], "group": [None], "grade": [None]})).notna().all()


def test_unseen_values_go_to_the_largest_or_the_nearest_child():
    codes, y = np.repeat([0, 4], [60, 90]), np.repeat(["a", "b"], [60, 90])
    for ordered, by_code in ((False, (2, 3, 3, 3, 3)), (True, (2, 2, 2, 3, 3))):
        fit = chaid("y ~ g", {"y": y, "g": pd.Categorical.from_codes(codes, list("pqrst"), ordered)})
        assert split_routing(fit, fit.nodes[0].split) == (by_code, 3, 3)
        with pytest.warns(UserWarning, match="'g' that the model never saw"):
            assert fit.predict({"g": [*"pqrst", None, "z"]}, "node").tolist() == [*by_code, 3, 3]


def test_refusals(table):
    fit = chaid("amount ~ x + group", table)
    with pytest.raises(ValueError, match="needs a categorical response"):
        fit.predict(table, "prob")
    with pytest.raises(ValueError, match="type must be one of"):
        fit.predict(table, "class")
    with pytest.raises(ValueError, match="no column 'group'"):
        fit.predict(table[["x"]])
    with pytest.raises(TypeError, match="'x' holds text"):
        fit.predict(table.assign(x="1"))
    with pytest.raises(ValueError, match="training rows"):
        dataclasses.replace(fit, training=None).predict()
