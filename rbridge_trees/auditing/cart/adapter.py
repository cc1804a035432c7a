"""An rpart fit under audit."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ...cart.control import rpart_control
from ...cart.faults import ProbabilityWarning
from ...cart.fit import RpartFit
from ...cart.fitting import rpart
from ...cart.methods.classes import ClassResponse
from ...cart.model import LEAF
from ...cart.problem import Problem, prepare
from ...cart.pruning import snip_rpart
from ...cart.records import NO_CHILD
from ...cart.steps import assemble, grow
from ...comparison.comparing import compare
from ...comparison.ledger import Ledger, of_rows
from ...comparison.report import Difference
from ...comparison.tolerances import AMOUNT, CUT, RATIO
from ...storage.calls import call_arguments
from ...tables.wording import describe
from ...tree import Node, view
from ..provenance import option, per_row_summary
from ..recovery import fit_call, recover
from ..subject import RECORD, TIE, Call, Facts, Positions, Rival, Subject, relative_gap
from . import faults
from .rivals import Split, classes_tie, split_text, surrogates_tie, tied_competitors, tied_cuts, ties_with_cp
from .side import RpartSide

_COMPETITORS = 4  # The fewest among which a rival is sought.


class RpartSubject(Subject[RpartFit]):
    engine, side = "rpart", RpartSide

    def __init__(self, call: Call, saved: RpartFit | None, seed: int | None) -> None:
        super().__init__(call, saved, saved.seed if saved and seed is None else seed)
        self.call.arguments |= {"seed": self.seed, "y": True}
        self._why_no_folds: str | None = None

    def _recovered_call(self, given: Call, saved: RpartFit) -> Call:
        written = call_arguments(saved.call)
        has_unknown_cost = written.get("cost", "NULL") != "NULL" and saved.cost is None
        code = {"cost": written["cost"]} if has_unknown_cost else {}
        code |= {"na_action": written["na.action"]} if "na.action" in written else {}
        # The formula stays as written, since its `- x` bears on which rows are dropped.
        call = recover(given, saved, saved.terms.formula, {"parms": saved.parms, "cost": saved.cost}, code)
        folds = saved.control.xval
        if isinstance(folds, tuple) and call.table.n_rows > len(folds) + saved.n_dropped:
            call.arguments["control"] |= {} if "subset" in call.arguments else {"xval": 0}  # Not their rows.
        return call

    def _grow(self) -> RpartFit:
        with warnings.catch_warnings(action="ignore", category=ProbabilityWarning):  # The report says it.
            fit = fit_call(rpart, self.call, self.saved, by_class="parms")
        return self._cut_back_like(self.saved, fit) if self.saved else fit

    def _cut_back_like(self, saved: RpartFit, whole: RpartFit) -> RpartFit:
        """The refit after the `prune` and `snip.rpart` that the saved model has had. It notes them."""
        fit, theirs, cp = whole, saved.structure.nodes, float(saved.cp_rows[-1, 0])
        # prune() writes its cp into the table's last row, where a whole tree has the control's.
        if len(theirs) < len(whole.structure.nodes) and cp - whole.control.cp > RATIO.relative * abs(cp):
            # R's complexities may lie a rounding below ours.
            prunings = (whole.prune(at) for at in (cp, cp + RATIO.absolute * abs(cp)))
            fit = min(prunings, key=lambda pruned: abs(len(pruned.structure.nodes) - len(theirs)))
            if fit is not whole:
                self.repeated["pruned_at_cp"] = cp

        # snip.rpart leaves the cp table alone, so the table still counts splits that the tree has lost.
        ours, is_leaf = fit.structure.nodes, theirs["left"] == NO_CHILD
        tossed = np.intersect1d(ours["number"][ours["left"] != NO_CHILD], theirs["number"][is_leaf])
        if len(tossed) and saved.cp_rows[-1, 1] > np.count_nonzero(~is_leaf):
            fit, self.repeated["snipped_nodes"] = snip_rpart(fit, tossed), tossed.tolist()
            if saved.snipped_importance is None:  # A later prune() works the importance out afresh.
                fit = replace(fit, snipped_importance=None)
        return fit

    @cached_property
    def _problem(self) -> Problem:
        given, fit = self.call.arguments, self.fit
        return prepare(self.frame, fit.method, given.get("parms"), fit.cost, "na_pass", given.get("n_jobs"))

    def regrown(self, rows: Positions | None, r_probabilities: bool = False, **changes: Any) -> RpartFit:
        growth = grow(self._problem, rows, replace(self.fit.control, xval=0, **changes))
        return assemble(growth, y=False, r_probabilities=r_probabilities)

    def cut_back(self, fit: RpartFit) -> RpartFit:
        return fit.prune(self.repeated["pruned_at_cp"]) if "pruned_at_cp" in self.repeated else fit

    @cached_property
    def _in_both_conventions(self) -> list[RpartFit]:
        """The fit with the right probabilities, and then with R's. Empty where the two agree."""
        response, structure = self._problem.response, self.fit.structure
        if not (isinstance(response, ClassResponse) and response.has_light_class()):
            return []
        fits = []
        for whole in (self.regrown(None, r_probabilities).structure for r_probabilities in (False, True)):
            kept = np.isin(whole.nodes["number"], structure.nodes["number"])
            fits.append(replace(self.fit, structure=structure._replace(values=whole.values[kept])))
        return [] if _same_at_root(*fits) else fits

    def fit_as_in_r(self) -> RpartFit:
        if not self._in_both_conventions:
            return self.fit
        right, rs = self._in_both_conventions
        return right if self.saved and _same_at_root(right, self.saved) else rs  # `save` may hold either.

    def r_faults(self, classes: tuple[str, ...]) -> Iterator[Facts]:
        if self._in_both_conventions:
            right, rs = self._in_both_conventions
            yield faults.light_class(right, rs, shows_rs=_same_at_root(rs, self.fit))
        yield from faults.r_faults(self, classes)

    def split_variables(self, fit: RpartFit) -> list[str | None]:
        nodes, _, splits, _ = fit.structure
        firsts, variables = nodes[["left", "first_split"]].tolist(), fit.terms.predictors
        return [None if left == NO_CHILD else variables[splits["variable"][at]].name for left, at in firsts]

    def tied_rivals(self) -> Iterator[Rival[RpartFit]]:
        fit, inner = self.fit, [node for node in self.tree.nodes if node.split]
        for node in inner:
            yield from (split.as_rival(fit, node, gap) for split, gap in self._competitors.get(node.id, ()))
        for node in inner:
            cuts = tied_cuts(self, self._problem.response, node, Split.at(fit, node.position))
            yield from (split.as_rival(fit, node, gap) for split, gap in cuts)

    @cached_property
    def _competitors(self) -> dict[int, list[tuple[Split, float]]]:
        """By node number, those that tie with the primary split."""
        is_short = self.fit.control.maxcompete < _COMPETITORS
        return tied_competitors(self.regrown(None, maxcompete=_COMPETITORS) if is_short else self.fit)

    def as_rival(self, node: Node, fit: RpartFit, position: int) -> Rival[RpartFit]:
        return Split.at(fit, position).as_rival(self.fit, node, None)

    def split_in_words(self, fit: RpartFit, position: int) -> str:
        """By its left branch, as R prints it. A view of the node and its children is enough for that."""
        nodes, values, _, _ = fit.structure
        family = [position, nodes["left"][position], nodes["right"][position]]
        stump = nodes[family]
        stump["left"], stump["right"] = (1, NO_CHILD, NO_CHILD), (2, NO_CHILD, NO_CHILD)
        tree = view(replace(fit, structure=fit.structure._replace(nodes=stump, values=values[family])))
        return describe(tree.conditions(tree.nodes[1])[0])

    def tables_beside(self, theirs: RpartFit, most_rows: int) -> Facts:
        tables = {"python": self.fit.cptable, "r": theirs.cptable}
        return {
            "cp_table": {side: table.head(most_rows).to_dict("records") for side, table in tables.items()},
            "cp_rows_in_all": max(map(len, tables.values())),
        }

    def is_tie(self, first: Difference, theirs: RpartFit) -> bool:
        if first.field == "yval":
            return classes_tie(self.fit, first)
        if first.field == "var" and LEAF in (first.a, first.b):
            cp = self.repeated.get("pruned_at_cp", self.fit.control.cp)
            return ties_with_cp(self.fit, theirs, first, cp)
        both = [_splits_at(fit, first.node or 0) for fit in (self.fit, theirs)]
        is_of_a_choice = first.field.startswith(("var", "cut", "direction", "side of"))
        if not (all(both) and is_of_a_choice):
            return False
        ours, rs = (
            side["surrogates"] if first.section == "surrogates" else [side, *side["competitors"]]
            for side in both
        )
        parted = (at for at, (a, b) in enumerate(zip(ours, rs, strict=False)) if a["split"] != b["split"])
        rank = next(parted, None)
        if rank is None or relative_gap(ours[rank]["score"], rs[rank]["score"]) > TIE:
            return False
        node = next(node for node in self.tree.nodes if node.id == first.node)
        sizes = [[fit.frame["n"].get(2 * node.id + side) for side in (0, 1)] for fit in (self.fit, theirs)]
        if self.saved is None or sizes[0] != sizes[1]:
            return True
        # An edit of the file leaves scores and sizes alone too. So R's split must earn its score here.
        if first.section == "surrogates":
            return surrogates_tie(self, theirs, node, rank)
        equals = [at for at, own in enumerate(ours) if relative_gap(own["score"], rs[rank]["score"]) <= TIE]
        best = [Split.at(self.fit, node.position, at) for at in equals]
        best += [split for split, _ in self._competitors.get(node.id, ()) if rank == 0]
        cuts = [cut for split in best for cut, _ in tied_cuts(self, self._problem.response, node, split)]
        return rs[rank]["split"] in (split.as_text(self.fit) for split in best + cuts)

    def compare_rows(self, ledger: Ledger, saved: RpartFit) -> None:
        ours, theirs, root = self.fit.training_rows("An audit"), saved.training, saved.structure.nodes[0]
        if not ledger.check_one(RECORD, "number of rows", len(ours.index), int(root["n"])):
            return
        origin, routed = self.call.origin, saved if theirs else self.fit
        places = of_rows(ours.index, routed.structure.nodes["number"][(theirs or ours).where])
        if ours.y is not None and theirs and theirs.y is not None and ours.y.shape == theirs.y.shape:
            ledger.check(RECORD, "training response", ours.y, theirs.y, places, AMOUNT)
        weights = theirs.weights if theirs and origin.weights is None else origin.weights
        if weights is not None and ours.weights is not None and not self.call.has_files_weights:
            ledger.check(RECORD, "training weight", ours.weights, weights, places, AMOUNT)
        for name, values in self.columns.items():
            if name in origin.values:
                ledger.check(RECORD, f"training value of {name}", values, origin.values[name], places, CUT)

    def columns_scored_otherwise(self, saved: RpartFit) -> list[str]:
        """Down from the root, nodes hold the same rows for as long as their splits agree."""
        found: dict[str, None] = {}
        listed, waiting = [_scores(fit) for fit in (self.fit, saved)], [1]
        for number in waiting:
            a, b = (scores.get(number) for scores in listed)
            if not (a and b):
                continue
            # A predictor that one side does not list scored no more than the last that it does.
            moved = [name for name in a if name in b and not np.allclose(a[name], b[name], TIE, 0)]
            for own, other in ((a, b), (b, a)):
                least = min(score for score, _ in other.values())
                moved += [name for name in own if name not in other and own[name][0] > least * (1 + TIE)]
            if moved:
                # Where every score moves, the rows or their responses differ, and no predictor is to blame.
                found |= dict.fromkeys(moved) if a.keys() & b.keys() - set(moved) else {}
            else:
                waiting += [2 * number, 2 * number + 1]
        return list(found)

    def why_no_xerror(self) -> str | None:
        if not (self.saved and _drew_folds(self.saved)) or self.call.is_watched:
            return None
        if "xval = xval" in self.saved.call and self.saved.training is None:  # As `save` writes it.
            return "the file does not hold the folds that it was given"
        if not self.seed_is_known:
            return "the file does not record its seed, and none was given"
        return self._why_no_folds

    def find_folds(self, shuffles: Iterator[Positions], follows_draws: bool) -> None:
        saved, control, given = self.saved, self.fit.control, self.call.arguments["control"]
        if not saved or not _drew_folds(saved) or self.why_no_xerror() or _same_xerror(self.fit, saved):
            return
        if isinstance(control.xval, int) and control.xval and compare(self.fit, saved, xerror=False):
            for shuffle in shuffles:
                self.call.arguments["control"] = {**given, "xval": shuffle % control.xval + 1}
                fit, self.call.arguments["control"] = self._grow(), given
                if _same_xerror(fit, saved):
                    self.fit = replace(fit, control=control)
                    return
        self._why_no_folds = f"no folds that were tried from seed {self.seed} give the file's figures"
        if not (follows_draws or self.call.origin.wrapper):
            self.doubts.append(
                f"The tree agrees, but seed {self.seed} does not give the file's xerror. R may have had "
                "another seed, or drawn other random numbers before the fit, or these figures may have "
                "changed since. Leave out the seed to audit all but xerror."
            )

    def charts(self) -> dict[str, str]:
        from ...pictures.charts import plotcp
        from ...pictures.style import to_svg

        is_validated = len(self.fit.cp_rows) > 1 and "xerror" in self.fit.cptable
        return {"cp": to_svg(plotcp, self.fit)} if is_validated else {}

    def options(self) -> Iterator[Facts]:
        fit, given, table, response = self.fit, self.call.arguments, self.call.table, self.offered.response
        natural = "class" if response[0].has_levels else "poisson" if len(response) > 1 else "anova"
        yield option("method", fit.method, "exp" if self.offered.response_form == "surv" else natural)
        usual = dict(rpart_control(fit.control.minsplit)) | {"minsplit": rpart_control().minsplit}
        for name, default in usual.items():
            value = fit.control[name]
            yield option(name, per_row_summary(value, table) if isinstance(value, tuple) else value, default)
        if (parms := fit.parms) and fit.method == "class":
            weights, prior, loss = fit.class_values.weights[0], parms["prior"], parms["loss"]
            yield option("split", ("gini", "information")[parms["split"] - 1], "gini")
            shares = weights / weights.sum()
            yield option("prior", prior, "the classes' shares", np.allclose(prior, shares, 1e-12, 0))
            yield option("loss", loss, "1 for each error", np.array_equal(loss, 1 - np.eye(len(loss))))
        elif parms:
            yield option("shrink", parms["shrink"], 2 - parms["method"])
            yield option("rate error", ("deviance", "sqrt")[parms["method"] - 1], "deviance")
        yield option("cost", fit.cost, None)
        action = given.get("na_action") or "na_rpart"
        yield option("na_action", getattr(action, "__name__", action).replace(".", "_"), "na_rpart")
        for name in ("weights", "subset"):
            yield option(name, per_row_summary(given.get(name), table), None)


