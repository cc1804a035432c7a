"""Saying why a rare outcome gave a tree with no split."""

from __future__ import annotations

import warnings

from .model import RpartModel

_RARE = 0.2  # The most that the root's errors can be, as a share of all, for the outcome to count as rare.
_USUAL_CP = 0.05  # Whoever asks for more expects a small tree.


class RareOutcomeWarning(UserWarning):
    """The tree is its root alone, because counting errors gives no credit for finding a rare class."""


def warn_of_rare_outcome(fit: RpartModel, stacklevel: int, advice: str = "") -> None:
    """Says nothing where the controls, or too few rows, are reason enough for a lone root."""
    control = fit.control
    if fit.method != "class" or fit.terms.outputs or len(fit.structure.nodes) > 1 or control.cp > _USUAL_CP:
        return
    (predicted,), (weights,), (probabilities,), _ = fit.class_values
    n, share = fit.structure.nodes["n"][0], 1 - probabilities[predicted]
    rare_rows = n * (1 - weights[predicted] / weights.sum())
    is_searched = n >= max(control.minsplit, 2 * control.minbucket)
    if is_searched and 0 < share < _RARE and rare_rows >= max(control.minbucket, 10):
        common = fit.terms.response.levels[predicted]
        advice = advice or (
            f"Give the classes equal priors, with parms={{'prior': [1/{len(weights)}] * {len(weights)}}}, or "
            "a loss matrix. To keep the true rates, give cp=-1 and a small maxdepth, or use "
            "RpartClassifier with prune_by='log_loss'."
        )
        warnings.warn(
            f"The tree is its root alone, and only {100 * share:.2g}% of {fit.terms.response.name!r} is not "
            f"{common!r}. rpart keeps a split only if it saves errors, and a split whose sides both predict "
            f"{common!r} saves none, however much their risks differ. {advice}",
            RareOutcomeWarning,
            stacklevel=stacklevel + 1,
        )
