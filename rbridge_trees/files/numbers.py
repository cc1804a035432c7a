"""Numbers from text, with either decimal mark and with separators between thousands."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .dialect import Dialect
from .source import CellError

_GAPS = " \u00a0\u202f\u2009'\u2019"  # Spaces and apostrophes stand between thousands under either mark.
_OTHER_MARK = {".": ",", ",": "."}
_SPELLING = {
    mark: rf"^[-+\x{{2212}}]?(((\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
    r"([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
    for mark, other in _OTHER_MARK.items()
}
_DIGITS = rf"[-+(]?\d[\d.,{_GAPS}]*\)?"
_WITH_SIGN = rf"^[-(]?\p{{Sc}} ?{_DIGITS}$|^{_DIGITS}[\p{{Sc}}%]$"
_WITH_UNIT = rf"^{_DIGITS}[\pL°/²³]{{1,6}}$"
_MOST_LEVELS_WITH_UNITS = 20  # "36 months" and "60 months" are levels; a hundred weights in kg are not.
_GLANCE = 32

_HAS_EXTENDED_PRECISION = np.finfo(np.longdouble).nmant == 63
_POWERS_OF_TEN = np.cumprod(np.r_[1, [10] * 27].astype(np.longdouble))  # All exact in 64 bits.


@dataclass(frozen=True, slots=True)
class NumberReader:
    """Reads the numbers of one file. Cells come trimmed, with null for missing."""

    declared: str | None  # The user's word on the decimal mark.
    usual: str | None  # The mark that the file's unambiguous columns agree on.
    marks: tuple[str, ...]  # Those that a column may have.
    strip: Sequence[str]

    @classmethod
    def settle(cls, columns: Iterable[pa.Array], sep: str, dialect: Dialect) -> NumberReader:
        """Learn the decimal mark from the top of each column."""
        if dialect.decimal:
            return cls(dialect.decimal, dialect.decimal, (dialect.decimal,), dialect.strip)
        fitting = (_fitting_marks(cells, ".,") for cells in columns)
        shown = {marks[0] for marks in fitting if len(marks) == 1}
        if sep == "," and shown != {","}:  # Here 1,2 is likelier a list than a number.
            return cls(None, ".", (".", ",") if not shown else (".",), dialect.strip)
        shown = shown or ({".", ","} if sep == ";" else {"."})
        return cls(None, shown.pop() if len(shown) == 1 else None, (".", ","), dialect.strip)

    def read(self, cells: pa.Array) -> pa.Array | None:
        """Integers or doubles, or None unless every cell is a number."""
        cells = self._stripped(cells)
        if (numbers := _plain(cells, points=self.usual == ".")) is not None:
            return numbers
        marks = _fitting_marks(cells, self.marks)
        if not marks:
            return None
        mark = marks[0] if len(marks) == 1 else self.usual or "."
        if len(marks) > 1:
            doubtful = pc.match_substring_regex(cells, f"[{_OTHER_MARK[mark] if self.usual else '.,'}]")
            if pc.any(doubtful).as_py():
                problem = "could have decimals or thousands. Give --decimal . or --decimal , for the file."
                raise CellError(cells, doubtful, problem)
        bare = pc.replace_substring_regex(cells, rf"^\+|[{_OTHER_MARK[mark]}{_GAPS}]", "")
        return _plain(pc.replace_substring(pc.replace_substring(bare, ",", "."), "\u2212", "-"), points=True)

    def read_one(self, cell: str) -> float | None:
        """A cell's number, to the 15 digits by which R tells levels apart, if it clearly has one."""
        try:
            numbers = self.read(pa.array([cell]))
        except CellError:
            return None
        return None if numbers is None else float(f"{numbers[0].as_py():.15g}")

    def resembles(self, cells: pa.Array) -> bool:
        """Whether half of the cells, or of their distinct values, are meant as numbers."""
        tally = pc.value_counts(cells.drop_null())
        values, counts = self._stripped(tally.field("values")), tally.field("counts").to_numpy()
        patterns = [*_SPELLING.values(), _WITH_SIGN] + [_WITH_UNIT] * (len(values) > _MOST_LEVELS_WITH_UNITS)
        meant = pc.match_substring_regex(values, "|".join(patterns)).to_numpy(zero_copy_only=False)
        return bool(meant.any() and (meant.mean() >= 0.5 or np.average(meant, weights=counts) >= 0.5))

    def refusal(self, cells: pa.Array, otherwise: str) -> CellError:
        """Why `read` found no numbers. `otherwise` is the caller's own way out."""
        stripped = self._stripped(cells)
        misfits = {
            mark: pc.invert(pc.match_substring_regex(stripped, _SPELLING[mark])) for mark in self.marks
        }
        mark = min(misfits, key=lambda mark: misfits[mark].true_count)
        value = stripped.filter(misfits[mark])[0].as_py()
        around = re.fullmatch(r"-?([^\d-]*)-?\d[\d.,]*(\D*)", value)
        if pc.match_substring_regex(value, _SPELLING[_OTHER_MARK[mark]]).as_py():
            way_out = f"The decimal mark is read as {mark!r}: mend the cell, or give --decimal"
        elif around and bool(around[1]) != bool(around[2]):
            way_out = f"Mend the cell, or give --strip {(around[1] or around[2]).strip()!r}"
        else:
            way_out = f"Mend the cell, or give --na {value[:60]!r} if it means missing"
        return CellError(cells, misfits[mark], f"is not a number. {way_out}{otherwise}.")

    def _stripped(self, cells: pa.Array) -> pa.Array:
        for text in self.strip:
            sign = re.escape(text)
            cells = pc.replace_substring_regex(cells, rf"^(-?){sign}\pZ*|\pZ*{sign}$", r"\1")
        return cells


