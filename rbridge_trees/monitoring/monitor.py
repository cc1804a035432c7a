"""`monitor`: its arguments, and the tables that it makes."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..auditing.report import Folder, report_paths
from ..evaluation.scores import Floats
from ..evaluation.stability import training_counts
from ..explaining.inputs import chosen_class, table_for
from ..scanning.sources import as_source
from ..tables.outcomes import PerRow, read_cases
from ..tree import Fit, Tree, view
from .drift import CONFIDENCE, Reference, new_levels, shifts, variable_drift
from .facts import Study, facts_of
from .outcomes import Outcomes, baseline_hazard, why_unmeasured
from .periods import Every, read_periods
from .population import Population, Rows, groups_of
from .report import NAME, Monitoring
from .scanned import RowsInParts


def monitor(
    fit: Fit,
    data: Any,
    by: PerRow = None,
    *,
    every: Every | None = None,
    baseline: Any = None,
    target: Any = None,
    weights: PerRow = None,
    freq: PerRow = None,
    show_rows: bool = False,
    out: Folder | None = None,
    overwrite: bool = False,
) -> Monitoring:
    """Follow a model's later data by period: stability, missing values, new levels and outcomes.

    Parameters
    ----------
    fit
        An rpart or chaid fit, a tuning's result, or one of this package's fitted estimators.
    data : table
        The later rows. Outcomes are measured for those that have one. This table and `baseline` may each be
        `scan(...)`, or a Dask or Spark frame, whose rows are counted where they lie.
    by
        The column that gives each row's period, or the values themselves. Without it there is one period.
    every
        For dates, the length of a period. The default is "month".
    baseline : table, optional
        The rows to compare with, usually the training rows. Without them, leaves are compared with the
        training counts that the model records, and variables with the first period.
    target : optional
        The class whose rate is followed. Of two classes the default is the second. Of more, it is accuracy
        that is followed.
    weights, freq
        Case weights, which count in outcomes alone; and how many rows each row stands for.
    show_rows
        Let the page and its JSON show levels and outcomes that could identify individuals.
    out, overwrite
        A folder for monitor.html and monitor.json, and whether to replace a report that is there.

    Returns
    -------
    Monitoring
        It prints as a summary, and has the tables `periods`, `leaves`, `variables` and `new_levels`.

    Examples
    --------
    >>> import pandas as pd, rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("sex ~ body_mass + bill_dep", penguins[penguins["year"] == 2007])
    >>> rt.monitor(fit, penguins, by="year").periods["rows"].to_dict()
    {2007: 110, 2008: 114, 2009: 120}
    """
    if out is not None:
        report_paths(out, overwrite, NAME)
    tree = view(fit)
    chosen, later = chosen_class(fit, tree, target), _read(fit, tree, data, by, every, freq)
    if not later.totals.any():
        raise ValueError("The data has no rows.")
    earlier = later if baseline is None else _read_baseline(fit, tree, baseline, freq)
    first = int(np.flatnonzero(earlier.totals)[0])
    groups = list(map(groups_of, earlier.spreads(first)))
    rows, periods = later.population(groups), later.periods
    reference = Reference(rows if earlier is later else earlier.population(groups), first)
    before = training_counts(tree) if earlier is later else reference.rows.by_node[0]
    index = pd.Index(periods.labels, name=periods.name, tupleize_cols=False)
    by_period, leaves = _population(tree, rows, before, index)
    names = [variable.name for variable in later.inputs.predictors]
    drifts = {name: variable_drift(at, rows, reference).set_axis(index) for at, name in enumerate(names)}
    variables = pd.concat(drifts, names=["variable"]).swaplevel()
    variables = variables.iloc[np.arange(len(variables)).reshape(len(drifts), -1).T.ravel()]
    novel = new_levels(names, rows)
    novel = novel.drop(columns="period").set_axis(index.take(novel["period"].to_numpy(np.intp)))

    outcomes, hazard_source, own_period = None, None, None
    unmeasured = why_unmeasured(tree, later.table) if isinstance(later, Rows) else later.unmeasured
    if not unmeasured and tree.fit.method == "exp" and RowsInParts in (type(later), type(earlier)):
        unmeasured = "a survival tree's baseline hazard needs the rows in memory"
    if not unmeasured:
        if isinstance(later, Rows):
            hazard = None
            if tree.fit.method == "exp" and isinstance(earlier, Rows):
                hazard, hazard_source, own_period = baseline_hazard(tree, later, earlier, weights, freq)
            cases = read_cases(tree, later.table, weights, freq, hazard, later.positions)
            codes = periods.codes[cases.rows]
        else:
            pool = later.pool(weights)
            cases, codes = pool.cases(tree), pool.cells["period"].to_numpy(np.intp)
        outcomes = Outcomes(tree, cases, chosen, CONFIDENCE, codes)
        by_period, leaves = _with_outcomes(outcomes, by_period, leaves, own_period)
    measured = outcomes, unmeasured, hazard_source, weights is not None
    study = Study(tree, later.inputs, rows, reference, periods, *measured)
    tables = by_period, leaves, variables, novel
    result = Monitoring(*tables, facts_of(study, *tables, show_rows))
    if out is not None:
        result.write(out, overwrite=overwrite)
    return result


def _read(fit: Any, tree: Tree, data: Any, by: PerRow, every: str | None, freq: PerRow) -> Rows | RowsInParts:
    if (source := as_source(data)) is not None:
        return RowsInParts(tree, source, by, every, freq)
    table = table_for(fit, data)
    return Rows(tree, table, freq, read_periods(table, by, every))


def _read_baseline(fit: Any, tree: Tree, baseline: Any, freq: PerRow) -> Rows | RowsInParts:
    """A column of frequencies counts here too, if the baseline has it."""
    try:
        table = as_source(baseline) or table_for(fit, baseline)
        rows = _read(
            tree, tree, table, None, None, freq if isinstance(freq, str) and freq in table.names else None
        )
    except (TypeError, ValueError) as error:
        raise type(error)(f"In baseline: {error}") from None
    if not rows.totals.any():
        raise ValueError("The baseline has no rows.")
    return rows


def _population(
    tree: Tree, rows: Population, before: Floats, index: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By period; and by period and node, for the leaves and any inner node in which rows end."""
    after = rows.by_node
    by_period, parts = shifts(before, after)
    by_period.insert(0, "rows", rows.totals.astype(np.int64))
    ends = np.flatnonzero(after.any(axis=0) | (before > 0) | [not node.children for node in tree.nodes])
    with np.errstate(invalid="ignore"):
        by_period["missing"] = rows.incomplete / rows.totals
        by_period["new"] = rows.new / rows.totals
        columns = {
            "rows": after.astype(np.int64),
            "share": after / rows.totals[:, None],
            "baseline_share": np.broadcast_to(before / before.sum(), after.shape),
            "psi": parts,
        }
    cells = pd.MultiIndex.from_product([index, pd.Index([tree.nodes[at].id for at in ends], name="node")])
    leaves = pd.DataFrame({name: values[:, ends].ravel() for name, values in columns.items()}, cells)
    return by_period.set_axis(index), leaves


def _with_outcomes(
    outcomes: Outcomes, by_period: pd.DataFrame, leaves: pd.DataFrame, own_period: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`own_period` set the expectation, and so cannot confirm it."""
    size = len(by_period)
    ends = leaves.index.get_level_values(1)[: len(leaves) // size]
    places = ends.get_indexer(pd.Index([node.id for node in outcomes.tree.nodes]))[outcomes.cases.positions]
    in_periods = outcomes.by(outcomes.periods, size)
    if own_period is not None:
        in_periods.loc[own_period, "outcome"] = "baseline"
    if aucs := outcomes.aucs(size):
        in_periods["auc"] = aucs
    in_leaves = outcomes.by(outcomes.periods * len(ends) + places, len(leaves))
    return (
        pd.concat([by_period, in_periods.set_axis(by_period.index)], axis=1),
        pd.concat([leaves, in_leaves.set_axis(leaves.index)], axis=1),
    )
