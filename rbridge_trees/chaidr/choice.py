"""Choosing a node's split among its predictors' offers."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .adjusting import adjust_across, bonferroni_factor
from .control import ChaidControl
from .merging import AS_MERGED, GROUPS, STATISTIC, P
from .records import Predictor, Split
from .search import Offers

_TIE = 1e-12  # Absolute, so among very strong predictors the statistic decides.


class _Bid(NamedTuple):
    p_adj: float
    p: float
    statistic: float
    B: float
    column: int
    ptype: Any
    categories: int


def choose_splits(
    offers: list[Offers], predictors: Sequence[Predictor], method: str, control: ChaidControl
) -> Iterator[Split | str]:
    """For each node, its split, as yet without children, or the reason why it has none."""
    exhaustive = control.exhaustive_adjust if method == "exhaustive" else None

    def bid(result: list[float], column: int, ptype: str, categories: int) -> _Bid:
        p, groups = result[P], int(result[GROUPS])
        factor = bonferroni_factor(ptype, categories, groups, exhaustive) if control.bonferroni else 1.0
        return _Bid(p and min(1.0, factor * p), p, result[STATISTIC], factor, column, ptype, categories)

    results = np.stack([offer.results[:, AS_MERGED] for offer in offers], axis=1)
    bounds = [offer.bounds.tolist() for offer in offers]
    ptypes = [
        ["floating" if floats else predictor.ptype for floats in offer.floating.tolist()]
        for offer, predictor in zip(offers, predictors, strict=True)
    ]
    for node in range(len(results)):
        bids = [
            bid(result, column, ptypes[column][node], bounds[column][node + 1] - bounds[column][node])
            for column, result in enumerate(results[node].tolist())
            if result[GROUPS]
        ]
        if not bids:
            yield "no_predictor"
            continue
        best = _best(bids)
        others = [other.p_adj for other in bids if other is not best]
        p_final = adjust_across(control.adjust_across, best.p_adj, others)
        offer = offers[best.column]
        result, sized = offer.results[node].tolist()
        if p_final > control.alpha_split or not sized[GROUPS]:
            yield "not_significant" if p_final > control.alpha_split else "min_child"
            continue
        if sized[GROUPS] < result[GROUPS]:
            result, best = sized, bid(sized, best.column, best.ptype, best.categories)
            p_final = adjust_across(control.adjust_across, best.p_adj, others)
        _, _, df, error_df, _ = result
        yield Split(
            var=predictors[best.column].name,
            var_index=best.column + 1,
            groups=_groups(offer, node, int(result[GROUPS])),
            children=(),
            statistic=best.statistic,
            df=(df, error_df) if error_df else df,
            p_unadj=best.p,
            B=best.B,
            p_adj=best.p_adj,
            p_final=p_final,
            n_family=len(bids),
            ptype=best.ptype,
        )


def _best(bids: list[_Bid]) -> _Bid:
    best = bids[0]
    for bid in bids:
        if abs(bid.p_adj - best.p_adj) > _TIE:
            better = bid.p_adj < best.p_adj
        elif abs(bid.p - best.p) > _TIE:
            better = bid.p < best.p
        else:
            better = bid.statistic > best.statistic + _TIE
        if better:
            best = bid
    return best


def _groups(offer: Offers, node: int, count: int) -> tuple[tuple[int, ...], ...]:
    groups: list[list[int]] = [[] for _ in range(count)]
    categories = slice(offer.bounds[node], offer.bounds[node + 1])
    for code, place in zip(offer.codes[categories].tolist(), offer.places[categories].tolist(), strict=True):
        groups[place].append(code + 1)
    return tuple(map(tuple, groups))
