#!/usr/bin/env python3
"""Cut random tables into random parts, and compare each fit on the parts with the fit in memory.

The tables are small, but take the path of large ones. Exits 1 if a case disagrees.
"""

import argparse
import sys
import textwrap
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from tests.support.chaid_scans import check_chaid
from tests.support.random_cases import MOST_ROWS
from tests.support.rpart_scans import check_rpart

# Each takes a seed and the most rows. It says in words how the case went, or raises.
CHECKS = {"rpart": check_rpart, "chaid": check_chaid}
DISAGREE = "disagree"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engine", choices=CHECKS)
    parser.add_argument("count", type=int, nargs="?", default=500, help="how many seeds (default 500)")
    parser.add_argument("first_seed", type=int, nargs="?", default=0)
    parser.add_argument("--rows", type=int, default=MOST_ROWS, help="most rows in a table (%(default)s)")
    options, outcomes = parser.parse_args(), Counter[str]()
    for seed in range(options.first_seed, options.first_seed + options.count):
        try:
            outcomes[CHECKS[options.engine](seed, options.rows)] += 1
        except Exception:
            outcomes[DISAGREE] += 1
            print(f"python ci/random_scans.py {options.engine} 1 {seed} --rows {options.rows}")
            print(textwrap.indent(traceback.format_exc(-1), "    "), flush=True)
    for outcome, count in outcomes.most_common():
        print(f"{count:7} {outcome}")
    return int(DISAGREE in outcomes or not outcomes)


if __name__ == "__main__":
    sys.exit(main())
