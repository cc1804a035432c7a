"""A formula's model frame over a table in parts: one read surveys it, and a second keeps its arrays."""

from __future__ import annotations

import operator
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..files.columns import ColumnType
from ..files.needs import formula_needs
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.formula import columns_read, expand_formula
from ..rlang.formulas.model_frame import ModelFrame, model_frame, subset_argument
from ..rlang.formulas.syntax import Name
from ..rlang.formulas.terms import Terms, Variable
from .examples import Examples, examples_of, levels_among, refuse_many_levels
from .merging import conformed, joined
from .parts import Add, Columns, Part, Source, added, changed, naming, over_pieces
from .parts import Arrays as Arrays
from .parts import Kept as Kept
from .rowwise import refuse_terms_across_rows

T = TypeVar("T")
Vectors = dict[str, Vector]
Select = Callable[[ModelFrame], NDArray[np.bool_] | None]
Code = Callable[[ModelFrame, NDArray[Any] | None], Arrays]


@dataclass(frozen=True)
class _Reading:
    """How a piece becomes a model frame."""

    formula: str
    names: tuple[str, ...]  # All of the source's, which a `.` stands for.
    columns: Columns  # Those that are read.
    inside_terms: frozenset[str]  # Those that computed terms read.
    per_row: Mapping[str, str | None]
    subset: str | None
    select: Select
    types: Vectors | None = None  # Each column's kind and levels in the whole table, once they are known.

    def vectors(self, table: Table) -> Vectors:
        def gaps(name: str) -> Vector:
            return Vector("logical", np.where(table.missing(name), np.nan, 1.0))

        return {name: (gaps if of.kind == "any" else table.vector)(name) for name, of in self.columns.items()}

    def table(self, vectors: Vectors) -> Table:
        index = pd.RangeIndex(len(next(iter(vectors.values()))))
        return Table(self.names, index, lambda at: vectors[self.names[at]])

    def typed(self, vectors: Vectors) -> Vectors:
        """Text keeps its own levels: they never change a term's value."""
        if (types := self.types) is None:
            return vectors
        return {
            name: vector if vector.kind == types[name].kind == "character" else conformed(vector, types[name])
            for name, vector in vectors.items()
        }

    def frame(self, table: Table, subset: str | None) -> ModelFrame:
        return model_frame(self.formula, table, per_row=self.per_row, subset=subset)

    def in_subset(self, table: Table) -> ModelFrame | None:
        is_empty = self.subset is not None and not subset_argument(self.subset, table).values.any()
        return None if is_empty else self.frame(table, self.subset)

    def selected(self, frame: ModelFrame | None) -> ModelFrame | None:
        if frame is None or (mask := self.select(frame)) is None:
            return frame
        return frame.take(mask) if mask.any() else None


class _Piece(NamedTuple):
    """What the survey saw of a piece."""

    checksum: int
    n_rows: int  # After `subset`.
    n_selected: int


@dataclass
class _Findings:
    """What the survey saw of some pieces in a row."""

    pieces: dict[Part, list[_Piece]]
    examples: list[Examples]
    facts: set[Hashable]  # All that the examples show.
    n_levels: Counter[str]  # By term.
    types: Hashable  # Of the columns. None if the summary must wait until they are settled.
    summary: Any

    @classmethod
    def of(
        cls, pieces: dict[Part, list[_Piece]], shown: Examples, types: Hashable, summary: Any
    ) -> _Findings:
        return cls(pieces, [shown], set(shown.facts), Counter(levels_among(shown.facts)), types, summary)


