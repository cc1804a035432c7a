"""The variables of an R `terms` object, as ours."""

from __future__ import annotations

import contextlib
import re
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...rlang.columns.vectors import LEVELLED, SECONDS_PER_DAY, Kind
from ...rlang.formulas.deparse import deparse, quote_name, quote_text
from ...rlang.formulas.parser import parse_expression
from ...rlang.formulas.syntax import Call, Expression, Name, columns_in, walk
from ...rlang.formulas.terms import Variable
from ...rlang.formulas.unrecorded import TO_NUMBERS, in_date_gaps
from ...rlang.functions.operators import COMPARISONS, MOMENTS
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..errors import require
from .code import code_text

Kinds = Mapping[str, Kind]

_KINDS: dict[str, Kind] = {
    "numeric": "numeric",
    "nmatrix.1": "numeric",
    "logical": "logical",
    **{kind: kind for kind in LEVELLED},
}
_SECONDS = {"mins": 60, "hours": 3600, "days": SECONDS_PER_DAY, "weeks": 7 * SECONDS_PER_DAY}
_USUAL_SECONDS = (100 * SECONDS_PER_DAY, 47_482 * SECONDS_PER_DAY)  # From 1970: 100 days, and 130 years.
_MOST_DAYS = 1_000_000
_KEEPS_NA = re.compile(
    r"addNA\((?P<added>.+?)(?:, (?:ifany = )?(?:TRUE|T))?\)|factor\((?P<kept>.+), exclude = NULL\)"
)


@dataclass(frozen=True)
class RVariable:
    """One variable of a formula, as R recorded it."""

    name: str  # As the model frame names it.
    label: str  # As the formula spells it.
    source: str  # The code that computes it, with what it learned in the fit, such as scale()'s centre.
    data_class: str  # Its entry in dataClasses, which is "other" for dates, times and durations alike.


def r_variables(terms: RValue, has_response: bool = True) -> list[RVariable]:
    """Any response, and then every variable that the formula mentions."""
    written = terms.attribute("variables").elements()[1:]
    computed = terms.attribute("predvars").elements()[1:] or written
    classes = terms.attribute("dataClasses")
    names, kinds = classes.attribute("names").texts(), classes.texts()
    labels = [code_text(code) for code in written]
    sources = [code_text(code, exact=True) for code in computed]
    # After delete.response(), only dataClasses has it.
    if has_response and terms.attribute("response").number_tuple() == (0,):
        labels, sources = ([*map(quote_name, names[:1]), *texts] for texts in (labels, sources))
    is_complete = has_response < len(labels) == len(sources) <= len(kinds) == len(names)
    require(is_complete, f"{terms.place} is incomplete")
    return list(map(RVariable, names, labels, sources, kinds))


def variables_by_term(terms: RValue, n_variables: int) -> NDArray[np.bool_]:
    """Whether each variable after the response (a row) is part of each term (a column)."""
    uses = terms.attribute("factors").matrix() != 0
    require(len(uses) - n_variables in (0, 1), f"{terms.place} is incomplete")
    return uses[-n_variables:]


def used_variables(terms: RValue, has_response: bool = True) -> list[tuple[RVariable, bool]]:
    """Each variable after any response, and whether it is part of a term."""
    found = r_variables(terms, has_response)[has_response:]
    require(len({variable.label for variable in found}) == len(found), "its formula has a variable twice")
    return list(zip(found, map(any, variables_by_term(terms, len(found))), strict=True))


def response_variable(found: RVariable, levels: RValue) -> Variable:
    """Classes get back the type that the response had in R."""
    classes = levels.levels()
    if not classes:
        return Variable(found.name, found.source, "numeric")
    labels: tuple[Any, ...] = classes
    if found.data_class == "logical":
        labels = tuple([level == "TRUE" for level in classes])
    elif found.data_class == "numeric":
        with contextlib.suppress(ValueError):
            numbers = tuple(map(float, classes))
            labels = tuple(map(int, numbers)) if all(x.is_integer() for x in numbers) else numbers
    kind: Kind = "ordered" if found.data_class == "ordered" else "factor"
    return with_na_level(Variable(found.name, without_na_level(found.source), kind, classes, labels), levels)


def predictor_variable(
    found: RVariable, levels: RValue, table: RValue, cuts: Sequence[float], kinds: Kinds
) -> Variable:
    """`table` has any columns that the file kept, and `kinds` those whose kind the user has given."""
    if found.data_class not in (*_KINDS, "other"):
        raise ValueError(f"The term {found.name} is a matrix. In R, fit with a term for each of its columns.")
    expression = computable(found.source, found.name)
    kind = _KINDS.get(found.data_class)
    variable = Variable(found.name, deparse(expression, exact=True), kind or "numeric")
    if variable.has_levels:
        variable = replace(variable, levels=levels.levels(), labels=levels.levels())
        return with_na_level(with_column_kinds(variable, cuts, table, kinds), levels)
    if kind == "logical":
        variable = replace(variable, spacing="binary")
    if kind is None and isinstance(expression, Name):
        return _date_or_time_column(variable, kinds.get(found.name), table[found.name], cuts)
    if kind is None and not in_date_gaps(expression):
        variable = replace(variable, kind=_kind_of(table[found.name]) or _kind_from_cuts(cuts))
    return with_column_kinds(variable, cuts, table, kinds, is_date_or_time=kind is None)


