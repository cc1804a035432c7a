"""The options of a tree's picture, under R's names. Each is declared once: its type, default and check."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypedDict, cast, get_args

from pandas.api.types import is_list_like

from ..runtime.arguments import number, refuse_unknown
from ..tables.wording import Extra, read_extra
from .colours import colour, listed
from .style import GREY, line_style

Labeller = Callable[..., Sequence[Any]]

_SYNONYMS = {"palette": "box_palette", "Margin": "margin", "minlength": "faclen"}
# R's switches for other types of picture: `text(fit, fancy=TRUE)`, and so on.
_SHORTHANDS = {"all": {"type": 1}, "fancy": {"type": 4}, "use_n": {"extra": 1}, "pretty": {"faclen": 4}}
# The other arguments of rpart.plot's `prp`, and the usual ones of R's `par`, which it passes on.
_UNSUPPORTED = """
    accept_cex add_labs adj bg boxes_include_gap branch_fill branch_tweak branch_type cex_main cex_sub
    clip_left_labs col_main col_sub do_par eq facsep Fallen_yspace fam_main family font font_main font_sub FUN
    gap ge leaf_round left legend_cex legend_x legend_y lt lty lwd mar max_auto_cex min_auto_cex
    min_branch_width min_inter_height minbranch ni nn_adj nn_border_col nn_box_col nn_cex nn_col nn_family
    nn_font nn_lty nn_lwd nn_round nn_space nn_yshift nn_yspace no_text nspace pal_node_fun pal_thresh
    right_split_prefix right_split_suffix shadow_offset shift_amounts snip snip_fun split_adj split_col
    split_family split_lty split_lwd split_shadow_col split_shadow_offset split_space split_yshift
    split_yspace under_cex under_col under_font under_percent under_ygap xcompact xcompact_ratio xflip xlim
    xpd xsep ycompact ycompress ycompress_cex yes_text yesno_yshift yflip ygap ylim yshift yspace
