"""Audits against live R."""

import numpy as np
import pytest

import r_reference
import rbridge_trees as rt
from r_reference import run_r

pytestmark = pytest.mark.live_r


@pytest.mark.parametrize(
    ("formula", "arguments"),
    [
        ("species ~ .", {"na_action": "na_omit"}),
        ("body_mass ~ log(bill_len) + factor(year) + I(bill_dep > 17) + sex", {"weights": "year"}),
        ("cbind(bill_len, year) ~ island + flipper_len", {"cp": 0.001}),
        ("sex ~ . - island", {"subset": np.arange(50, 300), "maxcompete": 0}),
        ("species ~ .", {"cp": 1}),
    ],
)
def test_rpart_matches(penguins, formula, arguments):
    result = rt.audit(formula, penguins, holdout=penguins.dropna()[::3], **arguments)
    sections = {section["name"]: section for section in result.facts["comparison"]["sections"]}
    assert result.matches and not result.facts["verdict"]["not_compared"], result
    assert all(
        sections[f"predictions on {rows} rows"]["compared"] for rows in ("training", "probe", "holdout")
    )
    assert {"R", "rpart", "rpy2", "numpy"} <= result.facts["provenance"]["versions"].keys()


@pytest.mark.live_r("chaidr")
@pytest.mark.parametrize("formula", ["species ~ .", "body_mass ~ log(bill_len) + sex"])
def test_chaid_matches(penguins, formula):
    result = rt.audit(formula, penguins, engine="chaid", min_parent=40, min_child=15)
    assert result.matches and result.facts["model"]["leaves"] > 2


@pytest.mark.live_r("ggplot2")
def test_the_split_that_shuffling_changes_in_r_is_flagged():
    diamonds = run_r("as.data.frame(ggplot2::diamonds[1:8000, ])")
    first = r_reference.rpart("log(price) ~ .", diamonds, xval=0).frame["var"]
    changed = set()
    for seed in range(6):
        other = r_reference.rpart("log(price) ~ .", diamonds.sample(frac=1, random_state=seed), xval=0)
        changed |= {(node, name) for node, name in other.frame["var"].items() if name != first[node]}
    ties = rt.audit("log(price) ~ .", diamonds).facts["fragility"]["ties"]["described"]
    assert (
        changed and {(tie["node"], rival["variable"]) for tie in ties for rival in tie["rivals"]} == changed
    )


def test_a_fault_of_rs_that_changes_the_tree_is_named_as_the_cause():
    result = rt.audit("mpg ~ .", run_r("mtcars"), minsplit=1)
    assert not result.matches and "minbucket is 0" in result.facts["verdict"]["likely_cause"]["explanation"]


def test_without_r_the_error_names_the_way_out(penguins, monkeypatch):
    def absent(*arguments, **options):
        raise r_reference.RUnavailable("R is not installed.")

    monkeypatch.setattr(r_reference, "rpart", absent)
    with pytest.raises(ImportError, match="--r-model"):
        rt.audit("species ~ .", penguins)
