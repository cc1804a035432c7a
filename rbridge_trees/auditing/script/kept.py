"""The trees that a script keeps: their names, and which get a full report."""

from __future__ import annotations

import re
import warnings
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ...runtime.arguments import suggestion
from .. import provenance
from ..auditor import Request, run_audit
from ..report import Audit
from ..subject import Facts
from ..verdict import cause
from .calls import WatchedCall
from .checking import KeptTree, subject_of

MOST_REPORTS = 8
_MOST_SIBLINGS = 5  # A longer list of trees is an ensemble, of which at most one gets a full report.
WORST_FIRST = ("differs", "cannot tell", "matches")
NOT_COMPARED = {
    "the script's other steps": "each refit starts from the model frame that R made for the call. Reading "
    "and preparing the data, computing terms, choosing rows and choosing among trees are taken as they ran"
}
_EDITED = (
    "The tree matched Python's when the call returned it. The script then changed it, "
    "in a way that the audit does not recognise as pruning or snipping."
)
_UNKNOWN = "No known cause fits. Both sides had the same rows and arguments, so please report this."


def local_file_facts(path: str) -> Facts:
    """A file in the current folder goes by its name there."""
    file = Path(path)
    name = file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file
    return provenance.file_facts(path) | {"name": str(name)}


def name_trees(trees: list[KeptTree]) -> None:
    """A tree goes by its first name: a file's, if it was saved."""
    files: dict[str, Facts] = {}
    for tree in trees:
        names, own = [], {}
        for name, path in tree.places:
            if path:
                own[path] = files[path] = files.get(path) or local_file_facts(path)
            names.append(": ".join(filter(None, [path and files[path]["name"], name])))
        tree.facts |= {"name": names[0], "names": list(dict.fromkeys(names)), "files": list(own.values())}


def to_report(trees: list[KeptTree], chosen: str | None) -> list[KeptTree]:
    """Those that differ come first, and then those that were saved."""
    if chosen is not None:
        names = {name: tree for tree in trees for name in tree.facts["names"]}
        if chosen not in names:
            listed = f" It keeps {', '.join(map(repr, list(names)[:10]))}." if names else ""
            raise ValueError(f"The script keeps no tree {chosen!r}.{suggestion(chosen, names) or listed}")
        trees = [names[chosen]]
    families = defaultdict(list)
    for tree in (tree for tree in trees if tree.facts["compared"]):
        families[re.sub(r"\[\[\d+\]\]", "[[]]", tree.facts["name"]), tree.facts["outcome"]].append(tree)
    picked = [tree for own in families.values() if len(own) <= _MOST_SIBLINGS for tree in own]
    ensembles = [own[0] for own in families.values() if len(own) > _MOST_SIBLINGS]
    picked += [tree for tree in ensembles if not picked or tree.facts["outcome"] != "matches"]
    return sorted(picked, key=lambda tree: WORST_FIRST.index(tree.facts["outcome"]))[:MOST_REPORTS]


def full_report(tree: KeptTree, fit: Facts, origin: Facts) -> tuple[Audit, pd.DataFrame]:
    """The audit of a saved model, with what the watch adds to it. `fit` has its call's verdict."""
    assert tree.call is not None
    call = WatchedCall(tree.call)
    with warnings.catch_warnings(action="ignore"):  # R has given its own, and the report lists faults.
        saved = replace(call.read(tree.record), file={"name": tree.facts["name"], "sha256": None})
        subject = subject_of(call, saved, own_folds=True)
        seed, show_rows = call.draws and call.draws.seed, origin["shows_rows"]
        request = Request(call.formula, call.data, origin["command"], saved, seed, show_rows)
        report = run_audit(request, draw=False, subject=subject)
    verdict = report.facts["verdict"]
    verdict |= {"reference": "script", "not_compared": NOT_COMPARED | verdict["not_compared"]}
    if verdict["outcome"] == "differs":  # The data is R's own, so it is no cause.
        fitting = [found for found in verdict["causes"] if found["kind"] in ("tie", "fault in R")]
        was_edited = fit["outcome"] == "matches"
        causes = [cause("edited model", _EDITED)] if was_edited else fitting or [cause("unknown", _UNKNOWN)]
        verdict |= {"causes": causes, "likely_cause": causes[0]}
    report.facts["provenance"] |= origin | {"python": tree.facts["python"]}
    return report, call.data
