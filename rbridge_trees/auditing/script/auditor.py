"""audit_script()."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ..provenance import python_call
from ..report import Folder, report_paths
from .report import ScriptAudit


def audit_script(
    script: str | os.PathLike[str],
    *,
    args: Sequence[str] = (),
    out: Folder | None = None,
    r_object: str | None = None,
    show_rows: bool = False,
    overwrite: bool = False,
) -> ScriptAudit:
    """Run an R script, refit each of its rpart and chaid trees in Python, and compare.

    This runs the script's code with your own rights, as `Rscript` would. It is the one kind of audit that
    does. A script that fails, or fits no tree, raises ValueError.

    Parameters
    ----------
    script
        The R file. It runs unchanged, in the current folder.
    args
        The script's own arguments, which it reads with `commandArgs`.
    out, overwrite
        A folder for audit.html and audit.json, and whether to replace a report that is there.
        Without `out` nothing is written.
    r_object
        The one kept tree that gets a full report, as the report names it: "fit", or "bag$mtrees[[2]]$btree".
        Every fit is compared all the same.
    show_rows
        Let the report show individual rows, identifying levels and leaves of one row.

    Returns
    -------
    ScriptAudit
        The verdict and its evidence. A mismatch is a result and raises nothing: see `.status`.

    Examples
    --------
    >>> import rbridge_trees as rt
    >>> result = rt.audit_script("docs/examples/train.R")
    >>> result.matches, [tree["name"] for tree in result.facts["trees"]]
    (True, ['model.rds', 'full'])
    """
    from .stages import run_script_audit  # It needs the rds extra.

    if isinstance(args, str):
        raise TypeError(f"args must be a list of the script's arguments, such as [{args!r}].")
    args = list(map(str, args))
    if out is not None:
        report_paths(out, overwrite)
    options = {"args": args or None, "out": out, "r_object": r_object, "show_rows": show_rows or None}
    command = python_call("audit_script", [repr(os.fspath(script))], options)
    result = run_script_audit(script, args, r_object, show_rows, command)
    if out is not None:
        result.write(out, overwrite=overwrite)
    return result
