"""The facts as a page and as a few lines of text. The wording is in templates/.

Templates write every figure with `shown(digits)`, `fixed(decimals)` or `percent(decimals)`, none of which
rounds across a usual threshold.
"""

from __future__ import annotations

import base64
import functools
from typing import Any

import jinja2

from ..tables.rounding import fixed, percent, significant
from .subject import Facts

_MOST_CHARACTERS = 1000


def fill(name: str, facts: Facts, **more: Any) -> str:
    """A template from templates/. A page extends base.html, and users' text in it is escaped."""
    return _templates(escaping=name.endswith(".html")).get_template(name).render(facts, **more)


def image(svg: str) -> str:
    """For an `<img>`'s `src`. As an image a picture can run nothing, and its ids cannot clash."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg.encode()).decode()


@functools.cache
def _templates(escaping: bool) -> jinja2.Environment:
    """Escaping goes by the output, not by the template's name, since both outputs use words.txt."""
    from ..pictures.content import printable  # It loads matplotlib.

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=escaping,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"shown": _shown, "fixed": fixed, "percent": percent, "counted": _counted}
    return templates


def _shown(value: Any, digits: int = 6) -> str:
    """Any of the facts' values, cut short if it is very long."""
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, float):
        return significant(value, digits)
    if isinstance(value, list):
        separator = "; " if value and isinstance(value[0], list) else ", "
        value = separator.join(_shown(item, digits) for item in value) or "none"
    return value if len(value) <= _MOST_CHARACTERS else value[:_MOST_CHARACTERS] + "…"


def _counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
