"""Tests as SQL, on columns that are each converted once."""

from __future__ import annotations

import math
import re
from typing import Any

from ..rlang.columns.factors import spell
from ..rlang.columns.vectors import LEVELLED, SECONDS_PER_DAY
from ..rlang.functions.operators import MOMENTS
from ..tree import Tree
from .cells import Cells, case
from .dialects import Dialect
from .kinds import all_levels, plain_factors
from .languages import Language
from .logic import OPERATORS, Apply, Case, Compare, InputColumn, IsIn, Missing, Operand, SurrogateChain, Test
from .routes import Routes, Unseen
from .terms import translator

# Words that DuckDB, PostgreSQL or SQLite would not take for a column without quotes.
_RESERVED = re.compile(
    "add|all|alter|analy[sz]e|and|anti|any|array|as|asc|asof|a?symmetric|at|authorization|autoincrement|"
    "between|binary|both|by|case|cast|check|collat(e|ion)|columns?|commit|concurrently|constraint|create|"
    "cross|current_.*|default|deferrable|delete|desc|describe|distinct|do|drop|else|end|escape|except|exists|"
    "false|fetch|for|foreign|freeze|from|full|glob|grant|group|having|i?like|in|index|initially|inner|insert|"
    "intersect|into|is|isnull|join|lambda|lateral|leading|left|limit|localtime(stamp)?|natural|not|nothing|"
    "notnull|null|offset|oid|on|only|or|order|outer|overlaps|(un)?pivot.*|placing|positional|primary|qualify|"
    "raise|references|returning|right|rowid|select|semi|(session_|system_)?user|set|show|similar|some|"
    "summarize|table|tablesample|then|to|trailing|transaction|true|union|unique|unpack|update|using|values|"
    "variadic|verbose|when|where|window|with"
)


class Sql(Language):
    """Writes tests on the columns of `_input`, and then the SQL that gives those columns."""

    def __init__(self, tree: Tree, dialect: Dialect, unseen: Unseen, qualifier: str = "") -> None:
        self.words = {"and": " AND ", "or": " OR "}
        self.constants = {"and": "1=1", "or": "1=0"}
        self.tree, self.dialect, self.qualifier = tree, dialect, qualifier
        self.translate = translator("SQL", tree, unseen if dialect.name else "missing")
        self.routes = Routes(tree, self.translate, unseen)
        self.factors = plain_factors(tree)
        self.aliases: dict[InputColumn, str] = {}
        self.compared: dict[InputColumn, list[Any]] = {}  # As `Cells.read` takes them.

    def inputs(self) -> dict[str, str]:
        """Each column of `_input` that the tests so far have read, with its SQL."""
        sql, inputs = self.dialect, {}
        for column, alias in self.aliases.items():
            cells = Cells(sql, self.tree, column, self.qualifier + sql.identifier(column.name))
            levels = all_levels(self.factors.get(column.name))
            inputs[sql.identifier(alias)] = cells.read(self.compared[column], levels)
        return inputs or {"unused": "1"}

    def refusals(self, type: str) -> list[tuple[str, str]]:
        """For each term read so far, the test for a level that `predict` refuses, and the error to raise."""
        arms = []
        for variable, test in self.routes.refused({column.name for column in self.aliases}):
            text = self.test(test)
            alias = next(alias for column, alias in self.aliases.items() if column.name in variable.columns)
            message = f"{variable.name} has a level that the model never saw"
            arms.append((text, self.dialect.fail(message, f"_input.{self.dialect.identifier(alias)}", type)))
        return arms

    def rule(self, test: Test) -> str:
        self.aliases, self.compared = {}, {}
        text = self.test(test, "and")
        if not self.aliases:
            return text
        text = case(self.refusals("BOOLEAN"), text)
        inputs = ",\n  ".join(f"{value} AS {alias}" for alias, value in self.inputs().items())
        return f"(SELECT {text}\nFROM (SELECT\n  {inputs}) AS _input)"

    def chain(self, chain: SurrogateChain, inside: str) -> str:
        verdicts = [
            self.test(step.here)
            if step.is_plain
            else case([(self.test(step.here), "TRUE"), (self.test(step.elsewhere), "FALSE")])
            for step in chain.steps
        ]
        return f"COALESCE({', '.join(verdicts)}, {spell(chain.otherwise)})"

    def atom(self, test: Compare | IsIn | Missing) -> str:
        if isinstance(test, Missing):
            return f"{self._value(test.operand, ())} IS {'' if test.is_missing else 'NOT '}NULL"
        if isinstance(test, IsIn):
            return self.dialect.is_in(self._value(test.operand, test.values), test.values, test.inside)
        cut = test.other if isinstance(test.other, float) else math.nan
        sign = {"==": "=", "!=": "<>"}.get(test.sign, test.sign)
        return f"{self._value(test.operand, [cut])} {sign} {self._value(test.other, [cut])}"

    def _value(self, operand: Operand, compared: Any) -> str:
        """An operand to compare."""
        if isinstance(operand, InputColumn):
            return self.column(operand, compared)
        number = self._number(operand)
        return number if isinstance(operand, float) else self.dialect.without_nan(number)

    def _number(self, operand: Operand) -> str:
        """An operand to compute with. It is a double, so that no division is a whole-number one."""
        if isinstance(operand, InputColumn):
            return self.column(operand, [math.nan])
        if isinstance(operand, Case):
            return self.dialect.to_double(case([(self.test(t), self._number(x)) for t, x in operand.cases]))
        if not isinstance(operand, Apply):
            return self.dialect.literal(operand)
        arguments = list(map(self._number, operand.arguments))
        if operand.function in OPERATORS:
            return f"({f' {operand.function} '.join(arguments)})"
        return f"{operand.function.replace('pow', 'power').upper()}({', '.join(arguments)})"

    def column(self, column: InputColumn, compared: Any) -> str:
        if column.kind in LEVELLED:  # All kinds of text are read alike, and so only once.
            column = InputColumn(column.name, "factor")
        if column not in self.aliases:
            require_distinct(self.dialect, [column.name], [*self.tree.columns, self.tree.terms.response.name])
            # A rule cannot name its table, so there an alias would hide the column of the same name.
            is_free = self.qualifier and column.name not in self.aliases.values()
            self.aliases[column] = column.name if is_free else f"{len(self.aliases) + 1}: {column.name}"
        self.compared.setdefault(column, []).extend(compared)
        return f"_input.{self.dialect.identifier(self.aliases[column])}"


