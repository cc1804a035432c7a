"""The splitting methods. Importing this package registers their compiled operations."""

from . import anova, classes, one_channel, poisson

__all__ = ["anova", "classes", "one_channel", "poisson"]
