"""Random tables that are hard on a tree: ties, copied columns, gaps, infinities and every column type."""

import numpy as np
import pandas as pd

# Their order in R is neither by code point nor by number.
WORDS = ("b", "A", "a", "B", "_x", "10", "9", "é", "e", "two words", "it's", "NA", "Z-1", "z.1")
NAMES = ("x{}", "x{}", "x{}", "x{}", "a.{}", "unit price {}", "é{}", "$ {}")
KINDS = (
    *("real", "real", "rounded", "rounded", "whole", "whole", "factor", "factor", "ordered", "text"),
    *("boolean", "date", "time", "close", "copy", "copy", "constant"),
)


class Dice:
    """A seeded stream of choices."""

    def __init__(self, *seed):
        self.rng = np.random.default_rng(seed)

    def chance(self, share):
        return bool(self.rng.random() < share)

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def between(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def mask(self, n, share):
        return self.rng.random(n) < share

    def some(self, share, **choices):
        """Each setting, with this chance, at one of its choices."""
        return {name: self.pick(*options) for name, options in choices.items() if self.chance(share)}

    def row_count(self, most):
        return round(10 * (most / 10) ** self.rng.random())

    def codes(self, n, levels):
        """Uneven, so that some levels are rare or absent."""
        return self.rng.choice(levels, n, p=self.rng.dirichlet(np.full(levels, self.pick(0.6, 3.0, 20.0))))


def predictors(dice, n, infinities=True):
    """A table, and a score near the standard normal that depends on some of its columns."""
    columns, effects = {}, []
    gappy = dice.chance(0.6)
    for position in range(dice.between(1, 7)):
        kind = dice.pick(*KINDS)
        if kind == "copy" and columns:
            column, effect = dice.pick(*columns.values()).copy(), np.zeros(n)
            column = -column if column.dtype == np.float64 and dice.chance(0.5) else column
        else:
            column, effect = _column(dice, kind, n)
        if column.dtype == np.float64 and infinities and dice.chance(0.1):
            column = column.mask(dice.mask(n, 0.04), np.inf).mask(dice.mask(n, 0.03), -np.inf)
        if gappy and dice.chance(0.6):
            column = column.mask(dice.mask(n, dice.pick(*[0.02, 0.1, 0.1, 0.3, 0.6] * 5, 1.0)))
        columns[dice.pick(*NAMES).format(position)] = column
        effects.append(effect * dice.pick(0, 0.5, 1, 1, 2))
    score = (
        sum(effects) + dice.pick(0, 1) * effects[0] * effects[-1] + dice.rng.normal(0, dice.pick(0.2, 1), n)
    )
    # Rounded, so that the last bits of one machine's arithmetic cannot change a recorded case.
    return pd.DataFrame(columns), np.round((score - score.mean()) / score.std(), 6)


def _column(dice, kind, n):
    rng = dice.rng
    if kind in ("factor", "ordered", "text"):
        size = dice.pick(2, 3, 3, 4, 5, 7, 11)
        codes, words = dice.codes(n, size), rng.permutation(WORDS)[:size].tolist()
        column = pd.Series(pd.Categorical.from_codes(codes, words, ordered=kind == "ordered"))
        effects = rng.normal(size=size)
        return column.astype(object) if kind == "text" else column, (
            np.sort(effects) if kind == "ordered" else effects
        )[codes]
    x = np.round(rng.normal(size=n), 8)
    steps = np.round(x * dice.pick(1, 3, 30)).astype(np.int64)
    values = {
        "rounded": lambda: np.round(x, dice.pick(0, 1, 2)),
        "whole": lambda: pd.array(steps, "Int64"),
        "boolean": lambda: pd.array(x > dice.pick(0, 1), "boolean"),
        "date": lambda: np.datetime64("2020-02-29") + steps,
        "time": lambda: pd.DatetimeIndex(np.datetime64("2021-03-28T01:00:00") + steps * 977, tz="UTC"),
        "close": lambda: 1 + steps * 1e-9,
        "constant": lambda: np.full(n, 3.5),
    }.get(kind, lambda: x * dice.pick(1, 1, 1e-7, 1e6))()
    return pd.Series(values), np.abs(x) if dice.chance(0.2) else x


def classes(dice, score, ordered=False):
    """A categorical response that follows the score, at times with a class that never occurs."""
    count = dice.pick(2, 2, 2, 3, 3, 4, 6)
    codes = np.searchsorted(np.sort(dice.rng.normal(0, 0.7, count - 1)), score)
    codes = np.where(
        dice.mask(len(score), dice.pick(0, 0.1, 0.3)), dice.rng.integers(count, size=len(score)), codes
    )
    words = dice.rng.permutation(WORDS)[: count + dice.chance(0.1)].tolist()
    return pd.Series(pd.Categorical.from_codes(codes, words, ordered=ordered))


def amounts(dice, score):
    """A numeric response, often with many ties."""
    return pd.Series(
        np.round(score + dice.pick(0, 0, 10), dice.pick(0, 1, 6, 6)) * dice.pick(1, 1, 1, 1e-4, 1e5)
    )


def weights(dice, n):
    """Whole, fractional or equal; at times with zeros."""
    values = dice.pick(
        dice.rng.integers(1, 5, n).astype(float),
        np.round(dice.rng.uniform(0.05, 3, n), dice.pick(1, 6)),
        np.full(n, dice.pick(0.4, 1.0, 250.0)),
    )
    return np.where(dice.mask(n, dice.pick(0, 0, 0.1, 0.3)), 0.0, values)


def costs(dice, size):
    """A matrix with a zero diagonal, symmetric or not."""
    matrix = dice.rng.integers(1, 6, (size, size)) * dice.pick(1.0, 0.3) * (1 - np.eye(size))
    return matrix + matrix.T if dice.chance(0.4) else matrix


def new_rows(dice, table, n=30):
    """Rows to predict for: known values in new combinations, numbers between them, and more gaps."""
    columns = {}
    for name in dice.rng.permutation(table.columns).tolist():
        draws = (table[name].iloc[dice.rng.integers(len(table), size=n)] for _ in range(2))
        column, other = (draw.reset_index(drop=True) for draw in draws)
        if column.dtype == np.float64:
            with np.errstate(invalid="ignore"):
                column = column.mask(dice.mask(n, 0.5), (column + other) / 2)
        columns[name] = column.mask(dice.mask(n, 0.15) | (np.arange(n) == 0))
    return pd.DataFrame(columns)
