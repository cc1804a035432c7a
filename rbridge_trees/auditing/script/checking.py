"""A verdict for each call that was watched, and for each tree that was kept."""

from __future__ import annotations

import hashlib
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...comparison.report import Difference
from ...rlang.serialization.values import RValue
from ...runtime.damage import Damaged
from ..agreement import compare_everywhere
from ..beside import Beside
from ..disclosure import Disclosure
from ..engines import ADAPTERS
from ..recovery import weigh_stand_ins
from ..saved import SavedModel, with_record
from ..subject import Call, Facts, Subject, numbered
from .calls import FOLDS, WatchedCall

_UNWATCHED = "no call that was watched is known to have grown it. It may come from a file, or from a worker"
_ORDER_OF_CUTS = (
    "only the variables' importance differs. That depends on the order in which the tree was pruned and "
    "snipped, which is not known"
)
_WIDTH = 100


@dataclass
class KeptTree:
    """One tree, with every name and file under which the script left it."""

    record: Path
    likeness: str  # What pruning leaves alone. It narrows down the calls that may have grown the tree.
    call: Path | None = None  # The record of the call that grew it, once that is known.
    places: list[tuple[str, str]] = field(default_factory=list)  # Its name in R, its file, or both.
    facts: Facts = field(default_factory=dict)  # Its verdict.


def kept_trees(folder: Path, ending: RValue) -> list[KeptTree]:
    trees: dict[bytes, KeptTree] = {}
    for kept in ending["kept"].elements():
        record = folder / f"{kept['record'].text()}.tree"
        digest = hashlib.sha256(record.read_bytes()).digest()
        tree = trees.setdefault(digest, KeptTree(record, kept["likeness"].text()))
        if len(kept["call"]):
            tree.call = folder / f"{kept['call'].text()}.call"
        name = kept["name"].text().removeprefix("$")
        if kept["gone"]:
            name = ": ".join(filter(None, [f"{kept['gone'].text()} (file gone)", name]))
        tree.places.append((name, "".join(kept["file"].texts())))
    return list(trees.values())


def subject_of(call: WatchedCall, kept: SavedModel | None, own_folds: bool = False) -> Subject[Any]:
    """With `own_folds`, Python draws the folds from R's random state, where it can."""
    draws = call.draws if own_folds else None
    folds = {"xval": call.data[FOLDS].to_numpy()} if FOLDS in call.data and not draws else {}
    ours = Call(call.formula, numbered(call.data), call.arguments | folds, is_watched=True)
    ours.lacking = dict.fromkeys((kept or call.returned).faults.lacking, False)
    subject = ADAPTERS[call.engine](ours, kept.fit if kept else None, draws.seed if draws else None)
    if draws:
        subject.call.arguments["seed"] = draws.stream()
    return subject


def check_all(folder: Path, ending: RValue, trees: list[KeptTree]) -> list[Facts]:
    """The facts of each call, in the order of time. The trees get theirs too. One call is held at a time."""
    by_call, strays = defaultdict[Path, list[KeptTree]](list), defaultdict[str, list[KeptTree]](list)
    for tree in trees:
        tree.facts = {"fit": None} | _verdict("cannot tell", _UNWATCHED)
        (by_call[tree.call] if tree.call else strays[tree.likeness]).append(tree)
    fits, lines = [], ending["lines"].integer_tuple()
    for number, path in enumerate(sorted(folder.glob("*.call"), key=_time_order), 1):
        call = WatchedCall(path)
        returned, record = _check(call, None), call.record
        statement = record["statement"].integer() if record["statement"] else 0
        fits.append(
            {
                "fit": number,
                "engine": call.engine,
                "line": lines[statement - 1] if 0 < statement <= len(lines) else None,
                "through": record["through"].text() if record["through"] else None,
                "formula": record["written"].text() if record["written"] else None,
                **returned,
            }
        )
        alike = strays[record["likeness"].text()]
        for tree in (*by_call[path], *alike):
            found = _check(call, tree.record)
            # A tree of unknown origin is this call's only if it matches.
            if tree.call or found["outcome"] == "matches":
                if tree.call is None:
                    alike.remove(tree)
                tree.call, tree.facts = path, {"fit": number} | found
    return fits


