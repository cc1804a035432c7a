"""Surveying a table in parts, and holding the result to the model frame in memory."""

import operator
from functools import partial
from itertools import pairwise

import numpy as np

from rbridge_trees.rlang.formulas.model_frame import model_frame
from rbridge_trees.scanning.frames import survey
from rbridge_trees.scanning.sources import as_source


def cut_into_parts(dice, table, most=6):
    """Of uneven sizes, and at times empty."""
    ends = [0, *sorted(dice.rng.integers(len(table) + 1, size=dice.between(0, most - 1))), len(table)]
    return [table.iloc[start:end] for start, end in pairwise(ends)]


def written(folder, parts, ending="parquet", **options):
    folder.mkdir(exist_ok=True)
    for number, part in enumerate(parts):
        getattr(part, f"to_{ending}")(folder / f"part-{number}.{ending}", index=False, **options)
    return folder


def has_response(frame):
    return ~frame.response[0].missing()


def surveyed(formula, data, subset=None, **per_row):
    count = operator.attrgetter("n_rows")
    options = {"select": has_response, "summarise": count, "add": operator.add, "n_jobs": 2}
    return survey(formula, as_source(data), per_row=per_row, subset=subset, **options)


def arrays_of(frame, by_row):
    vectors = {str(at): vector.values for at, vector in enumerate((*frame.response, *frame.predictors))}
    arrays = vectors | frame.per_row | {"offset": frame.offset, "by_row": by_row}
    return {name: array for name, array in arrays.items() if array is not None}


def listed(arrays):
    return [{name: array.copy() for name, array in arrays.items()}]


def kept_rows(kept):
    pieces = kept.total(listed, operator.iadd, "Gathering")
    return {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}


def assert_same_frame(formula, data, table, subset=None, **per_row):
    """`data` is `table` in parts."""
    whole = model_frame(formula, table, per_row=per_row, subset=subset)
    frame = whole.take(has_response(whole))
    found = surveyed(formula, data, subset, **per_row)
    assert _described(found.terms) == _described(frame.terms)
    assert (found.n_rows, found.n_selected, found.summary or 0) == (whole.n_rows, frame.n_rows, frame.n_rows)
    gathered, same = found.gathered(), partial(np.testing.assert_equal, verbose=False)
    assert _described(gathered.terms) == _described(whole.terms)
    same(arrays_of(gathered, None), arrays_of(whole, None))
    if frame.n_rows:
        with found.keep(arrays_of, by_row := np.arange(frame.n_rows)) as kept:
            same(kept_rows(kept), arrays_of(frame, by_row))


def _described(terms):
    """With what equality leaves out: the levels of dropped rows, and that 1 is not 1.0."""
    variables = (terms.response, *terms.predictors)
    return terms, [(each.unfitted_levels, repr(each.labels)) for each in variables]
