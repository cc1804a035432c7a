"""The condition on each branch of a tree: R's `labels` and `path.rpart`."""

from __future__ import annotations

import string
import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...holders import Holder
from ...rlang.text.formats import format_g
from ...runtime.arguments import number
from ..model import LEAF, RpartModel, rpart_fit
from ..records import LEFT, NO_CHILD, RIGHT
from .abbreviation import abbreviate
from .common import check_digits


def labels(
    object: RpartModel | Holder,
    digits: int = 4,
    minlength: int | None = None,
    pretty: bool | int | None = None,
    collapse: bool = True,
) -> list[str] | pd.DataFrame:
    """R's `labels`: the condition that leads into each node, in the order of the fit's `frame`.

    Parameters
    ----------
    object
        A fit from `rpart`.
    digits
        Significant digits of a cut.
    minlength
        How to spell factor levels: 0 in full, 1 (the default) as a, b, c..., and above that abbreviated to
        so many characters.
    pretty
        An older way to give `minlength`: True stands for 4, and a number for 0.
    collapse
        If false, give the two branches that leave each node, without the variable's name.

    Returns
    -------
    list of str, or DataFrame
        A label for each node; or, uncollapsed, R's columns `ltemp` and `rtemp`.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import labels, rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
    >>> labels(fit)[:2]
    ['root', 'flipper_len< 206.5']
    """
    object = rpart_fit(object, "labels")
    digits, minlength = check_digits(digits), _minlength(pretty) if minlength is None else minlength
    if collapse:
        return branch_labels(object, digits, minlength)
    branches, n_nodes = _branches(object, digits, minlength), len(object.structure.nodes)
    rows = [branches[at][1:] if at in branches else (LEAF, LEAF) for at in range(n_nodes)]
    return pd.DataFrame(rows, object.frame.index, ["ltemp", "rtemp"])


def branch_labels(fit: RpartModel, digits: int, minlength: int) -> list[str]:
    nodes = fit.structure.nodes
    conditions = ["root"] * len(nodes)
    left_children, right_children = nodes["left"].tolist(), nodes["right"].tolist()
    for at, (subject, left, right) in _branches(fit, digits, minlength).items():
        conditions[left_children[at]] = subject + left
        conditions[right_children[at]] = subject + right
    return conditions


def path_rpart(
    tree: RpartModel | Holder, nodes: int | ArrayLike, pretty: bool | int | None = 0, print_it: bool = True
) -> dict[int, list[str]]:
    """R's `path.rpart`: the conditions from the root down to each of `nodes`, which are node numbers.

    `pretty` is as in `labels`, with None for letters. The paths are also printed unless `print_it` is false.

    Returns
    -------
    dict
        A list of conditions, by node number.

    Examples
    --------
    >>> import pandas as pd
    >>> from rbridge_trees import path_rpart, rpart
    >>> fit = rpart("species ~ .", data=pd.read_csv("docs/examples/penguins.csv"))
    >>> path_rpart(fit, [4], print_it=False)
    {4: ['root', 'flipper_len< 206.5', 'bill_len< 43.35']}
    """
    tree = rpart_fit(tree, "path_rpart")
    conditions = dict(
        zip(tree.structure.nodes["number"].tolist(), branch_labels(tree, 4, _minlength(pretty)), strict=True)
    )
    wanted: list[Any] = list(nodes) if np.iterable(nodes) and not isinstance(nodes, str) else [nodes]
    if absent := [str(node) for node in wanted if number("nodes", node) not in conditions]:
        warnings.warn(f"Nodes {', '.join(absent)} are not in this tree.", stacklevel=2)
    found = [int(node) for node in wanted if node in conditions]
    paths = {node: [conditions[node >> up] for up in reversed(range(node.bit_length()))] for node in found}
    if print_it:
        for node in found:
            print(f"\n node number: {node} ", *paths[node], sep="\n   ")
    return paths


def _minlength(pretty: bool | int | None) -> int:
    return 1 if pretty is None else 4 if pretty is True else 0


def _branches(fit: RpartModel, digits: int, minlength: int) -> dict[int, tuple[str, str, str]]:
    """By inner node's position: how both its labels start, then how the left and the right go on."""
    minlength = int(number("minlength", minlength, least=0, most=2**31))
    nodes, _, splits, csplit = fit.structure
    inner = np.flatnonzero(nodes["left"] != NO_CHILD)
    primaries = splits[nodes["first_split"][inner]]
    predictors = fit.terms.predictors
    spelled = {
        variable: np.array(_spell_levels(predictors[variable].levels, minlength), object)
        for variable in np.unique(primaries["variable"][primaries["ncat"] > 1]).tolist()
    }
    join = ("" if minlength == 1 else ",").join
    branches = {}
    rows = primaries[["variable", "ncat", "index"]].tolist()
    for at, (variable, ncat, index) in zip(inner.tolist(), rows, strict=True):
        name = predictors[variable].name
        if ncat > 1:
            levels, sides = spelled[variable], csplit[int(index) - 1, :ncat]
            branches[at] = (f"{name}=", join(levels[sides == LEFT]), join(levels[sides == RIGHT]))
        else:
            below, above = (sign + format_g(index, digits) for sign in ("< ", ">="))
            branches[at] = (name, below, above) if ncat < 0 else (name, above, below)
    return branches


def _spell_levels(levels: tuple[str, ...], minlength: int) -> list[str]:
    if minlength != 1:
        return abbreviate(levels, minlength) if minlength else list(levels)
    if len(levels) > len(string.ascii_letters):
        warnings.warn(
            "A factor has more than 52 levels, and the later ones show as Z. Spell them with minlength=0.",
            stacklevel=4,
        )
    return level_letters(len(levels))


def level_letters(count: int) -> list[str]:
    """R's shortest names for levels: a, b, c and so on. Any past the 52nd are Z."""
    return list(string.ascii_letters[:count].ljust(count, "Z"))
