"""Arguments as people write them: under R's names, and as labelled pandas objects."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import r_reference
import rbridge_trees as rt
from rbridge_trees.estimators import ChaidClassifier, RpartClassifier

PENGUINS = pd.read_csv(Path(__file__).parents[1] / "docs/examples/penguins.csv")
SORTED = PENGUINS.sort_values("bill_len")
X, Y = PENGUINS.drop(columns="species"), PENGUINS["species"]
CLASSES = ["Adelie", "Chinstrap", "Gentoo"]
SHARES = pd.Series({"Gentoo": 0.5, "Adelie": 0.3, "Chinstrap": 0.2})
LOSS = pd.DataFrame([[0, 1, 5], [1, 0, 2], [5, 2, 0]], CLASSES, CLASSES)


@pytest.fixture(scope="module")
def fit():
    return rt.rpart("species ~ .", PENGUINS, seed=1)


def test_generics_take_the_fit_under_its_name_in_r(fit):
    assert rt.predict(object=fit, newdata=X).equals(fit.predict(X))
    assert str(rt.prune(tree=fit, cp=np.array(0.1))) == str(fit.prune(0.1)) != str(fit)
    assert str(rt.summary(object=fit)) == str(fit.summary())
    assert rt.residuals(object=fit).equals(fit.residuals())
    assert rt.labels(object=fit)[0] == "root"


@pytest.mark.parametrize(
    "call",
    [
        lambda fit: rt.rpart("species ~ .", SORTED, weights=PENGUINS["year"]),
        lambda fit: rt.rpart("species ~ .", PENGUINS, weights=SORTED[["year"]]),
        lambda fit: rt.rpart("species ~ .", SORTED, subset=PENGUINS["year"] > 2007),
        lambda fit: r_reference.rpart("species ~ .", SORTED, subset=PENGUINS["year"] > 2007),
        lambda fit: rt.chaid("species ~ .", SORTED, freq=PENGUINS["year"]),
        lambda fit: rt.validate(fit, SORTED, weights=PENGUINS["year"]),
        lambda fit: rt.confusion_matrix(fit.predict(SORTED, "class"), Y),
        lambda fit: rt.prediction(fit.predict(SORTED)["Adelie"], Y == "Adelie"),
    ],
)
def test_the_same_rows_in_another_order_are_refused(call, fit):
    with pytest.raises(ValueError, match="same index labels in different orders"):
        call(fit)


@pytest.mark.parametrize(
    "data",
    [
        SORTED,
        SORTED.set_axis([0] * len(SORTED)),
        SORTED.set_index(["island", "sex"], drop=False),
        pl.from_pandas(SORTED),
    ],
)
def test_a_series_otherwise_goes_by_position(data):
    by_position = rt.rpart("species ~ .", data, weights=SORTED["year"], seed=1)
    assert rt.compare(by_position, rt.rpart("species ~ .", SORTED, weights="year", seed=1))


def test_index_labels_do_not_pass_for_row_numbers():
    with pytest.raises(TypeError, match="Index holds labels"):
        rt.rpart("species ~ .", PENGUINS, subset=PENGUINS.index[100:])
    with pytest.raises(TypeError, match="Index holds labels"):
        rt.split_rows(PENGUINS, PENGUINS.index[100:])


@pytest.mark.parametrize("prior", [SHARES, SHARES.to_dict(), pd.Series([0.3, 0.2, 0.5])])
def test_priors_go_by_label_where_they_have_labels(prior):
    assert rt.rpart("species ~ .", PENGUINS, parms={"prior": prior}).parms["prior"].tolist() == [
        0.3,
        0.2,
        0.5,
    ]
    assert RpartClassifier(prior=prior).fit(X, Y).fit_.parms["prior"].tolist() == [0.3, 0.2, 0.5]


@pytest.mark.parametrize("kind", [bool, int, float])
def test_value_counts_serve_as_priors(kind):
    y = pd.Series([1, 1, 1, 0]).astype(kind)
    parms = {"prior": y.value_counts(normalize=True)}
    assert rt.rpart("y ~ x", {"y": y, "x": y}, method="class", parms=parms).parms["prior"][0] == 0.25


def test_a_prior_that_names_other_classes_is_refused():
    with pytest.raises(ValueError, match="name each class once: Adelie, Chinstrap, Gentoo"):
        rt.rpart("species ~ .", PENGUINS, parms={"prior": SHARES.rename({"Gentoo": "Emperor"})})


def test_scores_and_class_weights_go_by_label():
    scores = pd.Series({"Gentoo": 9, "Adelie": 1, "Chinstrap": 2})
    assert rt.chaid("ordered(species) ~ .", PENGUINS, y_scores=scores).response.scores == (1, 2, 9)
    weighted = RpartClassifier(class_weight=scores).fit(X, Y).fit_
    assert weighted.frame.loc[1, "wt"] == Y.map(scores).sum()


@pytest.mark.live_r
def test_r_gets_labelled_priors_in_its_own_order():
    in_r = r_reference.rpart("species ~ .", PENGUINS, parms={"prior": SHARES}, xval=0)
    assert list(in_r.parms["prior"]) == [0.3, 0.2, 0.5]


@pytest.mark.parametrize(
    "grow",
    [
        lambda loss: rt.rpart("species ~ .", PENGUINS, parms={"loss": loss}, xval=0),
        lambda loss: RpartClassifier(loss=loss).fit(X, Y).fit_,
        lambda loss: ChaidClassifier(costs=loss).fit(X, Y).fit_,
    ],
)
def test_a_labelled_matrix_must_keep_the_order_of_the_classes(grow):
    assert rt.compare(grow(LOSS), grow(LOSS.to_numpy()))
    with pytest.raises(ValueError, match="order, Adelie, Chinstrap, Gentoo"):
        grow(LOSS.loc[SHARES.index, SHARES.index])


@pytest.mark.parametrize("call", [rt.best_cp, rt.xpred_rpart, lambda fit: rt.snip_rpart(fit, 2)])
def test_rparts_functions_refuse_a_chaid_fit(call):
    with pytest.raises(TypeError, match=r"needs a fit from rpart\(\), not a ChaidFit"):
        call(rt.chaid("species ~ .", PENGUINS))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_na_functions_take_any_table(convert):
    table = convert(PENGUINS)
    complete = rt.na_omit(table)
    assert type(complete) is type(table) and len(complete) == len(PENGUINS.dropna()) < len(table)


def test_controls_list_their_names():
    assert "cp" in rt.rpart.control() and "cp" not in rt.chaid_control()
    assert dict(rt.chaid_control(max_depth=2))["max_depth"] == 2


def test_errors_show_the_way_out(fit):
    with pytest.raises(TypeError, match=r"iloc\[\[i\]\]"):
        fit.predict(PENGUINS.iloc[0])
    with pytest.raises(TypeError, match="Each cost must be a number"):
        rt.rpart("species ~ .", PENGUINS, cost=[[1], [1, 2]])
    with pytest.raises(TypeError, match="not a list"):
        rt.split_rows([1, 2], [1])
    with pytest.raises(ValueError, match="two titles"):
        rt.confusion_matrix(Y, Y, dnn=None)
    with pytest.raises(ValueError, match="X has no columns"):
        RpartClassifier().fit(X[[]], Y)
