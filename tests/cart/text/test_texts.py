"""R's text for small fits, written out, so that it is checked without R too."""

import numpy as np
import pandas as pd
import pytest

import r_reference
import rbridge_trees as rt

DATA = pd.DataFrame(
    {
        "size": [1.5, 2, 3, 4, np.nan, 6, 7, 8, 9, 10.25, 11, 12],
        "Region": ["North", "South East", "North", "West"] * 3,
        "amount": [10, 35, 12, 14, 11, 40, 22, 25, 23, 61, 24, np.nan],
        "grade": ["low", "high", "low", "low", "low", "high", "low", "high", "high", "high", "high", "low"],
    }
)
CONTROL = {"minsplit": 6, "minbucket": 2, "xval": 0}


@pytest.fixture(scope="module")
def amounts():
    return rt.rpart("amount ~ size + Region", DATA, **CONTROL)


@pytest.fixture(scope="module")
def grades():
    return rt.rpart("grade ~ size + Region", DATA, maxdepth=1, **CONTROL)


def lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


LISTING = """
n=11 (1 observation deleted due to missingness)

node), split, n, deviance, yval
      * denotes terminal node

1) root 11 2345.6360 25.18182
  2) Region=North,West 8  289.8750 17.62500
    4) size< 5.5 3    8.0000 12.00000 *
    5) size>=5.5 5  130.0000 21.00000 *
  3) Region=South East 3  380.6667 45.33333 *
"""

CP_TABLE = """
Regression tree:
rpart(formula = amount ~ size + Region, data = data, control = rpart.control(minsplit = 6,
    xval = 0))

Variables actually used in tree construction:
[1] Region size

Root node error: 2345.6/11 = 213.24

n=11 (1 observation deleted due to missingness)

        CP nsplit rel error
1 0.714132      0   1.00000
2 0.064748      1   0.28587
3 0.010000      2   0.22112
"""

SUMMARY = """
Call:
rpart(formula = grade ~ size + Region, data = data, control = rpart.control(minsplit = 6,
    maxdepth = 1, xval = 0))
  n= 12

    CP nsplit rel error
1 0.50      0       1.0
2 0.01      1       0.5

Variable importance
Region
   100

Node number 1: 12 observations,    complexity param=0.5
  predicted class=high  expected loss=0.5  P(node) =1
    class counts:     6     6
   probabilities: 0.500 0.500
  left son=2 (3 obs) right son=3 (9 obs)
  Primary splits:
      Region splits as  RLR,     improve=2.000000, (0 missing)
      size   < 7.5 to the right, improve=1.187879, (1 missing)

Node number 2: 3 observations
  predicted class=high  expected loss=0  P(node) =0.25
    class counts:     3     0
   probabilities: 1.000 0.000

Node number 3: 9 observations
  predicted class=low   expected loss=0.3333333  P(node) =0.75
    class counts:     3     6
   probabilities: 0.333 0.667
"""


def test_listing(amounts):
    assert lines(str(amounts)) == lines(LISTING)


def test_printcp_prints_once(amounts, capsys):
    assert rt.printcp(amounts) is None
    assert lines(capsys.readouterr().out) == lines(CP_TABLE)


def test_summary_shows_as_its_text_and_goes_to_a_file(grades, tmp_path):
    text = rt.summary(grades, file=tmp_path / "summary.txt")
    assert lines(str(text)) == lines(repr(text)) == lines(SUMMARY)
    assert (tmp_path / "summary.txt").read_text() == f"{text}\n"


@pytest.mark.parametrize(
    ("options", "levels"),
    [({}, "ac"), ({"pretty": 0}, "North,West"), ({"pretty": True}, "Nrth,West"), ({"minlength": 2}, "Nr,Ws")],
)
def test_labels_spell_levels(amounts, options, levels):
    assert rt.labels(amounts, **options)[:2] == ["root", f"Region={levels}"]


def test_labels_warn_past_52_levels():
    data = pd.DataFrame({"x": [f"{k:02}" for k in range(54)], "y": [0] * 50 + [1] * 4})
    with pytest.warns(UserWarning, match="more than 52 levels"):
        assert rt.labels(rt.rpart("y ~ x", data, minbucket=1, xval=0))[-1] == "x=YZZZ"


