"""Recovering from a saved model the call that grew it. What the file does not record is asked for."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..cart.incomplete import action_name
from ..rlang.columns.factors import as_factor
from ..rlang.columns.table import Table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.deparse import quote_name
from ..rlang.formulas.evaluate import PREDEFINED, evaluate_vector
from ..rlang.formulas.formula import expand_formula
from ..rlang.formulas.model_frame import row_argument
from ..rlang.formulas.new_data import UNKNOWN, encode
from ..rlang.formulas.parser import parse, parse_expression
from ..rlang.formulas.syntax import columns_in
from ..rlang.formulas.terms import Terms, Variable
from ..rlang.formulas.unrecorded import in_r_units, read_as_numbers
from ..rlang.functions.operators import MOMENTS
from ..storage.calls import call_arguments, without_rows
from ..tree import view
from .prepared import without_tables
from .subject import PER_ROW, Call, F, columns_read, variables_of, with_variables

_PER_ROW = (*PER_ROW, "subset")
_NO_EFFECT = ("n_jobs", "x", "y", "model", "r_probabilities")  # On the tree.
_SPELLINGS = {"gini": 1, "information": 2, "deviance": 1, "sqrt": 2}


def _per_row_code(saved: F) -> dict[str, str]:
    """The R code that gave the weights, frequencies and subset, with `data$w` written as `w`."""
    written = call_arguments(saved.call)
    given = (name for name in _PER_ROW if written.get(name, "NULL") != "NULL")
    return {name: without_tables(written[name].replace(f"{written.get('data')}$", "data$")) for name in given}


def recover(
    given: Call,
    saved: F,
    formula: str,
    recorded: dict[str, Any],
    code: Mapping[str, str] = {},
) -> Call:
    """The saved model's own call on the given table, with this formula.

    `recorded` has the engine's own arguments whose values the file holds, and `code` those of which it holds
    only R's code. A subset that cannot be worked out is left to `given.pick`.
    """
    own = {"method": saved.method, "control": saved.control, **recorded}
    call = replace(given, formula=formula, arguments=own, notes=[], lacking=dict(given.lacking))
    _check_formula(call, saved, given.formula)
    arguments = {name: value for name, value in given.arguments.items() if value is not None}
    code = _per_row_code(saved) | dict(code)
    # R computes terms such as scale(x) before it takes a subset, but after `d[rows, ]`.
    is_subset = "subset" in code
    if given.pick and not is_subset:
        rows = given.pick.positions
        call.table = given.table.take(rows)
        per_row = (name for name in PER_ROW if name in arguments)
        arguments |= {name: row_argument(name, arguments[name], given.table).take(rows) for name in per_row}
    if "subset" in arguments and not is_subset:  # The user marks the rows of `d[rows, ]`.
        marked = arguments.pop("subset")
        call.arguments |= {} if given.pick else {"subset": marked}
    _take_arguments(call, code, arguments, saved)
    if given.pick and is_subset:
        call.arguments["subset"] = given.pick.positions + 1
    _take_columns(call, saved.terms)
    return call


def fit_call(grow: Callable[..., F], call: Call, saved: F | None, by_class: str) -> F:
    """Make the call. `by_class` names the argument that has an entry for each class.

    If the saved model's entries do not suit the data's classes, that is a mismatch to report, not an error.
    """
    try:
        fit = grow(call.formula, call.table, **call.arguments)
    except ValueError:
        is_saved = saved and saved.terms.response.levels and not call.lacking.get(by_class)
        if not (is_saved and call.arguments.pop(by_class)):
            raise
        call.notes.append("The saved prior, loss or costs do not suit the data's classes, and were left out.")
        fit = grow(call.formula, call.table, **call.arguments)  # An error of any other cause comes again.
    return replace(fit, terms=_with_na_levels(fit.terms, saved.terms)) if saved else fit


def weigh_stand_ins(call: Call, matches: bool, notes: list[str]) -> list[str]:
    """A match holds whatever the file lacks. A difference may be only the stand-ins', so it is in doubt."""
    if not (unknown := ", ".join(part for part, is_given in call.lacking.items() if not is_given)):
        return []
    if matches:
        notes.append(f"The saved model lacks {unknown}. The refit matches it with stand-ins for these.")
        return []
    return [
        f"The saved model lacks {unknown}, and the refit differs from it with stand-ins for these. Give the "
        "settings that R had, as options (in Python, control= and parms=), or audit the whole fit."
    ]