def _fitting_marks(cells: pa.Array, marks: Iterable[str]) -> list[str]:
    def fits(part: pa.Array, mark: str) -> bool:
        return bool(pc.all(pc.match_substring_regex(part, _SPELLING[mark]), min_count=0).as_py())

    return [mark for mark in marks if fits(cells[:_GLANCE], mark) and fits(cells, mark)]


def _plain(cells: pa.Array, points: bool) -> pa.Array | None:
    if (whole := _cast(cells, pa.int32())) is not None:
        return whole
    nearest = _cast(cells, pa.float64()) if points else None
    return nearest if nearest is None or not _HAS_EXTENDED_PRECISION else _rounded_as_in_r(cells, nearest)


def _cast(cells: pa.Array, to: pa.DataType) -> pa.Array | None:
    try:
        cells[:_GLANCE].cast(to)  # Arrow is slow to fail on a whole column.
        return cells.cast(to)
    except pa.ArrowInvalid:
        return None


def _rounded_as_in_r(cells: pa.Array, nearest: pa.Array) -> pa.Array:
    """R rounds a decimal to 64 bits and then to 53, and so misses the nearest double about once in 4,000."""
    text = pc.ascii_lower(cells.fill_null("0"))
    powers = np.zeros(len(text))
    if b"e" in text.buffers()[2].to_pybytes():
        parts = pc.split_pattern(text, "e")
        scientific = pc.list_value_length(parts).to_numpy() == 2
        powers[scientific] = pc.list_element(parts.filter(pa.array(scientific)), 1).cast(pa.float64())
        text = pc.list_element(parts, 0)
    point = pc.find_substring(text, ".").to_numpy()
    powers -= np.where(point < 0, 0, pc.binary_length(text).to_numpy() - point - 1)
    # With four decimals or fewer, no number lies close enough to halfway between doubles to be moved.
    rows = np.flatnonzero(((powers < -4) | (powers > 0)) & (np.abs(powers) < len(_POWERS_OF_TEN)))
    digits = pc.ascii_ltrim(pc.replace_substring(text.take(rows), ".", ""), "+-0")
    fits_64_bits = pc.and_(pc.ascii_is_decimal(digits), pc.less(pc.binary_length(digits), 20))
    rows = rows[fits_64_bits.to_numpy(zero_copy_only=False)]

    whole = digits.filter(fits_64_bits).cast(pa.uint64()).to_numpy().astype(np.longdouble)
    scale = _POWERS_OF_TEN[np.abs(powers[rows]).astype(np.intp)]
    np.divide(whole, scale, out=whole, where=powers[rows] < 0)
    np.multiply(whole, scale, out=whole, where=powers[rows] > 0)
    values = np.array(nearest.to_numpy(zero_copy_only=False))
    values[rows] = np.copysign(whole.astype(np.float64), values[rows])
    return pa.array(values)
