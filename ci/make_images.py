"""Draw the manual's pictures into docs/images: `python ci/make_images.py`.

With `--pages` it also photographs an audit's page, which takes R and Chromium.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import rbridge_trees as rt
from rbridge_trees.pictures.style import to_svg

DOCS = Path(__file__).parents[1] / "docs"
# Without its sandbox Chromium also runs as root, as in a container. It opens only our own page.
CHROMIUM = """
    --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --no-sandbox --hide-scrollbars --window-size=1000,800
"""


def main() -> None:
    penguins = pd.read_csv(DOCS / "examples/penguins.csv")
    risks = rt.rpart("Status ~ .", pd.read_csv(DOCS / "examples/credit.csv"), cp=0.006, seed=1)
    pictures = {
        "credit-sideways": to_svg(rt.plot, risks, target="bad", sideways=True, digits=4),
        "penguins-tree": to_svg(rt.plot, rt.rpart("species ~ .", penguins)),
        "penguins-chaid": to_svg(rt.plot, rt.chaid("body_mass ~ species + sex", penguins, min_child=30)),
        "penguins-cp": to_svg(rt.plotcp, rt.rpart("body_mass ~ .", penguins, cp=0.003, seed=1)),
    }
    for name, svg in pictures.items():
        (DOCS / f"images/{name}.svg").write_text(svg, encoding="utf-8")


def photograph_audit() -> None:
    with tempfile.TemporaryDirectory() as folder:
        penguins = pd.read_csv(DOCS / "examples/penguins.csv")
        for name, rows in (("penguins", penguins["year"] < 2009), ("later", penguins["year"] == 2009)):
            penguins[rows].to_csv(f"{folder}/{name}.csv", index=False, na_rep="NA")
        audit = ["audit", "penguins.csv", "species ~ . - year", "--holdout", "later.csv", "--out", "."]
        subprocess.run([sys.executable, "-m", "rbridge_trees", *audit], cwd=folder, check=True)
        picture = f"--screenshot={DOCS / 'images/audit-report.png'}"
        subprocess.run(["chromium", *CHROMIUM.split(), picture, "audit.html"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
    if "--pages" in sys.argv:
        photograph_audit()
