"""Holding chaid's fit on parts to its fit of the same rows in memory."""

import contextlib
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from rbridge_trees import chaid, compare, scan
from rbridge_trees.chaidr.scanned import fitting, parts
from rbridge_trees.comparison.chaidr import paired_nodes
from tests.support.hard_cases import hard_case
from tests.support.random_cases import MOST_ROWS, random_case

SAME, SAME_THOUGH_LISTED, OTHER_WHERE_LISTED, SAME_ERROR = (
    "the same fit",
    "the same fit, with rounding_nodes",
    "another choice only at rounding_nodes",
    "the same error",
)


@contextlib.contextmanager
def large_path(gathers_nodes=True):
    """However small the table. Without `gathers_nodes`, every node counts as large too."""
    with contextlib.ExitStack() as stack:
        stack.enter_context(mock.patch.object(fitting, "MOST_CELLS", 0))
        if not gathers_nodes:
            stack.enter_context(mock.patch.object(parts, "MOST_NODE_CELLS", 0))
        yield


def in_files(data, folder, cuts):
    """A scan of the rows, cut at these positions. Equal cuts give an empty file."""
    table, ends = pa.Table.from_pandas(data, preserve_index=False), [0, *sorted(cuts), len(data)]
    Path(folder).mkdir(exist_ok=True)
    for at in range(len(ends) - 1):
        pq.write_table(table[ends[at] : ends[at + 1]], Path(folder, f"part-{at}.parquet"))
    return scan(folder)


def assert_same_fit(found, expected):
    assert compare(found, expected).matches, compare(found, expected)
    assert (found.terms, dict(found.predictors)) == (expected.terms, dict(expected.predictors))
    assert (found.n, found.n_dropped, found.call) == (expected.n, expected.n_dropped, expected.call)
    assert found.training is None
    for ours, theirs in zip(found.nodes, expected.nodes, strict=True):
        assert [(one.var, one.n_groups) for one in ours.competitors] == [
            (one.var, one.n_groups) for one in theirs.competitors
        ]


def check_chaid(seed, most_rows=MOST_ROWS):
    """One random table in two random sets of parts. Return how it went, or raise AssertionError."""
    case, rng = (
        (hard_case if seed % 3 == 0 else random_case)("chaid", seed, most_rows),
        np.random.default_rng(seed),
    )
    data, arguments, formula = case.data.copy(), dict(case.arguments), case.formula
    for name in {"weights", "freq"} & arguments.keys():
        data[name], arguments[name] = np.asarray(arguments[name]), name
        formula += f" - {name}" * ("." in formula.split())
    if seed % 5 == 0:
        numbers = [
            name for name in case.newdata if data[name].dtype == float and f" {name} " in f"{formula} "
        ]
        bins = {
            name: [0.0, 1.0] if rng.random() < 0.5 else 4 for name in numbers if f"- {name}" not in formula
        }
        arguments |= {"max_compete": 2, "bins": bins}

    def attempt(table):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                return chaid(formula, table, **arguments), [str(each.message) for each in caught]
            except (TypeError, ValueError) as error:
                return None, str(error)

    with tempfile.TemporaryDirectory() as folder, large_path(gathers_nodes=seed % 2 == 0):
        cuts = [rng.integers(0, len(data) + 1, rng.integers(0, 7)) for _ in range(2)]
        (found, said), (again, _) = (
            attempt(in_files(data, Path(folder, str(at)), cuts[at])) for at in (0, 1)
        )
    expected, expected_words = attempt(data)
    if expected is None or found is None:
        assert found is expected and expected_words in said, (said, expected_words)
        return SAME_ERROR
    assert compare(found, again).matches and found.rounding_nodes == again.rounding_nodes
    assert not (found.rounding_nodes and seed % 2 == 0), "A small node is gathered, and so never listed."
    try:
        assert_same_fit(found, expected)
    except AssertionError:
        assert_same_fit(*_without_listed_branches(found, expected))
        return OTHER_WHERE_LISTED
    assert said == expected_words or found.rounding_nodes, (said, expected_words)
    return SAME_THOUGH_LISTED if found.rounding_nodes else SAME


def _without_listed_branches(found, expected):
    """Both fits, with each of the rounding nodes made a leaf that predicts alike."""
    kept = {}
    for ours, theirs in paired_nodes(found, expected):
        if ours.parent is None or (ours.parent in kept and ours.parent not in found.rounding_nodes):
            kept[ours.id] = ours, theirs
    pairs = [kept[node] for node in sorted(kept)]

    def cut(fit, side):
        ids = {pair[side].id: at for at, pair in enumerate(pairs, 1)}
        nodes = []
        for pair in pairs:
            node = replace(pair[side], id=ids[pair[side].id], parent=ids.get(pair[side].parent))
            if pair[0].id in found.rounding_nodes:
                node = replace(
                    node, split=None, terminal_reason="pure", prediction=pair[0].prediction, competitors=()
                )
            elif node.split:
                children = tuple(ids.get(child, 0) for child in node.split.children)
                node = replace(node, split=replace(node.split, children=children))
            nodes.append(node)
        return replace(fit, nodes=tuple(nodes))

    return cut(found, 0), cut(expected, 1)
