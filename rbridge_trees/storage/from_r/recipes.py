"""A trained recipe's steps, as terms that compute the prepared columns from the original ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from ...rlang.columns.matching import syntactic_name, tidy
from ...rlang.formulas.deparse import quote_name, quote_text
from ...rlang.formulas.model_matrix import (
    EXACT_ORDERED_LEVELS,
    Coding,
    Dummy,
    dummies,
    number_text,
    product,
    scaled,
)
from ...rlang.formulas.parser import MAX_LENGTH
from ...rlang.formulas.terms import Variable
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..errors import require

WAY_OUT = "In R, save extract_fit_engine(workflow), and give that the prepared columns."

_UNSEEN = "\0"  # Stands for any level that training never saw. R's text cannot hold it.
_CODINGS: dict[str, Coding] = {"contr.treatment": "treatment", "contr.poly": "polynomial"}
# The tree names its own columns, and reads levels by their labels. So these steps leave nothing to repeat.
_NO_EFFECT = ("rm", "zv", "nzv", "corr", "lincomb", "filter_missing", "select", "unorder")


@dataclass(frozen=True)
class Categories:
    """A factor or text column on its way through a recipe."""

    original: Variable
    becomes: Mapping[str | None, str | None]  # What each original level is by now. None is a missing value.
    is_text: bool  # Rather than a factor.
    expects_unseen: bool = False  # Whether a step provides for new levels. If none does, they are an error.

    def filled(self, level: str) -> Categories:
        becomes = {old: level if now is None else now for old, now in self.becomes.items()}
        return replace(self, becomes=becomes)

    def keeping(self, levels: Collection[str], otherwise: str | None = None) -> Categories:
        """With any level but these turned into `otherwise`."""
        kept, becomes = {*levels, None}, self.becomes
        if becomes[_UNSEEN] == _UNSEEN:  # A step may declare levels that the training rows lacked.
            becomes = {**{level: level for level in levels}, **becomes}
        becomes = {old: now if now in kept else otherwise for old, now in becomes.items()}
        return Categories(self.original, becomes, False, self.expects_unseen or otherwise is not None)

    def variable(self, levels: tuple[str, ...]) -> Variable:
        """The column as a factor with these levels."""
        becomes, x = dict(self.keeping(levels).becomes), self.original.source
        unseen, missing = (_level_text(becomes.pop(key)) for key in (_UNSEEN, None))
        if self.expects_unseen:  # A level is not new because reading a file took its padding away.
            becomes = {old and tidy(old): now for old, now in becomes.items()} | becomes
        groups: dict[str, list[str]] = {}
        source = unchanged = f"as.character({x})"
        for old, now in becomes.items():
            groups.setdefault(unchanged if now == old else _level_text(now), []).append(_level_text(old))
        source = unseen if self.expects_unseen else source
        groups.pop(source, None)
        for result, members in groups.items():
            source = f"ifelse({x} %in% c({', '.join(members)}), {result}, {source})"
        if missing != (unseen if self.expects_unseen else "NA"):
            source = f"ifelse(is.na({x}), {missing}, {source})"
        variable = product([Dummy(self.original.name, x if source == unchanged else source)], [self.original])
        return replace(variable, kind="factor", levels=levels, labels=levels)


Column = Variable | Categories


def prepared_columns(
    recipe: RValue, originals: dict[str, Variable], outcomes: Collection[str], keeps_unseen: bool
) -> dict[str, Column]:
    """The columns after every step. `keeps_unseen` is the blueprint's `allow_novel_levels`."""
    columns: dict[str, Column] = dict(originals)
    require(recipe.inherits("recipe"), "its trained recipe is missing")
    for step in recipe["steps"].elements():
        name = "".join(step.attribute("class").texts()[:1])[:60]
        action, is_skipped = name.removeprefix("step_"), step["skip"].number()
        if action in _ON_NUMBERS:
            field, compute = _ON_NUMBERS[action]
            # R skips a step only on new rows. The outcome that the tree learned went through it.
            for column in (c for c in _names(step[field]) if c in outcomes or not is_skipped):
                variable = columns.get(column)
                if not isinstance(variable, Variable):
                    raise not_reproduced(f"{name} of {column[:60]!r}")
                columns[column] = variable = compute(step, variable)
                require(len(variable.source) <= MAX_LENGTH, "its recipe has too many steps")
        elif is_skipped:
            continue
        elif action in _ON_LEVELS:
            for column in _names(step[_ON_LEVELS[action]]):
                categories = _categories(columns.get(column), keeps_unseen, f"{name} of {column[:60]!r}")
                columns |= _recoded(action, step, column, categories)
        elif action not in _NO_EFFECT or (action == "select" and not _keeps_names(step["terms"])):
            raise not_reproduced(name)
    return columns


def not_reproduced(what: str) -> ValueError:
    return ValueError(f"Its workflow prepares the data with {what}, which is not reproduced. {WAY_OUT}")


def _names(field: RValue) -> tuple[str, ...]:
    """The columns that a step's field is about."""
    by_column = field.attribute("dimnames").elements()[1:]
    return (by_column[0] if by_column else field.attribute("names") or field).texts() if len(field) else ()


def _keeps_names(selection: RValue) -> bool:
    return selection.type is Type.STR and _names(selection) == selection.texts()


def _at(field: RValue, name: str) -> int:
    require(name in _names(field), f"{field.place} is incomplete")
    return _names(field).index(name)


def _figure(field: RValue, x: Variable) -> float:
    return float(field.numbers(len(_names(field)))[_at(field, x.name)])


def _computed(x: Variable, source: str) -> Variable:
    return product([Dummy(x.name, source)], [x])


