"""audit(): the stages, in order."""

from __future__ import annotations

import contextlib
import functools
import itertools
import os
import sys
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Unpack

from ..files.reading import read_table
from ..rlang.columns.table import Table
from ..rlang.formulas.deparse import deparse
from ..rlang.formulas.parser import parse
from . import provenance
from .agreement import agreement_facts, compare_everywhere
from .disclosure import Disclosure
from .engines import FitArguments, subject_for
from .fragility import count_tie_with_r, find_ties, resample
from .holdout import holdout_facts, overlap_facts, refuse_unseen_names
from .live import DataFile, fitting_in_r, reading_facts
from .model import model_facts
from .prepared import check_covers, prepared_table, without_tables
from .probes import probe_rows
from .report import Audit, Folder, plain, report_paths
from .saved import SavedModel, open_saved, with_record
from .subject import PER_ROW, Call, F, Facts, Reference, Subject, numbered
from .verdict import verdict_facts

FORMAT = 1
SCOPE = (
    "Agreement with R shows a correct implementation, not a sound model. "
    "This report claims no regulatory approval."
)


@dataclass(frozen=True)
class Request:
    """One audit, from the function or from the command. Fields without a comment are as in `audit`."""

    formula: str | None
    data: Any
    command: str  # The command or call that repeats this audit.
    saved: SavedModel | None  # None to compare with live R.
    seed: int | None
    show_rows: bool
    engine: str | None = None
    arguments: dict[str, Any] = field(default_factory=dict)  # For the engine.
    holdout: Any = None
    positive: Any = None
    files: dict[str, Facts] = field(default_factory=dict)  # By role, from `provenance.file_facts`.
    notes: tuple[str, ...] = ()  # For the report, on how the data was read.
    holdout_weights: str | bool = True
    data_file: DataFile | None = None  # For a live audit to let R read too.


def audit(
    formula: str | Any = None,
    data: Any = None,
    *,
    engine: Literal["rpart", "chaid"] | None = None,
    out: Folder | None = None,
    r_model: str | os.PathLike[str] | None = None,
    r_object: str | None = None,
    holdout: Any = None,
    holdout_weights: str | bool = True,
    positive: object = None,
    seed: int | None = None,
    show_rows: bool = False,
    overwrite: bool = False,
    **fit_arguments: Unpack[FitArguments],
) -> Audit:
    """Fit a tree, compare it with R's, and find where it is fragile.

    Parameters
    ----------
    formula, data
        An R formula such as "Status ~ .", and the training rows in a pandas, Polars or Arrow table, or
        the path of their file. With `r_model` the formula may be left out, and the table may hold other rows.
    engine
        By default the saved model's, or else "rpart".
    out, overwrite
        A folder for audit.html and audit.json, and whether to replace a report that is there.
        Without `out` nothing is written.
    r_model, r_object
        A file from R or from `save`, and the model's name if the file holds several. The refit then takes
        that model's own settings, and R is not needed. Without a file, R fits the same call.
    holdout
        A table on which to measure the model and compare predictions.
    holdout_weights
        The holdout's column of case weights, or False for none. By default the fit's, if the holdout has it.
    positive
        The class for the holdout's AUC, KS and gains. With two classes, the second by default.
    seed
        For the folds, the shuffles and the resamples; 1 by default. With R's file, give what `set.seed` got
        before the split or the fit. That helps to find the training rows, and lets `xerror` be compared.
    show_rows
        Let the report show individual rows, identifying levels and leaves of one row.
    **fit_arguments
        Any others of `rpart` or `chaid`. With `r_model`, those that its file lacks.

    Returns
    -------
    Audit
        The verdict and its evidence. A mismatch is a result and raises nothing: see `.status`.

    Examples
    --------
    >>> import tempfile, pandas as pd, rbridge_trees as rt
    >>> penguins = pd.read_csv("docs/examples/penguins.csv")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     rt.save(rt.rpart("species ~ .", penguins, seed=1), f"{folder}/model.json")
    ...     result = rt.audit(penguins, r_model=f"{folder}/model.json")
    >>> result.matches, result.facts["provenance"]["rows"]["used"]
    (True, 344)
    """
    if data is None and not (isinstance(formula, str) and "~" in formula):
        formula, data = None, formula
    if data is None:
        raise TypeError("audit() needs the data: a table, or the path of a file.")
    if not (isinstance(formula, str) or (formula is None and r_model is not None)):
        raise TypeError(
            f"The formula must be text such as 'y ~ .', not {type(formula).__name__}. "
            "Only with r_model can it be left out."
        )
    if out is not None:
        report_paths(out, overwrite)
    options = {"engine": engine, "out": out, "r_model": r_model, "r_object": r_object, "holdout": holdout}
    options |= {"positive": positive, "seed": seed, "show_rows": show_rows or None}
    options["holdout_weights"] = None if holdout_weights is True else holdout_weights
    leading = [repr(formula), "data"] if formula else ["data"]
    command = provenance.python_call("audit", leading, {**options, **fit_arguments})
    saved = None if r_model is None else open_saved(r_model, r_object, formula)
    request = Request(
        formula, data, command, saved, seed, show_rows, engine, dict(fit_arguments), holdout, positive
    )
    if isinstance(data, str | os.PathLike):
        file, files = DataFile(os.fspath(data)), {"data": provenance.file_facts(data)}
        request = replace(request, data=read_table(data), files=files, data_file=file)
    result = run_audit(replace(request, holdout_weights=holdout_weights), draw=out is not None)
    if out is not None:
        result.write(out, overwrite=overwrite)
    return result


