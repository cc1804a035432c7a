"""The order of text in R: ICU's root collation, whatever the process's locale."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence

_ASCII_ORDER = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_PRIMARY = {code: _ASCII_ORDER.find(chr(code).lower()) + 1 or None for code in range(128)}


def collation_order(texts: Sequence[str]) -> list[int]:
    """The positions of the texts in rising order. Texts that collate alike keep their order."""
    plain = [unicodedata.normalize("NFD", text) for text in texts]
    keys = [
        (t.encode("ascii", "ignore").decode().translate(_PRIMARY), t.lower(), t.swapcase()) for t in plain
    ]
    return sorted(range(len(texts)), key=keys.__getitem__)


def collation_ranks(texts: Sequence[str]) -> list[int]:
    """Numbers that compare as the texts do."""
    distinct = list(dict.fromkeys(texts))
    ranks = {distinct[position]: rank for rank, position in enumerate(collation_order(distinct))}
    return [ranks[text] for text in texts]
