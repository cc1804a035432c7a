"""R's `abbreviate`, which shortens factor levels in labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence

_VOWELS = frozenset("aeiouàáãäåèéêëìíîïòóôõöøùúûüāăąēĕėĘěĩīĭįıōŏőũūŭůűų")  # noqa: RUF001 (R's own set)

# What may go, in the order tried: a test of the character, and whether it must end its word.
_PASSES: tuple[tuple[Callable[[str], bool], bool], ...] = (
    (_VOWELS.__contains__, True),
    (_VOWELS.__contains__, False),
    (str.islower, True),
    (str.islower, False),
    (lambda character: not character.isspace(), False),
)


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
    """Characters go from the end, but never a word's first. Spaces do not count, and go last."""
    kept = list(name.strip())
    excess = sum(not character.isspace() for character in kept) - length
    for may_go, at_word_end in _PASSES:
        for at in range(len(kept) - 1, 0, -1):
            ends_word = at == len(kept) - 1 or kept[at + 1].isspace()
            if excess > 0 and may_go(kept[at]) and not kept[at - 1].isspace() and ends_word >= at_word_end:
                del kept[at]
                excess -= 1
    for at in range(len(kept) - 1, 0, -1):
        if len(kept) > length and kept[at].isspace():
            del kept[at]
    return "".join(kept)
