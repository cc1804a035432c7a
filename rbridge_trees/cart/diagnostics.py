"""The numbers that R's `rsq.rpart` and `meanvar` draw."""

from __future__ import annotations

import warnings

import pandas as pd

from ..holders import Holder
from .control import refuse_options
from .model import RpartModel, rpart_fit
from .records import NO_CHILD
from .text.cp_table import printcp


def rsq_rpart(x: RpartModel | Holder) -> pd.DataFrame:
    """R's `rsq.rpart`: print the cp table, and return the R-squared of each pruning. See `rsq_table`."""
    x = rpart_fit(x, "rsq_rpart")
    table = rsq_table(x)
    printcp(x)
    if x.method != "anova":
        warnings.warn(f"R-squared may not apply to a tree of method {x.method!r}.", stacklevel=2)
    return table


def rsq_table(fit: RpartModel) -> pd.DataFrame:
    """By row of the cp table: `nsplit`, R-squared (`apparent` and `x_relative`), `xerror` and `xstd`."""
    table = fit.cptable
    if "xerror" not in table:
        raise ValueError("rsq_rpart() needs cross-validation, which this fit lacks. Fit again with xval=10.")
    squares = {"apparent": 1 - table["rel error"], "x_relative": 1 - table["xerror"]}
    return table.assign(**squares)[["nsplit", *squares, "xerror", "xstd"]]


def meanvar(tree: RpartModel | Holder) -> pd.DataFrame:
    """R's `meanvar` of a regression tree. See `meanvar_table`."""
    tree = rpart_fit(tree, "meanvar")
    return meanvar_table(tree)


def meanvar_table(fit: RpartModel) -> pd.DataFrame:
    """For each leaf: its mean `x`, its deviance per row `y`, and its node number `label`."""
    if fit.method != "anova":
        raise ValueError(f"meanvar() applies to trees of method 'anova', not {fit.method!r}.")
    fit.require_one_output()
    refuse_options(
        fit.control.options.keys() & {"monotonic_cst"}, "meanvar(), which needs the leaves' means,"
    )
    nodes, values, _, _ = fit.structure
    is_leaf = nodes["left"] == NO_CHILD
    leaves = nodes[is_leaf]
    return pd.DataFrame(
        {"x": values[is_leaf, 0], "y": leaves["dev"] / leaves["n"], "label": leaves["number"]}
    )
