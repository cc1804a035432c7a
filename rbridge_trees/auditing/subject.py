"""The fit under audit, and the one protocol through which the audit reaches either engine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..comparison.ledger import Ledger
from ..comparison.report import Difference
from ..departures import departures, refuse_departures
from ..rlang.columns.table import Table, as_table
from ..rlang.columns.vectors import Vector
from ..rlang.formulas.model_frame import ModelFrame, model_frame
from ..rlang.formulas.new_data import encode
from ..rlang.formulas.parser import parse
from ..rlang.formulas.syntax import columns_in
from ..rlang.formulas.terms import Terms, Variable
from ..storage.origin import Origin
from ..tree import Node, Tree, view
from .side import Side

if TYPE_CHECKING:
    from ..cart.fit import RpartFit
    from ..chaidr.fit import ChaidFit

F = TypeVar("F", bound="RpartFit | ChaidFit")
Facts = dict[str, Any]
Positions = NDArray[np.intp]

PER_ROW = ("weights", "freq")
RECORD = "record of the data"  # The section that holds a saved model's account of its data to the data.
DEFAULT_SEED = 1
MOST_LEVELS_REGROUPED = 12  # In a node, for every grouping of a factor's levels to be tried as a rival.
TIE = 1e-9  # Scores this close, relative to their size, tie: summing in another order can move them as far.


class Pick(NamedTuple):
    """Rows of the data that may be those that a saved model was given."""

    positions: Positions  # From 0, in R's order. They may repeat.
    how: str  # How they were found, in words.
    is_sure: bool  # Whether they are known to be, even if the refit differs.


@dataclass
class Call:
    """A call of either engine."""

    formula: str
    table: Table  # From `numbered`, or some rows of that.
    arguments: dict[str, Any]
    notes: list[str] = field(default_factory=list)  # How the call was worked out from a saved model.
    # The parts that a saved model's file lacks, such as "control$cp", and whether the user gave each.
    lacking: dict[str, bool] = field(default_factory=dict)
    is_watched: bool = False  # Whether a script's audit saw R make it, so that nothing need be recovered.
    # The rest is for a call that is recovered from a saved model.
    origin: Origin = field(default_factory=Origin)
    pick: Pick | None = None  # Unless the model was given the whole table.
    has_files_weights: bool = False  # Whether only the file could give the weights.


@dataclass(frozen=True)
class Reference(Generic[F]):
    """The fit that ours is compared with."""

    fit: F  # A saved model; or R's live fit, which has the same tables and `predict`.
    versions: dict[str, str] = field(default_factory=dict)  # Of R and its package, if R ran.
    platform: str | None = None  # R's `R.version$platform`, if R ran. A saved fit does not record it.


@dataclass(frozen=True)
class Rival(Generic[F]):
    """A split that could stand in the place of the one that a node has."""

    node: Node
    variable: str
    key: Hashable  # Equal for splits that divide any rows alike.
    gap: float | None  # How far its score lies from the winner's, relatively. None if a shuffle found it.
    swapped_in: Callable[[], F]  # Makes the fit that has this split, and all else as it stands.


class Subject(ABC, Generic[F]):
    """A call under audit, with its fit and its training rows. Each engine's adapter is a subclass.

    With a `saved` model, the call is that model's own. Nothing is grown until `fit` is first read.
    """

    engine: ClassVar[str]  # The name of the fitting function, here and in `r_reference`.
    side: ClassVar[type[Side]]  # Puts any fit of this engine into words.

    def __init__(self, call: Call, saved: F | None, seed: int | None) -> None:
        self.given_formula, self.saved = call.formula, saved
        self.given_table = call.table  # A saved model's call keeps only the columns of its formula.
        self.seed_is_known, self.seed = seed is not None, DEFAULT_SEED if seed is None else seed
        self.repeated: Facts = {}  # What was done to the saved model, and so to the refit: pruning, say.
        self.doubts: list[str] = []  # Why the audit cannot tell, whatever the comparison shows.
        self.rows_are_found = True  # If not, the refit is of the whole table.
        self.call = call if saved is None or call.is_watched else self._recovered_call(call, saved)

    # What every adapter supplies.

    @abstractmethod
    def _recovered_call(self, given: Call, saved: F) -> Call:
        """The saved model's own call. `given` fills its gaps, and must not contradict it."""

    @abstractmethod
    def _grow(self) -> F:
        """Make the call, and cut the tree back as the saved model was."""

    @abstractmethod
    def regrown(self, rows: Positions) -> F:
        """The whole tree on these training rows, which may repeat, without cross-validation."""

    @abstractmethod
    def split_variables(self, fit: F) -> list[str | None]:
        """For each node in preorder, its split's variable, or None for a leaf."""

    @abstractmethod
    def tied_rivals(self) -> Iterator[Rival[F]]:
        """The splits that score within `TIE` of those that were chosen."""

    @abstractmethod
    def as_rival(self, node: Node, fit: F, position: int) -> Rival[F]:
        """The split at `position` in another fit, as a rival at `node`."""

    @abstractmethod
    def split_in_words(self, fit: F, position: int) -> str: ...

    @abstractmethod
    def is_tie(self, first: Difference, theirs: F) -> bool:
        """Whether the fits part because rounding chose between splits that are equally good."""

    @abstractmethod
    def compare_rows(self, ledger: Ledger, saved: F) -> None:
        """Hold what the file says of its rows to the training rows, in the section `RECORD`."""

    @abstractmethod
    def columns_scored_otherwise(self, saved: F) -> list[str]:
        """The predictors that split the same rows differently here and in the saved model."""

    @abstractmethod
    def r_faults(self, classes: tuple[str, ...]) -> Iterator[Facts]:
        """A `fault` for each place where R is wrong, or fails, that touches this model.

        `classes` are the names by which the report may call the classes.
        """

    @abstractmethod
    def options(self) -> Iterator[Facts]:
        """A `provenance.option` for each setting."""

    # What an adapter replaces if its engine needs to.

    def fit_as_in_r(self) -> F:
        """The fit to compare. It has R's figures even where the default corrects them."""
        return self.fit

    def cut_back(self, fit: F) -> F:
        """A regrown tree, pruned as the model was."""
        return fit

    def relabelled(self, fit: F, terms: Terms) -> F:
        """The fit with the levels that `terms` has."""
        return replace(fit, terms=terms)

    def located(self, found: Difference) -> Difference:
        """The difference with its node, if `compare` gave it none and one can be named."""
        return found

    def tables_beside(self, theirs: F, most_rows: int) -> Facts:
        """The engine's other tables, from both fits."""
        return {}

    def charts(self) -> dict[str, str]:
        """The engine's own pictures, as SVG by name."""
        return {}

    def cautions(self) -> Iterator[Facts]:
        """What may mislead in a tree that is nonetheless R's: each has a `kind` and an `explanation`."""
        return iter(())

    def unusable_weights(self) -> dict[str, NDArray[np.bool_]]:
        """The `offered` rows that were dropped for their weights, by reason."""
        return {}

    def notes_on_live_r(self) -> list[str]:
        return []

    def why_no_xerror(self) -> str | None:
        """Why the cross-validation cannot be compared, if it cannot."""
        return None

    def find_folds(self, shuffles: Iterator[Positions], follows_draws: bool) -> None:
        """Take the first folds that give the saved model's xerror. `follows_draws` if a split came before."""
        return

    # What follows from the call and its fit.

    @cached_property
    def fit(self) -> F:
        fit = self._grow()
        refuse_departures(departures(fit))
        return fit

    @cached_property
    def tree(self) -> Tree:
        return view(self.fit)

    @cached_property
    def training(self) -> Table:
        table = self.call.table
        places = np.zeros(table.index.max() + 1, np.intp)  # By row number, since a pick's may repeat.
        places[table.index] = np.arange(table.n_rows)
        return table.take(places[self.tree.positions()[0]])

    @cached_property
    def offered(self) -> ModelFrame:
        """The rows in `subset`, before incomplete ones were dropped."""
        given = self.call.arguments
        per_row = {name: given.get(name) for name in PER_ROW}
        return model_frame(self.call.formula, self.call.table, per_row=per_row, subset=given.get("subset"))

    @cached_property
    def used(self) -> NDArray[np.bool_]:
        """Which of the `offered` rows are training rows."""
        return self.offered.index.isin(self.training.index)

    @cached_property
    def columns(self) -> dict[str, NDArray[Any]]:
        """Each predictor in the training rows: numbers, or codes into the fit's levels."""
        predictors = self.fit.terms.predictors
        encoded = encode(predictors, self.training, unknown="mark")
        return {variable.name: values for variable, values in zip(predictors, encoded, strict=True)}

    @cached_property
    def frame(self) -> ModelFrame:
        """The training rows. Text is made a factor, so that any sample of them has the fit's own codes."""
        frame = self.offered.take(self.used)
        variables = [
            replace(v, kind="factor") if v.kind == "character" else v for v in self.tree.terms.predictors
        ]
        vectors = [Vector(v.kind, self.columns[v.name], v.levels, v.labels or v.levels) for v in variables]
        terms = replace(frame.terms, predictors=tuple(variables))
        return replace(frame, terms=terms, predictors=tuple(vectors), removed=())

    def rows_in(self, node: Node) -> Positions:
        """The training rows that reach a node, as positions among the training rows."""
        last = node
        while last.children:
            last = self.tree.nodes[last.children[-1]]
        order, starts = self._by_node
        return order[starts[node.position] : starts[last.position + 1]]

    @cached_property
    def _by_node(self) -> tuple[Positions, Positions]:
        """The rows sorted by node, and where each node's rows start. In preorder a subtree's lie together."""
        where = self.tree.positions()[1]
        order = np.argsort(where, kind="stable")
        return order, np.searchsorted(where[order], np.arange(len(self.tree.nodes) + 1))


