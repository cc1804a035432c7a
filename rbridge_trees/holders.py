"""The fit inside whatever holds one: a tuning's result, a fitted estimator, a search or a Pipeline.

They are told by their attributes, so that scikit-learn is not imported.
"""

from __future__ import annotations

from typing import Any, Protocol, TypeAlias


class Tuning(Protocol):
    """The result of `train` or `tune_grid`."""

    @property
    def final_model(self) -> Any: ...


class Estimator(Protocol):
    """One of this package's estimators, or a Pipeline or a search that ends in one."""

    def get_params(self, deep: bool = ...) -> dict[str, Any]: ...


Holder: TypeAlias = Tuning | Estimator


def own_fit(holder: Any) -> Any:
    """The fit that a holder predicts with. Anything else is returned as it is."""
    return _fit_of(last_estimator(holder))


def described_fit(holder: Any) -> Any:
    """`own_fit`, for a function that reads no rows and ships no model. Any Pipeline will then do."""
    return _fit_of(last_estimator(holder, past_transformers=True))


def last_estimator(holder: Any, past_transformers: bool = False) -> Any:
    """The estimator at the end of any searches and Pipelines."""
    while hasattr(holder, "best_estimator_") or hasattr(holder, "named_steps"):
        if hasattr(holder, "best_estimator_"):
            holder = holder.best_estimator_
            continue
        *earlier, (_, holder) = holder.steps
        names = [repr(name) for name, step in earlier if step not in (None, "passthrough")]
        if names and not past_transformers:
            raise TypeError(
                f"This Pipeline changes the data in {', '.join(names)}, which its tree alone would leave "
                "out. Give pipeline[-1], whose data is pipeline[:-1].transform(X)."
            )
    return holder


def is_estimator(holder: Any) -> bool:
    """Whether it is one of this package's, fitted or not."""
    return hasattr(holder, "_fitted_tree")


def pruning_score(holder: Any) -> str | None:
    """An estimator's `prune_by`, unless that is R's count of errors."""
    return getattr(last_estimator(holder, past_transformers=True), "_pruning_score", None)


def refuse_scored_pruning(holder: Any, function: str) -> None:
    """For a function that goes by the fit's own `cp`, which is not that of `prune_by`."""
    if score := pruning_score(holder):
        raise ValueError(
            f"{function}() measures cp by errors, and this estimator was pruned with prune_by={score!r}. "
            "Read its cptable_ and cp_, or fit it again with another cp or prune."
        )


def _fit_of(holder: Any) -> Any:
    return holder._fitted_tree().fit if is_estimator(holder) else getattr(holder, "final_model", holder)
