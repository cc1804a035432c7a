"""SQL that reads a column as `predict` reads a file's cells, or else fails and names the column."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..rlang.columns.vectors import LEVELLED, SECONDS_PER_DAY
from ..rlang.functions.operators import MOMENTS, read_number
from ..tree import Tree
from .dialects import Dialect
from .logic import InputColumn

_BLANKS = ("", "NA")  # What a database's CSV import leaves of a missing value.
_TRUTHS = {1.0: ("TRUE", "T", "1", "1.0"), 0.0: ("FALSE", "F", "0", "0.0")}
_ANSWERS = {"yes": "true", "no": "false"}


class Cells:
    """One column of the table. `cell` is its name in SQL."""

    def __init__(self, sql: Dialect, tree: Tree, column: InputColumn, cell: str) -> None:
        self.sql, self.tree, self.column, self.cell = sql, tree, column, cell
        self.raw = f"CAST({cell} AS {sql.text})"
        self.trimmed = f"TRIM({self.raw})"

    def read(self, compared: Sequence[Any], levels: Sequence[str]) -> str:
        """The column as text or as a double, with NULL for missing.

        `compared` has the values that the tree compares it with, and NaN if it takes part in arithmetic.
        `levels` is empty for a column that only occurs inside terms.
        """
        sql, kind = self.sql, self.column.kind
        if kind in LEVELLED:
            return self._text(list(dict.fromkeys(levels or compared)), is_complete=bool(levels))
        if self.column.is_assumed and not compared:  # The x of is.na(x), which may hold anything.
            return f"NULLIF(LOWER({self._text([], is_complete=False)}), 'nan')"
        if kind == "logical":
            upper = f"UPPER({self.trimmed})"
            truths = case([(sql.is_in(upper, words), sql.literal(truth)) for truth, words in _TRUTHS.items()])
            return sql.to_double(self._or_fail(truths, "booleans"))
        if kind in MOMENTS:
            seconds = self._or_fail(sql.seconds.format(self.cell), "dates or times, as in 2024-01-31")
            return f"{seconds} / {SECONDS_PER_DAY}" if kind == "date" else seconds
        number, wanted = self._number(compared), "numbers"
        if self.column.name in self.tree.terms.durations:  # `DataFrame.to_sql` writes ticks of no fixed unit.
            number = case([(f"NOT {sql.is_bigint.format(self.cell)}", number)])
            wanted = "seconds as floating-point numbers, as from .dt.total_seconds()"
        return sql.without_nan(self._or_fail(number, wanted))

    def _fail(self, problem: str, type: str) -> str:
        return self.sql.fail(f"Column {self.column.name} {problem}", self.cell, type)

    def _or_fail(self, value: str, wanted: str) -> str:
        failure = self._fail(f"must hold {wanted}, but has", self.sql.double)
        return f"COALESCE({value},\n    {case([(self.sql.is_in(self.trimmed, _BLANKS, False), failure)])})"

    def _number(self, cuts: Sequence[float]) -> str:
        """A four-byte 0.1 is above the double 0.1, and so crosses a cut there. See docs/export.md."""
        sql, number, is_chaid = self.sql, self.sql.number.format(self.cell), self.tree.engine == "chaid"
        with np.errstate(over="ignore"):
            inexact = [cut for cut in cuts if not math.isclose(np.float32(cut), cut, rel_tol=1e-12)]
            are_decimals = [math.isclose(float(str(np.float32(cut))), cut, rel_tol=1e-12) for cut in inexact]
        if not inexact or not sql.is_four_byte:
            return number
        if sql.name == "postgres" and (all if is_chaid else any)(are_decimals):
            instead = sql.to_double(self.raw)  # The decimal that PostgreSQL gives its clients.
        elif is_chaid:
            instead = self._fail("needs eight-byte numbers for these cuts, but has the four-byte", sql.double)
        else:
            return number
        return case([(sql.is_four_byte.format(self.cell), instead)], number)

    def _text(self, known: list[str], is_complete: bool) -> str:
        """Match a cell with the `known` texts: exactly, or else ignoring padding and how accents are encoded.

        Unless they are all of the column's levels (`is_complete`), NA might be a level, and so is refused.
        """
        sql, arms = self.sql, []
        spellings = {unicodedata.normalize(form, x).strip(): x for x in known for form in ("NFC", "NFD")}
        if padded := [level for level in known if level != level.strip(" ")]:
            arms.append((sql.is_in(self.raw, padded), self.raw))
        if blanks := [blank for blank in _BLANKS if blank not in known]:
            failure = self._fail("needs NULL for a missing value, but has the text", sql.text)
            arms.append((sql.is_in(self.trimmed, blanks), "NULL" if is_complete else failure))
        others = {text: level for text, level in spellings.items() if text not in known}
        arms += [(sql.is_in(self.trimmed, [text]), sql.literal(level)) for text, level in others.items()]
        if sql.name == "duckdb":  # Its CSV import makes booleans of yes and no.
            for word, level in {level.lower(): level for level in known}.items():
                if word in _ANSWERS:
                    is_answer = f"TYPEOF({self.cell}) = 'BOOLEAN' AND {self.raw} = '{_ANSWERS[word]}'"
                    arms.append((is_answer, sql.literal(level)))
        if known:
            is_code = f"NOT {sql.is_text.format(self.cell)}"
            if is_complete and all(math.isnan(read_number(level)) for level in known):
                is_code = f"({is_code} OR {sql.number.format(self.raw)} IS NOT NULL)"
            is_code = f"{sql.is_in(self.trimmed, known, False)} AND {is_code}"
            arms.append((is_code, self._fail("must hold the labels that the model saw, but has", sql.text)))
        return case(arms, self.trimmed, "\n    ")


def case(arms: Sequence[tuple[str, str]], otherwise: str = "", margin: str = " ") -> str:
    """A CASE of these tests and results. `margin` goes before each."""
    lines = [f"WHEN {test} THEN {result}" for test, result in arms] + [f"ELSE {otherwise}"] * bool(otherwise)
    return f"CASE{margin}{margin.join(lines)}{margin.removesuffix('  ')}END" if arms else otherwise
