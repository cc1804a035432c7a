"""The verdict: what the comparison shows, what it leaves open, and what may explain a difference."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..comparison.report import Comparison, Difference
from .recovery import weigh_stand_ins
from .subject import RECORD, F, Facts, Reference, Subject

_OF_ROWS = ("n", "Nf", "W", "wt", "count", "improve", "statistic", "dev")
_OF_A_COLUMN = re.compile(r"(?:^breaks of | on )(.+)", re.DOTALL)
_FUSES = "fuses multiply-adds, which changes the last bit of a score"


def verdict_facts(
    comparison: Comparison,
    subject: Subject[F],
    reference: Reference[F],
    faults: list[Facts],
    first_in_words: Facts | None,
    reading: Facts | None,
    notes: list[str],
) -> Facts:
    """`reading` says how R reads the data's file, if it was asked to. `notes` may grow."""
    sections, first, doubts = comparison.sections.values(), comparison.first, []
    if not (first and subject.rows_are_found):  # A difference in the right rows needs no more.
        doubts += subject.doubts
    if subject.rows_are_found:
        doubts += weigh_stand_ins(subject.call, comparison.matches, notes)
    if not first and reading and reading["tree"] in ("changes", "fails"):
        doubts.append(
            "Python and R grow the same tree from the same columns. But R's read.csv takes this file "
            "otherwise, so the answer depends on how the R script reads it. Audit the script or its model, "
            'or say what the script does: ". - X" for row names, --na "" for blanks, --date for dates.'
        )
    outcome = "cannot tell" if doubts else "differs" if first else "matches"
    fitting = _causes(comparison, subject, reference, faults) if outcome == "differs" else []
    unchecked = dict(_beyond_reach(subject, reading)) | comparison.not_compared
    unknown_rows = {"the tree": "its training rows are not known"}
    return {
        "outcome": outcome,
        "matches": outcome == "matches",
        "doubts": doubts,
        "reference": "saved model" if subject.saved else "live R",
        "rows_found": subject.rows_are_found,
        "compared": sum(section.compared for section in sections),
        "differing": sum(section.differing for section in sections),
        "not_compared": unchecked if subject.rows_are_found else unknown_rows,
        "first_difference": first_in_words if subject.rows_are_found else None,
        "causes": fitting,
        "likely_cause": fitting[0] if fitting else None,
        "read_csv": reading,
    }


def _beyond_reach(subject: Subject[F], reading: Facts | None) -> Iterator[tuple[str, str]]:
    """What no section of the comparison covers, and why."""
    saved, call = subject.saved, subject.call
    if saved is None:
        if reading is None or reading["error"]:
            why = "R's read.csv could not read the file" if reading else "R was handed Python's columns"
            yield "how R reads the data", why
        return
    if call.is_watched:  # Its rows are R's own.
        return
    if unheld := [v.name for v in saved.terms.predictors if v.name not in call.origin.values]:
        which = f"the values of {', '.join(unheld)}" if call.origin.values else "the predictors' values"
        yield which, "the file does not hold them, so a change that leaves the tree as it is goes unseen"
    if getattr(saved.training, "y", None) is None:
        yield "each row's response", "the file does not hold it"
    if call.has_files_weights:
        yield "the weights", "they were taken from the file"
    if call.origin.wrapper:
        yield f"any tuning and preparation by {call.origin.wrapper}", "the results were taken from the file"


def _causes(
    comparison: Comparison, subject: Subject[F], reference: Reference[F], faults: list[Facts]
) -> list[Facts]:
    """Every explanation that fits, the surest first. The audit sees only the result, and accuses no one."""
    found, first = comparison.differences, comparison.differences[0]
    record = [difference for difference in found if difference.section == RECORD]
    fitting = [*_of_columns(record), *_of_rows(record, subject.fit.terms.response.name)]
    is_explained = bool(fitting)
    said = (f"{of['name']}. {of['in_r']} In Python: {of['correct']}" for of in faults if of["changes_fit"])
    fitting += [cause("fault in R", explanation) for explanation in said]
    if subject.is_tie(first, reference.fit):
        tied = f"{_tied(first)} at node {first.node}, so rounding decides."
        fitting.append(cause("tie", f"{tied} {_what_tips(reference.platform)}"))
    if subject.saved is None:
        unknown = "No known cause fits. Both sides had the same data and options, so please report this."
        return fitting or [cause("unknown", unknown)]
    return fitting if is_explained else [*fitting, *_of_the_tree(found, subject, reference.fit)]


def cause(kind: str, explanation: str, columns: Sequence[str] = ()) -> Facts:
    """`kind` is for programs, and `columns` are those concerned."""
    return {"kind": kind, "columns": list(columns), "explanation": explanation}


