"""The places where R's rpart is wrong, or fails, that touch one model. The differences page has them all."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ...cart.control import R_CONTROLS
from ...cart.fit import RpartFit
from ...storage.calls import call_arguments
from ..subject import Facts, Subject, fault, is_missing

_CROSS_VALIDATION = {
    "asymmetric loss": "R's cross-validation reads the asymmetric loss matrix transposed.",
    "unrouted rows": "R's cross-validation gives a row that it cannot route the error of the row before it.",
}


def light_class(right: RpartFit, rs: RpartFit, shows_rs: bool) -> Facts:
    """For a fit with the right probabilities, and the same fit with R's."""
    ours, theirs = right.probabilities[0], rs.probabilities[0]
    worst, shown = np.argmax(ours - theirs), "R's, as asked" if shows_rs else "the right ones"
    return fault(
        "Probabilities under small weights",
        "A class whose weights sum to less than 1 gets probabilities that are too low: "
        f"{theirs[worst]:.1%} at the root, for the class that loses most. The splits are not affected.",
        f"That probability is {ours[worst]:.1%}, as Python gives it by default. r_probabilities=True gives "
        f"R's. The rules, pictures and holdout figures here have {shown}.",
    )


def r_faults(subject: Subject[RpartFit], classes: tuple[str, ...]) -> Iterator[Facts]:
    fit, saved, control, parms = subject.fit, subject.saved, subject.fit.control, subject.fit.parms or {}
    if fit.corrected_xerror is not None:
        yield _cross_validation(fit, fit.corrected_xerror)
    if control.minbucket == 0:
        yield fault(
            "minbucket is 0",
            "R may stop early, even at the root.",
            "The tree is grown as with minbucket = 1.",
            changes_fit=True,
        )
    if fit.method == "anova" and not fit.terms.offsets and not np.ptp(subject.frame.response[0].values):
        yield fault(
            "The response is constant",
            "R may split on rounding error.",
            "The tree is the root alone.",
            changes_fit=True,
        )
    weights = subject.frame.per_row.get("weights")
    if fit.method in ("poisson", "exp"):
        if parms["shrink"] == 0 and weights is not None and not weights.all():
            yield fault(
                "Zero weights without shrinkage",
                "A node whose events all have zero weight gets NaN for its risk and complexity.",
                "Rows of zero weight add nothing.",
                changes_fit=True,
            )
        yield fault(
            "Residuals of a rate",
            'residuals() of type "pearson" or "deviance" are infinite or NaN. The tree is not affected.',
            "residuals() in Python gives those that R's help page describes.",
        )
    if fit.method == "class" and (unused := classes[len(parms["prior"]) :]):
        yield fault(
            "The last class never occurs",
            'predict(type = "prob") fails.',
            f"The probability of {', '.join(unused)} is 0.",
        )
    if fit.cost and len(set(fit.cost)) > 1:
        yield fault(
            "Costs in xpred.rpart",
            "xpred.rpart ignores cost, and xpred_rpart reproduces that.",
            "The cp table's xerror does use the costs.",
        )
    if control.maxsurrogate == 0 and any(is_missing(values).any() for values in subject.columns.values()):
        yield fault(
            "Missing values without surrogates",
            "xpred.rpart varies from run to run. The tree and its cp table are not affected.",
            "xpred_rpart gives the same predictions for the same folds.",
        )
    written = call_arguments(saved.call) if saved is not None else {}
    loose = [name for name in R_CONTROLS if name in written and name != "xval"]
    if loose and "control" in written:
        used = ", ".join(f"{name} = {control[name]}" for name in loose)
        yield fault(
            "Settings beside control",
            f"The saved call gives {', '.join(loose)} beside control, which overrules loose settings.",
            f"The model was grown with {used}.",
        )


def _cross_validation(fit: RpartFit, corrected: NDArray[np.float64]) -> Facts:
    table, (right, spread) = fit.cp_rows, corrected.T
    by_r, by_right = (int(table[np.argmin(errors), 1]) for errors in (table[:, 3], right))
    columns = ("CP", "nsplit", "xerror in R", "correct xerror", "xstd in R", "correct xstd")
    rows = np.column_stack([table[:, :2], table[:, 3], right, table[:, 4], spread]).tolist()
    return fault(
        "Cross-validated error",
        " ".join(_CROSS_VALIDATION[name] for name in fit.xval_faults) + " cptable reproduces R's figures.",
        f"The least xerror is {right.min():.4g}, at nsplit {by_right}. "
        f"R's table has {table[:, 3].min():.4g}, at nsplit {by_r}.",
        causes=list(fit.xval_faults),
        table=[dict(zip(columns, row, strict=True)) for row in rows],
    )
