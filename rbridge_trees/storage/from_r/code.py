"""R code in a file, as text."""

from __future__ import annotations

from ...rlang.formulas.deparse import UNSPACED, deparse, quote_name
from ...rlang.formulas.parser import MAX_LENGTH, MAX_NESTING
from ...rlang.formulas.syntax import BINARY, UNARY, Constant
from ...rlang.serialization.parsing import Type
from ...rlang.serialization.values import RValue
from ..calls import PER_ROW
from ..errors import require

_TIGHTEST = 20
_PRECEDENCE = BINARY | {"<-": 0, "=": 0, "||": 2, "&&": 3} | dict.fromkeys(("$", "@", "::", ":::"), _TIGHTEST)
_PREFIXES = UNARY | {"~": BINARY["~"]}
_UNSPACED = (*UNSPACED, "$", "@", "::", ":::")
_BRACKETS = {"[": "]", "[[": "]]"}
_MOST_SHOWN = 2000  # Cells of a vector that stands in the code as a value.


def code_text(code: RValue, *, exact: bool = False) -> str:
    """R's `deparse`, on one line. `exact` shows every digit of a number."""
    return _Writer(exact).write(code, 0)


def call_text(call: RValue, function: str) -> str:
    """A fit's call. `do.call` leaves whole functions and tables in one, and those are given by name."""
    if call.type is not Type.LANG:
        return f"{function}()"
    (_, head), *arguments = call.items()
    writer = _Writer(exact=False)
    name = writer.write(head, 0) if head.type in (Type.SYM, Type.LANG) else function
    return f"{name}({writer.arguments(arguments, 0)})"


class _Writer:
    def __init__(self, exact: bool) -> None:
        self._exact = exact
        self._length = 0

    def write(self, code: RValue, depth: int, least: int = 0) -> str:
        """In brackets, if it binds less tightly than `least`."""
        require(depth <= MAX_NESTING, f"{code.place} is nested more than {MAX_NESTING} deep")
        if code.type is not Type.LANG:
            return self._value(code, depth)
        (_, head), *arguments = code.items()
        function = head.symbol or ""
        if (precedence := _precedence(code)) is not None:
            text = self._chain(code, depth + 1)
            return f"({text})" if precedence < least else text
        if function in _PREFIXES and len(arguments) == 1:
            return function + self.write(arguments[0][1], depth + 1, _PREFIXES[function])
        if function in _BRACKETS and arguments:
            indexed = self.write(arguments[0][1], depth + 1, _TIGHTEST)
            return indexed + function + self.arguments(arguments[1:], depth + 1) + _BRACKETS[function]
        name = "" if function == "(" else self.write(head, depth + 1)
        return f"{name}({self.arguments(arguments, depth + 1)})"

    def arguments(self, arguments: list[tuple[str, RValue]], depth: int) -> str:
        written = []
        for name, value in arguments:
            is_data = name in PER_ROW and (len(value) > 1 or value.type is Type.VEC)
            text = name if is_data or (name and value.type is Type.CLO) else self.write(value, depth)
            written.append(f"{self._counted(quote_name(name))} = {text}" if name else text)
        return ", ".join(written)

    def _chain(self, code: RValue, depth: int) -> str:
        """Operators down the left side are taken in a loop: a formula may add thousands of terms."""
        pieces = []
        while True:
            head, left, right = code.elements()
            operator, precedence = self._counted(str(head.symbol)), _precedence(code) or 0
            pieces.append(self.write(right, depth, precedence + (operator != "^")))
            pieces.append(operator if operator in _UNSPACED else f" {operator} ")
            least = precedence + (operator == "^")
            if (_precedence(left) or -1) < least:
                first = self.write(left, depth, least)
                # A prefix would take in all that follows it, unless it binds more tightly.
                loose = _PREFIXES.get(first[:1], _TIGHTEST) < least
                return (f"({first})" if loose else first) + "".join(reversed(pieces))
            code = left

    def _value(self, value: RValue, depth: int) -> str:
        if value.symbol is not None:
            return self._counted(quote_name(value.symbol))
        if value.type is Type.MISSINGARG:
            return ""
        if not value:
            return "NULL"
        if len(value) > _MOST_SHOWN or value.inherits("data.frame"):
            return "`<data>`"
        if value.type is Type.VEC:
            return f"list({self.arguments(value.items(), depth + 1)})"
        if value.type not in (Type.LGL, Type.INT, Type.REAL, Type.STR):
            return "`<object>`"
        convert = {Type.LGL: bool, Type.INT: int}.get(value.type, float)
        numbers = value.number_tuple() if value.has_numbers else ()
        cells = [convert(x) if x == x else None for x in numbers] if value.has_numbers else value.texts("NA")
        text = self._counted(", ".join([deparse(Constant(cell), exact=self._exact) for cell in cells]))
        return text if len(cells) == 1 else f"c({text})"

    def _counted(self, text: str) -> str:
        """The text, counted against the limit on the code's length."""
        self._length += len(text)
        require(self._length <= MAX_LENGTH, f"it holds R code of more than {MAX_LENGTH:,} characters")
        return text


def _precedence(code: RValue) -> int | None:
    """How tightly a call binds, if it is a binary operator's."""
    if code.type is not Type.LANG or len(parts := code.elements()) != 3:
        return None
    name = parts[0].symbol or ""
    is_special = len(name) > 1 and name[0] == name[-1] == "%" and name[1:-1].isalnum()
    return _PRECEDENCE.get(name, BINARY["%in%"] if is_special else None)
