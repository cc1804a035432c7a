"""Options that describe a model to fit: the arguments of `rpart` and `chaid`, and their controls."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .parsing import flag, matrix, number, number_or_text, numbers

if TYPE_CHECKING:
    import pandas as pd


def _na_action(text: str) -> str:
    return text if text.startswith("na") else f"na_{text}"


def _named(parse: Callable[[str], Any]) -> Callable[[str], tuple[str, Any]]:
    def parse_named(text: str) -> tuple[str, Any]:
        name, _, value = text.rpartition("=")
        if not name:
            raise argparse.ArgumentTypeError(f"{text!r} must start with a predictor's name and =")
        return name, parse(value)

    return parse_named


def _signs(text: str) -> dict[str, float]:
    return dict(_named(number)(entry.strip()) for entry in text.split(","))


def _features(text: str) -> float | str:
    """As in scikit-learn, 1 is one predictor and 1.0 is all of them."""
    return int(text) if text.isdecimal() else float(text) if "." in text else text


# R's name for each argument: the parser of its value (None for a switch), its placeholder and its help.
_ENGINE_OPTIONS: dict[str, dict[str, tuple[Any, str, str]]] = {
    "rpart": {
        "minsplit": (number, "N", "fewest rows in a node that may be split (20)"),
        "minbucket": (number, "N", "fewest rows in a leaf (minsplit / 3)"),
        "cp": (number, "X", "keep a split only if it lowers the risk by this share (0.01)"),
        "maxdepth": (number, "N", "greatest depth, the root's being 0 (30)"),
        "maxcompete": (number, "N", "runner-up splits to report (4)"),
        "maxsurrogate": (number, "N", "surrogate splits to keep (5)"),
        "usesurrogate": (
            number,
            "0|1|2",
            "a missing value stays, tries surrogates, or then the majority (2)",
        ),
        "surrogatestyle": (number, "0|1", "rank surrogates over all rows, or rows that have them (0)"),
        "split": (str, "NAME", "gini or information (gini)"),
        "prior": (numbers, "P,P", "class probabilities, in the order of the levels"),
        "loss": (matrix, '"0,1;5,0"', "loss matrix: a row for each true class"),
        "shrink": (number, "X", "poisson and exp: the prior's coefficient of variation (1)"),
        "rate_error": (str, "NAME", "poisson and exp: deviance or sqrt (deviance)"),
        "cost": (numbers, "C,C", "a cost for each predictor, which divides its improvements"),
        "monotonic_cst": (_signs, "X=1,Z=-1", "not in R: predictions only rise, or fall, with these"),
        "max_leaf_nodes": (number, "N", "not in R: most leaves, grown best first (no limit)"),
        "max_features": (_features, "N|SHARE|sqrt|log2", "not in R: predictors drawn for each node (all)"),
        "splitter": (str, "NAME", "not in R: best, or random for one random split of each (best)"),
        "min_weight_fraction_leaf": (number, "X", "not in R: a leaf's least share of the weight (0)"),
        "order_levels": (None, "", "not in R: order a factor of over 32 levels by class shares (no)"),
        "subset": (str, "COLUMN", "use the rows in which this column is TRUE"),
        "na_action": (
            _na_action,
            "NAME",
            "rpart keeps rows with some predictors missing; omit; fail (rpart)",
        ),
    },
    "chaid": {
        "max_depth": (number, "N", "greatest depth, the root's being 0 (3)"),
        "min_parent": (number, "N", "smallest node that may be split (100)"),
        "min_child": (number, "N", "smallest child (50)"),
        "min_segment": (number, "N", "smallest group while merging (none)"),
        "n_bins": (number, "N", "bins for a numeric predictor (10)"),
        "alpha_merge": (number, "P", "merge categories while p is above this (0.05)"),
        "alpha_split": (number, "P", "split if the adjusted p is at most this (0.05)"),
        "alpha_split_merge": (number, "P", "with --resplit, part a group at this p (0.05)"),
        "resplit": (None, "", "try to part merged groups again (no)"),
        "bonferroni": (None, "", "adjust p for the groupings that were possible (yes)"),
        "stat": (str, "NAME", "pearson, or lr for the likelihood ratio (pearson)"),
        "exhaustive_adjust": (str, "NAME", "spss or biggs (spss)"),
        "adjust_across": (str, "NAME", "none, bonferroni, holm, hochberg, hommel, BH or BY (none)"),
        "epsilon": (number, "X", "tolerance for fitting expected counts (0.001)"),
        "max_iter": (number, "N", "most rounds of that fitting (100)"),
        "freq": (str, "COLUMN", "how many cases each row stands for"),
        "costs": (matrix, '"0,1;5,0"', "misclassification costs: a row for each true class"),
        "y_scores": (numbers, "S,S", "scores for the levels of an ordered response"),
        "first_variable": (str, "NAME", "split the root on this predictor, whatever its p"),
        "bins": (_named(number), "NAME=N", "one predictor's own number of bins; may be repeated"),
        "breaks": (_named(numbers), "NAME=X,X", "where to cut one predictor; may be repeated"),
        "max_compete": (number, "N", "runner-up predictors to report for each node (0)"),
    },
}
# The options that go into rpart's `parms`, with their names there.
_PARMS = {"split": "split", "prior": "prior", "loss": "loss", "shrink": "shrink", "rate_error": "method"}
_TWINS = {
    "maxdepth": "max_depth",
    "minsplit": "min_parent",
    "minbucket": "min_child",
    "loss": "costs",
    "maxcompete": "max_compete",
}
_REPEATED = ("bins", "breaks")


def add_model_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--engine", choices=list(_ENGINE_OPTIONS), default="rpart", help="(default: rpart)")
    add(
        "--method",
        metavar="NAME",
        help="rpart: class, anova, poisson, exp or absolute_error; chaid: chaid or exhaustive",
    )
    add("--seed", type=int, metavar="N", help="as set.seed(N) in R: fixes the cross-validation folds")
    add(
        "--xval",
        type=number_or_text,
        metavar="N|COLUMN",
        help="folds, or each row's (rpart: 10; chaid: 0)",
    )
    add("--weights", metavar="COLUMN", help="case weights; as in R, write '. - COLUMN' not to split on them")
    add("--jobs", dest="n_jobs", type=int, metavar="N", help="threads (default: every core)")
    for engine, options in _ENGINE_OPTIONS.items():
        add = parser.add_argument_group(f"{engine} (defaults in brackets)").add_argument
        for name, (parse, placeholder, purpose) in options.items():
            if parse is None:
                add(flag(name), action=argparse.BooleanOptionalAction, help=purpose)
            else:
                action = "append" if name in _REPEATED else "store"
                add(flag(name), action=action, type=parse, metavar=placeholder, help=purpose)


def check_engine(args: argparse.Namespace) -> None:
    """Refuse an option that belongs to the other engine, which would otherwise be ignored."""
    twins = _TWINS | {chaid: rpart for rpart, chaid in _TWINS.items()}
    for engine, options in _ENGINE_OPTIONS.items():
        for name in options if engine != args.engine else ():
            if getattr(args, name) is not None:
                instead = f"use {flag(twins[name])}" if name in twins else "leave it out"
                raise ValueError(f"{flag(name)} is for {engine}. Give --engine {engine}, or {instead}.")


def columns_named(args: argparse.Namespace) -> list[str]:
    """The columns that the options read, whether or not the formula does."""
    return [value for value in (args.weights, args.freq, args.subset, args.xval) if isinstance(value, str)]


def model_arguments(args: argparse.Namespace, data: pd.DataFrame) -> dict[str, Any]:
    """What the options ask for, as keyword arguments for `rpart` or `chaid`. Defaults are left to them."""
    names = ["method", "weights", "n_jobs", "seed", "xval", *_ENGINE_OPTIONS[args.engine]]
    given = {name: getattr(args, name) for name in names if getattr(args, name) is not None}
    if parms := {key: given.pop(name) for name, key in _PARMS.items() if name in given}:
        given["parms"] = parms
    if bins := [pair for name in _REPEATED for pair in given.pop(name, ())]:
        given["bins"] = dict(bins)
        if len(given["bins"]) < len(bins):
            raise ValueError("--bins and --breaks may name each predictor only once.")
    if isinstance(args.xval, str):
        rows = data if args.subset is None else data[data[args.subset].ne(False).fillna(True)]
        given["xval"] = rows[args.xval].to_numpy()
    return given
