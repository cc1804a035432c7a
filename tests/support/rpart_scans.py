"""Fitting a random case on parts, however small its table, and holding that against the fit in memory."""

import itertools
import tempfile
import warnings
from unittest import mock

import numpy as np

import rbridge_trees as rt
from rbridge_trees.cart.scanned.limits import LIMITS
from tests.support.chaid_scans import in_files
from tests.support.hard_cases import hard_case
from tests.support.random_cases import MOST_ROWS, random_case

EQUAL, EQUAL_DESPITE_CALLS = "equal", "equal, with close calls listed"
LISTED, REFUSED, UNLISTED = "differs at a listed close call", "refused by both", "DIFFERS"
BY_NAME, CANCELLED = "refused by name on parts", "equal but for a small difference of large sums"


def on_parts(seed=0, **others):
    """The seed picks which predictors are ranged, how finely, what is gathered and how much a pass holds."""
    rng = np.random.default_rng(seed)
    limits = {
        "in_memory_cells": 0,
        "gathered_cells": rng.choice([0, 1000, 10**7]),
        "small_node_rows": rng.choice([0, 100]),
        "pass_bytes": rng.choice([20_000, 10**7]),
        "most_values": rng.choice([8, 64, 4096]),
        "ranges": rng.choice([4, 32]),
        "most_slices": rng.choice([4, 256]),
    }
    return mock.patch.multiple(LIMITS, **{name: int(value) for name, value in (limits | others).items()})


def write_parts(data, folder, seed):
    """Up to six files of random sizes, some of them empty."""
    rng = np.random.default_rng(seed)
    return in_files(data, folder, rng.integers(0, len(data) + 1, rng.integers(0, 6)))


def with_columns(case):
    """The case's formula, table and arguments, with its weights and subset as columns."""
    data, arguments, formula = case.data.reset_index(drop=True), dict(case.arguments), case.formula
    for name in ("weights", "subset"):
        if name in arguments:
            data[f"the_{name}"], arguments[name] = arguments[name], f"the_{name}"
            formula += f" - the_{name}" * ("." in formula.split())
    return formula, data, {"seed": case.seed} | arguments


def check_rpart(seed, most_rows=MOST_ROWS, source_of=None):
    """One random table in two random sets of parts. Return how it went, or raise AssertionError."""
    make_case = hard_case if seed % 3 == 0 else random_case
    cases = (make_case("rpart", seed + 10**6 * turn, most_rows) for turn in itertools.count())
    status, detail = check_case(next(case for case in cases if case.kind != "exp"), source_of)
    assert status != UNLISTED, detail
    return status


def check_case(case, source_of=None):
    """A status, and what to show if it is UNLISTED. Two partitionings must give one tree, to the bit."""
    formula, data, arguments = with_columns(case)
    with warnings.catch_warnings(), tempfile.TemporaryDirectory() as folder, on_parts(case.seed):
        warnings.simplefilter("ignore")
        sources = [write_parts(data, f"{folder}/{k}", 2 * case.seed + k) for k in range(2)]
        sources[0] = source_of(data) if source_of else sources[0]
        expected, fit, again = (_fit_or_error(formula, rows, arguments) for rows in (data, *sources))
    if isinstance(fit, Exception):
        if isinstance(expected, Exception):
            return REFUSED, ""
        return BY_NAME if "on parts" in str(fit).lower() else UNLISTED, str(fit)
    if isinstance(expected, Exception):
        return UNLISTED, f"Only the fit in memory failed: {expected}"
    if not (fit.frame.equals(again.frame) and fit.splits.equals(again.splits)):
        return UNLISTED, f"The partitioning changed the tree: {rt.compare(fit, again)}"
    comparison = rt.compare(fit, expected, case.newdata)
    if comparison.matches:
        corrected = fit.corrected_cptable, expected.corrected_cptable
        if not (fit.close_calls or np.allclose(*corrected, rtol=1e-9, equal_nan=True)):
            return UNLISTED, "The corrected cp tables differ."
        return EQUAL_DESPITE_CALLS if fit.close_calls else EQUAL, ""
    differences = [d for d in comparison.differences if not _is_lost_in_rounding(d, fit)]
    if not differences:
        return CANCELLED, ""
    is_listed = _is_listed(differences[0], fit.close_calls)
    return LISTED if is_listed else UNLISTED, f"{differences[0]}\n{fit.close_calls[:20]}"


def _fit_or_error(formula, data, arguments):
    try:
        return rt.rpart(formula, data, **arguments)
    except (ValueError, TypeError) as error:
        return error


def _is_lost_in_rounding(difference, fit):
    """Whether a figure is a small difference of large sums, and the two agree to those sums' last digits."""
    if difference.node is None or not isinstance(difference.a, float):
        return False
    node, root = fit.frame.loc[difference.node], fit.frame.iloc[0]
    if fit.method == "anova":
        figures, size = ("yval", "predicted vector", "predicted matrix"), np.sqrt(root["dev"] / root["wt"])
    else:
        figures, size = (
            ("dev", "improve"),
            node["wt"] if fit.method == "class" else fit.yval2["events"][node.name],
        )
    return difference.field in figures and abs(difference.a - difference.b) < 1e-14 * size


def _is_listed(difference, calls):
    if difference.section == "xerror":
        return any(call.choice != "competitor" for call in calls)
    own = [call for call in calls if not call.fold]
    if difference.node is None:
        return any(call.choice == "pruning" for call in own)
    # A surrogate sends rows to the nodes below it. Whether a node is split depends on all those below it.
    for _, node, choice in own:
        if node == difference.node or (choice == "surrogate" and _is_below(difference.node, node)):
            return True
        is_in_line = _is_below(node, difference.node) or _is_below(difference.node, node)
        if difference.field in ("var", "complexity") and choice != "competitor" and is_in_line:
            return True
    return False


def _is_below(node, ancestor):
    return node >> max(node.bit_length() - ancestor.bit_length(), 0) == ancestor
