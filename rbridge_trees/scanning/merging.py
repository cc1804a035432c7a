"""One column from its stretches in several parts, whose types and levels may differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..rlang.columns.factors import factor_vector, positions_in
from ..rlang.columns.vectors import DESCRIPTIONS, LEVELLED, Vector, recode
from ..rlang.text.collation import collation_order

Stretch = tuple[str, Vector]  # A part's name, and some of its values.


def joined(name: str, stretches: Sequence[Stretch], sort: bool = False) -> Vector:
    """The values end to end. Categories go in the order of their first appearance, unless they `sort`."""
    typed = [(part, vector) for part, vector in stretches if not is_blank(vector)] or list(stretches)
    first_part, first = typed[0]
    for part, vector in typed:
        if _contents(vector) != _contents(first):
            raise ValueError(
                f"Column {name!r} holds {_contents(vector)} in {part}, but {_contents(first)} "
                f"{'further up' if part == first_part else f'in {first_part}'}. Give it one type throughout. "
                "For a text file, give the column to --text (text=), or a spelling of missing to --na (na=)."
            )
    if sort and any(float in map(type, vector.labels[:1]) for _, vector in typed):
        typed = [(part, _with_float_labels(vector)) for part, vector in typed]
    labels: dict[str, Any] = {}
    for _, vector in typed:
        for level, label in zip(vector.levels, vector.labels, strict=True):
            labels.setdefault(level, label)
    levels = list(labels)
    if sort and not any(isinstance(label, str) for label in labels.values()):
        levels.sort(key=labels.__getitem__)
    elif sort or first.kind == "character":
        levels = [levels[at] for at in collation_order(levels)]
    elif first.kind == "ordered":
        levels = _one_order(name, typed)
    kind = "numeric" if any(vector.kind == "numeric" for _, vector in typed) else first.kind
    like = replace(first, kind=kind, levels=tuple(levels), labels=tuple(labels[level] for level in levels))
    return replace(like, values=np.concatenate([conformed(vector, like).values for _, vector in stretches]))


def conformed(vector: Vector, like: Vector) -> Vector:
    """The same values with the other's kind and levels, which include the vector's own."""
    if like.kind not in LEVELLED:
        return replace(like, values=np.full(len(vector), np.nan) if vector.has_levels else vector.values)
    if not vector.has_levels:
        return replace(like, values=np.full(len(vector), -1, np.int32))
    if vector.levels == like.levels:
        return replace(like, values=vector.values)
    codes = positions_in(like.levels, vector.levels)
    if -1 in codes:  # R spells 100000 as 1e+05 where its column holds doubles.
        by_label = positions_in(like.labels, vector.labels)
        codes = [code if code >= 0 else other for code, other in zip(codes, by_label, strict=True)]
    if -1 in codes:
        raise ValueError(f"{vector.levels[codes.index(-1)]!r} is spelled otherwise in the whole table.")
    return replace(like, values=recode(vector.values, codes))


def is_blank(vector: Vector) -> bool:
    """A column without a value or a level says nothing of its type."""
    if vector.has_levels:
        return not vector.levels
    return bool(np.isnan(vector.values[:1]).all() and np.isnan(vector.values).all())


def _contents(vector: Vector) -> str:
    if vector.kind == "factor" and vector.labels and not isinstance(vector.labels[0], str):
        return "categories that are not text"
    return "durations" if vector.is_duration else DESCRIPTIONS[vector.kind]


def _with_float_labels(vector: Vector) -> Vector:
    return factor_vector(vector.kind, vector.values, list(map(float, vector.labels)))


def _one_order(name: str, stretches: Sequence[Stretch]) -> list[str]:
    """Some part must list every level, and no other may contradict it."""
    fullest, whole = max(stretches, key=lambda stretch: len(stretch[1].levels))
    for part, vector in stretches:
        places = positions_in(whole.levels, vector.levels)
        if -1 in places or places != sorted(places):
            raise ValueError(
                f"Column {name!r} has the order {' < '.join(vector.levels[:8])} in {part}, but "
                f"{' < '.join(whole.levels[:8])} in {fullest}. Give every part the same levels."
            )
    return list(whole.levels)
