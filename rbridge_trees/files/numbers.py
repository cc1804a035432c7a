"""Numbers from text, with either decimal mark and with separators between thousands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..rlang.arithmetic.extended import Floats
from .dialect import Dialect
from .rounding import holds_any, rounded_as_in_r
from .source import CellError, refuse

_GAPS = " \u00a0\u202f\u2009'\u2019"  # Spaces and apostrophes stand between thousands under either mark.
_OTHER_MARK = {".": ",", ",": "."}
_SPELLING = {
    mark: rf"^[-+\x{{2212}}]?(((\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
    for mark, other in _OTHER_MARK.items()
}
_DIGITS = rf"[-+(]?\d[\d.,{_GAPS}]*\)?"
_AS_IN_ACCOUNTS = r"^\(\d[\d.,]*\)$|^\d[\d.,]*-$"  # Negative numbers.
_WITH_SIGN = rf"^[-(]?\p{{Sc}} ?{_DIGITS}$|^{_DIGITS}[\p{{Sc}}%]$|{_AS_IN_ACCOUNTS}"
_WITH_UNIT = rf"^{_DIGITS}(?P<unit>[\pL°/²³]{{1,6}})$"
_CODE = r"^[<>]?=?\d+(\+|[A-Z]+|-\d+)?$"  # 3+, <5, 10A, 1-2
MISSING_MARKS = r"(?i:^([-–—?.*_]+|#.*|n\W?[ad]\W?|nan|nil|null|none|missing|unknown)$)"  # noqa: RUF001
_FEW_LEVELS = 20  # "36 months" and "60 months" are levels; a hundred weights in kg are not.
_TRIAL_CELLS = 32  # Cells that are tried before a whole column is.
_CELLS_WORTH_A_KERNEL = 5000


@dataclass(frozen=True, slots=True)
class NumberReader:
    """Reads the numbers of one file. Cells come trimmed, with null for missing."""

    usual: str | None  # The mark that the file's unambiguous columns agree on.
    marks: tuple[str, ...]  # The decimal marks that a column may have.
    strip: Sequence[str]  # Signs and units to take off.

    @classmethod
    def for_file(cls, columns: Iterable[pa.Array], sep: str, dialect: Dialect) -> NumberReader:
        """Learn the decimal mark from the top of each column."""
        if dialect.decimal:
            return cls(dialect.decimal, (dialect.decimal,), dialect.strip)
        with_digits = (cells.filter(pc.match_substring_regex(cells, r"\d")) for cells in columns)
        fitting = (_fitting_marks(pc.utf8_trim_whitespace(cells), ".,") for cells in with_digits)
        shown = {marks[0] for marks in fitting if len(marks) == 1}
        if sep == "," and shown != {","}:  # Here 1,2 is likelier a list than a number.
            return cls(".", (".", ",") if not shown else (".",), dialect.strip)
        shown = shown or ({".", ","} if sep == ";" else {"."})
        return cls(shown.pop() if len(shown) == 1 else None, (".", ","), dialect.strip)

    def read(self, cells: pa.Array) -> pa.Array | None:
        """Integers or doubles, or None unless every cell is a number."""
        cells = _without_hexadecimals(self._stripped(cells))
        if (numbers := _plain(cells, points=self.usual == ".")) is not None:
            return numbers
        marks = _fitting_marks(cells, self.marks)
        if not marks:
            return None
        mark = marks[0] if len(marks) == 1 else self.usual or "."
        if len(marks) > 1:
            doubtful = pc.match_substring_regex(cells, f"[{_OTHER_MARK[mark] if self.usual else '.,'}]")
            refuse(cells, doubtful, "could have decimals or thousands. Give --decimal . or --decimal ,.")
        bare = pc.replace_substring_regex(cells, rf"^\+|[{_OTHER_MARK[mark]}{_GAPS}]", "")
        return _plain(pc.replace_substring(pc.replace_substring(bare, ",", "."), "\u2212", "-"), points=True)

    def read_untrimmed(self, cells: pa.ChunkedArray, tidy: Callable[[pa.Array], pa.Array]) -> Floats | None:
        """A shortcut for a long column that starts with plain decimals. None if `read` must take it.

        Only the other cells go through `tidy`, which trims them and makes the missing ones null.
        """
        if self.usual != "." or self.strip or len(cells) < _CELLS_WORTH_A_KERNEL:
            return None
        are_plain = pc.match_substring_regex(cells[:_TRIAL_CELLS], r"^-?\d*\.\d+$")
        return _in_one_pass(cells, tidy) if pc.mean(are_plain).as_py() >= 0.5 else None

    def read_one(self, cell: str) -> float | str:
        """A cell's number if it clearly has one, and otherwise the cell."""
        try:
            numbers = self.read(pa.array([cell]))
        except CellError:
            return cell
        return cell if numbers is None else numbers[0].as_py()

    def resembles(self, cells: pa.Array, codes: pa.Array | None) -> bool:
        """Whether a column that `read` could not read holds numbers with a fault, rather than levels.

        The column is `cells.take(codes)`, if there are codes.
        """
        encoded = cells.dictionary_encode()
        values = self._stripped(encoded.dictionary)

        def matching(*patterns: str) -> np.ndarray:
            return pc.match_substring_regex(values, "|".join(patterns)).to_numpy(zero_copy_only=False)

        if not matching(r"\d|(?i:inf|nan)").any():
            return False
        counts = np.bincount((encoded.indices if codes is None else encoded.indices.take(codes)).drop_null())
        meant = matching(*_SPELLING.values(), _WITH_SIGN)
        if matching(r"^\pL").sum() > max(_FEW_LEVELS, len(values) / 10):  # Such as tickets: 17463, PC 17599.
            return False
        if len(values) > _FEW_LEVELS:
            units = pc.extract_regex(values.filter(pa.array(~matching(_CODE))), _WITH_UNIT)
            if len(pc.unique(pc.struct_field(units, "unit").drop_null())) == 1:
                meant |= matching(_WITH_UNIT) & ~matching(_CODE)
        else:  # 0, 1, 2, 3+ are levels. So are 2, 4, more, unless the word is a single stray cell.
            words = ~meant & ~matching(MISSING_MARKS)
            if words.any() and (counts[words].max() > 1 or matching(_CODE, r"^\d+\pL+$")[words].all()):
                return False
        return bool(meant.mean() >= 0.5 or np.average(meant, weights=counts) >= 0.5)

    def refusal(self, cells: pa.Array, otherwise: str) -> CellError:
        """Why `read` found no numbers. `otherwise` is further advice, for the end of the message."""
        stripped = self._stripped(cells)
        mark = max(self.marks, key=lambda mark: _fits(stripped, mark).true_count)
        misfits = pc.invert(_fits(stripped, mark))
        value = stripped.filter(misfits)[0].as_py()
        around = re.fullmatch(r"-?([^\d-]*)-?\d[\d.,]*(\D*)", value)
        if _fits(value, _OTHER_MARK[mark]).as_py():
            way_out = f"The decimal mark is read as {mark!r}: mend the cell, or give --decimal"
        elif re.match(_AS_IN_ACCOUNTS, value):
            way_out = "Save negative numbers with a minus sign in front"
        elif around and bool(around[1]) != bool(around[2]):
            way_out = f"Mend the cell, or give --strip {(around[1] or around[2]).strip()!r}"
        else:
            way_out = f"Mend the cell, or give --na {value[:60]!r} if it means missing"
        return CellError(cells, misfits, f"is not a number. {way_out}{otherwise}.")

    def _stripped(self, cells: pa.Array) -> pa.Array:
        for text in self.strip:
            sign = re.escape(text)
            cells = pc.replace_substring_regex(cells, rf"^(-?){sign}\pZ*|\pZ*{sign}$", r"\1")
        return cells


