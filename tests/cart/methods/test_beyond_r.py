"""Several outputs and absolute error, against R's user-written methods, scikit-learn and the definitions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import rbridge_trees as rt

IN_R = """
library(rpart)
each <- function(y, f) sapply(seq_len(ncol(y)), function(j) f(y[, j]))
middles <- function(y, w) {
  passed <- cumsum(w[order(y)]) / sum(w)
  sort(y)[c(which.max(passed >= 0.5 - 1e-12), which.max(passed > 0.5 + 1e-12))]
}
value <- switch(kind, anova = weighted.mean, absolute_error = function(y, w) mean(middles(y, w)),
                function(y, w) sort(unique(y))[which.max(rowsum(w, y))])
loss <- function(y, w) {
  off <- y - value(y, w)
  sum(w * switch(kind, anova = off^2, absolute_error = abs(off), off != 0))
}
impurity <- function(y, w) {
  p <- rowsum(w, y) / sum(w)
  switch(kind, gini = sum(w) * (1 - sum(p^2)), information = -sum(w) * sum(p * log(p)), loss(y, w))
}
side <- if (kind == "absolute_error") value else weighted.mean

split <- function(y, w, x, parms, continuous) {
  y <- as.matrix(y)
  of <- function(rows) sum(each(y, function(v) impurity(v[rows], w[rows])))
  gain <- function(moved) {
    if (min(sum(moved), sum(!moved)) < least) 0 else round(of(TRUE) - of(moved) - of(!moved), 9)
  }
  goes_right <- function(moved) side(y[moved, 1], w[moved]) > side(y[!moved, 1], w[!moved])
  if (continuous) {
    cuts <- lapply(seq_len(length(x) - 1), function(count) seq_along(x) <= count)
    return(list(goodness = sapply(cuts, gain), direction = 2 * sapply(cuts, goes_right) - 1))
  }
  levels <- sort(unique(x))
  sizes <- seq_len(length(levels) - 1)
  groups <- if (kind == "absolute_error") {
    unlist(lapply(seq_len(ncol(y)), function(j) {
      by <- function(f) sapply(levels, function(level) f(y[x == level, j], w[x == level]))
      lapply(sizes, head, x = levels[order(by(function(...) middles(...)[1]),
                                            by(weighted.mean))])
    }), recursive = FALSE)
  } else unlist(lapply(sizes, combn, x = levels, simplify = FALSE), recursive = FALSE)
  if (!length(groups)) return(list(goodness = numeric(), direction = levels))
  gains <- sapply(groups, function(group) gain(x %in% group))
  left <- groups[[which.max(gains)]]
  if (goes_right(x %in% left)) left <- setdiff(levels, left)
  list(goodness = max(gains) * (sizes == length(left)), direction = c(left, setdiff(levels, left)))
}
method <- list(
  init = function(y, ...) list(y = y, numy = NCOL(y), numresp = NCOL(y), summary = function(...) ""),
  eval = function(y, w, parms) {
    y <- as.matrix(y)
    list(label = each(y, function(v) value(v, w)), deviance = sum(each(y, function(v) loss(v, w))))
  },
  split = split
)
fit <- rpart(as.formula(formula), d, w, method = method, minbucket = least, cp = 0.004, y = TRUE)
cp <- fit$cptable[, 1]
held <- xpred.rpart(fit, d$fold, c(10, sqrt(head(cp, -1) * cp[-1])), return.all = TRUE)
list(node = as.integer(rownames(fit$frame)),
     frame = unname(as.matrix(fit$frame[c("n", "wt", "dev", "complexity")])),
     values = c(t(if (is.null(fit$frame$yval2)) fit$frame$yval else fit$frame$yval2)),
     variables = rownames(fit$splits), splits = unname(fit$splits), csplit = unname(fit$csplit),
     cp = unname(fit$cptable[, 1:3]), where = unname(fit$where), held = c(held))
