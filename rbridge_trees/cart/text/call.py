"""A call broken into lines where R's deparser breaks it."""

from __future__ import annotations

import re

# R starts a new line at the first chance after this many bytes.
_CUTOFF = 60
# From the loosest to the tightest. A line may break only after those that R follows with a space.
_OPERATORS = (",", "~", "| ||", "& &&", "< <= > >= == !=", "+ -", "* /", "%in% %% %/%")
_BINDING = {operator: rank for rank, group in enumerate(_OPERATORS) for operator in group.split()}
_QUOTED = r"""(["'`])(?:\\.|(?!\1).)*\1"""
_TOKEN = re.compile(_QUOTED + r"|, | (?:[-+*~]|[|&]{1,2}|[<>]=?|[=!]=|%in%) |%/?%|\w+|.", re.DOTALL)


def call_lines(call: str) -> list[str]:
    """The lines in which R prints `call`, which is spaced as R spaces it."""
    lines = [""]
    # For each open bracket, the bindings of the commas and operators whose line break still indents.
    indenting: list[list[int]] = [[]]
    for match in _TOKEN.finditer(call):
        token = match.group()
        lines[-1] += token
        if token in "([":
            indenting.append([])
        elif token in ")]" and len(indenting) > 1:
            indenting.pop()
        elif token not in "+-~" and (binding := _BINDING.get(token.strip())) is not None:  # Not unary.
            # An operator's indent ends with its right operand, and a comma's with the bracket.
            indenting[-1] = [earlier for earlier in indenting[-1] if earlier < max(binding, 1)]
            if token.endswith(" ") and len(lines[-1].encode(errors="replace")) > _CUTOFF:
                if binding not in indenting[-1]:
                    indenting[-1].append(binding)
                depth = sum(map(len, indenting))
                lines.append("  " * (depth + min(depth, 4)))
    return lines
