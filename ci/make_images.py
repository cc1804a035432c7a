"""Draw the manual's pictures into docs/images: `python ci/make_images.py`."""

from pathlib import Path

import pandas as pd

import rbridge_trees as rt
from rbridge_trees.pictures.style import to_svg

DOCS = Path(__file__).parents[1] / "docs"


def main() -> None:
    penguins = pd.read_csv(DOCS / "examples/penguins.csv")
    pictures = {
        "penguins-tree": to_svg(rt.plot, rt.rpart("species ~ .", penguins)),
        "penguins-chaid": to_svg(rt.plot, rt.chaid("body_mass ~ species + sex", penguins, min_child=30)),
        "penguins-cp": to_svg(rt.plotcp, rt.rpart("body_mass ~ .", penguins, cp=0.003, seed=1)),
    }
    for name, svg in pictures.items():
        (DOCS / f"images/{name}.svg").write_text(svg, encoding="utf-8")


if __name__ == "__main__":
    main()
