"""The rpart fit inside a caret `train` object, made to predict from the columns that `train` was given."""

from __future__ import annotations

from dataclasses import replace

from ...cart.fit import RpartFit
from ...rlang.formulas.model_matrix import scaled
from ...rlang.formulas.terms import Variable
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..errors import require
from .cart import rpart_fit
from .dummies import possible_columns
from .variables import Kinds, as_column, predictor_variable, r_variables, used_variables

_METHODS = ("rpart", "rpart1SE", "rpart2", "rpartCost")
_STEPS = ("center", "scale", "ignore", "remove")  # The filters, such as nzv, appear as "remove".

Scalings = dict[str, tuple[float, float]]  # Each column's centre and spread.


def caret_fit(train: RValue, kinds: Kinds) -> RpartFit:
    _refuse_what_we_cannot_repeat(train)
    fit = rpart_fit(train["finalModel"], kinds, None if train["terms"] else train["trainingData"])
    scalings = _scalings(train["preProcess"])
    if train["terms"]:
        fit = _from_original_columns(fit, train, scalings, kinds)
    predictors = [scaled(v, *scalings[v.name]) if v.name in scalings else v for v in fit.terms.predictors]
    return replace(fit, terms=replace(fit.terms, predictors=tuple(predictors)))


def _refuse_what_we_cannot_repeat(train: RValue) -> None:
    way_out = "In R, save its $finalModel alone, and give that the prepared columns."
    method = train["method"].text()
    if method not in _METHODS or not train["finalModel"].inherits("rpart"):
        raise ValueError(f"It holds caret's {method[:40]!r} model. Only {', '.join(_METHODS)} can be read.")
    if train["recipe"]:
        raise ValueError(
            f"Its caret model prepares the data with a recipe, which is not reproduced. {way_out}"
        )
    methods = train["preProcess"]["method"]
    steps = [name for name, columns in methods.items() if len(columns)]
    if unknown := [name[:40] for name in steps if name not in _STEPS]:
        raise ValueError(
            f"Its caret model has the preProcess step {unknown[0]!r}, which is not reproduced. {way_out}"
        )
    require(not train["preProcess"] or methods.type is Type.VEC, "its preProcess is not valid")


def _scalings(preparation: RValue) -> Scalings:
    def figures(step: str, field: str) -> dict[str, float]:
        names, wanted = preparation[field].attribute("names").texts(), preparation["method"][step].texts()
        known = dict(zip(names, preparation[field].numbers(len(names)).tolist(), strict=True))
        require(known.keys() >= set(wanted), f"{preparation[field].place} is incomplete")
        return {name: known[name] for name in wanted}

    centres, spreads = figures("center", "mean"), figures("scale", "std")
    return {name: (centres.get(name, 0.0), spreads.get(name, 1.0)) for name in centres | spreads}


def _from_original_columns(fit: RpartFit, train: RValue, scalings: Scalings, kinds: Kinds) -> RpartFit:
    """The formula interface fits on the columns of `model.matrix`. Each becomes a term that computes it."""
    names = [variable.name for variable in fit.terms.predictors]
    cuts: dict[str, list[float]] = {name: [] for name in names}
    for position, cut in fit.structure.splits[["variable", "index"]].tolist():
        centre, spread = scalings.get(names[position], (0.0, 1.0))
        cuts[names[position]].append(cut * spread + centre)
    terms, levels, table = train["terms"], train["xlevels"], train["trainingData"]
    originals = {
        x.label: predictor_variable(x, levels[x.name], table, cuts.get(x.label, ()), kinds) if used else None
        for x, used in used_variables(terms)
    }
    codings = train["contrasts"].items()
    contrasts = {name: coding.text() for name, coding in codings if coding.type is Type.STR}
    matrix = RValue(None, "") if scalings else train["finalModel"]["call"]["data"]
    columns = possible_columns(terms, originals, contrasts, matrix)
    predictors = tuple([columns.get(v.name) or _left_to_the_user(v) for v in fit.terms.predictors])
    outcome = r_variables(terms)[0]
    response = replace(fit.terms.response, name=outcome.name, source=outcome.source)
    fit = replace(fit, terms=replace(fit.terms, response=response, predictors=predictors))
    return fit.checking([v for v in originals.values() if v and v.has_levels and v.name not in cuts])


def _left_to_the_user(variable: Variable) -> Variable:
    as_column(variable.name, "caret's coding of it is not reproduced")
    return variable