def without_na_level(source: str) -> str:
    """`addNA(x)` as `factor(x)`, which we can compute. `with_na_level` then puts the level back."""
    match = _KEEPS_NA.fullmatch(source)
    with contextlib.suppress(ValueError):
        if match and parse_expression(inner := match["added"] or match["kept"]):
            return f"as.factor({inner})"
    return source


def with_na_level(variable: Variable, levels: RValue) -> Variable:
    """Where NA is among R's levels, R gives missing values that level. The term is made to do the same."""
    if levels.type is not Type.STR or None not in (cells := levels.cells()):
        return variable
    level, source, reads = variable.levels[cells.index(None)], variable.source, variable.reads
    if source == quote_name(variable.name):
        reads = ((variable.name, variable.kind),)
    source = f"ifelse(is.na({source}), {quote_text(level)}, as.character({source}))"
    return replace(variable, source=source, reads=reads)


def computable(source: str, name: str) -> Expression:
    """The term itself or, if we cannot compute it, a column of its name."""
    try:
        return parse_expression(without_na_level(source))
    except ValueError as error:
        return as_column(name, str(error).partition(". ")[0])


def as_column(name: str, why: str) -> Name:
    """Leave a term for the user to compute, and say so."""
    warnings.warn(
        f"The term {name} cannot be computed here ({why}). "
        f"To predict, compute it yourself, as a column named {name!r}.",
        stacklevel=2,
    )
    return Name(name)


def with_column_kinds(
    variable: Variable, cuts: Sequence[float], table: RValue, kinds: Kinds, *, is_date_or_time: bool = False
) -> Variable:
    """Record which columns inside a term were dates and which times, so that seconds are not read as days."""
    term = parse_expression(variable.source)
    if not isinstance(term, Call):
        kind = variable.kind if variable.has_levels else kinds.get(variable.name, variable.kind)
        return replace(variable, kind=kind)
    # Times that were all at midnight leave cuts at whole and half days, if R counted their gaps in seconds.
    are_half_days = any(cuts) and all(cut % (SECONDS_PER_DAY / 2) == 0 for cut in cuts)
    in_seconds = are_half_days and not variable.has_levels
    if any(kinds.get(name, in_seconds and "time") == "time" for name in in_date_gaps(term)):
        column = as_column(variable.name, "R picks the unit of a gap between times from all the rows")
        return replace(variable, source=deparse(column))
    guessed = _inferred_kinds(term, variable.kind, cuts, is_date_or_time)
    found = {name: _kind_of(table[name]) if table[name] else guessed.get(name) for name in columns_in(term)}
    reads = [(name, kinds.get(name, kind)) for name, kind in found.items()]
    return replace(variable, reads=tuple([(name, kind) for name, kind in reads if kind]))


def _inferred_kinds(term: Call, kind: Kind, cuts: Sequence[float], is_date_or_time: bool) -> dict[str, Kind]:
    """R records the type of a term, but not of the columns inside it."""
    columns = columns_in(term)
    calls = [node for node, _ in walk(term) if isinstance(node, Call)]
    if kind in MOMENTS and len(columns) == 1 and all(call.bare_function != "as.Date" for call in calls):
        return {columns[0]: kind}  # I(day + 30)
    to_numbers = any(call.bare_function in TO_NUMBERS for call in calls)
    if cuts and term.bare_function in TO_NUMBERS and isinstance(term.arguments[0], Name):  # as.numeric(when)
        in_range = _USUAL_SECONDS[0] <= max(map(abs, cuts)) <= _USUAL_SECONDS[1]
        return {columns[0]: "time"} if in_range else {}
    # R would have called a gap between dates "other", unless the term compares it or makes a number of it.
    compares = any(call.function in COMPARISONS for call in calls)
    if kind == "numeric" and not (is_date_or_time or to_numbers or compares):
        return dict.fromkeys(in_date_gaps(term), "numeric")
    return {}


def _date_or_time_column(
    variable: Variable, given: Kind | None, kept: RValue, cuts: Sequence[float]
) -> Variable:
    if given is None and kept.inherits("difftime"):  # We read a duration as seconds.
        seconds = _SECONDS.get(kept.attribute("units").text())
        return replace(variable, source=f"I({quote_name(variable.name)}/{seconds})") if seconds else variable
    return replace(variable, kind=given or _kind_of(kept) or _kind_from_cuts(cuts))


def _kind_of(column: RValue) -> Kind | None:
    return "date" if column.inherits("Date") else "time" if column.inherits("POSIXct") else None


def _kind_from_cuts(cuts: Sequence[float]) -> Kind:
    """Cuts beyond a million must be seconds: as days they would pass the year 4707."""
    return "time" if any(_MOST_DAYS < abs(cut) < float("inf") for cut in cuts) else "date"
