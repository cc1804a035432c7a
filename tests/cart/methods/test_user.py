from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt
from docs.examples import user_methods

EXAMPLES = Path(user_methods.__file__).parent
FORMULAS = {
    "misclassification": "species ~ bill_len + island + sex + bill_dep",
    "least_absolute_deviation": "body_mass ~ species + flipper_len + sex",
    "several_responses": "cbind(bill_len, bill_dep) ~ species + body_mass + sex",
}


@pytest.fixture(scope="module")
def penguins():
    data = pd.read_csv(EXAMPLES / "penguins.csv").iloc[::3]
    return data.astype({"species": "category"})


@pytest.mark.parametrize("name", FORMULAS)
def test_examples_equal_the_same_methods_in_r(r_answers, penguins, name):
    in_r = r_answers((EXAMPLES / "user_methods.R").read_text() + f"\nkeep({name})")
    arguments = {"weights": np.arange(len(penguins)) % 3 + 1, "minsplit": 12, "cp": 0.002}
    theirs = r_reference.rpart(FORMULAS[name], penguins, method=in_r, **arguments)
    ours = rt.rpart(FORMULAS[name], penguins, method=getattr(user_methods, name), **arguments)
    assert len(ours.frame) > 3
    assert rt.compare(ours, theirs, penguins).differences == ()
    np.testing.assert_allclose(rt.xpred_rpart(ours, 3, seed=1), theirs.xpred(3, seed=1), rtol=1e-9)


def test_an_error_in_the_users_function_reaches_the_caller(penguins):
    broken = user_methods.least_absolute_deviation | {"split": lambda *_: 1 / 0}
    with pytest.raises(ZeroDivisionError):
        rt.rpart("body_mass ~ .", penguins, method=broken)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"eval": None}, "functions init, eval and split"),
        ({"init": lambda y, *_: {"y": y[1:], "numresp": 1}}, "init must return y with 114 rows"),
        ({"eval": lambda *_: {"label": [1, 2], "deviance": 1}}, "label of 1 numbers"),
        ({"eval": lambda *_: 3}, "dict with label and deviance"),
        ({"split": lambda *_: {"goodness": [1], "direction": [1]}}, "2 goodness values and 3 directions"),
        ({"split": lambda *_: {"goodness": [1, 1], "direction": [1, 2, 99]}}, "each level of x once"),
    ],
)
def test_wrong_replies_are_named(penguins, change, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rt.rpart("body_mass ~ species", penguins, method=user_methods.least_absolute_deviation | change)
