"""A whole audit against live R, files included, beside R's own fit."""

import tempfile

import rbridge_trees as rt
from r_reference import r_available

from .tables import synthetic
from .timing import heading, r_seconds, row, seconds, shown

_ROWS = 200_000
_CASES = [
    ("rpart", "rpart", "anova", "number"),
    ("rpart", "rpart", "two classes", 2),
    ("chaid", "chaidr", "nominal", 2),
]


def audit_beside_r(seed):
    heading(f"Auditing {_ROWS:,} rows", "Case", "R's fit", "Audit", "Audit over R's fit")
    for engine, package, name, response in _CASES:
        if not r_available(package):
            row(f"{engine}, {name}", f"not run: R lacks {package}", "", "")
            continue
        data = synthetic(_ROWS, response=response, seed=seed)
        ours = _time_audit(engine, data)
        theirs = r_seconds(f"{engine}(y ~ ., d)", f"library({package})", d=data)
        row(f"{engine}, {name}", shown(theirs), shown(ours), f"{ours / theirs:.2f}")


def _time_audit(engine, data):
    with tempfile.TemporaryDirectory() as scratch:

        def run():
            result = rt.audit("y ~ .", data, engine=engine, out=scratch, overwrite=True)
            assert result.matches, result

        return seconds(run)
