"""Saving and opening model files."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from ..holders import Holder, own_fit
from ..rlang.columns.vectors import Kind
from ..rlang.serialization.streams import is_from_r
from ..runtime.arguments import suggestion
from ..runtime.atomic import atomic_path
from .checks import Fit
from .document.whole import fit_from_json, fit_to_json
from .errors import naming_file

if TYPE_CHECKING:
    from .origin import Origin

    ReadOrigin = Callable[[], Origin]

File = str | os.PathLike[str]

_R_SUFFIXES = (".rds", ".rdata", ".rda")
_KINDS = ("date", "time", "numeric")


def save(fit: Fit | Holder, path: File) -> None:
    """Write a fit to a JSON file, which every later release will `load`.

    Parameters
    ----------
    fit : RpartFit or ChaidFit
        Its training rows are left out.
    path : str or path
        An existing file is replaced only once the new one is complete.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("species ~ .", penguins, seed=1)
    >>> rt.save(fit, "species.json")
    """
    fit = own_fit(fit)
    if not isinstance(fit, Fit):
        raise TypeError(f"save(fit, path) needs a fit from rpart() or chaid(), not a {type(fit).__name__}.")
    if Path(path).suffix.lower() in _R_SUFFIXES:
        raise ValueError(
            f"save() writes JSON, which R would not open as {path}. Use r_reference.write_rds()."
        )
    content = fit_to_json(fit)
    with atomic_path(path) as draft:
        draft.write_bytes(content)


def load(path: File) -> Fit:
    """Open a fit that `save` wrote.

    Parameters
    ----------
    path : str or path
        A damaged file, or one of a newer format, raises ValueError.

    Returns
    -------
    RpartFit or ChaidFit
        It has no training rows, so `predict` needs new data.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> fit = rt.rpart("species ~ .", penguins, seed=1)
    >>> rt.save(fit, "species.json")
    >>> rt.load("species.json").predict(penguins.head(2), "class").tolist()
    ['Adelie', 'Adelie']
    """
    path = Path(path).expanduser()
    with path.open("rb") as file, naming_file(path):
        if is_from_r(file.peek(8)):
            raise ValueError("It is compressed, or R's. For an .rds or .RData file, use read_rds().")
        return fit_from_json(file)


def read_rds(path: File, name: str | None = None, *, kinds: Mapping[str, Kind] | None = None) -> Fit:
    """Open a fit that R saved. R is not needed, and nothing in the file is run.

    Parameters
    ----------
    path : str or path
        An .rds or .RData file with a fit from rpart, chaidr, caret or tidymodels.
    name : str, optional
        Which fit, if the file holds several: "tree", or a path such as "crs$rpart".
    kinds : dict, optional
        Columns that were "date", "time" or "numeric" in R. R does not always record which.

    Returns
    -------
    RpartFit or ChaidFit
        It predicts as the fit does in R.

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> # In R: saveRDS(rpart(species ~ ., penguins), "docs/examples/species.rds")
    >>> rt.read_rds("docs/examples/species.rds").predict(penguins.head(2), "class").tolist()
    ['Adelie', 'Adelie']
    """
    path = Path(path).expanduser()
    with path.open("rb") as file, naming_file(path):
        return _from_r(file, name, kinds or {})[0]


def open_model(path: File, name: str | None = None, *, kinds: Mapping[str, Kind] | None = None) -> Fit:
    """Open a file with `read_rds` or `load`, whichever suits its content.

    Parameters
    ----------
    path : str or path
        A file that R or `save` wrote.
    name, kinds : optional
        As in `read_rds`. Only R's files take them.

    Returns
    -------
    RpartFit or ChaidFit

    Examples
    --------
    >>> import pandas as pd
    >>> import rbridge_trees as rt
    >>> rt.save(rt.rpart("species ~ .", pd.read_csv("docs/examples/penguins.csv")), "species.json")
    >>> rt.open_model("species.json").method
    'class'
    """
    return open_with_origin(path, name, kinds)[0]


def open_with_origin(
    path: File, name: str | None, kinds: Mapping[str, Kind] | None
) -> tuple[Fit, ReadOrigin | None]:
    """`open_model`, and for R's file a function that reads where the fit came from."""
    path = Path(path).expanduser()
    with path.open("rb") as file, naming_file(path):
        if is_from_r(file.peek(8)):
            return _from_r(file, name, kinds or {})
        if name is not None:
            raise ValueError(f"Only an .RData file holds objects by name. Leave out the name {name!r}.")
        if kinds:
            raise ValueError("Kinds can be given only for R's own file. Open that, and save it again.")
        return fit_from_json(file), None


def _from_r(file: io.BufferedReader, name: str | None, kinds: Mapping[str, Kind]) -> tuple[Fit, ReadOrigin]:
    from .from_r.reading import fit_from_r

    for column, kind in kinds.items():
        if kind not in _KINDS:
            raise ValueError(
                f"kinds[{column!r}] must be one of {', '.join(map(repr, _KINDS))}, not {kind!r}."
            )
    fit, read_origin = fit_from_r(file, name, kinds)
    for column, kind in kinds.items():
        known = [name for variable in fit.terms.predictors for name in variable.columns]
        # A kind can turn a term such as I(end - start) into a column of that name.
        if not any(re.search(rf"(^|[(` ]){re.escape(column)}($|[)` ,])", name) for name in known):
            raise ValueError(
                f"The kind {column}={kind} is given, but the model has no such column."
                + suggestion(column, known)
            )
    return fit, read_origin