"""


def table(n, seed=0):
    """Two numbers and two sets of classes, from predictors that have ties, levels and gaps."""
    generator = np.random.default_rng(seed)
    x, z, noise, other = generator.normal(size=(4, n)).round(6)
    group, grade = generator.integers(0, 5, (2, n))
    a, b = x + group % 2 + noise / 2, z * (x > 0) - (group > 2) + grade / 3 + other / 2

    def gappy(values):
        return pd.Series(values).mask(generator.random(n) < 0.1)

    return pd.DataFrame(
        {
            "x": gappy(x),
            "z": z.round(1),
            "like": gappy((x + other / 2).round(2)),
            "group": gappy(pd.Categorical(np.take(list("pqrst"), group))),
            "grade": pd.Categorical(grade, ordered=True),
            "a": a,
            "b": b,
            "k": np.digitize(a, [0, 1]) + 1,
            "m": (b > 0) + 1,
            "w": generator.uniform(0.5, 2, n).round(6),
            "fold": np.arange(n) % 3 + 1,
        }
    )


@pytest.mark.parametrize(
    ("kind", "outputs"),
    [
        ("anova", "ab"),
        ("gini", "km"),
        ("information", "km"),
        ("absolute_error", "a"),
        ("absolute_error", "ab"),
    ],
)
def test_trees_equal_those_of_the_same_method_written_for_r(r_answers, kind, outputs):
    d, classifies = table(160), outputs == "km"
    response = f"cbind({', '.join(outputs)})" if outputs[1:] else outputs
    formula = f"{response} ~ x + z + like + group + grade"
    r = r_answers(IN_R, d=d, kind=kind, formula=formula, least=12)
    method = {"method": "class", "parms": {"split": kind}} if classifies else {"method": kind}
    fit = rt.rpart(formula, d, "w", minbucket=12, cp=0.004, xval=d["fold"], **method)

    frame, splits = fit.frame, fit.splits
    assert frame.index.tolist() == list(r["node"]) and len(frame) > 8
    assert splits.index.tolist() == list(r["variables"]) and splits["count"][splits["adj"] > 0].any()
    np.testing.assert_allclose(frame[["n", "wt", "dev", "complexity"]], r["frame"])
    np.testing.assert_allclose(fit.structure.values[:, : len(outputs)].ravel(), r["values"])
    # R reports a user's gain as it is, and ours for numbers is a share of the node's risk.
    inner = frame[frame["var"] != "<leaf>"]
    risks = np.repeat(inner["dev"], 1 + inner["ncompete"] + inner["nsurrogate"]).to_numpy()
    splits["improve"] *= np.where(classifies | (splits["adj"] > 0), 1, risks)
    np.testing.assert_allclose(splits, r["splits"], atol=1e-8)
    np.testing.assert_equal(fit.csplit.to_numpy(), r["csplit"])
    np.testing.assert_equal(fit.where.to_numpy(), r["where"])
    np.testing.assert_allclose(fit.cp_rows[:, :3], r["cp"])

    held = np.reshape(r["held"], (len(d), len(fit.cp_rows), -1), order="F")
    cp = [10, *np.sqrt(fit.cp_rows[:-1, 0] * fit.cp_rows[1:, 0])]
    np.testing.assert_allclose(np.reshape(rt.xpred_rpart(fit, d["fold"], cp), held.shape), held)
    off = np.abs(held - d[list(outputs)].to_numpy()[:, None])
    losses = (off > 0 if classifies else off**2 if kind == "anova" else off).sum(axis=2)
    np.testing.assert_allclose(fit.cptable["xerror"], d["w"] @ losses / frame["dev"][1])


def numbers(n, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n, 4)).astype(np.float32).astype(float)  # scikit-learn rounds X so.
    y = X[:, :3] * (X[:, 1:] > 0) + generator.standard_t(3, (n, 3)) * [0.3, 1, 2]
    return X, y, generator.lognormal(size=n)


def criterion_of(method):
    if method == "absolute_error":
        pytest.importorskip("sklearn", "1.8", "Before 1.8, scikit-learn misses the best weighted cut")
    return method.replace("anova", "squared_error")


def grown(X, y, weights, **arguments):
    data = pd.DataFrame(X).add_prefix("x").join(pd.DataFrame(y).add_prefix("y"))
    formula = f"cbind({', '.join(data.columns[X.shape[1] :])}) ~ ."
    return rt.rpart(formula, data, weights, **{"cp": 0, "xval": 0, "minsplit": 2} | arguments)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("method", "n_outputs", "is_weighted"),
    [("anova", 2, True), ("anova", 3, False), ("absolute_error", 1, True), ("absolute_error", 3, True)],
)
def test_predictions_are_scikit_learns(method, n_outputs, is_weighted, seed):
    """Absolute error has weights here, since without them many cuts tie exactly."""
    X, y, weights = numbers(3000, seed)
    y, weights = y[:, :n_outputs], weights if is_weighted else None
    criterion = criterion_of(method)
    theirs = DecisionTreeRegressor(criterion=criterion, max_depth=6, min_samples_leaf=15).fit(X, y, weights)
    fit = grown(X, y, weights, method=method, maxdepth=6, minbucket=15)
    assert len(fit.frame) > 30
    np.testing.assert_allclose(fit.predict(), theirs.predict(X), atol=1e-12)


@pytest.mark.parametrize(("split", "criterion"), [("gini", "gini"), ("information", "entropy")])
def test_probabilities_are_scikit_learns_where_nothing_is_pruned(split, criterion):
    X, y, weights = numbers(3000, 0)
    y = np.digitize(y, [-0.5, 0.5])
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=4, min_samples_leaf=30).fit(X, y, weights)
    fit = grown(X, y, weights, method="class", parms={"split": split}, cp=-1, maxdepth=4, minbucket=30)
    np.testing.assert_allclose(fit.predict(), np.hstack(theirs.predict_proba(X)))


@pytest.mark.parametrize("seed", range(20))
def test_absolute_error_takes_the_first_of_the_best_cuts(seed):
    """Whole numbers make the definition exact. Their tenths must give the same cut, whatever the rounding."""
    generator = np.random.default_rng(seed)
    n = int(generator.integers(10, 120))
    X, y = generator.integers(0, n, (n, 3)), generator.integers(0, 2 + seed, n)
    counts = generator.integers(0, 4, n) ** 2 if seed % 2 else np.ones(n, int)

    def risk(rows):
        repeated = np.repeat(y[rows], counts[rows])
        return np.abs(repeated - np.median(repeated)).sum()

    values = [np.unique(column[counts > 0]) for column in X.T]
    cuts = [(j, cut) for j in range(3) for cut in (values[j][:-1] + values[j][1:]) / 2]
    j, cut = min(cuts, key=lambda pair: risk(X[:, pair[0]] < pair[1]) + risk(X[:, pair[0]] > pair[1]))
    for scale in (1, 0.1):
        fit = grown(X, y[:, None] * scale, counts * scale, method="absolute_error", maxdepth=1, minbucket=1)
        assert (fit.splits.index[0], fit.splits["index"].iloc[0]) == (f"x{j}", cut)
        assert fit.frame["yval"][1] == pytest.approx(scale * np.median(np.repeat(y, counts)))


def test_an_output_given_twice_grows_rs_tree():
    d = table(2000).assign(again=lambda d: d["a"] + 1e9)
    right, controls = "x + z + like + group + grade", {"cp": 0.002, "seed": 1}
    one = rt.rpart(f"a ~ {right}", d, "w", **controls)
    two = rt.rpart(f"cbind(a, again) ~ {right}", d, "w", method="anova", **controls)
    np.testing.assert_allclose(two.cptable, one.cptable, rtol=1e-5)
    np.testing.assert_allclose(two.predict(d)["a"], one.predict(d))


@pytest.mark.parametrize("method", ["anova", "class", "absolute_error"])
def test_threads_and_constant_outputs(method):
    d, formula = table(1500), "cbind(k, m) ~ x + z + like + group + grade"
    one, two = (rt.rpart(formula, d, method=method, seed=1, cp=0.001, n_jobs=jobs) for jobs in (1, 2))
    assert one.summary() == two.summary()
    assert len(rt.rpart(formula, d.assign(k=0.1, m=0.7), "w", method=method, cp=0).frame) == 1


@pytest.mark.parametrize(
    ("method", "n_outputs", "options"),
    [
        ("anova", 3, {"max_leaf_nodes": 20, "min_weight_fraction_leaf": 0.02}),
        ("anova", 2, {"splitter": "random", "max_features": 3}),
        ("absolute_error", 2, {"max_leaf_nodes": 20, "min_weight_fraction_leaf": 0.02}),
        ("absolute_error", 1, {"max_features": 2}),
    ],
)
def test_growth_options_give_scikit_learns_predictions_too(method, n_outputs, options):
    X, y, weights = numbers(2000, 0)
    y, criterion = y[:, :n_outputs], criterion_of(method)
    theirs = DecisionTreeRegressor(
        criterion=criterion, max_depth=6, min_samples_leaf=15, random_state=1, **options
    )
    fit = grown(X, y, weights, method=method, maxdepth=6, minbucket=15, seed=1, **options)
    np.testing.assert_allclose(fit.predict(), theirs.fit(X, y, weights).predict(X), atol=1e-12)


@pytest.mark.parametrize("seed", range(3))
def test_monotone_medians(seed):
    d = table(600, seed).assign(a=lambda d: d["a"] + np.sin(4 * d["x"].fillna(0)))
    fit = rt.rpart("a ~ x + z + like + group", d, "w", method="absolute_error", cp=0, monotonic_cst={"x": 1})
    along_x = np.array([fit.predict(d.assign(x=x)) for x in np.linspace(-3, 3, 25)])
    assert (np.diff(along_x, axis=0) >= 0).all() and len(np.unique(along_x)) > 10
    errors = (d["a"] - fit.predict()).abs() @ d["w"]
    assert fit.cptable["rel error"].iloc[-1] * fit.frame["dev"][1] == pytest.approx(errors)


def test_several_outputs_order_a_factor_of_many_levels():
    level = np.arange(1200) % 30
    d = pd.DataFrame({"g": level.astype(str), "a": np.cos(np.arange(1200)) / 10, "b": level % 3 == 0})
    fit = rt.rpart("cbind(a, b) ~ g", d, method="anova", maxdepth=1)
    assert fit.control.order_levels == ("g",) and fit.predict()["b"].equals(1.0 * d["b"])


def test_rs_calls_keep_rs_meaning():
    d = table(100)
    assert rt.rpart("cbind(w, k) ~ x", d).method == "poisson"
    assert rt.rpart("a ~ x", d, method="a").method == "anova"
    assert rt.rpart("cbind(a) ~ x", d).frame.equals(rt.rpart("a ~ x", d).frame)


@pytest.mark.parametrize(
    ("formula", "arguments", "message"),
    [
        ("cbind(a, a) ~ x", {}, "has an output twice"),
        ("cbind(a, group) ~ x", {}, "group holds classes, which need method='class'"),
        ("cbind(a, I(1 / (k - 1))) ~ x", {}, "infinite values"),
        ("cbind(a, b) ~ x + offset(z)", {}, "several outputs cannot have an offset"),
        ("cbind(k, m) ~ x", {"method": "class", "parms": {"prior": [0.5, 0.5]}}, "no prior or loss"),
        ("cbind(a, b) ~ x", {"monotonic_cst": [1]}, "monotonic_cst needs one output"),
        ("a ~ x", {"method": "absolute_error", "splitter": "random"}, "does not go with"),
        ("Surv(w, m) ~ x", {"method": "absolute_error"}, "2 columns, too many"),
    ],
)
def test_refusals(formula, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        rt.rpart(formula, table(50), **{"method": "anova"} | arguments)
