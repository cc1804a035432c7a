"""Three user-written splitting methods. user_methods.R holds the same three in R."""

import numpy as np
import pandas as pd

import rbridge_trees as rt


def splitter(risk, rank):
    """A `split` that scores each cut by the fall in `risk(y, wt)`, and orders levels by `rank(y, wt)`."""

    def gain(y, wt, moved):
        # Rounded, so that two predictors that make the same groups tie, whatever the order of the rows.
        return round(risk(y, wt) - risk(y[moved], wt[moved]) - risk(y[~moved], wt[~moved]), 8)

    def split(y, wt, x, parms, continuous):
        if continuous:  # The rows come sorted by x, and -1 sends the lower ones left.
            goodness = [gain(y, wt, np.arange(len(x)) < count) for count in range(1, len(x))]
            return {"goodness": goodness, "direction": np.full(len(x) - 1, -1)}
        levels = sorted(np.unique(x), key=lambda level: rank(y[x == level], wt[x == level]))
        goodness = [gain(y, wt, np.isin(x, levels[:count])) for count in range(1, len(levels))]
        return {"goodness": goodness, "direction": levels}

    return split


def method(label, risk):
    """A method whose nodes have the value `label(y, wt)`."""
    return {
        "init": lambda y, offset, parms, wt: {"y": y, "numresp": 1 if y.ndim == 1 else y.shape[1]},
        "eval": lambda y, wt, parms: {"label": label(y, wt), "deviance": risk(y, wt)},
        "split": splitter(risk, lambda y, wt: np.ravel(label(y, wt))[0]),
    }


def commonest(y, wt):
    return np.bincount(y.astype(int), wt).argmax()


def median(y, wt):
    order = np.argsort(y)
    return y[order][np.argmax(wt[order].cumsum() >= wt.sum() / 2)]


def means(y, wt):
    return (y * wt[:, None]).sum(axis=0) / wt.sum()


misclassification = method(commonest, lambda y, wt: wt[y != commonest(y, wt)].sum())
least_absolute_deviation = method(median, lambda y, wt: (wt * np.abs(y - median(y, wt))).sum())
several_responses = method(means, lambda y, wt: (wt[:, None] * (y - means(y, wt)) ** 2).sum())

if __name__ == "__main__":
    penguins = pd.read_csv("docs/examples/penguins.csv")
    print(rt.rpart("species ~ bill_len + island", penguins, method=misclassification))
    print(rt.rpart("body_mass ~ species + flipper_len", penguins, method=least_absolute_deviation))
    print(
        rt.rpart("cbind(bill_len, bill_dep) ~ species + body_mass", penguins, method=several_responses).yval2
    )