def _of_the_tree(found: Sequence[Difference], subject: Subject[F], saved: F) -> list[Facts]:
    """Other data and another file look alike, so both are named."""
    if any(d.section in ("where", "cp table") or d.field in _OF_ROWS for d in found):
        at_root = {d.field.split()[0] for d in found if d.node == 1 and d.section == "nodes"}
        is_of_response = "dist" in at_root and "W" not in at_root  # chaid's root sums up the response alone.
        columns = [saved.terms.response.name] if is_of_response else subject.columns_scored_otherwise(saved)
        which = f"values of {_listed(columns)}" if columns else "values or weights"
        return [
            cause("changed data", f"Some {which} in the data may not be those that R had.", columns),
            cause("edited model", "The file's figures may have changed since the tree was grown.", columns),
        ]
    cuts: dict[str, list[Difference]] = {}
    for difference in found:
        if named := _OF_A_COLUMN.search(difference.item) or _OF_A_COLUMN.match(difference.field):
            cuts.setdefault(named[1], []).append(difference)
    columns = list(cuts)
    part = f"splits on {_listed(columns)}" if columns else "values"
    in_file = cause("edited model", f"The file's {part} may have changed since the tree was grown.", columns)
    if not columns:
        return [in_file]
    rescaled = [name for name in columns if _is_rescaled(cuts[name])]
    how = (
        f"{_listed(rescaled)} may be on another scale than in R, as after a change of units"
        if rescaled
        else f"{_listed(columns)} may be rescaled, rounded or recoded in the data"
    )
    in_data = cause("changed data", f"{how}. That moves splits, and leaves every count as it was.", columns)
    return [in_data, in_file] if rescaled else [in_file, in_data]


def _is_rescaled(differences: list[Difference]) -> bool:
    """Whether several cuts moved and kept their order."""
    pairs = sorted({(d.a, d.b) for d in differences if isinstance(d.a, float) and isinstance(d.b, float)})
    return len(pairs) > 1 and bool((np.diff([b for _, b in pairs]) >= 0).all())


def _listed(names: Sequence[object]) -> str:
    return ", ".join(map(str, names[:10])) + " and others" * (len(names) > 10)


def _tied(first: Difference) -> str:
    if first.field == "yval":
        return "Two classes tie"
    if "<leaf>" in (first.a, first.b):
        return "A split's complexity ties with cp"
    return f"Two {first.section if first.section in ('competitors', 'surrogates') else 'splits'} tie"


def _what_tips(platform: str | None) -> str:
    if platform is None:
        return (
            "Another order of rows or columns can tip it, and so can digits lost in a text file. So can the "
            f"processor, which the file does not record: R on Apple silicon {_FUSES}."
        )
    if platform.startswith(("aarch64", "arm64")):
        return f"R ran on {platform}. On Apple silicon and other ARM processors it {_FUSES}."
    return (
        f"Both sides had the same data, but their arithmetic can differ in the last bit. R ran on {platform}."
    )


def _of_columns(record: list[Difference]) -> Iterator[Facts]:
    for found in record:
        kind, _, name = found.field.partition(" of ")
        if kind == "the file":
            yield cause("edited model", f"The file is at odds with itself, as R never writes one: {found.b}.")
        elif kind == "type":
            read = f"{name} is read as {_a(found.a)} here, but R had {_a(found.b)}. Give the column R's type."
            yield cause("column type", read, [name])
        elif kind == "levels" and set(found.a) == set(found.b):
            yield cause(
                "level order",
                f"The levels of {name} are not in R's order, which can change ties, sides and "
                "class numbers. Declare R's order, or leave the column as text for the audit to take it.",
                [name],
            )
        elif kind == "levels":
            extra, lacking = len(set(found.a) - set(found.b)), len(set(found.b) - set(found.a))
            yield cause(
                "levels",
                f"{name} has other levels than in R: {extra} only in the data, {lacking} only in R. "
                "Look for changed spellings, and for blank cells, which R's read.csv keeps as a level.",
                [name],
            )


def _a(type_name: str) -> str:
    return {"factor": "a factor", "ordered factor": "an ordered factor"}.get(type_name, type_name)


def _of_rows(record: list[Difference], response: str) -> Iterator[Facts]:
    for field, found in {found.field: found for found in record}.items():
        if field == "number of rows":
            yield cause(
                "changed data",
                f"The data gives {found.a:,} training rows, but the model was grown on {found.b:,}. "
                "Rows may have been removed since, or values gone missing.",
            )
        elif field.startswith("training "):
            what = field.removeprefix("training ")
            column = {"response": response, "weight": None}.get(what, what.removeprefix("value of "))
            nodes = list(dict.fromkeys(other.node for other in record if other.field == field))
            yield cause(
                "changed data",
                f"The file holds each training row's {column or what}, and the data's differs in rows of the "
                f"model's node{'s' * (len(nodes) > 1)} {_listed(nodes)}. "
                "The data or the file may have changed since the fit.",
                [column] if column else [],
            )