def _fitting_marks(cells: pa.Array, marks: Iterable[str]) -> list[str]:
    parts = (cells[:_TRIAL_CELLS], cells)
    return [mark for mark in marks if all(pc.all(_fits(part, mark), min_count=0).as_py() for part in parts)]


def _fits(cells: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(cells, _SPELLING[mark])


def _without_hexadecimals(cells: pa.Array) -> pa.Array:
    """Arrow would read 0xFFFFFFFF as -1, and would not read a longer one."""
    if not holds_any(cells, b"x", b"X") or not pc.starts_with(cells, "0x", ignore_case=True).true_count:
        return cells
    whole = re.compile(r"[-+]?0x[\da-f]+", re.IGNORECASE).fullmatch
    return pa.array([str(int(text, 16)) if text and whole(text) else text for text in cells.to_pylist()])


def _plain(cells: pa.Array, points: bool) -> pa.Array | None:
    """Numbers without separators between thousands. `points` allows a decimal point."""
    if (whole := _cast(cells, pa.int32())) is not None:
        return whole
    if not points or _cast(cells[:_TRIAL_CELLS], pa.float64()) is None:
        return None
    if len(cells) < _CELLS_WORTH_A_KERNEL:
        return _doubles(cells)
    values = _in_one_pass(pa.chunked_array([cells]), lambda others: others)
    return None if values is None else pa.array(values)


def _in_one_pass(cells: pa.ChunkedArray, tidy: Callable[[pa.Array], pa.Array]) -> Floats | None:
    from .decimals import plain_decimals

    values = plain_decimals(cells)
    if (is_left := np.isnan(values)).any():
        if (others := _doubles(tidy(cells.filter(is_left).combine_chunks()))) is None:
            return None
        values[is_left] = others
    return values


def _doubles(cells: pa.Array) -> pa.Array | None:
    nearest = _cast(cells, pa.float64())
    return None if nearest is None else rounded_as_in_r(cells, nearest)


def _cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        cells[:_TRIAL_CELLS].cast(to)  # Arrow is slow to fail on a whole column.
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None
