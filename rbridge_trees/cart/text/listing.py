"""The tree, a line per node: R's `print.rpart`."""

from __future__ import annotations

from ...holders import Holder
from ...runtime.arguments import number
from ..model import RpartModel, rpart_fit
from ..pruning import prune
from ..records import NO_CHILD
from .common import check_digits, format_rounded, row_count
from .labels import branch_labels
from .nodes import brief_values

_MOST_DECIMALS = 20


def print_rpart(
    x: RpartModel | Holder,
    minlength: int = 0,
    spaces: float = 2,
    cp: float | None = None,
    digits: int = 7,
    nsmall: int | None = None,
) -> None:
    """R's `print` of a fit, with its arguments. `print(fit)` is the same with the defaults.

    Parameters
    ----------
    x
        A fit from `rpart`.
    minlength
        How to spell factor levels: see `labels`.
    spaces
        The indent for each level of depth.
    cp
        Show the tree as pruned at this complexity.
    digits, nsmall
        Significant digits of the numbers; and fewest decimals of the probabilities, by default `digits`.

    Returns
    -------
    None
        `str(x)` is the text.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import print_rpart, rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
    >>> print_rpart(fit, cp=0.4, digits=2)
    n= 344
    ...
    1) root 344 190 Adelie (0.4419 0.1977 0.3605)
    ...
    """
    x = rpart_fit(x, "print_rpart")
    print(format_tree(x, minlength, spaces, cp, digits, nsmall))


def format_tree(
    fit: RpartModel,
    minlength: int = 0,
    spaces: float = 2,
    cp: float | None = None,
    digits: int = 7,
    nsmall: int | None = None,
) -> str:
    """What `print_rpart` prints, without the final newline."""
    digits = check_digits(digits)
    spaces = number("spaces", spaces, least=0, most=1000)
    if nsmall is None:
        nsmall = min(digits, _MOST_DECIMALS)
    nsmall = int(number("nsmall", nsmall, least=0, most=_MOST_DECIMALS))
    if cp is not None:
        fit = prune(fit, cp)
    nodes = fit.structure.nodes
    numbers = nodes["number"].tolist()
    last = max(numbers)
    width, indents = len(str(last)), [" " * int(spaces * depth) for depth in range(last.bit_length())]
    rows = zip(
        [f"{indents[node.bit_length() - 1]}{node:{width}})" for node in numbers],
        branch_labels(fit, digits, minlength),
        map(str, nodes["n"].tolist()),
        format_rounded(nodes["dev"].tolist(), digits),
        brief_values(fit, digits, nsmall),
        ("*" if left == NO_CHILD else " " for left in nodes["left"].tolist()),
        strict=True,
    )
    legend = "loss, yval, (yprob)" if fit.method == "class" else "deviance, yval"
    if outputs := fit.terms.outputs:
        legend = f"{legend.partition(',')[0]}, ({', '.join(output.name for output in outputs)})"
    heading = f"{row_count(fit)}\n\nnode), split, n, {legend}\n      * denotes terminal node\n\n"
    return heading + "\n".join(map(" ".join, rows))
