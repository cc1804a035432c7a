"""The tables that show how firm a chaid tree is: its runner-up predictors, and its cross-validated risk."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import pandas as pd

from ..chaidr.fit import ChaidFit
from ..holders import Holder, described_fit

_TEST_FIELDS = ["statistic", "p_unadj", "B", "p_adj"]


def chaid_competitors(fit: ChaidFit | Holder) -> pd.DataFrame:
    """Each searched node's split and runner-up predictors, best first.

    Parameters
    ----------
    fit : ChaidFit
        One that was grown with `max_compete`.

    Returns
    -------
    DataFrame
        `node`, `variable`, whether it was `chosen`, `n_groups`, `statistic`, `p_unadj`, `B` and `p_adj`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.chaid("species ~ island + sex + flipper_len", penguins, max_depth=1, max_compete=2)
    >>> rt.chaid_competitors(fit)[["node", "variable", "chosen"]]
       node     variable  chosen
    0     1  flipper_len    True
    1     1       island   False
    2     1          sex   False
    """
    fit = _chaid_fit(fit, "chaid_competitors")
    if not fit.steering.max_compete:
        raise ValueError("This fit kept no runner-up predictors. Grow it with max_compete=3, say.")
    rows = []
    for node in fit.nodes:
        tests: list[Any] = [(node.split, True, len(node.split.groups))] if node.split else []
        for test, *facts in [*tests, *((other, False, other.n_groups) for other in node.competitors)]:
            rows.append((node.id, test.var, *facts, *(getattr(test, name) for name in _TEST_FIELDS)))
    return pd.DataFrame(rows, columns=["node", "variable", "chosen", "n_groups", *_TEST_FIELDS])


def chaid_risk(fit: ChaidFit | Holder) -> pd.DataFrame:
    """The risk on the training rows and by cross-validation, each with its standard error.

    Parameters
    ----------
    fit : ChaidFit
        One that was grown with `xval`.

    Returns
    -------
    DataFrame
        The `estimate` and `std_err` of the error rate, the expected cost or the mean squared error.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> fit = rt.chaid("species ~ island", pd.read_csv("docs/examples/penguins.csv"), xval=10, seed=1)
    >>> rt.chaid_risk(fit).round(3)
                      estimate  std_err
    resubstitution       0.291    0.024
    cross_validation     0.317    0.025
    """
    if (risks := _chaid_fit(fit, "chaid_risk").risks) is None:
        raise ValueError("This fit has no cross-validated risk. Grow it with xval, and do not snip it.")
    names = ["resubstitution", "cross_validation"]
    return pd.DataFrame([asdict(getattr(risks, name)) for name in names], names)


def _chaid_fit(fit: ChaidFit | Holder, function: str) -> ChaidFit:
    if not isinstance(own := described_fit(fit), ChaidFit):
        raise TypeError(f"{function} needs a chaid fit. For an rpart fit, see summary(fit).")
    return own
