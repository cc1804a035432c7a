"""What both packages' fits share: putting a formula and its columns before R, and labelling its answers."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd

from rbridge_trees.rlang.columns.alignment import by_level
from rbridge_trees.rlang.columns.factors import as_factor
from rbridge_trees.rlang.columns.table import Table, as_table
from rbridge_trees.rlang.columns.vectors import Vector
from rbridge_trees.rlang.formulas.deparse import deparse, quote_name
from rbridge_trees.rlang.formulas.evaluate import evaluate_column
from rbridge_trees.rlang.formulas.formula import Formula, columns_read, expand_formula
from rbridge_trees.rlang.formulas.model_frame import row_argument
from rbridge_trees.rlang.formulas.parser import parse
from rbridge_trees.rlang.formulas.syntax import Name
from rbridge_trees.rlang.formulas.terms import Terms, Variable
from rbridge_trees.rlang.random.sampling import sample_kind
from rbridge_trees.rlang.text.formats import Text
from rbridge_trees.runtime.arguments import match_arg

from .session import run_r

# What R takes for its own marks in a column's name, or escapes in a formula and then cannot find again.
_AWKWARD = re.compile(r"<(?=leaf>\Z)|^\((?=(?:weights|offset)\)\Z)|^\.(?=(?:\.\.|\.\d+)?\Z)|[`\\\0-\x1f\x7f]")
_STAND_IN = "¤"
_TOKEN = re.compile(r"""(["`])(?:\\.|(?!\1).)*\1|[\w.]+""")


@dataclass(frozen=True)
class Model:
    """A checked formula with its table."""

    source: str  # Written out afresh from the parsed formula, so that R reads nothing that we did not check.
    formula: Formula
    table: Table  # Under the user's own names.

    @classmethod
    def of(cls, formula: str, data: Any, interactions: bool = False) -> Model:
        if not isinstance(formula, str):
            raise TypeError(f"The formula must be text such as 'y ~ .', not {type(formula).__name__}.")
        table = as_table(data)
        checked = expand_formula(formula, table.names, interactions)
        return cls(deparse(parse(formula), exact=True), checked, table)

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The name under which R gets each column whose own name it could not use."""
        aliases: dict[str, str] = {}
        for name in filter(_AWKWARD.search, self.table.names):
            alias = _AWKWARD.sub(_STAND_IN, name)
            while alias in self.table or alias in aliases.values():
                alias += _STAND_IN
            aliases[name] = alias
        return aliases

    def source_for_r(self) -> str:
        quoted = {quote_name(name): quote_name(alias) for name, alias in self.aliases.items() if name != "."}
        return _TOKEN.sub(lambda token: quoted.get(token[0], token[0]), self.source)

    def table_for_r(self, table: Table, names: Sequence[str] | None = None) -> Table:
        """These columns, or all, under R's names."""
        names = table.names if names is None else names
        return Table.of({self.aliases.get(name, name): table.vector(name) for name in names}, table.index)

    def own_name(self, name: str) -> str:
        """The user's name for a variable that R has named."""
        return self._own_names.get(name, name)

    def own_text(self, text: str) -> str:
        """R's output, with the user's names."""
        for name in sorted(self._own_names, key=len, reverse=True):
            text = text.replace(name, self._own_names[name])
        return text

    @cached_property
    def _own_names(self) -> dict[str, str]:
        if not self.aliases:
            return {}
        in_r = expand_formula(self.source_for_r(), self.table_for_r(self.table).names, True)
        theirs, ours = ((formula.response, *formula.predictors) for formula in (in_r, self.formula))
        return {a.name: b.name for a, b in zip(theirs, ours, strict=True) if a.name != b.name}

    def trimmed(self) -> Model:
        """With only the columns that the formula mentions, in the table's order."""
        table, formula = self.table, self.formula
        removed = [term.name for term in formula.removed if isinstance(term.expression, Name)]
        # Of a `- x` column R uses only the missing cells, so it may hold what R could not.
        columns = {name: Vector("logical", np.where(table.missing(name), np.nan, 1.0)) for name in removed}
        columns |= {name: table.vector(name) for name in columns_read(formula.computed, table.names)}
        in_order = {name: columns[name] for name in table.names if name in columns}
        return replace(self, table=Table.of(in_order, table.index))

    def new_data(self, newdata: Any) -> Table:
        """The columns that prediction reads, under R's names."""
        return self.table_for_r(as_table(newdata), columns_read(self.formula.predictors, self.table.names))

    def per_row(self, name: str, value: Any) -> Vector | None:
        """An argument such as weights, which may be a column's name."""
        return None if value is None else row_argument(name, value, self.table)

    def classes(self) -> Vector:
        """The response as a factor."""
        return as_factor(evaluate_column(self.formula.response.expression, self.table))

    def per_class(self, given: Any) -> Any:
        """An argument such as priors, which may go by the classes' labels, as a vector."""
        if isinstance(given, Mapping | pd.Series):
            levels = self.classes().levels
            if (named := by_level(given, levels)) is not None:
                given = [named[level] for level in levels if level in named]
        return numbers_for_r(given)

    def terms(self, classes: Sequence[str], levels: Mapping[str, Sequence[str]]) -> Terms:
        """The classes and levels that R found, with the user's own value for each class."""
        term, labels = self.formula.response, tuple(classes)
        if classes:
            own = self.classes()
            labels = tuple(map(dict(zip(own.levels, own.labels, strict=True)).get, classes, classes))
        left = Variable(term.name, term.source, "factor" if classes else "numeric", tuple(classes), labels)
        right = [Variable(x, x, "factor" if of else "numeric", tuple(of)) for x, of in levels.items()]
        return Terms(self.formula.text, left, tuple(right))


def numbers_for_r(value: Any) -> Any:
    """Text and None as they are. All else, such as nested lists, becomes a vector or a matrix."""
    if value is None or isinstance(value, str):
        return value
    return np.atleast_1d(np.asarray(value, np.float64))


def settings_for_r(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Only those that are given, so that R and not we works out the defaults."""
    return {name: numbers_for_r(value) for name, value in settings.items() if value is not None}


def seed_for_r(seed: int | None) -> Any:
    """A second number tells R to sample as it did before 3.6, if `set_seed` has chosen that here."""
    return [seed, 1] if seed is not None and sample_kind() == "Rounding" else seed


def labelled(values: Any, index: pd.Index, response: Variable, kind: str) -> pd.Series | pd.DataFrame:
    """R's predictions in the form that the engines give theirs."""
    if isinstance(values, pd.Categorical):
        values = values.rename_categories(dict(zip(response.levels, response.labels, strict=True)))
    if np.ndim(values) == 2:
        return pd.DataFrame(values, index, list(response.labels) if kind == "prob" else None)
    return pd.Series(values, index)


class RFit:
    _PACKAGE: ClassVar[str]  # The R package that grew the fit.
    _SHOWS: ClassVar[tuple[str, ...]]  # The R functions that print such a fit.

    def __init__(self, model: Model, fit: dict[str, Any]) -> None:
        self._model, self._in_r = model, fit["model"]
        self.versions: dict[str, str] = fit["versions"]
        self.method: str = fit["method"]
        self.control: dict[str, Any] = fit["control"]

    def text(self, of: Literal["print", "summary", "printcp"] = "print", **options: Any) -> Text:
        """What one of R's functions shows of the fit. `options`, such as `digits`, are passed on to it."""
        show = match_arg("of", of, self._SHOWS)
        return Text(self._model.own_text(self._run(f"shown({show}, model$fit, options)", options=options)))

    def summary(self, **options: Any) -> Text:
        """R's `summary`."""
        return self.text("summary", **options)

    def __repr__(self) -> str:
        return str(self.text())

    def _run(self, code: str, **inputs: Any) -> Any:
        return run_r(f"library({self._PACKAGE}); {code}", model=self._in_r, **inputs)