def run_audit(request: Request, draw: bool, subject: Subject[Any] | None = None) -> Audit:
    """All that needs no reference is done while R fits. With `draw`, that includes the pictures.

    A `subject` is given where the call is known already, as in a script's audit.
    """
    if request.positive is not None and request.holdout is None:
        raise ValueError("positive names a class to score on the holdout. Give a holdout, or leave it out.")
    if isinstance(request.holdout_weights, str) and request.holdout is None:
        raise ValueError("holdout_weights names a column of the holdout. Give a holdout, or leave it out.")
    saved, (formula, call, holdout) = request.saved, _call_and_holdout(request)
    subject = subject or subject_for(request.engine, call, saved.fit if saved else None, request.seed)
    seed, start, stages = subject.seed % 2**32, time.monotonic(), itertools.count(1)

    with contextlib.nullcontext() if saved else fitting_in_r(subject) as in_r:

        def begin(stage: str) -> None:
            number = next(stages)
            if number > 1 and in_r and in_r.done():  # Our fit's own errors come first.
                in_r.result()  # If R has failed, there is no use in going on.
            say(f"[{number}/{5 if saved else 6}] {time.monotonic() - start:5.1f} s  {stage}")

        begin("Fitting in Python" if saved else "Fitting in Python and in R")
        disclosure = Disclosure(subject, request.show_rows)
        held_out, evaluation = None, None
        if holdout is not None:
            refuse_unseen_names(subject, holdout, disclosure)
            held_out, evaluation = holdout_facts(
                subject, holdout, request.positive, request.holdout_weights, disclosure
            )
            held_out["overlap"] = overlap_facts(subject, holdout)
        begin("Looking for ties")
        fragility: Facts = {"ties": find_ties(subject, holdout, disclosure, seed)}
        begin("Resampling")
        fragility["resampling"] = resample(subject, seed)
        fragility["r_faults"] = faults = list(subject.r_faults(disclosure.tree.classes))
        fragility["cautions"] = list(subject.cautions())
        begin("Describing the model")
        model = model_facts(subject, disclosure) | subject.repeated
        probes, about_probes = probe_rows(subject)
        if pick := subject.call.pick:
            model["picked_rows"] = pick.how
        origin = _provenance(request, subject, disclosure, holdout, held_out or {})

        @functools.cache
        def figures() -> Facts:
            from .figures import draw_figures

            return draw_figures(subject, disclosure, evaluation)

        if draw:
            figures()
        reference = Reference[Any](subject.saved)
        if in_r:
            begin("Waiting for R")
            reference = in_r.result()

    begin("Comparing")
    tables = {"training rows": subject.training, "probe rows": probes}
    tables |= {} if holdout is None else {"holdout rows": holdout}
    comparison = disclosure.reasons(compare_everywhere(subject, reference.fit, tables))
    if saved:
        comparison = with_record(comparison, subject, saved.fit, saved.faults.contradictions)
    reading = reading_facts(request.data_file, subject) if request.data_file and not saved else None
    agreement, first = agreement_facts(comparison, subject, reference.fit, about_probes, disclosure)
    verdict = verdict_facts(comparison, subject, reference, faults, first, reading, origin["notes"])
    verdict["scope"] = SCOPE
    count_tie_with_r(fragility["ties"], verdict)
    reader = "rdata" if saved else "rpy2"
    facts = {
        "format": FORMAT,
        "formula": deparse(parse(formula)),
        "verdict": verdict,
        "comparison": agreement,
        "fragility": fragility,
        "model": model,
        "holdout": held_out,
        "provenance": origin | provenance.software_facts(reference.versions, reference.platform, reader),
    }
    return Audit(plain(facts), figures)


def say(stage: str) -> None:
    """Say on a terminal what runs, in whole lines that the engines' bars can come between."""
    if sys.stderr is not None and sys.stderr.isatty():
        print(stage, file=sys.stderr, flush=True)


def _call_and_holdout(request: Request) -> tuple[str, Call, Table | None]:
    """Also the formula that heads the report. Both tables get any columns that the model prepared."""
    saved = request.saved
    formula = without_tables(request.formula or "") or (saved.terms.formula if saved else "")
    call = Call(formula, numbered(request.data), dict(request.arguments))
    holdout = None if request.holdout is None else numbered(request.holdout)
    if saved:
        call.lacking, call.origin = dict.fromkeys(saved.faults.lacking, False), saved.origin
    if saved and (preparation := saved.preparation):
        check_covers(formula, preparation, call.table)
        call.formula, call.table = saved.fit.terms.formula, prepared_table(call.table, preparation)
        holdout = holdout and prepared_table(holdout, preparation)
    return formula, call, holdout


def _provenance(
    request: Request, subject: Subject[F], disclosure: Disclosure[F], holdout: Table | None, held_out: Facts
) -> Facts:
    weighting = filter(None, map(held_out.get, PER_ROW))
    return {
        "files": request.files | ({"saved model": request.saved.file} if request.saved else {}),
        "saved_by": {"R": subject.call.origin.r_version, "through": subject.call.origin.wrapper},
        "data_sha256": provenance.table_hash(subject.call.table, subject.fit.terms),
        "holdout_sha256": holdout and provenance.table_hash(holdout, subject.fit.terms, weighting),
        "rows": provenance.row_facts(subject),
        "columns": provenance.column_facts(subject, disclosure),
        "options": list(subject.options()),
        "seed": subject.seed,
        "seed_given": request.seed is not None,
        "shows_rows": request.show_rows,
        "identifying_columns": disclosure.identifiers,
        "notes": [
            *request.notes,
            *map(disclosure.note, subject.call.notes),
            *([] if request.saved else subject.notes_on_live_r()),
        ],
        "command": request.command,
    }
