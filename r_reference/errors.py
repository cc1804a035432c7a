"""What can go wrong on R's side."""

from __future__ import annotations


class RError(RuntimeError):
    """R stopped with an error."""


class RCrash(RError):
    """R's process died. The next call starts a new one."""


class RUnavailable(ImportError):
    """R, rpy2 or an R package is not installed."""


class RWarning(UserWarning):
    """A warning that R gave."""