"""


def _whole(name: str, value: Any, **limits: float) -> int:
    if not number(name, value, **limits).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def _function(name: str, value: Any) -> Any:
    if not callable(value):
        raise TypeError(f"{name} must be a function, not {value!r}.")
    return value


def _each(check: Callable[..., Any], **settings: Any) -> Callable[[str, Any], list[Any]]:
    """The check of an option that takes one value, or one for each node."""
    return lambda name, values: [check(name, value, **settings) for value in listed(values)]


_texts, _colours, _colours_or_none = _each(lambda _, text: str(text)), _each(colour), _each(colour, none="")


def _node_numbers(name: str, numbers: Any) -> list[int]:
    return [_whole(name, number) for number in (numbers if is_list_like(numbers) else [numbers])]


def read_labels(name: str, labels: Any) -> dict[str, str]:
    """The variable labels that say something. Columns that share a label keep their names beside it."""
    if not isinstance(labels, Mapping):
        raise TypeError(f"{name} must be a dict of labels by column name, not {labels!r}.")
    texts = {str(column): text for column, text in labels.items() if isinstance(text, str) and text.strip()}
    uses = Counter(texts.values())
    return {column: text if uses[text] == 1 else f"{text} ({column})" for column, text in texts.items()}


class _CommonOptions(TypedDict, total=False):
    target: Annotated[Any, None]
    sideways: Annotated[bool, False]
    under: Annotated[bool, False]
    nn: Annotated[bool, False]
    show_bar: Annotated[bool, True]
    prefix: Annotated[str | Sequence[str], [""], _texts]
    suffix: Annotated[str | Sequence[str], [""], _texts]
    split_prefix: Annotated[str | Sequence[str], [""], _texts]
    split_suffix: Annotated[str | Sequence[str], [""], _texts]
    split_cex: Annotated[float | Sequence[float], [1.0], _each(number, least=0.1, most=10)]
    split_font: Annotated[int | Sequence[int] | None, None, _each(_whole, least=1, most=4)]
    split_round: Annotated[float | Sequence[float], [0.0], _each(number, least=0)]
    round: Annotated[float | Sequence[float], [0.8], _each(number, least=0)]
    space: Annotated[float | Sequence[float], [1.0], _each(number, least=0, most=20)]
    trace: Annotated[float, 0, number]
    variable_labels: Annotated[Mapping[str, str], {}, read_labels]
    node_fun: Annotated[Labeller | None, None, _function]
    split_fun: Annotated[Labeller | None, None, _function]
    digits: Annotated[int | None, None, partial(_whole, least=-22, most=22)]
    varlen: Annotated[int, 0, _whole]
    faclen: Annotated[int, 0, _whole]
    roundint: Annotated[bool, False]
    clip_facs: Annotated[bool, False]
    clip_right_labs: Annotated[bool, True]
    yesno: Annotated[int, 1]
    max_depth: Annotated[int | None, None, partial(_whole, least=0)]
    root: Annotated[int | None, None, _whole]
    collapse: Annotated[int | Sequence[int], [], _node_numbers]
    fallen_leaves: Annotated[bool, True]
    uniform: Annotated[bool, True]
    compress: Annotated[bool, True]
    branch: Annotated[float, 1.0, partial(number, least=0, most=1)]
    margin: Annotated[float, 0.0, partial(number, least=0, most=1)]
    cex: Annotated[float, 1.0, partial(number, least=0.1, most=10)]
    tweak: Annotated[float, 1.0, partial(number, least=0.1, most=10)]
    box_palette: Annotated[Any, "auto"]
    box_col: Annotated[Any, None, _colours]
    col: Annotated[Any, None, _colours]
    border_col: Annotated[Any, None, _colours_or_none]
    shadow_col: Annotated[Any, "", partial(colour, none="")]
    split_box_col: Annotated[Any, [""], _colours_or_none]
    split_border_col: Annotated[Any, [""], _colours_or_none]
    branch_col: Annotated[Any, GREY, lambda name, value: colour(name, value or GREY)]
    branch_lty: Annotated[Any, "solid", line_style]
    branch_lwd: Annotated[float, 1.0, partial(number, least=0, most=20)]
    Margin: float
    minlength: int
    all: bool
    fancy: bool
    use_n: bool
    pretty: int


# Some functions take some options by position, and a type checker wants those left out of the rest.
class _TypeOptions(_CommonOptions, total=False):
    type: Annotated[int, 2, partial(_whole, least=0, most=5)]
    extra: Annotated[Extra, "auto", read_extra]


class _TitleOptions(_CommonOptions, total=False):
    main: Annotated[str | None, None]
    sub: Annotated[str | None, None]


class _ChaidrOptions(_CommonOptions, total=False):
    palette: Any
    label_len: Annotated[int, 300, partial(_whole, least=2)]
    legend: Annotated[bool, True]


class RpartPlotOptions(_TitleOptions, _ChaidrOptions): ...


class FancyOptions(_TypeOptions, _ChaidrOptions): ...


class DotOptions(_TypeOptions, _TitleOptions): ...


class Options(DotOptions, _ChaidrOptions):
    """All the options. `rpart_plot` describes them."""


def refuse_unsupported(given: Iterable[str], unsupported: str, package: str) -> None:
    if names := [repr(name) for name in given if name.replace(".", "_") in unsupported.split()]:
        raise TypeError(f"Unsupported option of {package}'s: {', '.join(names)}. Leave it out of the call.")


def read_options(given: Mapping[str, Any], **defaults: Any) -> Options:
    """Check the user's options, and lay them over `defaults`. None leaves an option at its default."""
    refuse_unsupported(given, _UNSUPPORTED, "rpart.plot")
    refuse_unknown(given, list(Options.__annotations__), "plot option")
    chosen = defaults | {_SYNONYMS.get(name, name): v for name, v in given.items() if v is not None}
    for name, meaning in _SHORTHANDS.items():
        if chosen.pop(name, False):
            chosen |= meaning
    for name, declared in Options.__annotations__.items():
        match get_args(declared):
            case _, _, check if name in chosen:
                chosen[name] = check(name, chosen[name])
            case _, default, *_:
                chosen.setdefault(name, default)
    return cast(Options, chosen)
