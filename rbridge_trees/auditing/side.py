"""One side of a comparison, in words. Each engine has a subclass."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

from ..comparison.report import Difference
from ..rlang.formulas.terms import Variable

Path = tuple[int, ...]  # The child taken at each step from the root. It pairs the nodes of two trees.
SPLIT = "split"  # The words for every field that says how a node divides.


class Side(ABC):
    """It reads only the tables that R's live fit has too. Nodes go by position, in preorder.

    `shown` gives each variable as the report may show it.
    """

    # Words for the fields of a `Difference`, by patterns that match a whole field.
    FIELDS: ClassVar[dict[str, str]]

    ids: list[int]
    rows: list[int]
    paths: list[Path]

    def __init__(self, fit: Any, shown: Callable[[Variable], Variable]) -> None:
        self.fit, self.classes = fit, shown(fit.terms.response).levels
        self.variables = {variable.name: shown(variable) for variable in fit.terms.predictors}

    @abstractmethod
    def prediction(self, position: int) -> str | float:
        """A class's name, or a number."""

    @abstractmethod
    def probability(self, position: int) -> float | None:
        """Of the class that is predicted."""

    @abstractmethod
    def split(self, position: int) -> dict[str, Any]:
        """The `split` in words, its `score` and whatever else the engine has. Empty for a leaf."""

    @abstractmethod
    def value(self, found: Difference, value: Any) -> Any:
        """This side's value in a difference, with a word in place of a code."""

    def field(self, section: str, name: str) -> str:
        """A difference's field in words. An engine adds those whose meaning depends on the fit."""
        for pattern, words in self.FIELDS.items():
            if match := re.fullmatch(pattern, name, re.DOTALL):
                return match.expand(words)
        return name
