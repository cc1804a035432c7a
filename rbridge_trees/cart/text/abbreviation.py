"""R's `abbreviate`, which shortens factor levels in labels."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Sequence

# R's own sets, oddities included: once a name has any letter beyond ASCII, a full stop counts as a vowel.
_VOWELS = "aeiou"
_WIDER_VOWELS = _VOWELS + ".àáãäåèéêëìíîïòóôõöøùúûüāăąēĕėĘěĩīĭįıōŏőũūŭůűų"


def abbreviate(names: Sequence[str], minlength: int) -> list[str]:
    """Each name cut to `minlength` characters, or to as many more as keep different names apart."""
    short: dict[str, str] = {}
    clashing = list(dict.fromkeys(names))
    longest = max(map(len, names), default=0)
    while clashing:
        short |= {name: _shorten(name, minlength) for name in clashing}
        uses = Counter(short.values())
        clashing = [name for name in short if uses[short[name]] > 1] if minlength < longest else []
        minlength += 1
    return [short[name] for name in names]


def _shorten(name: str, length: int) -> str:
    """Characters go from the end, but never a word's first. Spaces go last, all at once."""
    kept = list(name.strip(string.whitespace))
    excess = sum(not character.isspace() for character in kept) - length
    vowels = _VOWELS if name.isascii() else _WIDER_VOWELS
    lower = string.ascii_lowercase
    for may_go, last_only in ((vowels, True), (vowels, False), (lower, True), (lower, False), (name, False)):
        for at in range(len(kept) - 1, 0, -1):
            is_inside = not (kept[at].isspace() or kept[at - 1].isspace())
            is_last = at == len(kept) - 1 or kept[at + 1].isspace()
            if excess > 0 and is_inside and kept[at] in may_go and (is_last or not last_only):
                del kept[at]
                excess -= 1
    short = "".join(kept)
    return short if len(short) <= length else "".join(short.split())
