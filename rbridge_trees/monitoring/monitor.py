"""`monitor`: its arguments, and the tables that it makes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..auditing.report import Folder, report_paths
from ..auditing.subject import Facts
from ..evaluation.scores import Floats
from ..evaluation.stability import training_counts
from ..explaining.inputs import chosen_class, table_for
from ..tables.outcomes import PerRow
from ..tree import Fit, Tree, view
from .drift import Reference, Rows, new_levels, shifts, variable_drift
from .facts import Study, facts_of
from .outcomes import Outcomes, baseline_hazard, why_unmeasured
from .periods import Every, read_periods
from .report import NAME, Monitoring

if TYPE_CHECKING:
    pass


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
        The later rows. Outcomes are measured for those that have one.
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
    result = run_monitor(fit, data, by, every, baseline, target, weights, freq, show_rows, {})
    if out is not None:
        result.write(out, overwrite=overwrite)
    return result


def run_monitor(
    fit: Any,
    data: Any,
    by: PerRow,
    every: str | None,
    baseline: Any,
    target: Any,
    weights: PerRow,
    freq: PerRow,
    show_rows: bool,
    provenance: Facts,
) -> Monitoring:
    tree, table = view(fit), table_for(fit, data)
    chosen, periods = chosen_class(fit, tree, target), read_periods(table, by, every)
    rows = Rows(tree, table, freq, periods.codes, len(periods.labels))
    if not rows.totals.any():
        raise ValueError("The data has no rows.")
    if baseline is None:
        reference, before = Reference(rows, int(np.flatnonzero(rows.totals)[0])), training_counts(tree)
    else:
        reference = Reference(_baseline_rows(tree, fit, baseline, freq), 0)
        before = reference.rows.tally(reference.rows.positions, len(tree.nodes))[0]
    index = pd.Index(periods.labels, name=periods.name, tupleize_cols=False)
    by_period, leaves = _population(tree, rows, before, index)
    drifts = {v.name: variable_drift(v, rows, reference).set_axis(index) for v in rows.inputs.predictors}
    variables = pd.concat(drifts, names=["variable"]).swaplevel()
    variables = variables.iloc[np.arange(len(variables)).reshape(len(drifts), -1).T.ravel()]
    novel = new_levels(rows)
    novel = novel.drop(columns="period").set_axis(index.take(novel["period"].to_numpy(np.intp)))

    outcomes, hazard_source, unmeasured = None, None, why_unmeasured(tree, table)
    if not unmeasured:
        hazard, own_period = None, None
        if tree.fit.method == "exp":
            hazard, hazard_source, own_period = baseline_hazard(tree, rows, reference, weights, freq)
        outcomes = Outcomes(tree, rows, chosen, weights, freq, hazard)
        by_period, leaves = _with_outcomes(tree, outcomes, by_period, leaves, own_period)
    study = Study(
        tree, rows, reference, periods, chosen, outcomes, unmeasured, hazard_source, weights is not None
    )
    tables = by_period, leaves, variables, novel
    return Monitoring(*tables, facts_of(study, *tables, show_rows, provenance))


def _baseline_rows(tree: Tree, fit: Any, baseline: Any, freq: PerRow) -> Rows:
    """A column of frequencies counts here too, if the baseline has it."""
    try:
        table = table_for(fit, baseline)
        own_freq = freq if isinstance(freq, str) and freq in table else None
        rows = Rows(tree, table, own_freq, np.zeros(table.n_rows, np.intp), 1)
    except (TypeError, ValueError) as error:
        raise type(error)(f"In baseline: {error}") from None
    if not rows.totals.any():
        raise ValueError("The baseline has no rows.")
    return rows


def _population(tree: Tree, rows: Rows, before: Floats, index: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """By period; and by period and node, for the leaves and any inner node in which rows end."""
    after, predictors = rows.tally(rows.positions, len(tree.nodes)), rows.inputs.predictors
    by_period, parts = shifts(before, after)
    by_period.insert(0, "rows", rows.totals.astype(np.int64))
    ends = np.flatnonzero(after.any(axis=0) | (before > 0) | [not node.children for node in tree.nodes])
    with np.errstate(invalid="ignore"):
        by_period["missing"] = rows.count(rows.incomplete) / rows.totals
        by_period["new"] = rows.count(np.any([rows.unknown(v) for v in predictors], axis=0)) / rows.totals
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
    tree: Tree, outcomes: Outcomes, by_period: pd.DataFrame, leaves: pd.DataFrame, own_period: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`own_period` set the expectation, and so cannot confirm it."""
    size = len(by_period)
    ends = leaves.index.get_level_values(1)[: len(leaves) // size]
    places = ends.get_indexer(pd.Index([node.id for node in tree.nodes]))[outcomes.cases.positions]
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