def fault(name: str, in_r: str, correct: str, changes_fit: bool = False, **figures: Any) -> Facts:
    """What R does, and what is right. `changes_fit` says that R's tree may differ because of it."""
    return {"name": name, "in_r": in_r, "correct": correct, "changes_fit": changes_fit, **figures}


def relative_gap(a: float, b: float) -> float:
    return 0.0 if a == b else abs(a - b) / max(abs(a), abs(b))


def numbered(data: Any) -> Table:
    """The table with R's row numbers for an index, since its own may repeat, or name people."""
    table = as_table(data).with_vectors({})
    table.index = pd.RangeIndex(1, table.n_rows + 1)
    return table


def variables_of(terms: Terms) -> tuple[Variable, ...]:
    return terms.response, *terms.predictors


def with_variables(terms: Terms, change: Callable[[Variable], Variable]) -> Terms:
    return replace(terms, response=change(terms.response), predictors=tuple(map(change, terms.predictors)))


def columns_read(terms: Terms) -> list[str]:
    """The names in the response, the predictors and the offsets, sorted."""
    sources = (*(variable.source for variable in variables_of(terms)), *terms.offsets)
    return sorted({name for source in sources for name in columns_in(parse(source))})


def is_missing(values: NDArray[Any]) -> NDArray[np.bool_]:
    """For one of `Subject.columns`."""
    return np.isnan(values) if values.dtype.kind == "f" else values < 0