def has_na_level(variable: Variable) -> bool:
    """Whether it was a column made with `addNA`, which `read_rds` turns into a computed term."""
    return variable.source.startswith(f"ifelse(is.na({quote_name(variable.name)}),")


def _with_na_levels(ours: Terms, saved: Terms) -> Terms:
    """In new rows too, the refit must give missing values the level that the saved model gives them."""
    kept = {v.name: v for v in variables_of(saved) if has_na_level(v)}
    return with_variables(
        ours, lambda v: replace(v, source=k.source, reads=k.reads) if (k := kept.get(v.name)) else v
    )


def _check_formula(call: Call, saved: F, formula: str) -> None:
    terms, claimed = saved.terms, expand_formula(formula, call.table.names)
    ours = [term.name for term in (claimed.response, *claimed.predictors)]
    theirs = [variable.name for variable in variables_of(terms)]
    same_names = ours[0] == theirs[0] and set(ours) == set(theirs)
    same_terms = same_names and len(claimed.offsets) == len(terms.offsets)
    if not same_terms and claimed.text not in (terms.formula, call_arguments(saved.call).get("formula")):
        raise ValueError(
            f"The formula {claimed.text} contradicts the saved model's, which is {terms.formula}. "
            "Give that formula, or another model."
        )
    if extra := [name for name in ours if name not in theirs]:
        call.notes.append(
            f"In this data the formula's dot also covers {', '.join(extra)}, which the saved model "
            "does not have. The refit uses the saved model's predictors."
        )
    elif same_terms and ours != theirs:
        call.notes.append("The refit takes the predictors in the saved model's order, which breaks ties.")


def _take_arguments(call: Call, code: dict[str, str], given: dict[str, Any], saved: F) -> None:
    arguments = call.arguments
    for name, source in code.items():
        if name in given:
            arguments[name] = given.pop(name)
            call.notes.append(
                f"The saved call has {_argument(name, source)}; its value was given for the audit."
            )
            continue
        try:
            arguments[name] = _evaluated(name, source, call.table)
        except ValueError:
            if name == "weights" and call.origin.weights is not None:
                _take_files_weights(call, call.origin.weights, saved)
            elif name == "weights" and all(node.weight == node.count for node in view(saved).nodes):
                call.notes.append(f"The saved call has {_argument(name, source)}, but no node is weighted.")
            elif name != "subset":
                raise
        else:
            call.notes.append(f"The refit takes {_argument(name, source)} from the saved call.")
    arguments |= {name: given.pop(name) for name in _NO_EFFECT if name in given}
    given |= dict(given.pop("control", {}))
    _take_lacking(call, given)
    recorded = {**dict(arguments["control"]), "na_action": "na_rpart", **arguments}
    for name, value in given.items():
        if not _agrees(value, recorded.get(name)):
            raise ValueError(
                f"{name} differs from the saved model's. Leave it out: the refit uses the model's own."
            )


def _take_files_weights(call: Call, weights: NDArray[np.float64], saved: F) -> None:
    """They suit only the rows that the model was given. Any that it dropped get a weight of 1."""
    call.has_files_weights, kept = True, getattr(saved.training, "kept", None)
    if call.table.n_rows == len(weights):
        call.arguments["weights"] = weights
    elif kept is not None and call.table.n_rows == len(kept):
        call.arguments["weights"] = np.where(kept, weights[kept.cumsum() - 1], 1.0)


def _take_lacking(call: Call, given: dict[str, Any]) -> None:
    """Move from `given` to the call the settings that the file lacks."""
    lacking, control = call.lacking, dict(call.arguments["control"])
    # The defaults must follow the given settings, as minbucket follows minsplit. cp's stand-in is no default.
    control = {name: of for name, of in control.items() if name == "cp" or f"control${name}" not in lacking}
    for part in lacking:
        if (name := part.removeprefix("control$")) in given:
            (call.arguments if name == part else control)[name], lacking[part] = given.pop(name), True
            call.notes.append(f"The saved model lacks {part}; its value was given for the audit.")
    call.arguments["control"] = control


