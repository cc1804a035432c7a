"""What a fit uses that R's packages lack. The parity checks and the audit all ask here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import asdict

from .cart.fit import RpartFit
from .chaidr.fit import ChaidFit
from .chaidr.steering import UNSTEERED
from .holders import own_fit, pruning_score


def departures(fit: object) -> list[str]:
    """Each of them as the user asked for it, such as "max_leaf_nodes". A fit that R made has none."""
    return [*_departures(own_fit(fit)), *["prune_by"] * bool(pruning_score(fit))]


def _departures(fit: object) -> Iterator[str]:
    if isinstance(fit, RpartFit):
        yield from fit.control.options
        if fit.method == "absolute_error":
            yield "method='absolute_error'"
        if fit.terms.outputs or fit.is_one_output:
            yield "several outputs"
    elif isinstance(fit, ChaidFit):
        yield from (name for name, value in asdict(fit.steering).items() if value != getattr(UNSTEERED, name))
        yield from ["xval"] * (fit.risks is not None) + ["snip_chaid"] * fit.is_snipped


def refuse_departures(used: Iterable[str]) -> None:
    """Stop a comparison with R, if the fit uses any."""
    if names := ", ".join(used):
        raise ValueError(f"This fit uses {names}, which R lacks. So there is no R tree to compare it with.")