def _check(call: WatchedCall, kept: Path | None) -> Facts:
    """Compare the refit with a kept tree, or with the one that the call returned."""
    try:
        with warnings.catch_warnings(action="ignore"):  # R has given its own, and the report lists faults.
            theirs = call.read(kept) if kept else call.returned
            subject = subject_of(call, theirs if kept else None)
            comparison = compare_everywhere(subject, theirs.fit, {})
            comparison = with_record(comparison, subject, theirs.fit, theirs.faults.contradictions)
            code = _python_code(call, subject) if kept else None
    except Damaged as error:
        return _verdict("cannot tell", f"the tree cannot be read, since {str(error).rstrip('.')}")
    except (ValueError, TypeError) as error:
        return _verdict("cannot tell", str(error).rstrip("."))
    sections = comparison.sections.values()
    is_cut_both_ways = subject.repeated.keys() >= {"pruned_at_cp", "snipped_nodes"}
    if is_cut_both_ways and [section.name for section in sections if section.differing] == ["importance"]:
        return _verdict("cannot tell", _ORDER_OF_CUTS)
    if doubts := weigh_stand_ins(subject.call, comparison.matches, []):
        facts = _verdict("cannot tell", doubts[0].partition(". ")[0])
    elif first := comparison.first:
        facts = _verdict("differs", _why_they_differ(subject, first, theirs.fit))
    else:
        facts = _verdict("matches", None)
    facts |= {
        "rows": subject.training.n_rows,
        "leaves": subject.split_variables(theirs.fit).count(None),
        "compared": sum(section.compared for section in sections),
        "differing": sum(section.differing for section in sections),
    }
    return facts | ({"python": code, **subject.repeated} if kept else {})


def _why_they_differ(subject: Subject[Any], first: Difference, theirs: Any) -> str:
    """Individual rows stay out. Only the full report can show them."""
    place, ours, rs = Beside(subject, theirs, Disclosure(subject, False)).difference(first)["words"].values()
    why = f"the first difference is {'at' if first.node else 'in'} {place}"
    if ours != rs and all(isinstance(value, str | int) for value in (ours, rs)):
        why += f": {ours} in Python, against {rs} in R"
    why += ". Two choices tie there, so rounding decides" * bool(subject.is_tie(first, theirs))
    faults = (fault["name"] for fault in subject.r_faults(subject.tree.classes) if fault["changes_fit"])
    return why + "".join(f". A fault in R can change this tree: {name}" for name in faults)


def _verdict(outcome: str, why: str | None) -> Facts:
    return {"outcome": outcome, "why": why, "rows": None, "leaves": None, "compared": 0, "differing": 0}


def _time_order(path: Path) -> tuple[int, ...]:
    return tuple(map(int, path.stem.split("-")))


def _python_code(call: WatchedCall, subject: Subject[Any]) -> str:
    """The code that repeats a tree. It reads the model frame from `data`, and leaves the tree in `fit`."""
    lines, draws = ["import rbridge_trees as rt", ""], call.draws
    arguments = {name: repr(value) for name, value in call.arguments.items()}
    if draws and (draws.skipped or draws.sample_kind == "Rounding"):
        lines.append(f"rt.set_seed({draws.seed}, sample_kind={draws.sample_kind!r})")
        lines += [f"rt.runif({draws.skipped})  # The script's draws before this call."] * bool(draws.skipped)
    elif draws:
        arguments["seed"] = str(draws.seed)
    elif FOLDS in call.data:
        arguments["xval"] = f"data[{FOLDS!r}]"
    if subject.fit_as_in_r() is not subject.fit:
        arguments["r_probabilities"] = "True"
    parts = [repr(call.formula), "data", *(f"{name}={value}" for name, value in arguments.items())]
    if len(inside := ", ".join(parts)) > _WIDTH - len("fit = rt.rpart()"):
        inside = "".join(f"\n    {part}," for part in parts) + "\n"
    lines.append(f"fit = rt.{call.engine}({inside})")
    if "pruned_at_cp" in subject.repeated:  # The refit's own cp, which may lie a rounding above R's.
        lines.append(f"fit = rt.prune(fit, cp={float(subject.fit.cp_rows[-1, 0])!r})")
    if nodes := subject.repeated.get("snipped_nodes"):
        lines.append(f"fit = rt.snip_rpart(fit, toss={nodes})")
    return "\n".join(lines)
