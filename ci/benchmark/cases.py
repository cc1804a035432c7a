"""The fits that are timed. Unless a case says otherwise, it has R's defaults."""

from dataclasses import dataclass, field

from .tables import real, synthetic


@dataclass(frozen=True)
class Case:
    name: str
    engine: str
    formula: str
    source: str | dict  # A real table's name, or the arguments of `synthetic`.
    arguments: dict = field(default_factory=dict)

    def table(self, seed=0):
        return real(self.source) if isinstance(self.source, str) else synthetic(**self.source, seed=seed)


def _rpart(name, formula, source, **arguments):
    return Case(name, "rpart", formula, source, arguments)


def _chaid(name, formula, source, **arguments):
    return Case(name, "chaid", formula, source, arguments)


FITS = [
    _rpart("anova", "y ~ .", {"rows": 200_000}),
    _rpart("anova, tied values", "y ~ .", {"rows": 200_000, "decimals": 2}),
    _rpart("anova, weights", "y ~ . - w", {"rows": 100_000, "weights": True}, weights="w"),
    _rpart("anova, 5% missing", "y ~ .", {"rows": 100_000, "missing": 0.05}),
    _rpart("anova, wide", "y ~ .", {"rows": 50_000, "columns": 200}),
    _rpart("anova, cp 0", "y ~ .", {"rows": 50_000}, cp=0),
    _rpart("two classes", "y ~ .", {"rows": 200_000, "response": 2}),
    _rpart(
        "two classes, information", "y ~ .", {"rows": 100_000, "response": 2}, parms={"split": "information"}
    ),
    _rpart("two classes, text", "y ~ .", {"rows": 200_000, "columns": 12, "response": 2, "text": 8}),
    _rpart("two classes, cp 0", "y ~ .", {"rows": 50_000, "response": 2}, cp=0),
    _rpart("ten classes", "y ~ .", {"rows": 100_000, "response": 10}),
    _rpart("poisson", "cbind(time, y) ~ .", {"rows": 100_000, "response": "events"}),
    _rpart("exp", "Surv(time, y) ~ .", {"rows": 100_000, "response": "survival"}),
    _rpart("flights, cp 0.001", "late ~ . - arr_delay", "flights", cp=0.001),
    _rpart("flights, delay", "arr_delay ~ . - late", "flights"),
    _rpart("diamonds, cut", "cut ~ .", "diamonds"),
    _rpart("diamonds, price", "log(price) ~ .", "diamonds"),
    _rpart("credit", "Status ~ .", "credit"),
    _rpart("credit, amount", "Amount ~ .", "credit"),
    _rpart("anova, few thousand", "y ~ .", {"rows": 3000, "columns": 10}),
    _rpart("anova, tiny", "y ~ .", {"rows": 100, "columns": 5}),
    _rpart("kyphosis", "Kyphosis ~ .", "kyphosis"),
    _chaid("continuous", "y ~ .", {"rows": 200_000}),
    _chaid("nominal", "y ~ .", {"rows": 200_000, "response": 2}),
    _chaid("ordinal", "y ~ .", {"rows": 100_000, "response": "ordinal"}),
    _chaid("nominal, exhaustive", "y ~ .", {"rows": 100_000, "response": 3}, method="exhaustive"),
    _chaid(
        "nominal, weights",
        "y ~ x0 + x1 + x2 + x3 + x4 + x5",
        {"rows": 100_000, "response": 3, "weights": True},
        weights="w",
    ),
    _chaid(
        "flights", "late ~ month + day + dep_time + dep_delay + carrier + origin + dest + distance", "flights"
    ),
    _chaid("diamonds, cut", "cut ~ .", "diamonds"),
    _chaid("credit", "Status ~ .", "credit"),
    _chaid("kyphosis", "Kyphosis ~ .", "kyphosis", min_parent=20, min_child=7),
]