class PlainSql(Sql):
    """Rules for no database in particular. They trust the types of the table's columns.

    SQLite takes a name in double quotes for text if there is no such column. MySQL and Spark always do.
    So a name goes without quotes where it can. A quoted name gets a check, which raises an error in SQLite
    if the column is absent, and which MySQL and Spark reject.
    """

    def rule(self, test: Test) -> str:
        self.aliases, self.compared = {}, {}
        text, sql = self.test(test, "and"), self.dialect
        quoted = {column.name: sql.identifier(column.name) for column in self.aliases}
        checks = [
            f"CASE CAST({cell} AS TEXT) WHEN {sql.literal(name)}"
            f" THEN (CAST('0' AS JSON) -> ('$ No column ' || {cell})) END IS NULL"
            for name, cell in quoted.items()
            if not _is_bare(name) or "\\" in text  # To MySQL and Spark, a backslash starts an escape.
        ]
        return " AND ".join([*checks, text])

    def column(self, column: InputColumn, compared: Any) -> str:
        super().column(column, compared)
        sql = self.dialect
        name = column.name if _is_bare(column.name) else sql.identifier(column.name)
        if column.kind in LEVELLED or not compared:
            return name
        if column.kind in MOMENTS:
            seconds = sql.to_double(sql.seconds.format(name))
            return f"({seconds} / {SECONDS_PER_DAY})" if column.kind == "date" else seconds
        return sql.to_double(f"CAST({name} AS INTEGER)" if column.kind == "logical" else name)


def _is_bare(name: str) -> bool:
    return bool(re.fullmatch("[a-z][a-z0-9_]*", name)) and not _RESERVED.fullmatch(name)


def require_distinct(sql: Dialect, names: list[str], others: list[str]) -> None:
    for name in names:
        if twins := [other for other in others if other != name and sql.folded(other) == sql.folded(name)]:
            raise ValueError(
                f"The database cannot tell the column {name!r} from {twins[0]!r}: it ignores case or, in "
                "PostgreSQL, all after 63 bytes. Rename one of the columns or classes, and fit again."
            )
