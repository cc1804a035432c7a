"""Models whose tree was not grown on the data's own columns: caret's, tidymodels', and those of `d$y ~ d$x`.

The audit computes the columns that the tree had, and from there treats it as any other.
"""

from __future__ import annotations

import re
from dataclasses import replace
from typing import Any

from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.evaluate import evaluate_column
from ..rlang.formulas.formula import expand_formula, response_parts
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.parser import parse, parse_expression
from ..rlang.formulas.syntax import columns_in
from ..rlang.formulas.terms import Terms, Variable
from ..storage.origin import Origin
from .subject import F, variables_of, with_variables

UNNAMED = (".outcome", "..y")  # What caret and parsnip call the response.
# Quoted text, which stays; or `d$x` or `d[["x"]]`, perhaps with a choice of rows.
_OF_A_TABLE = re.compile(
    r"""(?P<quoted>(["`])(?:\\.|(?!\2).)*\2)"""
    r"""|[\w.]+(?:\$(?P<name>[\w.]+|`[^`]+`)|\[\["(?P<text>[^"]+)"\]\])(?:\[-?[\w.]+\])?"""
)


def without_tables(code: str) -> str:
    """R code with `x` in place of `d$x`."""
    return _OF_A_TABLE.sub(lambda found: found["quoted"] or found["name"] or quote_name(found["text"]), code)


def preparation_of(terms: Terms, origin: Origin, formula: str | None) -> Terms | None:
    """Terms that compute the tree's columns from the data's, unless the model's own formula does that."""
    if terms.formula.startswith(tuple(f"{name} ~" for name in UNNAMED)):
        if origin.wrapper is None:
            raise ValueError(
                "The saved model was grown on columns that caret or tidymodels prepared. Audit R's file of "
                "the whole train object or workflow, which says how."
            )
        response = terms.response
        if response.name in UNNAMED:
            if not (formula or origin.outcome):
                raise ValueError("The saved model does not name its response. Give a formula, such as y ~ .")
            source = formula.partition("~")[0].strip() if formula else quote_name(str(origin.outcome))
            response = replace(response, name=source.strip("`"), source=source)
        terms = replace(terms, response=response, predictors=terms.predictors[: origin.n_predictors])
    elif without_tables(terms.formula) != terms.formula:
        terms = with_variables(terms, _from_the_data)
    else:
        return None
    columns = dict.fromkeys(name for variable in terms.predictors for name in variable.columns)
    return replace(terms, formula=f"{terms.response.source} ~ {' + '.join(map(quote_name, columns))}")


def _from_the_data(variable: Variable) -> Variable:
    source = without_tables(variable.name)
    return variable if source == variable.name else replace(variable, source=source)


def on_prepared_columns(fit: F, preparation: Terms) -> F:
    """The fit as rpart or chaid saw it: each of its terms is a column of `prepared_table`."""

    def as_column(variable: Variable) -> Variable:
        if _is_paired(variable):
            return replace(variable, name=variable.source)
        return replace(variable, source=quote_name(variable.name), reads=())

    terms = with_variables(preparation, as_column)
    response, *predictors = (variable.source for variable in variables_of(terms))
    offsets = (f"offset({source})" for source in terms.offsets)
    return replace(fit, terms=replace(terms, formula=f"{response} ~ {' + '.join([*predictors, *offsets])}"))


def prepared_table(table: Table, preparation: Terms) -> Table:
    """The table with the tree's columns added, in place of any namesakes."""
    computed = {
        variable.name: variable
        for variable in variables_of(preparation)
        if variable.source != quote_name(variable.name) and not _is_paired(variable)
    }
    names = list(dict.fromkeys([*table.names, *computed]))

    def column_at(position: int) -> Any:
        if (variable := computed.get(names[position])) is None:
            return table.vector(names[position])
        if variable.has_levels:  # `recover` gives it R's levels.
            return evaluate_column(parse_expression(variable.source), table)
        return Vector(variable.kind, encode([variable], table, unknown="mark")[0])

    return Table(names, table.index, column_at)


def check_covers(formula: str, preparation: Terms, table: Table) -> None:
    """The user's formula may name more than the tree reads, since preparing can drop columns."""
    claimed = _columns_of(formula, table)
    own = _columns_of(preparation.formula, table)
    if claimed[0] != own[0] or not own[1] <= claimed[1]:
        raise ValueError(
            f"The formula {formula} contradicts the saved model's, which is {preparation.formula}. "
            "Leave it out, or give another model."
        )


def _columns_of(formula: str, table: Table) -> tuple[set[str], set[str]]:
    """Those that the response reads, and those that the predictors read."""
    terms = expand_formula(formula, table.names, True)
    by_predictors = {name for term in terms.predictors for name in columns_in(term.expression)}
    return set(columns_in(terms.response.expression)), by_predictors


def _is_paired(variable: Variable) -> bool:
    """Whether it is a response of two columns, from cbind() or Surv()."""
    return response_parts(parse(variable.source))[0] != "single"
