"""chaidr's `print` and `summary`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..rlang.arithmetic.sums import extended_sum
from ..rlang.text.formats import Text, as_character, format_g, format_number, r_round
from .labels import date_label, group_label
from .model import ChaidModel
from .records import Competitor, Node, Split

STATISTIC_NAMES = {"factor": "chi2", "ordinal": "H2", "numeric": "F"}
_RESPONSE_TYPES = {"factor": "categorical", "ordinal": "ordinal categorical", "numeric": "continuous"}


def format_tree(fit: ChaidModel) -> str:
    dropped = f", dropped: {fit.n_dropped} rows" if fit.n_dropped else ""
    lines = [
        f'CHAID decision tree (method = "{fit.method}")',
        f"Response: {fit.response.name} ({_RESPONSE_TYPES[fit.response.type]}) ",
        f"Valid cases: {format_number(fit.nodes[0].Nf)} (data: {fit.n} rows{dropped}) ",
        "",
    ]
    conditions = {1: "root"}
    for node in fit.nodes:
        line = f"{'  ' * node.depth}[{node.id}] {conditions[node.id]}: {_outcome(fit, node)}, n={node.Nf:.0f}"
        if split := node.split:
            line += f" | split: {split.var} {_test(fit, split)}"
            line += " [forced]" * (node.id == 1 and fit.steering.first_variable is not None)
            predictor, kind = fit.predictors[split.var], fit.terms.predictors[split.var_index - 1].kind
            for child, group in zip(split.children, split.groups, strict=True):
                conditions[child] = f"{split.var} in {{{group_label(predictor, group, kind)}}}"
        elif node.parent:
            line += " *"
        lines.append(line)
    return "\n".join(lines)


def summary(fit: ChaidModel) -> Text:
    control = fit.control
    settings = {
        "alpha_merge": format_number(control.alpha_merge),
        "alpha_split": format_number(control.alpha_split),
        "bonferroni": str(control.bonferroni).upper(),
        "adjust_across": control.adjust_across,
        "max_depth": control.max_depth,
        "min_parent": format_number(control.min_parent),
        "min_child": format_number(control.min_child),
        "n_bins": control.n_bins,
    }
    if fit.response.type == "numeric":
        measure = "(weighted mean of within-node variance)"
    else:
        measure = "(misclassification rate) " if fit.costs is None else "(expected misclassification cost) "
    reasons = Counter(node.terminal_reason for node in fit.nodes if node.terminal_reason)
    lines = [
        format_tree(fit),
        "",
        "Settings: " + ", ".join(f"{name}={value}" for name, value in settings.items()),
        *_steering_lines(fit),
        "",
        f"Risk estimate (training data): {format_number(r_round(risk(fit), 4))} {measure}",
        *risk_lines(fit),
        "",
        f"Terminal nodes: {reasons.total()} ",
        "Stopping reasons:",
        *(f"  {reason}: {count}" for reason, count in sorted(reasons.items())),
        *competitor_lines(fit),
    ]
    return Text("\n".join(lines))


def _steering_lines(fit: ChaidModel) -> Iterator[str]:
    if fit.steering.first_variable is not None:
        yield f"Forced first variable: {fit.steering.first_variable}"
    kinds = {variable.name: variable.kind for variable in fit.terms.predictors}
    for name, bins in fit.steering.bins:
        if isinstance(bins, int):
            yield f"Bins of {name}: {bins}"
        else:
            breaks = (date_label(kinds[name], value) or as_character(value) for value in bins)
            yield f"Breaks of {name}: {', '.join(breaks)}"


def risk_lines(fit: ChaidModel) -> Iterator[str]:
    """A cross-validated fit's two risks, after a blank line."""
    if risks := fit.risks:
        by_class = "misclassification rate" if fit.costs is None else "expected misclassification cost"
        yield from ("", f"Risk ({by_class if fit.response.levels else 'mean squared error'}):")
        names = ("resubstitution", f"cross-validation, {risks.folds} folds")
        for name, found in zip(names, (risks.resubstitution, risks.cross_validation), strict=True):
            yield f"  {name}: {format_g(found.estimate, 4)} (std. error {format_g(found.std_err, 3)})"


def competitor_lines(fit: ChaidModel) -> Iterator[str]:
    """Each node's runners-up, if any has some, after a blank line."""
    if nodes := [node for node in fit.nodes if node.competitors]:
        yield from ("", "Runner-up predictors:")
    for node in nodes:
        outcome = f"split: {node.split.var} {_test(fit, node.split)}" if node.split else node.terminal_reason
        yield f"  [{node.id}] {outcome}"
        yield from (f"    {one.var} {_figures(fit, one)}, {one.n_groups} groups" for one in node.competitors)


def risk(fit: ChaidModel) -> float:
    """The leaves' error rate, expected cost or mean variance on the training rows."""
    leaves = (node for node in fit.nodes if node.split is None)
    return extended_sum([leaf.W / fit.nodes[0].W * _mean_loss(fit, leaf) for leaf in leaves])


def _mean_loss(fit: ChaidModel, node: Node) -> float:
    if fit.response.levels is None:
        return node.dist[1] ** 2
    predicted, total = fit.response.levels.index(str(node.prediction)), extended_sum(node.dist)
    if fit.costs is None:
        return 1 - node.dist[predicted] / total
    parts = zip(node.dist, fit.costs, strict=True)
    return extended_sum([weight / total * costs[predicted] for weight, costs in parts if weight])


def _outcome(fit: ChaidModel, node: Node) -> str:
    if fit.response.levels is None:
        return f"mean={format_g(node.dist[0], 4)}, sd={format_g(node.dist[1], 4)}"
    share = node.dist[fit.response.levels.index(str(node.prediction))] / extended_sum(node.dist)
    return f"{node.prediction} ({100 * share:.1f}%)"


def _figures(fit: ChaidModel, test: Split | Competitor) -> str:
    statistic = f"{STATISTIC_NAMES[fit.response.type]}={format_g(test.statistic, 4)}"
    return f"(adj.p={format_g(test.p_adj, 3)}, {statistic}, B={format_g(test.B, 6)})"


def _test(fit: ChaidModel, split: Split) -> str:
    text = _figures(fit, split)
    if fit.control.adjust_across == "none":
        return text
    return f"{text} [{fit.control.adjust_across}: final.p={format_g(split.p_final, 3)}, m={split.n_family}]"
