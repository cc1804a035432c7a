"""Every function and operator that a formula may use, and R's rules for matching their arguments."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...runtime.arguments import suggestion
from ..columns.factors import as_factor, as_text
from ..columns.vectors import Vector
from ..functions import categories, conversions, maths, operators, summaries
from .syntax import Call, Expression

_PLACES = {
    "~": "A formula has only one ~.",
    "offset": "offset() must be a whole term on the right side, with one argument.",
    **{name: f"{name}() must be the whole left side." for name in ("cbind", "Surv")},
}


class Function(NamedTuple):
    parameters: str  # R's names, in R's order. A ? marks an optional one, and ... takes one or more values.
    compute: Callable[..., Vector]  # Takes the first by position and the rest by name, with _ for a dot.


class MatchedCall(NamedTuple):
    """A call whose arguments are matched to its function's parameters."""

    function: Function
    listed: tuple[Expression, ...]  # The arguments taken by `...`.
    named: dict[str, Expression]  # The others, under their parameters' full names.


FUNCTIONS: dict[str, Function] = {
    "(": Function("x", lambda x: x),
    "I": Function("x", lambda x: x),
    **{sign: Function("x y?", partial(operators.arithmetic, sign)) for sign in operators.ARITHMETIC},
    **{sign: Function("x y", partial(operators.compare, sign)) for sign in operators.COMPARISONS},
    "&": Function("x y", operators.both),
    "|": Function("x y", operators.either),
    "!": Function("x", operators.negate),
    "%in%": Function("x table", categories.is_in),
    ":": Function("x y", conversions.sequence),
    "seq": Function("from to by?", conversions.stepped_sequence),
    "c": Function("...", conversions.combine),
    "ifelse": Function("test yes no", conversions.if_else),
    "is.na": Function("x", lambda x: Vector("logical", x.missing().astype(np.float64))),
    "factor": Function("x levels? labels? exclude? ordered?", categories.factor),
    "ordered": Function("x levels? labels? exclude?", categories.ordered),
    "as.factor": Function("x", as_factor),
    "as.ordered": Function("x", lambda x: x if x.kind == "ordered" else categories.ordered(x)),
    "relevel": Function("x ref", categories.relevel),
    "cut": Function("x breaks labels? include.lowest? right? dig.lab? ordered_result?", categories.cut),
    "as.numeric": Function("x", conversions.as_numeric),
    "as.double": Function("x", conversions.as_numeric),
    "as.integer": Function("x", conversions.as_integer),
    "as.logical": Function("x", conversions.as_logical),
    "as.character": Function("x", as_text),
    "as.Date": Function("x", conversions.as_date),
    **{name: Function("x", partial(maths.elementwise, name)) for name in maths.ELEMENTWISE},
    "log": Function("x base?", maths.log),
    "round": Function("x digits?", maths.round_to),
    "signif": Function("x digits?", maths.signif),
    "pmin": Function("... na.rm?", partial(maths.parallel, np.minimum, np.fmin)),
    "pmax": Function("... na.rm?", partial(maths.parallel, np.maximum, np.fmax)),
    **{name: Function("... na.rm?", partial(summaries.of, name)) for name in ("min", "max", "sum")},
    **{name: Function("x na.rm?", partial(summaries.of, name)) for name in ("mean", "median", "sd", "var")},
    "quantile": Function("x probs? na.rm?", summaries.quantile),
    "scale": Function("x center? scale?", summaries.scale),
}


def bind(call: Call) -> MatchedCall:
    """Look up a call's function and match its arguments."""
    name = call.bare_function
    if name in _PLACES:
        raise ValueError(_PLACES[name])
    if name not in FUNCTIONS:
        advice = suggestion(name, [*FUNCTIONS, *_PLACES])
        otherwise = " Compute the term as a column of the data instead."
        raise ValueError(f"Unknown function {call.function!r}.{advice or otherwise}")
    return MatchedCall(FUNCTIONS[name], *bind_parameters(call, FUNCTIONS[name].parameters))


def bind_parameters(call: Call, parameters: str) -> tuple[tuple[Expression, ...], dict[str, Expression]]:
    """Match as R does: by name or the start of one, and then by position."""
    known = parameters.replace("?", "").split()
    takes_many = known[0] == "..."
    listed, named = [], {}
    for name, argument in zip(call.names or [""] * len(call.arguments), call.arguments, strict=True):
        if not name or (takes_many and name not in known):
            listed.append(argument)
            continue
        matches = [name] if name in known else [option for option in known if option.startswith(name)]
        if len(matches) != 1 or matches[0] in named:
            raise ValueError(f"{call.function}() cannot take {name!r} here. It takes {', '.join(known)}.")
        named[matches[0]] = argument
    if takes_many:
        if not listed:
            raise ValueError(f"{call.function}() needs at least one value.")
        return tuple(listed), named
    free = [name for name in known if name not in named]
    if len(listed) > len(free):
        raise ValueError(f"{call.function}() has too many arguments. It takes {', '.join(known)}.")
    named.update(zip(free, listed, strict=False))
    for name in parameters.split():
        if not name.endswith("?") and name not in named:
            raise ValueError(f"{call.function}() needs its argument {name!r}.")
    return (), named
