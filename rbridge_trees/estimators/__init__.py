"""scikit-learn estimators over the rpart and chaid engines."""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        'The estimators need scikit-learn. From a clone, run: pip install ".[sklearn]"'
    ) from error

from .cart import RpartClassifier, RpartRegressor
from .chaidr import ChaidClassifier, ChaidRegressor

__all__ = ["ChaidClassifier", "ChaidRegressor", "RpartClassifier", "RpartRegressor"]
