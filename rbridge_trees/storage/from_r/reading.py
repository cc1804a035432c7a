"""Finding the fit in a file that R wrote."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Callable, Iterator
from functools import partial

from ...rlang.serialization.parsing import Type, parse_r_file
from ...rlang.serialization.values import RValue
from ...runtime.arguments import suggestion
from ..checks import Fit, checked
from .caret import caret_fit
from .cart import rpart_fit
from .chaidr import chaid_fit
from .origin import Origin, origin_of
from .tidymodels import last_fit, parsnip_fit, workflow_fit
from .variables import Kinds

_READERS: dict[str, Callable[[RValue, Kinds], Fit]] = {  # By R's class.
    "rpart": rpart_fit,
    "chaid": chaid_fit,
    "train": caret_fit,
    "_rpart": parsnip_fit,
    "workflow": workflow_fit,
    "last_fit": last_fit,
}
_WANTED = "an rpart, chaidr, caret or tidymodels fit"
_DEEPEST = 5  # Lists and environments within each other, in the search for a fit.
_LONGEST_NAME = 200


def fit_from_r(file: io.BufferedReader, name: str | None, kinds: Kinds) -> tuple[Fit, Callable[[], Origin]]:
    """The fit, and a function that reads its origin."""
    parsed, is_workspace, r_version = parse_r_file(file)
    content = RValue(parsed, "fit")
    if is_workspace or _is_container(content):
        content = _chosen(content, name)
    elif name is not None:
        raise ValueError(f"It holds one object, without a name. Leave out name={name!r}.")
    if (r_class := _readable_class(content)) is None:
        found = "/".join(content.attribute("class").texts()[:3])[:80]
        raise ValueError(f"It holds an object of {f'class {found}' if found else 'no class'}, not {_WANTED}.")
    fit = checked(_READERS[r_class](content, kinds))
    return fit, partial(origin_of, content, fit, r_version)


def _readable_class(value: RValue) -> str | None:
    return next((name for name in _READERS if value.type is Type.VEC and value.inherits(name)), None)


def _is_container(value: RValue) -> bool:
    """An object with a class is not searched: it may prepare the data for the fit inside it."""
    return value.type in (Type.VEC, Type.ENV) and not value.attribute("class")


def _by_depth(top: RValue) -> Iterator[dict[str, RValue]]:
    """The objects at each depth, under the R code that reaches them: `crs$rpart`, `fits[[2]]`."""
    containers, seen = {"": top}, {top.identity}
    for _ in range(_DEEPEST):
        objects: dict[str, RValue] = {}
        for path, container in containers.items():
            with contextlib.suppress(ValueError):  # A bad name in some other object is no reason to refuse.
                for at, (name, value) in enumerate(container.items(), 1):
                    step = f"${name[:_LONGEST_NAME]}" if name else f"[[{at}]]"
                    objects.setdefault((path + step).removeprefix("$"), value)
        yield objects
        containers = {}
        for path, value in objects.items():
            if _is_container(value) and value.identity not in seen:
                seen.add(value.identity)
                containers[path] = value


def _chosen(top: RValue, name: str | None) -> RValue:
    """The one fit nearest the top, among those that have `name` as their path or as its start or end."""
    fits: list[str] = []
    for objects in _by_depth(top):
        if name in objects and not _is_container(objects[name]):
            return objects[name]
        found = sorted(path for path, value in objects.items() if _readable_class(value))
        fits += found
        if name is not None:
            found = [p for p in found if p.endswith(f"${name}") or p.startswith((f"{name}$", f"{name}[["))]
        if len(found) > 1:
            raise ValueError(f"It holds several fits: {_listed(found)}. Choose one by its name.")
        if found:
            return objects[found[0]]
    if name is None or not fits:
        raise ValueError(f"None of its objects is {_WANTED}.")
    raise ValueError(f"It has no fit {name!r}.{suggestion(name, fits)} Its fits are {_listed(fits)}.")


def _listed(paths: list[str]) -> str:
    return ", ".join(map(repr, paths[:20]))
