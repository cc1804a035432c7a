"""Upper tails of the chi-squared and F distributions, for whole degrees of freedom.

Exhaustive CHAID ranks groupings by p all the way down to 5e-324. SciPy's tails reach 0 before that, its F
tail as early as 1e-250, so these work in logarithms.
"""

from __future__ import annotations

import math

from ..runtime.compiling import kernel, small_step, step
from .products import fused

_NEGLIGIBLE = 1e-17  # A series stops at a term this small, relative to its sum.
_CONVERGED = 1e-15  # A continued fraction stops at a relative change this small...
_MOST_TERMS = 100_000  # ...or after this many terms.
_MOST_FOR_FINITE_SUM = 30  # Error degrees of freedom.
_STIRLING_FROM = 100.0
_LOG_FAR = -500.0  # Below this log p, R's F tail can lose its digits.


@step
def chi_squared_tail(statistic: float, df: float) -> float:
    x, a = statistic / 2, df / 2
    if not 0 < x < math.inf:
        return 0.0 if x > 0 else 1.0
    if df == 1:  # Neighbouring statistics can share a root. Allowing for its rounding keeps them apart.
        root = math.sqrt(x)
        p = math.erfc(root)
        return p - p * fused(-root, root, x)
    term, total = 1.0, 0.0
    if x < a:  # The lower tail is the smaller one.
        log_first = a * math.log(x) - x - math.lgamma(a + 1)
        while term > _NEGLIGIBLE * total:
            total += term
            a += 1
            term *= x / a
        return 1 - math.exp(log_first) * total
    log_first = (a - 1) * math.log(x) - x - math.lgamma(a)
    while a >= 1 and term > _NEGLIGIBLE * total:
        total += term
        a -= 1
        term *= a / x
    return math.exp(log_first + math.log(total)) + (math.erfc(math.sqrt(x)) if a == 0.5 else 0.0)


@step
def f_tail(statistic: float, df: float, error_df: float) -> float:
    x, y = _beta_argument(statistic, df, error_df)
    if not (x > 0 and y > 0):
        return 0.0 if y > 0 else 1.0
    a, b, odds = error_df / 2, df / 2, y / x
    if df == 1 and error_df <= _MOST_FOR_FINITE_SUM and statistic < 4:
        return _complement(_student_body(odds, y, int(error_df)))
    log_front = _log_beta_front(a, b, y, odds)
    if y * (a + b + 2) < b + 1:
        return _complement(math.exp(log_front) / _beta_fraction(b, a, y, x))
    log_p = log_front - math.log(_beta_fraction(a, b, x, y))
    if log_p < _LOG_FAR and df % 2 == 1 and 1 < df < 80 and b * x > 0.7:
        return _with_early_underflow(log_p, math.log(4 * y) / 2 - a * math.log1p(odds) - _log_beta(a, 0.5))
    return math.exp(log_p)


@kernel
def log_far_tail(statistic: float, df: float, error_df: float) -> float:
    """The logarithm of a p that is too small for a double: of chi-squared, or with `error_df` of F."""
    if statistic == math.inf:
        return -math.inf
    if error_df:
        a, b = error_df / 2, df / 2
        x, y = _beta_argument(statistic, df, error_df)
        return _log_beta_front(a, b, y, y / x) - math.log(_beta_fraction(a, b, x, y))
    x, a = statistic / 2, df / 2
    log_first = (a - 1) * math.log(x) - x - math.lgamma(a)
    term, total = 1.0, 0.0
    while abs(term) > _NEGLIGIBLE * total:  # The asymptotic series, which this far out falls fast.
        total += term
        a -= 1
        term *= a / x
    return log_first + math.log(total)


@small_step
def _beta_argument(statistic: float, df: float, error_df: float) -> tuple[float, float]:
    """x and y = 1 - x, where the F tail is the beta distribution's mass below x.

    Both come from the smaller one, so that two statistics which round to the same one tie, as they do in R.
    """
    scaled = statistic * df
    smaller = min(scaled, error_df) / (error_df + scaled)
    return (smaller, _complement(smaller)) if scaled > error_df else (1 - smaller, smaller)


@small_step
def _complement(p: float) -> float:
    """1 - p. Rounding twice gives the last bit that R's F tail has near 1."""
    return (0.5 - p) + 0.5


@small_step
def _log_beta_front(a: float, b: float, y: float, odds: float) -> float:
    """The logarithm of the factor in front of `_beta_fraction`. `odds` is y / (1 - y)."""
    return b * math.log(y) - a * math.log1p(odds) - _log_beta(max(a, b), min(a, b))


@small_step
def _student_body(odds: float, y: float, df: int) -> float:
    """P(|T| < t) as a finite sum. Tiny groups often tie in p, and this rounds less than the general way."""
    term, total = 1.0, 0.0
    for k in range(1 + df % 2, df, 2):
        total += term
        term = term * (1 - y) * k / (k + 1)
    if df % 2 == 0:
        return math.sqrt(y) * total
    return (math.atan(math.sqrt(odds)) + math.sqrt((1 - y) * y) * total) * 2 / math.pi


@small_step
def _with_early_underflow(log_p: float, log_first: float) -> float:
    """A far tail of F as R returns it: p loses digits, and reaches 0, along with the factor `exp(log_first)`.

    Exhaustive CHAID keeps the first grouping whose p is 0, so p must reach 0 where R's does.
    """
    first = 0.5 * math.exp(log_first) / 0.5  # Halving rounds off a subnormal's last bit.
    return math.exp(log_p - log_first + math.log(first)) if first else 0.0


@small_step
def f_tail_ceiling(statistic: float, error_df: float) -> float:
    """A cheap and close upper bound on `f_tail` for two groups, from the normal approximation to t."""
    ratio = statistic / error_df
    growth = 2 * ratio / (2 + ratio) if ratio < 0.05 else math.log1p(ratio)  # The first is just below.
    return erfc_ceiling(math.sqrt((error_df - 0.5) * growth / 2))


@small_step
def erfc_ceiling(x: float) -> float:
    """An upper bound on erfc, within 1% of it down to 0.05: the start of erfc(x) ** (-1 / 16)'s series."""
    root = 1 + x * (0.07052369 + x * (0.04227553 + x * (0.00928779 + x * (0.00014901 + x * 0.00023232))))
    root *= root
    root *= root
    root *= root
    return (1 + 1e-9) / (root * root) + 1e-300


@small_step
def _log_beta(large: float, small: float) -> float:
    both = large + small
    if large < _STIRLING_FROM:
        return math.lgamma(small) + math.lgamma(large) - math.lgamma(both)
    # Stirling's series for the last two terms, which would cancel.
    series = (1 / large - 1 / both) / 12 - (1 / (large * large * large) - 1 / (both * both * both)) / 360
    leading = small - (large - 0.5) * math.log1p(small / large) - small * math.log(both)
    return math.lgamma(small) + leading + series


@step
def _beta_fraction(a: float, b: float, x: float, y: float) -> float:
    """The incomplete beta function's continued fraction, written in y = 1 - x, which keeps its digits."""
    shift = a * y - b * x + 1
    value = a * shift / (a + 1)
    upper, lower = value, 0.0
    for m in range(1, _MOST_TERMS):
        before = a + 2 * m - 1
        part = m * (b - m) * x / before
        numerator = (a + m - 1) * (a + b + m - 1) * part * x / before
        denominator = m + part + (a + m) * (shift + m * (1 + y)) / (before + 2)
        lower = 1 / (denominator + numerator * lower)
        upper = denominator + numerator / upper
        value *= upper * lower
        if abs(upper * lower - 1) < _CONVERGED:
            break
    return value