def _drew_folds(fit: RpartFit) -> bool:
    return "xerror" in fit.cptable and isinstance(fit.control.xval, int)


def _same_xerror(a: RpartFit, b: RpartFit) -> bool:
    section = compare(a, b).sections["xerror"]
    return not (section.differing or section.not_compared)


def _same_at_root(a: RpartFit, b: RpartFit) -> bool:
    """Whether the probabilities agree. R's fault scales a class alike in every node, so the root tells."""
    if a.method != b.method or a.probabilities.shape[1] != b.probabilities.shape[1]:
        return False
    return np.allclose(a.probabilities[0], b.probabilities[0], 1e-12, 0)


def _splits_at(fit: RpartFit, number: int) -> Facts:
    """A node's split, competitors and surrogates, each as its `split_text`. Empty unless the node splits."""
    side = RpartSide(fit, lambda variable: variable)
    return side.split(side.ids.index(number), split_text) if number in side.ids else {}


def _scores(fit: RpartFit) -> dict[int, dict[str, tuple[float, int]]]:
    """By node and predictor, the improvement and the rows of the primary split and its competitors."""
    nodes, _, splits, _ = fit.structure
    inner, names = nodes[nodes["left"] != NO_CHILD], [variable.name for variable in fit.terms.predictors]
    rows = splits[["variable", "improve", "count"]].tolist()
    return {
        number: {names[at]: (score, count) for at, score, count in rows[first : first + 1 + ncompete]}
        for number, first, ncompete in inner[["number", "first_split", "ncompete"]].tolist()
    }
