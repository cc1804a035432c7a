"""Every public function that takes a fit takes whatever holds one."""

import inspect
import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.text import Text
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import rbridge_trees as rt
from rbridge_trees.estimators import ChaidRegressor, RpartRegressor
from tests.support.loans import loans

DATA = loans().drop(columns="bad").dropna()
X, Y = DATA.drop(columns="loss"), DATA["loss"]


def first_parameter(function):
    return next(iter(inspect.signature(function).parameters.values()), None)


TAKING_FITS = sorted(
    name
    for name in rt.__all__
    if inspect.isfunction(function := getattr(rt, name))
    and (first := first_parameter(function))
    and (re.search(r"Fit\b|Model|Holder|Predicts|Prunes", str(first.annotation)) or name == "plot")
)
READING_OR_SHIPPING = {
    *("predict", "explain", "monitor", "evaluate", "compare", "save", "to_sql", "to_pmml"),
    *("gains", "chaid_gains", "validate", "chaid_validate"),
}
REQUIRED = {"data": DATA, "newdata": DATA, "cp": 0.1, "toss": 2, "nodes": 3, "table": "loans"}


@pytest.fixture(scope="module")
def model():
    return RpartRegressor(cp=0.05, prune="min", random_state=1).fit(X, Y)


def outcome(name, holder, fit, tmp_path, capsys):
    """All that a call shows, as text."""
    function, file = getattr(rt, name), tmp_path / "model.json"
    _, *others = inspect.signature(function).parameters.values()
    needed = [p.name for p in others if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    rt.set_seed(1)
    result = function(holder, *((REQUIRED | {"b": fit, "path": file})[name] for name in needed))
    if isinstance(result, Axes | tuple):
        result = [text.get_text() for text in plt.gcf().findobj(Text)]
    plt.close("all")
    shown = result.to_csv() if isinstance(result, pd.DataFrame | pd.Series) else str(result)
    return shown, capsys.readouterr().out, name == "save" and str(rt.load(file))


def test_the_functions_are_found():
    assert len(TAKING_FITS) >= 45 and {"printcp", "prune", "var_imp", *READING_OR_SHIPPING} <= {*TAKING_FITS}


@pytest.mark.parametrize("name", TAKING_FITS)
def test_an_estimator_or_a_pipeline_stands_for_its_fit(name, model, tmp_path, capsys):
    if "chaid" in name:
        model = ChaidRegressor(max_depth=1, max_compete=1).fit(X, Y)
    if name == "chaid_risk":  # The estimators leave cross-validation to scikit-learn.
        with pytest.raises(ValueError, match="no cross-validated risk"):
            rt.chaid_risk(make_pipeline(FunctionTransformer(), model))
        return

    def call(holder):
        return outcome(name, holder, model.fit_, tmp_path, capsys)

    expected, transforming = call(model.fit_), make_pipeline(FunctionTransformer(), model)
    assert call(model) == expected
    if name in READING_OR_SHIPPING:
        assert call(make_pipeline("passthrough", model)) == expected
        with pytest.raises(TypeError, match=r"changes the data in 'functiontransformer'.*pipeline\[-1\]"):
            call(transforming)
    else:
        assert call(transforming) == expected
    with pytest.raises(NotFittedError):
        call(RpartRegressor())


def test_searches_and_tunings_stand_for_their_best_tree():
    search = GridSearchCV(make_pipeline(RpartRegressor()), {"rpartregressor__cp": [0.9, 0.05]}, cv=2).fit(
        X, Y
    )
    trained = rt.train(x=X, y=Y, tr_control=rt.train_control("cv", 2), seed=1)
    for holder, fit in (search, search.best_estimator_[-1].fit_), (trained, trained.final_model):
        assert rt.labels(holder) == rt.labels(fit) and rt.to_sql(holder, "t") == rt.to_sql(fit, "t")
        assert str(rt.prune(holder, 0.2)) == str(fit.prune(0.2))
        assert rt.predict(holder, X).equals(fit.predict(X))
