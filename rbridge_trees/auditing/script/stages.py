"""Run the script, check every fit, and report on the trees that it keeps."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...rlang.serialization.values import RValue
from .. import provenance
from ..auditor import FORMAT, SCOPE, say
from ..report import Audit, plain
from .checking import check_all, kept_trees
from .kept import NOT_COMPARED, WORST_FIRST, full_report, local_file_facts, name_trees, to_report
from .report import ScriptAudit
from .running import read_record, watched_run

# These start R afresh without the watcher, or on other machines.
_UNWATCHED_PACKAGES = ("callr", "batchtools", "clustermq", "Rmpi", "sparklyr")


def run_script_audit(
    script: str | os.PathLike[str], args: Sequence[str], chosen: str | None, show_rows: bool, command: str
) -> ScriptAudit:
    path = Path(script).expanduser()
    if not path.is_file():
        raise ValueError(f"The script {path} is not a file.")
    about = provenance.file_facts(script) | {"arguments": args}  # Before it runs: it could change itself.
    with watched_run(path, args) as (folder, ending):
        trees, doubts = kept_trees(folder, ending), list(_gaps_in_watch(folder, ending))
        say("The script has ended. Refitting its trees in Python")
        fits = check_all(folder, ending, trees)
        if not fits:
            raise ValueError(
                " ".join([f"The script {path} ran, but no call of rpart() or chaid() gave a tree.", *doubts])
            )
        name_trees(trees)
        versions = {name: version.text() for name, version in ending["versions"].items()}
        origin = provenance.software_facts(versions, ending["platform"].text())
        origin |= {"shows_rows": show_rows, "command": command}
        reports, data = dict[str, Audit](), dict[str, pd.DataFrame]()
        for tree in to_report(trees, chosen):
            name = tree.facts["name"]
            say(f"Reporting on {name!r}")
            reports[name], data[name] = full_report(tree, fits[tree.facts["fit"] - 1], origin)
            verdict = reports[name].facts["verdict"]
            tree.facts |= {key: verdict[key] for key in ("outcome", "compared", "differing")}
            tree.facts["report"] = reports[name].facts
        sourced = dict.fromkeys(read_record(record).text() for record in sorted(folder.glob("*.source")))
    outcomes = {of["outcome"] for of in (*fits, *(tree.facts for tree in trees))}
    outcome = min(outcomes | {"cannot tell" if doubts else "matches"}, key=WORST_FIRST.index)
    facts = {
        "format": FORMAT,
        "script": about | {"sources": [local_file_facts(name) for name in sourced]},
        "verdict": {
            "outcome": outcome,
            "matches": outcome == "matches",
            "doubts": doubts,
            "fits": Counter(fit["outcome"] for fit in fits),
            "trees": Counter(tree.facts["outcome"] for tree in trees),
            "not_compared": NOT_COMPARED,
            "scope": SCOPE,
        },
        "fits": fits,
        "trees": [{"report": None, "python": None} | tree.facts for tree in trees],
        "provenance": origin,
    }
    return ScriptAudit(plain(facts), dict, reports, data)


def _gaps_in_watch(folder: Path, ending: RValue) -> list[str]:
    """The reasons to think that some fits were not seen."""
    failures = [read_record(path).text() for path in folder.glob("*.failure")]
    reasons = dict.fromkeys([*ending["failures"].texts(), *failures])
    gaps = [f"The watcher failed in R: {why}." for why in reasons]
    if (unseen := len(list(folder.glob("*.accepted"))) - len(list(folder.glob("*.worker")))) > 0:
        gaps.append(
            f"{unseen} of the script's parallel workers could not be watched, so any fits there are not "
            "listed. Run the script without them."
        )
    for package in (name for name in _UNWATCHED_PACKAGES if name in ending["loaded"].texts()):
        gaps.append(
            f"The script loaded {package}, whose R processes are not watched. Fits there are not listed."
        )
    return gaps
