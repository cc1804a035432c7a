"""R's generics as functions. Each is also a method of the fit."""

from __future__ import annotations

from typing import Any


def predict(fit: Any, *args: Any, **options: Any) -> Any:
    """Predict from an rpart or chaid fit: see `RpartFit.predict` and `ChaidFit.predict`."""
    return _method(fit, "predict")(*args, **options)


def prune(fit: Any, *args: Any, **options: Any) -> Any:
    """Cut an rpart fit back at a complexity: see `RpartFit.prune`."""
    return _method(fit, "prune")(*args, **options)


def summary(fit: Any, *args: Any, **options: Any) -> Any:
    """R's summary of an rpart or chaid fit, as an object that displays as that text."""
    return _method(fit, "summary")(*args, **options)


def residuals(fit: Any, *args: Any, **options: Any) -> Any:
    """Residuals of an rpart fit on its training rows: see `RpartFit.residuals`."""
    return _method(fit, "residuals")(*args, **options)


def plot(fit: Any, *args: Any, **options: Any) -> Any:
    """Draw a fit, or a result that has a picture, with matplotlib."""
    return _method(fit, "plot")(*args, **options)


def _method(fit: Any, name: str) -> Any:
    method = getattr(fit, name, None)
    if method is None:
        raise TypeError(f"{name}() does not apply to a {type(fit).__name__}.")
    return method