@dataclass(frozen=True)
class Survey(Generic[T]):
    """What one read of a source shows."""

    terms: Terms  # As the model frame of all the selected rows would have them.
    n_rows: int  # After `subset`, and before `select`.
    n_selected: int
    summary: T  # None if no row is selected.
    _source: Source
    _reading: _Reading
    _pieces: dict[int, list[_Piece]]  # By the part's number.
    _n_jobs: int | None

    def keep(self, code: Code, by_row: NDArray[Any] | None = None) -> AbstractContextManager[Kept]:
        """Read the source again, and keep what `code` makes of each piece's selected rows.

        Their frame has the levels of `terms`. `code` also gets the piece's slice of `by_row`.
        """
        by_part, end = {}, 0
        for number, pieces in self._pieces.items():
            start, end = end, end + sum(piece.n_selected for piece in pieces)
            by_part[number] = pieces, None if by_row is None else by_row[start:end]
        coding = partial(_code_part, self._reading, self.terms, code)
        return self._source.keeping(self._reading.columns, coding, by_part, self._n_jobs)

    def gathered(self) -> ModelFrame:
        """The model frame of all the rows, before `select`."""
        reading, source = self._reading, self._source
        work = partial(_gather_part, reading, self._pieces)
        pieces = source.over_parts(reading.columns, work, operator.iadd, "Reading", self._n_jobs)
        return reading.frame(reading.table(_joined(pieces, source)), reading.subset)


def survey(
    formula: str,
    source: Source,
    *,
    per_row: Mapping[str, str | None],
    subset: str | None,
    select: Select,
    summarise: Callable[[ModelFrame], T],
    add: Add[T],
    n_jobs: int | None,
) -> Survey[T]:
    """Read a source, and add up what `summarise` makes of the rows that `select` picks in each piece.

    A piece's frame has its own levels, and is never empty.
    """
    reading = _plan(formula, source, per_row, subset, select)
    merge = partial(_merge, add)
    while True:  # A second time, if the parts turn out to differ in a column's type.
        work = partial(_survey_part, reading, summarise, merge)
        found = source.over_parts(reading.columns, work, merge, "Surveying", n_jobs)
        if found is None:
            raise ValueError("The data has no rows.")
        vectors = _joined([(each.part, each.columns) for each in found.examples], source)
        types = {name: replace(vector, values=vector.values[:0]) for name, vector in vectors.items()}
        if found.types is not None:
            break
        if reading.types is not None:
            raise changed("A part")
        reading = replace(reading, types=types)
    frame = reading.frame(reading.table(vectors), subset)
    is_selected = np.concatenate([each.is_selected for each in found.examples])
    pieces = [piece for listed in found.pieces.values() for piece in listed]
    return Survey(
        frame.take(is_selected[frame.index]).terms,
        sum(piece.n_rows for piece in pieces),
        sum(piece.n_selected for piece in pieces),
        found.summary,
        source,
        replace(reading, types=types),
        {part.number: listed for part, listed in found.pieces.items()},
        n_jobs,
    )


def _plan(formula: str, source: Source, per_row: Mapping[str, Any], subset: Any, select: Select) -> _Reading:
    if not isinstance(formula, str):
        raise TypeError(f"The formula must be text such as 'y ~ .', not {type(formula).__name__}.")
    named = {name: column for name, column in {**per_row, "subset": subset}.items() if column is not None}
    for name, column in named.items():
        if not isinstance(column, str):
            raise TypeError(f"For data in parts, {name} must be a column's name.")
    expanded = expand_formula(formula, source.names)
    refuse_terms_across_rows(expanded, source.names)
    needs = formula_needs(formula, list(source.names)) | dict.fromkeys(named.values(), ColumnType())
    computed = (term for term in expanded.computed if not isinstance(term.expression, Name))
    inside = frozenset(columns_read(computed, source.names))
    return _Reading(formula, source.names, source.wanted(needs), inside, per_row, subset, select)


def _joined(pieces: Sequence[tuple[str, Vectors]], source: Source) -> Vectors:
    return {
        name: joined(name, [(part, vectors[name]) for part, vectors in pieces], name in source.sorted_factors)
        for name in pieces[0][1]
    }


def _checksum(vectors: Vectors) -> int:
    checksum = 0
    for vector in vectors.values():
        checksum = zlib.crc32(repr((vector.kind, vector.levels)).encode(), checksum)
        checksum = zlib.crc32(np.ascontiguousarray(vector.values).data, checksum)
    return checksum


