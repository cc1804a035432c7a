"""Adjusting p for the groupings that merging could have reached, and for the choice among predictors."""

from __future__ import annotations

import functools
import math
import sys

import numpy as np

_LOG_LARGEST = math.log(sys.float_info.max)


@functools.lru_cache(maxsize=4096)
def bonferroni_factor(ptype: str, categories: int, groups: int, exhaustive: str | None) -> float:
    """B for merging `categories` into `groups`. `exhaustive` is None, "spss" or "biggs"."""
    if exhaustive and ptype == "nominal":
        ways = categories * (categories**2 - 1) // (2 if exhaustive == "spss" else 6)
    elif exhaustive:
        ways = math.comb(categories, 2)
    elif ptype == "ordinal":
        ways = math.comb(categories - 1, groups - 1)
    elif ptype == "floating":
        ways = math.comb(categories - 2, groups - 2) + groups * math.comb(categories - 2, groups - 1)
    elif (categories - groups) * math.log(groups) > _LOG_LARGEST:  # A lower bound, which saves the long sum.
        return math.inf
    else:
        onto = sum((-1) ** i * math.comb(groups, i) * (groups - i) ** categories for i in range(groups))
        ways = onto // math.factorial(groups)
    return float(max(ways, 1)) if ways <= sys.float_info.max else math.inf


def adjust_across(method: str, p: float, others: list[float]) -> float:
    """What R's `p.adjust` makes of `p`, in a family with `others`."""
    size = len(others) + 1
    if method == "none" or size == 1:
        return p
    if method == "bonferroni":
        return min(1.0, size * p)
    if method == "hommel":
        return _hommel(p, others)
    family, ranks = np.sort([p, *others]), np.arange(1, size + 1)
    if method == "holm":
        return min(1.0, float(((size + 1 - ranks) * family)[family <= p].max()))
    factors = size + 1 - ranks if method == "hochberg" else size / ranks
    if method == "BY":
        factors = math.fsum(1 / ranks) * size / ranks
    return min(1.0, float((factors * family)[family >= p].min()))


def _hommel(p: float, others: list[float]) -> float:
    """The largest Simes p of a subfamily that holds `p`: of some size, with the largest of the others."""
    ascending, adjusted = np.sort(others), p
    for size in range(2, len(others) + 2):
        subfamily = np.sort(np.append(ascending[1 - size :], p))
        adjusted = max(adjusted, float((size * subfamily / np.arange(1, size + 1)).min()))
    return adjusted
