"""Finding the table among a file's first records: below any title, and with or without row names."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

RECORDS_SEEN = 100


class Header(NamedTuple):
    position: int  # Among the records.
    names: list[str]  # One for each column of the data rows.

    @property
    def row_labels(self) -> frozenset[int]:
        """The unnamed columns before the first named one, which is how R and pandas write row names."""
        return frozenset(range(_filled(self.names)[0]))


def is_blank(cells: list[str]) -> bool:
    return not any(map(str.strip, cells))


def usual_width(records: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a record, and how many records have it. Later records win a tie."""
    return Counter(len(record) for record in reversed(records) if not is_blank(record)).most_common(1)[0]


def find_header(records: list[list[str]], *, at_top: bool, short_allowed: bool = False) -> Header | None:
    """The first record that names the columns below it, or None if all are blank.

    R's `write.table` leaves out the cell over its row names, and `short_allowed` accepts such a header.
    """
    written = [position for position, record in enumerate(records) if not is_blank(record)]
    if not written:
        return None
    width, _ = usual_width(records)
    rows = [records[position] for position in written if len(records[position]) == width]
    used = sorted({column for row in rows for column in _filled(row)})
    short_allowed &= len({row[0] for row in rows}) == len(rows)  # Row names never repeat.

    def names(position: int) -> list[str]:
        record = records[position]
        if len(record) == width - 1 and used[-1] < width - 1:  # Only the data rows end with a separator.
            return [*record, ""]
        if len(record) == width - 1 and short_allowed:
            return ["", *record]
        return record[:width] if _filled(record)[-1] < width else record

    def heads_the_table(position: int) -> bool:
        if len(records[position]) < width and _is_over_a_header(records[position + 1 :]):
            return False
        named = _filled(names(position))
        return len(named) > width or set(named) >= set(used[1:] or used)

    def names_half(position: int) -> bool:
        return 2 * len(_filled(records[position])) >= len(used)

    position = written[0]
    if not at_top:
        position = next(filter(heads_the_table, written), position)
        # A header with gaps is passed over for the first full row, which its numbers give away.
        if _number_count(records[position]):
            position = min(position, next(filter(names_half, written), position))
    return Header(position, names(position))


def _is_over_a_header(below: list[list[str]]) -> bool:
    """Whether a record of words comes next, and then records that all hold numbers."""
    counts = [_number_count(record) for record in below if not is_blank(record)]
    return len(counts) > 1 and counts[0] == 0 and all(counts[1:])


def _filled(record: list[str]) -> list[int]:
    return [column for column, cell in enumerate(record) if cell.strip()]


def _number_count(record: list[str]) -> int:
    return sum(cell.strip(" +-")[:1].isdigit() or cell.strip() == "NA" for cell in record)