def _survey_part(
    reading: _Reading,
    summarise: Callable[[ModelFrame], Any],
    merge: Add[_Findings],
    part: Part,
    tables: Iterator[Table],
) -> _Findings | None:
    return over_pieces(partial(_survey_piece, reading, summarise, part), merge, part, tables)


def _survey_piece(
    reading: _Reading, summarise: Callable[[ModelFrame], Any], part: Part, piece: Table
) -> _Findings:
    read = reading.vectors(piece)
    vectors, inside = reading.typed(read), reading.inside_terms
    # A term may read the order of a factor's levels, and other parts may add to them.
    if reading.types is None and any(vectors[name].kind in ("factor", "ordered") for name in inside):
        return _Findings.of({}, examples_of(part.name, vectors, []), None, None)
    table = reading.table(vectors)
    frame = reading.in_subset(table)
    selected = reading.selected(frame)
    whole = frame if reading.subset is None else reading.frame(table, None)
    shown = examples_of(part.name, vectors, [whole, frame, selected])
    seen = _Piece(_checksum(read), frame.n_rows if frame else 0, selected.n_rows if selected else 0)
    # R spells whole numbers by their type, so that matters to factors and inside terms.
    types = tuple(
        (
            "numeric" if of.kind == "integer" and name not in inside else of.kind,
            float in map(type, of.labels[:1]),
        )
        for name, of in vectors.items()
    )
    return _Findings.of({part: [seen]}, shown, types, selected and summarise(selected))


def _merge(add: Add[Any], first: _Findings, second: _Findings) -> _Findings:
    for part, pieces in second.pieces.items():
        first.pieces.setdefault(part, []).extend(pieces)
    for shown in second.examples:
        if new := {fact: row for fact, row in shown.facts.items() if fact not in first.facts}:
            first.facts.update(new)
            first.examples.append(shown.showing(new))
            first.n_levels.update(levels_among(new))
    refuse_many_levels(first.n_levels)
    if first.types is None or first.types != second.types:
        first.types = first.summary = None
    else:
        first.summary = added(add, (first.summary, second.summary))
    return first


def _as_surveyed(
    reading: _Reading, part: Part, tables: Iterator[Table], pieces: Sequence[_Piece]
) -> Iterator[Vectors]:
    checksums = (piece.checksum for piece in pieces)
    for table in tables:
        vectors = reading.vectors(table)
        if _checksum(vectors) != next(checksums, None):
            raise changed(part.name)
        yield reading.typed(vectors)
    if next(checksums, None) is not None:
        raise changed(part.name)


def _gather_part(
    reading: _Reading, pieces: Mapping[int, list[_Piece]], part: Part, tables: Iterator[Table]
) -> list[tuple[str, Vectors]]:
    with naming(part.name):
        return [
            (part.name, each) for each in _as_surveyed(reading, part, tables, pieces.get(part.number, ()))
        ]


def _code_part(
    reading: _Reading, terms: Terms, code: Code, part: Part, tables: Iterator[Table], surveyed: Any
) -> Iterator[Arrays]:
    (pieces, by_row), end = surveyed or ((), None), 0
    with naming(part.name):
        for vectors in _as_surveyed(reading, part, tables, pieces):
            if frame := reading.selected(reading.in_subset(reading.table(vectors))):
                start, end = end, end + frame.n_rows
                yield code(_with_terms(frame, terms), None if by_row is None else by_row[start:end])


def _with_terms(frame: ModelFrame, terms: Terms) -> ModelFrame:
    def recoded(vector: Vector, variable: Variable) -> Vector:
        return conformed(
            vector, replace(vector, kind=variable.kind, levels=variable.levels, labels=variable.labels)
        )

    response = frame.response
    if frame.response_form == "single":
        response = (recoded(response[0], terms.response),)
    predictors = tuple(map(recoded, frame.predictors, terms.predictors))
    return replace(frame, terms=terms, response=response, predictors=predictors)
