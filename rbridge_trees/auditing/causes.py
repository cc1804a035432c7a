"""The likeliest reason for a mismatch, judged from what differs and from what does not."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..comparison.report import Comparison, Difference
from .saved import RECORD
from .subject import Facts, Subject

_WHICH_SPLIT = ("var", "variable", "cut", "direction", "groups", "side of")
_OF_ROWS = ("n", "Nf", "W", "wt", "count", "improve", "statistic", "dev")


def likely_cause(comparison: Comparison, subject: Subject, saved: Any, fragility: Facts) -> Facts:
    """A `kind` for programs and an `explanation` for people. `saved` is None where R ran."""
    kind, explanation = next(_causes(comparison, subject, saved, fragility))
    return {"kind": kind, "explanation": explanation}


def _causes(
    comparison: Comparison, subject: Subject, saved: Any, fragility: Facts
) -> Iterator[tuple[str, str]]:
    """The surest first."""
    found, first = comparison.differences, comparison.differences[0]
    record = [difference for difference in found if difference.section == RECORD]
    yield from _of_columns(record)
    if saved is not None:
        yield from _of_rows(record, subject, saved)
    if all(difference.section == "xerror" for difference in found):
        yield (
            "seed",
            "Only the cross-validation differs, so the folds were different. The seed must be the one "
            "given to set.seed() straight before rpart(), with no random numbers drawn between.",
        )
    for fault in (fault for fault in fragility["r_faults"] if fault["changes_fit"]):
        yield "fault in R", f"{fault['name']}. {fault['in_r']} In Python: {fault['correct']}"
    if _is_tie(first, found, fragility["ties"]):
        yield (
            "tie",
            f"Two splits tie at node {first.node}, so rounding decides. Another order of rows or "
            "columns, another kind of processor, or digits lost in a text file can tip it.",
        )
    if saved is None:
        yield (
            "unknown",
            "No known cause fits. Both sides had the same data and options, so please report this.",
        )
    if not any(_depends_on_rows(difference) for difference in found):
        yield (
            "edited model",
            "Every count and score agrees with the data, so the file was probably edited after it was grown.",
        )
    yield (
        "changed data",
        "Counts or scores differ, so some values in the data are probably not those that R had. "
        "An edit of these figures in the file would look the same.",
    )


def _of_columns(record: list[Difference]) -> Iterator[tuple[str, str]]:
    for found in record:
        kind, _, name = found.field.partition(" of ")
        if kind == "the file":
            yield "edited model", f"The file contradicts itself, as none that R wrote does: {found.b}."
        elif kind == "type":
            yield (
                "column type",
                f"{name} is read as {_a(found.a)} here, but R had {_a(found.b)}. Give the column R's type.",
            )
        elif kind == "levels" and set(found.a) == set(found.b):
            yield (
                "level order",
                f"The levels of {name} are not in R's order, which can change ties, sides and "
                "class numbers. Declare R's order, or leave the column as text for the audit to take it.",
            )
        elif kind == "levels":
            extra, lacking = len(set(found.a) - set(found.b)), len(set(found.b) - set(found.a))
            yield (
                "levels",
                f"{name} has other levels than in R: {extra} only in the data, {lacking} only in R. "
                "Look for changed spellings, and for blank cells, which R's read.csv keeps as a level.",
            )


def _a(type_name: str) -> str:
    return {"factor": "a factor", "ordered factor": "an ordered factor"}.get(type_name, type_name)


def _of_rows(record: list[Difference], subject: Subject, saved: Any) -> Iterator[tuple[str, str]]:
    for found in record:
        if found.field == "number of rows":
            yield (
                "changed data",
                f"The data gives {found.a:,} training rows, but the model was grown on {found.b:,}. "
                "Give exactly the rows that R had.",
            )
        elif found.field == "training response" and _is_reordered(subject.fit.training.y, saved.training.y):
            yield (
                "row order",
                "The responses that the file holds are the data's, but in another order. Row order decides "
                "ties and folds, so give the rows in the order that R had.",
            )
        elif found.field.startswith("training "):
            nodes = list(dict.fromkeys(str(other.node) for other in record if other.field == found.field))
            yield (
                "changed data",
                f"The file holds each row's {found.field}, and the data differs in rows of the model's "
                f"node{'s' * (len(nodes) > 1)} {', '.join(nodes[:10])}{' and others' * (len(nodes) > 10)}.",
            )


def _is_reordered(ours: Any, theirs: Any) -> bool:
    return np.allclose(np.sort(ours, axis=0), np.sort(theirs, axis=0), rtol=1e-9, atol=0)


def _is_tie(first: Difference, found: tuple[Difference, ...], ties: Facts) -> bool:
    """After a tie the other split's own figures follow it. An edit changes the split alone."""
    is_split = first.field.startswith(_WHICH_SPLIT) and first.section in ("nodes", "primary splits")
    follows = any(d.node == first.node and d.section in ("competitors", "surrogates") for d in found)
    return is_split and first.node in ties["nodes"] and (follows or first.field in ("var", "variable"))


def _depends_on_rows(found: Difference) -> bool:
    return found.section in ("where", "cp table") or found.field in _OF_ROWS
