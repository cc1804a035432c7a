"""The calls on rpart's help pages, pictures aside, give R's output on R's own data sets."""

import numpy as np
import pandas as pd
import pytest

import rbridge_trees as rt
from r_reference import run_r

pytestmark = pytest.mark.live_r("survival")

KYPHOSIS = "Kyphosis ~ Age + Number + Start"
SOLDER = "skips ~ Opening + Solder + Mask + PadType + Panel"
# Formula, data set, and further arguments in R and in Python.
FITS = {
    "auto": ("Mileage ~ Weight", "car.test.frame", "", {}),
    "horsepower": ("Mileage ~ Weight + HP", "car.test.frame", "", {}),
    "price": ("Price ~ Mileage + Type + Country", "cu.summary", "", {}),
    "kyphosis": (KYPHOSIS, "kyphosis", "", {}),
    "prior": (
        KYPHOSIS,
        "kyphosis",
        ', parms = list(prior = c(0.65, 0.35), split = "information")',
        {"parms": {"prior": [0.65, 0.35], "split": "information"}},
    ),
    "control": (KYPHOSIS, "kyphosis", ", control = rpart.control(cp = 0.05)", {"control": {"cp": 0.05}}),
    "solder": (SOLDER, "solder.balance", ', method = "anova"', {"method": "anova"}),
    "stagec": ("Surv(pgtime, pgstat) ~ .", "stagec", "", {}),
    "freeny": ("y ~ .", "freeny", "", {}),
}


def in_r(name, code):
    formula, data, arguments, _ = FITS[name]
    start = f"library(rpart); library(survival); set.seed(1); fit <- rpart({formula}, {data}{arguments})"
    return run_r(f"{start}\n{code}")


def shown_in_r(name, code):
    return in_r(name, f'paste0(capture.output({code}), "\\n", collapse = "")')


def data_set(name):
    # as.vector drops the time-series class of freeny$y.
    return run_r(
        f"library(rpart); as.data.frame(lapply({name}, function(x) if (is.factor(x)) x else as.vector(x)))"
    )


def in_python(name):
    formula, data, _, arguments = FITS[name]
    return rt.rpart(formula, data_set(data), **arguments, seed=1)


def after_call(text):
    """The call differs only in the data's name, which Python cannot see."""
    return text[text.index("Variables actually") if "Variables actually" in text else text.index("  n=") :]


@pytest.mark.parametrize("name", FITS)
def test_print_printcp_and_summary(name, capsys):
    fit = in_python(name)
    assert f"{fit}\n" == shown_in_r(name, "fit")
    assert after_call(f"{rt.summary(fit)}\n") == after_call(shown_in_r(name, "summary(fit)"))
    rt.printcp(fit)
    assert after_call(capsys.readouterr().out) == after_call(shown_in_r(name, "printcp(fit)"))


def test_predict():
    np.testing.assert_array_equal(rt.predict(in_python("auto")), in_r("auto", "unname(predict(fit))"))
    fit = in_python("kyphosis")
    for kind in ("prob", "vector", "class", "matrix"):
        theirs = in_r("kyphosis", f'unname(predict(fit, type = "{kind}"))')
        np.testing.assert_array_equal(rt.predict(fit, type=kind), theirs)


def test_predict_after_sampling_rows():
    theirs = run_r("""
        library(rpart); set.seed(1)
        sub <- c(sample(1:50, 25), sample(51:100, 25), sample(101:150, 25))
        fit <- rpart(Species ~ ., data = iris, subset = sub)
        counts <- table(predict(fit, iris[-sub,], type = "class"), iris[-sub, "Species"])
        list(capture.output(fit), matrix(counts, 3), unname(fit$cptable))
    """)
    iris = data_set("iris")
    rt.set_seed(1)
    sub = np.concatenate([rt.sample(range(start, start + 50), 25) for start in (0, 50, 100)])
    fit = rt.rpart("Species ~ .", data=iris.iloc[sub])
    rest = iris.drop(iris.index[sub])
    assert str(fit).splitlines() == theirs[0]
    np.testing.assert_array_equal(
        pd.crosstab(rt.predict(fit, rest, type="class"), rest["Species"]), theirs[1]
    )
    np.testing.assert_allclose(fit.cptable, theirs[2], rtol=1e-12)


def test_prune_and_snip():
    fit = in_python("auto")
    assert f"{rt.prune(fit, cp=0.1)}\n" == shown_in_r("auto", "prune(fit, cp = 0.1)")
    assert f"{rt.snip_rpart(fit, toss=2)}\n" == shown_in_r("auto", "snip.rpart(fit, toss = 2)")


def test_path(capsys):
    paths = rt.path_rpart(in_python("kyphosis"), nodes=[11, 22])
    assert capsys.readouterr().out == shown_in_r("kyphosis", "path.rpart(fit, nodes = c(11, 22))")
    theirs = in_r("kyphosis", "path.rpart(fit, nodes = c(11, 22))")
    assert paths == {int(node): path for node, path in theirs.items()}


def test_residuals():
    np.testing.assert_array_equal(rt.residuals(in_python("solder")), in_r("solder", "unname(residuals(fit))"))


def test_meanvar():
    theirs = in_r("auto", "pdf(NULL); points <- meanvar(fit); dev.off(); sapply(points, as.numeric)")
    np.testing.assert_array_equal(rt.meanvar(in_python("auto")), theirs)


def test_rsq(capsys):
    rt.rsq_rpart(in_python("auto"))
    theirs = shown_in_r("auto", "{pdf(NULL); rsq.rpart(fit); invisible(dev.off())}")
    assert after_call(capsys.readouterr().out) == after_call(theirs)


def test_xpred():
    theirs = in_r("auto", "set.seed(2); unname(xpred.rpart(fit))")
    np.testing.assert_allclose(rt.xpred_rpart(in_python("auto"), seed=2), theirs, rtol=1e-12)
