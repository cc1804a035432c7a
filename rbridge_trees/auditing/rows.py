"""Finding a saved model's training rows in a table that may hold others too.

Rows that grow the saved tree are evidence enough. A refit that differs means something only if the rows are
known to be R's on other grounds.
"""

from __future__ import annotations

import contextlib
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, Literal

import numpy as np

from ..comparison.comparing import compare
from ..rlang.columns.table import Table
from ..rlang.formulas.evaluate import evaluate_vector
from ..rlang.formulas.parser import parse_expression
from ..rlang.formulas.syntax import columns_in
from ..storage.calls import call_arguments, inner_arguments
from ..tree import view
from .fingerprint import Fingerprint
from .prepared import without_tables
from .replay import fold_draws, replays
from .saved import with_record
from .subject import F, Pick, Positions, Subject

_MOST_REFITS = 8
_LOOKALIKES = "rows that fit its responses and leaves"
_ROW_NAME = re.compile(r"X?(\d{1,15})(?:\.\d+)?")  # caret writes X12, and R names a repeated row 12.1.

# Why some rows may be the training rows: they are all there is, the file points to them, or they merely fit.
Ground = Literal["whole", "stated", "drawn", "guessed"]
Candidate = tuple[Ground, str, Positions]


def on_training_rows(subject_on: Callable[[Pick | None], Subject[F]], saved: F, table: Table) -> Subject[F]:
    """The subject on the saved model's rows, with its folds where the seed gives them."""
    whole = subject_on(None)
    marks, given = Fingerprint(whole, saved), whole.offered.index.to_numpy() - 1
    pools = _pools(whole, saved, table, given)
    known, unproven = None, None
    picks = _plausible(_candidates(whole, saved, table, marks, pools), marks)
    for pick in itertools.islice(picks, _MOST_REFITS):
        subject = whole if pick.positions is given else subject_on(pick)
        unproven = unproven or subject.call.pick
        if _grows_alike(subject, saved):
            known = subject
            break
        known = known or (subject if pick.is_sure else None)
    if known is None:
        # Without the responses, the root must show that a table of the right size holds the same rows.
        is_same = (
            len(given) == marks.offered and not (marks.has_response or unproven) and _same_root(whole, saved)
        )
        if not (is_same or marks.is_short_of(given)):
            whole.doubts.append(_not_found(whole, marks, len(given), unproven))
        whole.rows_are_found = not whole.doubts
        return whole
    if known.seed_is_known:
        known.find_folds(_shuffles(known, marks, pools), follows_draws=known is not whole)
    return known


def _shuffles(subject: Subject[F], marks: Fingerprint, pools: dict[str, Positions]) -> Iterator[Positions]:
    """The seed is replayed through each split that gives exactly these rows."""
    rows = subject.offered.index.to_numpy() - 1
    streams = [after for _, own, after in _drawn(subject.seed, marks, pools) if np.array_equal(own, rows)]
    yield from fold_draws(subject.seed, streams, marks.size)


def _grows_alike(subject: Subject[F], saved: F) -> bool:
    with contextlib.suppress(ValueError):  # The wrong rows may not suit the saved call at all.
        return with_record(compare(subject.fit_as_in_r(), saved, xerror=False), subject, saved, []).matches
    return False


def _same_root(subject: Subject[F], saved: F) -> bool:
    roots = subject.tree.nodes[0], view(saved).nodes[0]
    ours, theirs = ((*root.class_weights, root.weight, root.risk) for root in roots)
    return len(ours) == len(theirs) and np.allclose(ours, theirs, 1e-9, 0)


def _plausible(candidates: Iterator[Candidate], marks: Fingerprint) -> Iterator[Pick]:
    """Those that are worth a refit, each once. Those that agree only roughly come last."""
    seen, rough = set(), list[Pick]()
    for ground, how, rows in candidates:
        if (agreement := marks.agreement(rows)) is None or (key := hash(rows.tobytes())) in seen:
            continue
        seen.add(key)
        is_exact, is_proven, is_close = agreement
        is_sure = {
            "whole": is_exact or is_close,
            "stated": is_proven or (is_exact and bool(marks)),
            "drawn": is_proven,
            "guessed": False,
        }[ground]
        if is_exact or is_sure or ground == "whole":
            yield Pick(rows, how, is_sure)
        elif is_close and len(rough) < _MOST_REFITS:
            rough.append(Pick(rows, how, is_sure))
    yield from rough


def _pools(whole: Subject[F], saved: F, table: Table, given: Positions) -> dict[str, Positions]:
    """The sets of rows that a script may have had before any split, by how the report describes them."""
    pools = {"": given}
    if (meeting := _rows_meeting(call_arguments(saved.call).get("data", ""), table)) is not None:
        pools["that the saved call selects"] = meeting
    for where, of in (("", table), (" in the model's columns", whole.call.table)):
        missing = np.any([of.missing(name) for name in _unique_names(of)], axis=0)
        if len(complete := given[~missing[given]]) not in (0, *map(len, pools.values())):
            pools[f"without a missing value{where}"] = complete
    return pools