def _imputed(values: RValue, x: Variable) -> Variable:
    return _computed(x, f"ifelse(is.na({x.source}), {number_text(values[x.name].number())}, {x.source})")


def _log(step: RValue, x: Variable) -> Variable:
    base, offset, value = step["base"].number(), step["offset"].number(), x.source
    end = ")" if base == math.e else f", {number_text(base)})"
    if step["signed"].number():
        below = f"ifelse({value} <= -1, -log(-{value}{end}, 0)"
        return _computed(x, f"ifelse({value} >= 1, log({value}{end}, {below})")
    return _computed(x, f"log({value}{f' + {number_text(offset)}' if offset else ''}{end}")


def _range(step: RValue, x: Variable) -> Variable:
    ranges = step["ranges"]
    least, most = ranges.numbers(2 * len(_names(ranges))).reshape(-1, 2)[_at(ranges, x.name)].tolist()
    low, high = step["min"].number(), step["max"].number()
    start, width, spread, bottom, top = map(number_text, (least, high - low, most - least, low, high))
    value = f"I(({x.source} - {start}) * {width}/{spread} + {bottom})"
    if step["clipping"].number_tuple() != (0,):  # Unlike pmin and pmax, ifelse is exported exactly.
        value = f"ifelse({value} < {bottom}, {bottom}, ifelse({value} > {top}, {top}, {value}))"
    return _computed(x, value)


# By step: the field that names its columns, and what it makes of one.
_ON_NUMBERS: dict[str, tuple[str, Callable[[RValue, Variable], Variable]]] = {
    "center": ("means", lambda step, x: scaled(x, _figure(step["means"], x), 1)),
    "scale": ("sds", lambda step, x: scaled(x, 0, _figure(step["sds"], x))),
    "normalize": ("means", lambda step, x: scaled(x, _figure(step["means"], x), _figure(step["sds"], x))),
    "range": ("ranges", _range),
    "impute_mean": ("means", lambda step, x: _imputed(step["means"], x)),
    "impute_median": ("medians", lambda step, x: _imputed(step["medians"], x)),
    "log": ("columns", _log),
    "sqrt": ("columns", lambda _, x: _computed(x, f"sqrt({x.source})")),
}
_ON_LEVELS = {
    **dict.fromkeys(("novel", "other", "unknown", "relevel"), "objects"),
    "impute_mode": "modes",
    "factor2string": "columns",
    "string2factor": "ordered",
    "dummy": "levels",
}


def _categories(column: Column | None, keeps_unseen: bool, what: str) -> Categories:
    if isinstance(column, Categories):
        return column
    if column is None or not column.levels:
        raise not_reproduced(what)
    # Before the first step, a workflow makes a factor's new levels missing. It leaves text alone.
    is_text = column.kind == "character"
    others = {None: None, _UNSEEN: _UNSEEN if keeps_unseen or is_text else None}
    return Categories(column, {level: level for level in column.levels} | others, is_text)


def _recoded(action: str, step: RValue, name: str, x: Categories) -> Iterator[tuple[str, Column]]:
    learned = step["objects"][name]
    match action:
        case "dummy":
            yield from _dummy_columns(step, name, x)
        case "impute_mode":
            modes = step["modes"]
            require(len(modes.texts()) == len(_names(modes)), f"{modes.place} is incomplete")
            yield name, x.filled(modes.texts()[_at(modes, name)])
        case "novel":
            yield name, x.keeping(learned.texts(), step["new_level"].text())
        case "other" if learned["collapse"].number():
            yield name, x.keeping(learned["keep"].texts(), learned["other"].text())
        case "other":
            yield name, replace(x, expects_unseen=True)
        case "unknown":
            level = step["new_level"].text()
            yield name, x.filled(level).keeping((*learned.texts(), level))
        case "relevel" | "factor2string":
            yield name, replace(x, is_text=action == "factor2string")
        case "string2factor" if x.is_text:
            levels = step["levels"]
            yield name, x.keeping((levels[name] or levels).texts())


def _dummy_columns(step: RValue, name: str, x: Categories) -> Iterator[tuple[str, Variable]]:
    terms = step["levels"][name]
    levels = terms.attribute("values").texts()
    kind = "ordered" if terms.attribute("dataClasses").text() == "ordered" else "unordered"
    contrast = step["contrasts"][kind].text()
    coding = "indicators" if step["one_hot"].number() else _CODINGS.get(contrast)
    if coding is None or (coding == "polynomial" and len(levels) > EXACT_ORDERED_LEVELS):
        raise not_reproduced(f"step_dummy of the {len(levels)} levels of {name[:60]!r} by {contrast[:60]}")
    factor = x.variable(levels)
    require(len(factor.source) * len(levels) <= 100 * MAX_LENGTH, "its recipe makes too many dummy columns")
    parts = dummies(factor, coding)
    if kind == "ordered":
        suffixes = [str(at).zfill(len(str(len(parts)))) for at in range(1, len(parts) + 1)]
    else:
        names = map(syntactic_name, levels[len(levels) - len(parts) :])
        suffixes = [x if quote_name(x) == x else f"{x}." for x in names]  # A reserved word gets a dot.
    if len(set(suffixes)) < len(suffixes):
        raise not_reproduced(f"step_dummy of {name[:60]!r}, where two levels get one name")
    for suffix, part in zip(suffixes, parts, strict=True):
        yield f"{name}_{suffix}", product([part._replace(name=f"{name}_{suffix}")], [x.original])


def _level_text(level: str | None) -> str:
    return "NA" if level is None else quote_text(level)
