"""The complexity table: R's `printcp`."""

from __future__ import annotations

import numpy as np

from ...holders import Holder, refuse_scored_pruning
from ...rlang.arithmetic.extended import Floats
from ...rlang.text.collation import collation_order
from ...rlang.text.formats import format_number, format_numbers
from ...rlang.text.printing import matrix_lines, vector_lines
from ..model import CP_COLUMNS, RpartModel, rpart_fit
from ..records import NO_CHILD
from .call import call_lines
from .common import check_digits, row_count

_TITLES = {
    "anova": "Regression tree:",
    "class": "Classification tree:",
    "poisson": "Rates regression tree:",
    "exp": "Survival regression tree:",
    "absolute_error": "Median regression tree:",
}


def printcp(x: RpartModel | Holder, digits: int = 5) -> None:
    """R's `printcp`: print the call, the variables used and the cp table, to so many `digits`.

    Returns
    -------
    None
        The table itself is `x.cptable`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import printcp, rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"), seed=1)
    >>> printcp(fit)
    <BLANKLINE>
    Classification tree:
    ...
    Root node error: 192/344 = 0.55814
    ...
    """
    refuse_scored_pruning(x, "printcp")
    x = rpart_fit(x, "printcp")
    print(format_cp(x, digits))


def format_cp(fit: RpartModel, digits: int = 5) -> str:
    """What `printcp` prints, without the final newline."""
    digits = check_digits(digits)
    nodes, _, splits, _ = fit.structure
    primaries = splits["variable"][nodes["first_split"][nodes["left"] != NO_CHILD]]
    used = [fit.terms.predictors[variable].name for variable in np.unique(primaries)]
    risk, n = nodes["dev"][0], nodes["n"][0]
    lines = [
        *(("", _TITLES[fit.method]) if fit.method in _TITLES else ()),
        *call_lines(fit.call),
        "",
        "Variables actually used in tree construction:",
        *vector_lines([used[at] for at in collation_order(used)]),
        "",
        f"Root node error: {format_number(risk, digits)}/{n} = {format_number(risk / n, digits)}",
        "",
        row_count(fit),
        "",
        *cp_table_lines(fit.cp_rows, digits),
    ]
    return "\n".join(lines)


def cp_table_lines(rows: Floats, digits: int) -> list[str]:
    columns = zip(CP_COLUMNS, rows.T.tolist(), strict=False)
    cells = {name: format_numbers(values, digits, na="NaN") for name, values in columns}
    return matrix_lines(cells, [str(row + 1) for row in range(len(rows))])
