"""Time the engines beside R and scikit-learn, and print Markdown tables. Run: python -m ci.benchmark"""

import argparse
import os
import platform

from r_reference import r_versions

from . import audit, command, peers, resources, scanning, tuning
from .options import options_beside_scikit_learn
from .sparse import sparse_input

parser = argparse.ArgumentParser(prog="python -m ci.benchmark", description=__doc__)
parts = {
    "rpart": lambda: peers.fits("rpart", options.only, options.seed),
    "chaid": lambda: peers.fits("chaid", options.only, options.seed),
    "scikit-learn": lambda: peers.scikit_learn(options.seed),
    "options": lambda: options_beside_scikit_learn(options.seed),
    "lightgbm": peers.lightgbm,
    "sparse": sparse_input,
    "interfaces": peers.interfaces,
    "using": lambda: peers.using_a_fit(options.seed),
    "command": lambda: command.command_beside_rscript(options.seed),
    "arrow": lambda: command.command_beside_arrow(options.seed),
    "audit": lambda: audit.audit_beside_r(options.seed),
    "tuning": lambda: tuning.train_beside_caret(options.seed),
    "mllib": scanning.beside_mllib,
    "scan": scanning.growth_with_the_rows,
    "scaling": resources.scaling,
    "start-up": resources.start_up,
}
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; by default all")
parser.add_argument("--only", default="", help="time the fits whose name holds this text")
parser.add_argument("--seed", type=int, default=0, help="for the synthetic tables")
options = parser.parse_args()
if unknown := set(options.parts) - set(parts):
    parser.error(f"unknown part: {', '.join(unknown)}")

print(
    f"Python {platform.python_version()}, {r_versions('rpart')}, {os.cpu_count()} cores, {platform.machine()}"
)
for name in options.parts or parts:
    parts[name]()
