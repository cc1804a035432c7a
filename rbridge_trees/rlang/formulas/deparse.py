"""Writing syntax trees back as R spells them."""

from __future__ import annotations

import re
import unicodedata

from ..text.formats import as_character
from ..text.printing import ESCAPES
from .syntax import BINARY, KEYWORDS, UNARY, Call, Constant, Expression, Name, is_binary

_CONTROL_WORDS = {"if", "else", "repeat", "while", "function", "for", "in", "next", "break"}
_RESERVED = {*KEYWORDS, *_CONTROL_WORDS, "NULL", "NA_complex_"}
_SYNTACTIC = re.compile(r"(?:[A-Za-z]|\.(?![0-9]))[A-Za-z0-9._]*")
UNSPACED = ("/", "^", ":", "%%", "%/%")


def quote_name(name: str) -> str:
    """A column's name as R code: in backticks unless it is a syntactic name."""
    in_ascii = name if name.isascii() else "".join("a" if _is_foreign_letter(c) else c for c in name)
    return name if _SYNTACTIC.fullmatch(in_ascii) and name not in _RESERVED else quote_text(name, "`")


def quote_text(text: str, quote: str = '"') -> str:
    """Text as an R string literal."""
    return quote + text.translate(ESCAPES).replace(quote, "\\" + quote) + quote


def deparse(expression: Expression, *, exact: bool = False) -> str:
    """R's `deparse`, on one line. R shows 15 digits of a number; `exact` shows all that it needs."""
    if isinstance(expression, Name):
        return quote_name(expression.name)
    if isinstance(expression, Constant):
        return _constant(expression.value, exact)
    if is_binary(expression):
        return _chain(expression, exact)
    if expression.function in UNARY:
        return expression.function + _operand(expression.arguments[0], UNARY[expression.function], exact)
    arguments = [deparse(argument, exact=exact) for argument in expression.arguments]
    for position, name in enumerate(expression.names):
        if name:
            arguments[position] = f"{quote_name(name)} = {arguments[position]}"
    return f"{expression.function.removesuffix('(')}({', '.join(arguments)})"


def _is_foreign_letter(character: str) -> bool:
    category = unicodedata.category(character)
    return not character.isascii() and (category[0] == "L" or category in ("Mc", "Nd", "Nl"))


def _constant(value: float | bool | str | None, exact: bool) -> str:
    if value is None:
        return "NA"
    if isinstance(value, str):
        return quote_text(value)
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int):
        return f"{value}L"
    if value != value:
        return "NaN"
    text = as_character(value)
    return repr(float(value)) if exact and float(text) != value else text


def _chain(call: Call, exact: bool) -> str:
    """Operators down the left side are taken in a loop: a formula may add thousands of terms."""
    pieces = []
    while True:
        operator, (left, right) = call.function, call.arguments
        strength, to_the_right = BINARY[operator], operator == "^"
        pieces.append(_operand(right, strength + (not to_the_right), exact))
        pieces.append(operator if operator in UNSPACED else f" {operator} ")
        least = strength + to_the_right
        if not (isinstance(left, Call) and is_binary(left) and BINARY[left.function] >= least):
            return _operand(left, least, exact) + "".join(reversed(pieces))
        call = left


def _operand(expression: Expression, least: int, exact: bool) -> str:
    """Parsed trees hold their own brackets; a tree built in code may need some."""
    text = deparse(expression, exact=exact)
    loose = isinstance(expression, Call) and is_binary(expression) and BINARY[expression.function] < least
    return f"({text})" if loose else text