def _argument(name: str, source: str) -> str:
    return without_rows(f"({name.replace('_', '.')} = {source})")[1:-1][:200]


def _evaluated(name: str, source: str, table: Table) -> Any:
    with contextlib.suppress(ValueError, TypeError):
        if name == "na_action":
            return action_name(source.rpartition("::")[2].strip('"'), "")
        if name != "cost":
            expression = parse_expression(source)
            vector = evaluate_vector(expression, table.answering_to(columns_in(expression)))
            if len(vector) == table.n_rows or (name == "subset" and vector.kind != "logical"):
                return vector
    raise ValueError(
        f"The saved model was grown with {_argument(name, source)}, which cannot be worked out from the file "
        f"and the data. Give it as --{name.replace('_', '-')} (in Python, {name}=)."
    )


def _agrees(given: Any, recorded: Any) -> bool:
    if isinstance(given, dict) and isinstance(recorded, dict):
        return all(_agrees(value, recorded.get(name)) for name, value in given.items())
    if isinstance(given, str):
        return recorded in (given, _SPELLINGS.get(given, given))
    return recorded is not None and np.array_equal(given, recorded)


def _take_columns(call: Call, terms: Terms) -> None:
    """Only the model's columns, in its order, so that a dot means what it meant in R."""
    source = call.table
    every = (*terms.predictors, terms.response)
    variables = {v.name: v for v in every if v.source == quote_name(v.name) or has_na_level(v)}
    typed = {name: vector for name, v in variables.items() if (vector := _retyped(v, source)) is not None}
    for variable in terms.predictors:
        expression = parse_expression(variable.source)
        for name in set(read_as_numbers(expression)) - set(dict(variable.reads)):
            vector = in_r_units(source.vector(name), name, variable.name, expression)
            if vector.kind != source.vector(name).kind:
                typed.setdefault(name, vector)
    if typed:
        call.notes.append(f"Types or level order were taken from the saved model for {', '.join(typed)}.")
    for name in _PER_ROW:
        if isinstance(column := call.arguments.get(name), str):
            call.arguments[name] = source.vector(column)
    not_columns = {".", *PREDEFINED} - set(source.names)
    mentioned = (name for name in columns_in(parse(call.formula)) if name not in not_columns)
    names = list(dict.fromkeys([*variables, *mentioned]))
    vectors = {name: source.vector(name) for name in columns_read(terms) if name in names}

    def blanks(at: int) -> Any:
        """Of a `- x` column only the missing cells matter. One that the data lacks is taken to be full."""
        missing = source.missing(names[at]) if names[at] in source else np.zeros(source.n_rows, bool)
        return np.where(missing, np.nan, 1.0)

    call.table = Table(names, source.index, blanks).with_vectors(vectors | typed)


def _retyped(variable: Variable, table: Table) -> Vector | None:
    """The column as R held it, if that differs. A factor that declares other levels is left as it is."""
    vector, known = table.vector(variable.name), variable.levels
    if not variable.has_levels:
        differs = vector.kind != variable.kind and {vector.kind, variable.kind} <= set(MOMENTS)
        return Vector(variable.kind, encode([variable], table, unknown="mark")[0]) if differs else None
    is_declared = vector.kind in ("factor", "ordered") and variable.kind != "character"
    is_alike = vector.levels == known and (is_declared or vector.kind == variable.kind)
    declares_others = is_declared and (vector.kind != variable.kind or vector.levels[: len(known)] != known)
    if (is_alike or declares_others) and not has_na_level(variable):
        return None
    (codes,) = encode([variable], table, unknown="mark")
    strange = codes == UNKNOWN
    if not strange.any():
        return Vector(variable.kind, codes, known, variable.labels or known)
    # R's column may have been text, whose levels are those of the rows that were not dropped.
    others = as_factor(vector.take(strange)).without_unused_levels()
    codes, levels = codes.copy(), known + others.levels
    codes[strange] = others.values + len(known)
    return Vector("ordered" if variable.kind == "ordered" else "character", codes, levels, levels)
