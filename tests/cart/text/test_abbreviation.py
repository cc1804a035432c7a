import numpy as np
import pytest

from r_reference import run_r
from rbridge_trees.cart.text.abbreviation import abbreviate


def test_vowels_go_first_and_names_stay_apart():
    names = ["Statisticians", "international business", "elephant", "elephants", "Van"]
    assert abbreviate(names, 4) == ["Stts", "intb", "elephnt", "elphnts", "Van"]


def test_names_that_differ_only_in_outer_spaces_end_the_search():
    assert abbreviate(["a", " a"], 2) == ["a", "a"]


@pytest.mark.live_r
def test_abbreviations_are_rs():
    rng = np.random.default_rng(0)
    letters = list("aeibcdstAEB  1_.éçÉ漢")
    groups = [["".join(rng.choice(letters, rng.integers(0, 14))) for _ in range(8)] for _ in range(500)]
    lengths = rng.integers(2, 9, len(groups)).tolist()
    code = "suppressWarnings(Map(function(x, n) unname(abbreviate(x, n)), groups, lengths))"
    assert list(map(abbreviate, groups, lengths)) == run_r(code, groups=groups, lengths=lengths)