def test_paths_leave_out_absent_nodes(amounts, capsys):
    with pytest.warns(UserWarning, match="Nodes 99 are not"):
        paths = rt.path_rpart(amounts, [5, 99], print_it=False)
    assert paths == {5: ["root", "Region=North,West", "size>=5.5"]}
    assert capsys.readouterr().out == ""


def test_a_constant_response_has_a_summary():
    text = rt.summary(rt.rpart("y ~ x", {"x": range(30), "y": [1.0] * 30}))
    assert lines(text)[-2:] == ["Node number 1: 30 observations", "  mean=1, MSE=0"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda fit: rt.printcp(fit, digits=0), ValueError, "digits must be between 1 and 22"),
        (lambda fit: rt.printcp(fit.cptable), TypeError, "needs a fit from rpart"),
        (lambda fit: rt.print_rpart(fit, spaces=-1), ValueError, "spaces must be"),
        (lambda fit: rt.summary(fit, cp="0.1"), TypeError, "cp must be a number"),
        (lambda fit: rt.path_rpart(fit, None), TypeError, "nodes must be a number"),
    ],
)
def test_bad_arguments_are_named(amounts, call, error, message):
    with pytest.raises(error, match=message):
        call(amounts)


def user_method(**text_functions):
    """Splits as anova does on numbers, and reports a node's mean and maximum."""

    def split(y, wt, x, parms, continuous):
        sums, counts = np.cumsum(y - y.mean())[:-1], np.arange(1, len(y))
        return {"goodness": sums**2 / counts + sums**2 / counts[::-1], "direction": np.sign(sums)}

    return {
        "init": lambda y, offset, parms, wt: {"y": y, "numresp": 2, "numy": 1, **text_functions},
        "eval": lambda y, wt, parms: {"label": [y.mean(), y.max()], "deviance": ((y - y.mean()) ** 2).sum()},
        "split": split,
    }


R_USER_METHOD = r"""keep(list(
  init = function(y, offset, parms, wt) list(
    y = y, numresp = 2, numy = 1,
    print = function(yval, ylevel, digits, ...) sprintf("up to %g", yval[, 2]),
    summary = function(yval, dev, wt, ylevel, digits) sprintf("  %.2f of %g\n  %.1f", yval[, 1], wt, dev)),
  eval = function(y, wt, parms) list(label = c(mean(y), max(y)), deviance = sum((y - mean(y))^2)),
  split = function(y, wt, x, parms, continuous) {
    sums <- head(cumsum(y - mean(y)), -1); counts <- seq_along(sums)
    list(goodness = sums^2 / counts + sums^2 / rev(counts), direction = sign(sums))
  }))"""


@pytest.mark.live_r
def test_a_users_method_words_its_own_nodes(capsys):
    method = user_method(
        print=lambda yval, ylevel, digits: [f"up to {most:g}" for most in yval[:, 1]],
        summary=lambda yval, dev, wt, ylevel, digits: map(
            "  {:.2f} of {:g}\n  {:.1f}".format, yval[:, 0], wt, dev
        ),
    )
    ours = rt.rpart("amount ~ size", DATA, method=method, **CONTROL)
    theirs = r_reference.rpart("amount ~ size", DATA, method=r_reference.run_r(R_USER_METHOD), **CONTROL)
    rt.printcp(ours)
    assert lines(str(ours)) == lines(theirs.text("print"))
    for text, kind in ((capsys.readouterr().out, "printcp"), (rt.summary(ours), "summary")):
        assert lines(text.partition("n=10")[2]) == lines(theirs.text(kind).partition("n=10")[2]) != []


def test_a_users_method_needs_no_text_functions():
    fit = rt.rpart("amount ~ size", DATA, method=user_method(), **CONTROL)
    assert "4) size< 5 4  404.750 17.750 *" in str(fit)
    assert "  yval=17.75, mean deviance=101.1875" in rt.summary(fit)


def test_a_users_function_must_word_every_node():
    fit = rt.rpart("amount ~ size", DATA, method=user_method(print=lambda *_: "one"), **CONTROL)
    with pytest.raises(ValueError, match="one string per node"):
        str(fit)
