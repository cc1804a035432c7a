"""The manual names everything public, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

import r_reference
import rbridge_trees
from rbridge_trees import estimators

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("package", [rbridge_trees, estimators, r_reference], ids=lambda it: it.__name__)
def test_the_reference_lists_every_public_name(package):
    sections = (ROOT / "docs/reference.md").read_text(encoding="utf-8").split("\n## ")
    (section,) = (text for text in sections if text.startswith(package.__name__ + "\n"))
    assert set(package.__all__) <= set(re.findall(r"`(\w+)`", section))


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda it: it.name
)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]