def _candidates(
    whole: Subject[F], saved: F, table: Table, marks: Fingerprint, pools: dict[str, Positions]
) -> Iterator[Candidate]:
    for which, pool in pools.items():
        yield "stated" if which else "whole", f"those {which}", pool
    if whole.seed_is_known:
        yield from (("drawn", how, rows) for how, rows, _ in _drawn(whole.seed, marks, pools))
    if (numbers := _row_numbers(whole, saved, marks.offered)) is not None:
        for which, pool in ({**pools, "": np.arange(table.n_rows)}).items():
            if numbers.max() <= len(pool):
                yield "stated", f"the rows whose numbers it holds{_among(which)}", pool[numbers - 1]
    given = pools[""]
    if not marks.has_values:
        yield from (("guessed", how, rows) for how, rows in _simple_choices(table, marks.offered))
    if (alike := marks.lookalikes(given)) is not None:
        how = "the rows whose values it holds" if marks.has_values else _LOOKALIKES
        yield "stated" if marks.is_complete else "guessed", how, alike


def _drawn(
    seed: int, marks: Fingerprint, pools: dict[str, Positions]
) -> Iterator[tuple[str, Positions, Any]]:
    for which, pool in pools.items():
        for how, rows, stream in replays(seed, marks.y.take(pool), marks.offered):
            yield f"those from {how}{_among(which)}", pool[rows], stream


def _among(which: str) -> str:
    return f", among those {which}" if which else ""


def _row_numbers(whole: Subject[F], saved: F, offered: int) -> Positions | None:
    """R's row names, if they are a choice of rows. A tibble's merely count from 1."""
    held, own = whole.call.origin.row_names, saved.training.index if saved.training else ()
    names = [_ROW_NAME.fullmatch(str(name)) for name in (own if held is None else held)]
    numbers = np.array([int(name[1]) if name else 0 for name in names])
    if not len(numbers) or numbers.min() < 1:
        return None
    return None if numbers[-1] <= offered and (np.diff(numbers) > 0).all() else numbers


def _rows_meeting(code: str, table: Table) -> Positions | None:
    """The rows that code such as `subset(d, age > 30)`, `filter(d, a, b)` or `d[1:900, ]` selects."""
    rows, waiting = np.arange(table.n_rows), inner_arguments(without_tables(code))
    for part in waiting:
        try:
            expression = parse_expression(part)
            values = evaluate_vector(expression, table)
        except (ValueError, TypeError):
            waiting += inner_arguments(part)
            continue
        if values.kind == "logical" and len(values) == table.n_rows:
            rows = rows[values.values[rows] == 1]
        elif len(values) > 1 and not (values.has_levels or columns_in(expression)):
            numbers = values.values
            rows = rows[np.isin(rows + 1, np.abs(numbers), invert=numbers[0] < 0)]
    return rows if 0 < len(rows) < table.n_rows else None


def _simple_choices(table: Table, size: int) -> Iterator[tuple[str, Positions]]:
    """Choices of `size` rows that an earlier line of a script often makes. The words quote no value."""
    if size > table.n_rows:
        return
    yield "the first ones", np.arange(size)
    yield "the last ones", np.arange(table.n_rows - size, table.n_rows)
    for name in _unique_names(table):
        try:
            column = table.vector(name)
        except (ValueError, TypeError):  # A column of lists, say, which no model reads.
            continue
        values, present = column.values, ~column.missing()
        if size == table.n_rows:
            for sign in (1, -1):
                yield f"all, sorted by {name}", np.lexsort((sign * values, ~present))
        masks = [present]
        if column.has_levels:
            counts = np.bincount(values[present])
            chosen, left_out = (np.flatnonzero(rows == size)[:20] for rows in (counts, counts.sum() - counts))
            masks += [values == code for code in chosen] + [present & (values != code) for code in left_out]
        elif present.sum() > size:
            rising = np.sort(values[present])
            masks += [values <= rising[size - 1], values >= rising[-size]]
        for mask in (mask for mask in masks if mask.sum() == size):
            yield f"those that a condition on {name} selects", np.flatnonzero(mask)


def _not_found(whole: Subject[F], marks: Fingerprint, n_given: int, unproven: Pick | None) -> str:
    tried = f"No usual split after set.seed({whole.seed}) gives them. " if whole.seed_is_known else ""
    if unproven and unproven.how != _LOOKALIKES:
        tried += f"Some that may be them ({unproven.how}) grow another tree. "
    advice = "" if whole.seed_is_known else ", or the seed that set.seed() got before the split"
    return (
        f"The model's {marks.size:,} training rows could not be found among the data's {n_given:,}. {tried}"
        f"Give the training rows alone and in R's order, or a column that marks them (--subset){advice}."
    )


def _unique_names(table: Table) -> list[str]:
    """A table refuses to read a column that has a namesake."""
    return [name for name, count in Counter(table.names).items() if count == 1]
