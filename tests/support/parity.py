"""Holding the engines against R on one random case."""

import traceback
import warnings
from dataclasses import dataclass

import numpy as np

import r_reference
import rbridge_trees as rt
from rbridge_trees.comparison.ledger import Ledger, Places
from rbridge_trees.comparison.tolerances import AMOUNT
from tests.support.random_cases import random_case

AGREE, DISAGREE = "agree", "DISAGREE"
FAULT = "hit a known fault of R's"
R_FAILED = "R failed"
REFUSED = "refused by both"


@dataclass(frozen=True)
class Outcome:
    status: str
    detail: str = ""


def check_case(case):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return _check(case)
        except r_reference.RUnavailable:
            raise
        except r_reference.RError as error:
            return Outcome(R_FAILED, str(error))
        except Exception:
            return Outcome(DISAGREE, traceback.format_exc(limit=-3))


def assert_cases_agree(engine, seeds, most_rows=250):
    outcomes = {seed: check_case(random_case(engine, seed, most_rows)) for seed in seeds}
    failures = [
        f"{outcome.detail}\nRepeat: python ci/random_parity.py {engine} 1 {seed} --rows {most_rows}"
        for seed, outcome in outcomes.items()
        if outcome.status == DISAGREE
    ]
    assert not failures, "\n\n".join(failures)
    # A case on which R fails proves nothing, so there must be few.
    assert sum(outcome.status == AGREE for outcome in outcomes.values()) >= 0.8 * len(seeds), outcomes


def fit(package, case, **changes):
    """The case's fit by rbridge_trees or by r_reference."""
    extra = {"seed": case.seed, "x": True} if case.engine == "rpart" else {}
    return getattr(package, case.engine)(case.formula, case.data, **case.arguments | extra | changes)


def _check(case):
    try:
        ours = fit(rt, case)
    except (ValueError, TypeError) as refusal:
        try:
            fit(r_reference, case)
        except r_reference.RError as error:
            return Outcome(REFUSED, f"{refusal} {error}")
        raise
    # With minbucket 0 R misbehaves, and we fit as with 1. So that is what R is asked for.
    no_bucket = (
        case.engine == "rpart" and case.arguments.get("minsplit") == 1 and "minbucket" not in case.arguments
    )
    theirs = fit(r_reference, case, **({"minbucket": 1} if no_bucket else {}))
    for name, comparison in _comparisons(case, ours, theirs):
        if not comparison.matches:
            fault = _fault(case, theirs, name)
            return Outcome(FAULT, fault) if fault else Outcome(DISAGREE, f"{name}: {comparison}")
    return Outcome(FAULT, "minbucket 0; equal to R with minbucket=1") if no_bucket else Outcome(AGREE)


def _comparisons(case, ours, theirs):
    yield "fit", rt.compare(ours, theirs, case.newdata)
    if case.engine == "chaid":
        return
    row = case.seed % len(theirs.cptable)
    pruned = (rt.prune(fit, fit.cptable["CP"].iloc[row]) for fit in (ours, theirs))
    yield f"pruned at cp row {row + 1}", rt.compare(*pruned, case.newdata)
    if _xpred_is_dependable(case, theirs):
        folds = 3 + case.seed % 8
        ledger = Ledger("rpart", ["xpred"])
        predicted = (
            np.asarray(rt.xpred_rpart(ours, folds, seed=case.seed)),
            theirs.xpred(folds, seed=case.seed),
        )
        places = Places(item=lambda row: f"row {row + 1}", limit=20)
        ledger.check(
            "xpred", [f"cp {at + 1}" for at in range(len(theirs.cptable))], *predicted, places, AMOUNT
        )
        yield "xpred", ledger.close()


def _xpred_is_dependable(case, theirs):
    """With one cp, R's xpred.rpart corrupts memory. With gaps and no surrogates it varies from run to run."""
    gaps = case.data.isna().any(axis=None) or np.isinf(case.data.select_dtypes(np.float64)).any(axis=None)
    # A held-out row's level may also be absent from its node, which R treats as a gap.
    has_levels = any(variable.levels for variable in theirs.terms.predictors)
    return len(theirs.cptable) > 1 and not (theirs.control["maxsurrogate"] == 0 and (gaps or has_levels))


def _fault(case, theirs, aspect):
    """The fault from docs/differences.md that shows in R's own fit, if any."""
    if case.engine != "rpart":
        return None
    if theirs.frame["dev"].iloc[0] == 0:
        return "the root's risk is 0"
    unshrunk = isinstance(theirs.parms, dict) and theirs.parms.get("shrink") == 0
    if unshrunk and not np.all(case.arguments.get("weights", 1)) and theirs.frame["dev"].isna().any():
        return "shrink=0, and a node whose events all have zero weight"
    return None
