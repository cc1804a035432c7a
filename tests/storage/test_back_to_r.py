import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import r_reference
import rbridge_trees as rt
from r_reference import as_party, as_rpart, run_r
from tests.storage.samples import HERE
from tests.support import parity
from tests.support.random_cases import random_case

live_r = pytest.mark.live_r
CALLS = [
    ("species ~ island + day + size + male + log(bill_len)", {"cp": 0}),
    ("body_mass ~ species + sex + scale(bill_dep) + factor(year)", {"weights": "year"}),
    ("cbind(bill_len, flipper_len) ~ species + size", {}),
    ("Surv(body_mass, male) ~ species + bill_dep", {}),
    ("sex ~ bill_len", {"cp": 1}),
]


@live_r("rpart.plot")
@pytest.mark.parametrize(("formula", "options"), CALLS)
def test_r_predicts_prints_prunes_and_plots(formula, options, penguins, tmp_path):
    fit = rt.rpart(formula, penguins, seed=1, **options)
    r_reference.write_rds(fit, tmp_path / "fit.rds")
    code = """library(rpart); fit <- readRDS(path)
        pdf(NULL); rpart.plot::rpart.plot(fit, roundint = FALSE); dev.off()
        list(unname(predict(fit, d)), capture.output(fit), capture.output(prune(fit, 0.05)),
             capture.output(summary(fit)), unname(residuals(fit)))"""
    predicted, text, pruned, summary, residuals = run_r(code, path=str(tmp_path / "fit.rds"), d=penguins)
    assert_array_equal(predicted, fit.predict(penguins))
    assert text == str(fit).strip().splitlines()
    assert pruned == str(fit.prune(0.05)).strip().splitlines()
    assert "\n".join(summary).partition(" n=")[2].strip() == str(fit.summary()).partition(" n=")[2].strip()
    np.testing.assert_allclose(residuals, fit.residuals())
    assert rt.compare(rt.read_rds(tmp_path / "fit.rds"), fit, penguins).matches


@live_r
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(6))
def test_r_predicts_as_we_do_from_random_fits(seed):
    case = random_case("rpart", seed, 150)
    fit = parity.fit(rt, case)
    code = "library(rpart); unname(predict(fit, conformed(new, old), type = 'vector'))"
    predicted = run_r(code, fit=as_rpart(fit), new=case.newdata, old=case.data[case.newdata.columns])
    assert_array_equal(predicted, fit.predict(case.newdata, "vector"))


@live_r("partykit", "rpart.plot", "survival")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("formula", "options"), CALLS)
def test_an_rpart_fit_as_a_party(formula, options, penguins):
    fit, weights = rt.rpart(formula, penguins, **options), options.get("weights")
    code = """pdf(NULL); rpart.plot::rpart.plot(fit); dev.off()
        list(class(party), unname(predict(party, type = "node")))"""
    party, whole = as_party(fit, penguins, weights), as_rpart(fit, penguins, weights)
    classes, nodes = run_r(f"library(partykit); {code}", party=party, fit=whole)
    assert "constparty" in classes
    if fit.method != "poisson":  # partykit cannot print R's own either.
        assert "Fitted party:" in run_r("library(partykit); capture.output(party)", party=party)
    assert_array_equal(nodes, fit.where)


@live_r("partykit")
def test_a_party_has_the_rows_of_the_subset_that_reach_a_leaf(penguins):
    fit = rt.rpart(
        "body_mass ~ sex + species", penguins, subset=penguins["year"] < 2009, usesurrogate=0, xval=0
    )
    nodes = run_r("unname(partykit::predict.party(p, type = 'node'))", p=as_party(fit, penguins))
    in_leaves = fit.where[fit.frame["var"].to_numpy()[fit.where - 1] == "<leaf>"]
    assert len(in_leaves) < len(fit.where)
    assert_array_equal(nodes, in_leaves)


@live_r("partykit", "chaidr")
@pytest.mark.parametrize("formula", ["species ~ island + bill_len + size", "body_mass ~ sex + bill_dep"])
def test_a_chaid_party_is_chaidrs(formula, penguins):
    data = penguins.astype(dict.fromkeys(["species", "island", "sex"], "category"))
    freq = np.arange(len(data)) % 3
    party = r_reference.chaid_as_party(rt.chaid(formula, data, freq=freq), data, freq=freq)
    code = """library(partykit); library(chaidr)
        theirs <- chaid_as_party(chaid(as.formula(formula), d, freq = freq), d, freq = freq)
        lapply(list(party, theirs), function(p) capture.output(p, write.csv(p$data, row.names = FALSE)))"""
    ours, theirs = run_r(code, party=party, formula=formula, d=data, freq=freq)
    assert ours == theirs


@live_r("partykit")
def test_a_saved_chaid_fit_as_a_party(penguins):
    fit = rt.load(HERE / "format_1/chaid-factor.json")
    code = "library(partykit); pdf(NULL); plot(p); dev.off(); unname(predict(p, p$data, type = 'node'))"
    assert_array_equal(run_r(code, p=as_party(fit, penguins)), fit.predict(penguins, "node"))
    with pytest.raises(ValueError, match="does not hold the 344 rows"):
        as_party(fit, penguins.iloc[[0] * 344])


@live_r("rpart.plot")
@pytest.mark.filterwarnings("ignore::r_reference.RWarning")
def test_code_in_a_model_does_not_reach_r(penguins, tmp_path):
    fit = rt.load(HERE / "format_1/rpart-class.json")
    code = f"file.create('{tmp_path / 'ran'}')"
    response = replace(fit.terms.response, name=code, source=code)
    fit = replace(
        fit, call=f"rpart(data = {code})", terms=replace(fit.terms, formula=code, response=response)
    )
    run_r(
        "pdf(NULL); rpart.plot::rpart.plot(f); dev.off(); try(model.frame(f$terms, d), TRUE); 1",
        f=as_rpart(fit),
        d=penguins,
    )
    assert not (tmp_path / "ran").exists()


@live_r
def test_as_an_rpy2_object():
    code = f"""
import rbridge_trees as rt, r_reference
fit = r_reference.as_rpy2(rt.load({str(HERE / "format_1/rpart-class.json")!r}))
from rpy2.robjects import r
print(fit.rclass[0], r("function(fit) nrow(rpart::prune(fit, 1)$frame)")(fit)[0])"""
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert finished.stdout.split() == ["rpart", "1"], finished.stderr
