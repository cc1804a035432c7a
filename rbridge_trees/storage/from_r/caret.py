"""The rpart fit inside a caret `train` object, made to predict from the columns that `train` was given."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from ...cart.fit import RpartFit
from ...rlang.deparse import deparse, quote_name, quote_text
from ...rlang.syntax import Constant
from ...rlang.terms import Variable
from ..errors import require
from .cart import rpart_fit
from .parsing import Type
from .values import RValue
from .variables import Kinds, as_column, predictor_variable, r_variables

_METHODS = ("rpart", "rpart1SE", "rpart2", "rpartCost")
_STEPS = ("center", "scale", "ignore", "remove")  # The filters, such as nzv, appear as "remove".
_NAMED_BY_LEVEL = ("contr.treatment", "contr.SAS", "contr.poly")  # The last, only without an intercept.
_MOST_DUMMIES = 100_000
_MOST_ORDERED_LEVELS = 20  # With more, R's polynomial contrasts are largely rounding error.
_CLOSE = 1e-7

Dummy = tuple[str, str | None]  # A column of the model matrix: its name, and its source if we know one.


def caret_fit(train: RValue, kinds: Kinds) -> RpartFit:
    _refuse_what_we_cannot_repeat(train)
    fit = rpart_fit(train["finalModel"], kinds, None if train["terms"] else train["trainingData"])
    if train["terms"]:
        fit = _from_original_columns(fit, train, kinds)
    predictors = [_standardised(variable, train["preProcess"]) for variable in fit.terms.predictors]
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
    steps = [name for name, columns in train["preProcess"]["method"].items() if len(columns)]
    if unknown := [name[:40] for name in steps if name not in _STEPS]:
        raise ValueError(
            f"Its caret model has the preProcess step {unknown[0]!r}, which is not reproduced. {way_out}"
        )
    require(
        not train["preProcess"] or train["preProcess"]["method"].type is Type.VEC,
        "its preProcess is not valid",
    )


def _standardised(variable: Variable, preparation: RValue) -> Variable:
    figures = []
    for step, field, neutral in (("center", "mean", 0.0), ("scale", "std", 1.0)):
        figure = neutral
        if variable.name in preparation["method"][step].texts():
            names = preparation[field].attribute("names").texts()
            require(variable.name in names, f"{preparation[field].place} is incomplete")
            figure = float(preparation[field].numbers(len(names))[names.index(variable.name)])
        figures.append(figure)
    if figures == [0, 1]:
        return variable
    centre, spread = map(_number, figures)
    return replace(variable, source=f"scale({variable.source}, center = {centre}, scale = {spread})")


def _from_original_columns(fit: RpartFit, train: RValue, kinds: Kinds) -> RpartFit:
    """The formula interface fits on the columns of `model.matrix`. Each becomes a term that computes it."""
    cuts: dict[str, list[float]] = {variable.name: [] for variable in fit.terms.predictors}
    for position, cut in fit.structure.splits[["variable", "index"]].tolist():
        cuts[fit.terms.predictors[position].name].append(cut)
    response, *others = r_variables(train["terms"])
    uses = train["terms"].attribute("factors").matrix(len(others) + 1)[1:] != 0
    originals = [
        predictor_variable(
            found, train["xlevels"][found.name], train["trainingData"], cuts.get(found.label, ()), kinds
        )
        for found in others
    ]
    codings = [
        list(_dummies(found.label, variable, train, cuts))
        for found, variable in zip(others, originals, strict=True)
    ]
    recipes: dict[str, Variable | None] = {}
    for term in uses.T:
        members = np.flatnonzero(term).tolist()
        require(
            len(recipes) + math.prod(len(codings[at]) for at in members) <= _MOST_DUMMIES,
            "it has too many dummy columns",
        )
        for parts in product(*(codings[at] for at in members)):
            name = ":".join(name for name, _ in parts)
            recipe = _product(name, [source for _, source in parts], [originals[at] for at in members])
            recipes[name] = (
                None if name in recipes else recipe
            )  # Two columns of one name cannot be told apart.
    predictors = [recipes.get(variable.name) or _by_name(variable) for variable in fit.terms.predictors]
    # No split uses these. They are here so that a level that caret never saw is an error, as it is in R.
    checks = [
        v
        for v, used in zip(originals, uses.any(axis=1), strict=True)
        if used and v.has_levels and v.name not in cuts
    ]
    renamed = replace(fit.terms.response, name=response.name, source=response.source)
    return replace(
        fit,
        terms=replace(fit.terms, response=renamed, predictors=(*predictors, *checks)),
        cost=fit.cost and (*fit.cost, *[1.0] * len(checks)),
        training=fit.training and replace(fit.training, columns=None),
    )


def _dummies(label: str, variable: Variable, train: RValue, cuts: dict[str, list[float]]) -> Iterator[Dummy]:
    """Every column that `model.matrix` may make of one variable."""
    if variable.kind == "logical":
        yield f"{label}TRUE", f"as.numeric({variable.source})"
        yield f"{label}FALSE", f"as.numeric(!{variable.source})"
    elif not variable.has_levels:
        yield label, variable.source
    else:
        declared = train["contrasts"][variable.name]
        contrast = declared.text() if declared.type is Type.STR else "a matrix"
        if contrast == "contr.poly":
            yield from _polynomials(label, variable, train["finalModel"]["call"]["data"], cuts)
        if contrast in _NAMED_BY_LEVEL:
            for level in variable.levels:
                yield label + level, f"as.numeric({variable.source} == {quote_text(level)})"


def _polynomials(
    label: str, variable: Variable, matrix: RValue, cuts: dict[str, list[float]]
) -> Iterator[Dummy]:
    size = len(variable.levels)
    if not 2 <= size <= _MOST_ORDERED_LEVELS:
        return
    table = _polynomial_contrasts(size)
    linear = matrix[f"{label}.L"].numbers()
    for degree, values in enumerate(table.T.copy(), 1):
        name = label + (f".{'LQC'[degree - 1]}" if degree <= 3 else f"^{degree}")
        # Levels that tie on paper differ in R's last bit, and rpart will cut between them. Only R's own
        # numbers can place them, and the fit's call may hold those.
        in_doubt = [
            at for at in range(size) if any(abs(values[at] - cut) < _CLOSE for cut in cuts.get(name, ()))
        ]
        for at in in_doubt:
            own = matrix[name].numbers(len(linear))[np.abs(linear - table[at, 0]) < _CLOSE]
            values[at] = own[0] if len(own) else math.nan
        terms = (
            f"({variable.source} == {quote_text(level)}) * {_number(value)}"
            for level, value in zip(variable.levels, values, strict=True)
        )
        yield name, None if np.isnan(values).any() else f"I({' + '.join(terms)})"


def _polynomial_contrasts(size: int) -> NDArray[np.float64]:
    """Orthonormal polynomials of degree 1 and up on equally spaced points, by their three-term recurrence."""
    points = np.arange(size) - (size - 1) / 2
    columns = [np.zeros(size), np.ones(size)]
    for degree in range(size - 1):
        weight = degree**2 * (size**2 - degree**2) / (4 * (4 * degree**2 - 1))
        columns.append(points * columns[-1] - weight * columns[-2])
    table = np.column_stack(columns[2:])
    return table / np.linalg.norm(table, axis=0)


def _product(name: str, sources: list[str | None], originals: list[Variable]) -> Variable | None:
    if None in sources:
        return None
    if sources == [originals[0].source]:
        return replace(originals[0], name=name)
    reads = {read for variable in originals for read in variable.reads}
    reads |= {(v.name, v.kind) for v in originals if v.source == quote_name(v.name)}
    source = (
        sources[0] if len(sources) == 1 else f"I({' * '.join(f'as.numeric({part})' for part in sources)})"
    )
    return Variable(name, str(source), "numeric", reads=tuple(sorted(reads)))


def _by_name(variable: Variable) -> Variable:
    as_column(variable.name, "caret's coding of it is not reproduced")
    return variable


def _number(value: float) -> str:
    return deparse(Constant(float(value)), exact=True)
