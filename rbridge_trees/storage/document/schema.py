"""The entries of a document. docs/models.md says what each holds.

The controls and chaid's nodes are the engines' own records, so their field names are part of the format too.
A new field goes last in its record, with a default: `writer.py` says why.
"""

from __future__ import annotations

import re
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, field

from ...cart.control import RpartControl
from ...chaidr.control import ChaidControl
from ...chaidr.records import Node, Risks
from ...chaidr.steering import UNSTEERED, Steering
from ..errors import Damaged

Record = TypeVar("Record")
Whole = Annotated[int, Meta(gt=-(2**53), lt=2**53)]
Numbers = tuple[float, ...]
Texts = tuple[str, ...]

_WRONG_TYPE = re.compile(r"Expected `(\w+)[^`]*`, got .*")
_TYPE_NAMES = {"int": "a number without a fraction", "float": "a number", "str": "text", "array": "a list"}


def parsed(value: Any, record: type[Record]) -> Record:
    """JSON's values as a record. Damage is reported with its place."""
    try:
        # Not strict, since a number that is not finite is written as text.
        return msgspec.convert(value, record, strict=False)
    except (msgspec.ValidationError, UnicodeError, OverflowError) as error:
        problem, _, place = str(error).partition(" - at `$")
        place = place.strip(".`") or "the document"
        if match := _WRONG_TYPE.fullmatch(problem):
            raise Damaged(f"{place} must be {_TYPE_NAMES.get(match[1], f'a JSON {match[1]}')}") from None
        raise Damaged(f"{place} is not valid ({problem})") from None


class Variable(Struct, omit_defaults=True):
    name: str
    source: str
    kind: str
    levels: Texts | None = None
    labels: list[dict[str, Any]] | None = None
    spacing: str = "any"
    reads: dict[str, str] = {}
    unfitted_levels: Texts | None = None


class Header(Struct, omit_defaults=True):
    """What the documents of both engines have."""

    method: str
    call: str
    n_dropped: Whole
    formula: str
    response: Variable
    predictors: list[Variable]
    offsets: Texts
    durations: Texts | None = None
    rounding_nodes: tuple[Whole, ...] = ()
    outputs: tuple[Variable, ...] = ()


class Parms(Struct, omit_defaults=True):
    """The first three are for classes, and the others for rates."""

    prior: Numbers | None = None
    loss: list[Numbers] | None = None
    split: Whole | None = None
    shrink: float | None = None
    method: Whole | None = None


class CpRow(Struct, omit_defaults=True):
    CP: float
    nsplit: float
    rel_error: float = field(name="rel error")
    xerror: float | None = None
    xstd: float | None = None


class RpartNode(Struct):
    node: Whole
    var: str
    n: Whole
    wt: float
    dev: float
    complexity: float
    ncompete: Whole
    nsurrogate: Whole
    yval: Numbers


class RpartSplit(Struct):
    var: str
    count: Whole
    ncat: Whole
    improve: float
    index: float
    adj: float


class Rpart(Struct, kw_only=True):
    seed: Whole | None = None
    control: RpartControl
    parms: Parms | None = None
    cost: Numbers | None = None
    cptable: list[CpRow]
    xval_faults: Texts
    corrected_xerror: list[Numbers] | None = None
    snipped_importance: dict[str, float] | None = None
    nodes: list[RpartNode]
    splits: list[RpartSplit]
    csplit: list[Annotated[str, Meta(pattern=r"^[LR-]*\Z")]]
    is_one_output: bool = False
    close_calls: tuple[tuple[Whole, Whole, str], ...] = ()


class Codes(Struct, kw_only=True):
    var: str
    ptype: Any
    breaks: Numbers | None = None
    has_missing: bool


class Chaid(Struct, kw_only=True):
    control: ChaidControl
    response_type: Any
    y_scores: Numbers | None = None
    costs: tuple[Numbers, ...] | None = None
    codes: list[Codes]
    nodes: Annotated[tuple[Node, ...], Meta(min_length=1)]
    steering: Steering = UNSTEERED
    risks: Risks | None = None
    snipped: bool = False  # It makes the file one of format 2, since format 1 has no such terminal reason.
