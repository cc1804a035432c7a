from dataclasses import replace

import numpy as np
import pytest

import rbridge_trees as rt
from rbridge_trees.pictures.style import new_axes, to_svg
from tests.support.pictures import awkward_tree, drawn, penguin_tree, penguins, texts


def ticks(axis):
    return [label.get_text() for label in axis.get_ticklabels()]


def test_plotcp():
    fit = penguin_tree("body_mass")
    ax = drawn(rt.plotcp, fit)
    curve, line = ax.lines
    assert list(curve.get_ydata()) == list(fit.cptable["xerror"])
    assert line.get_ydata()[0] == fit.cptable[["xerror", "xstd"]].iloc[-1].sum()
    assert ticks(ax.xaxis) == ["Inf", "0.25", "0.087", "0.029"]
    assert ticks(ax.child_axes[0].xaxis) == ["1", "2", "3", "4"]
    assert ticks(drawn(rt.plotcp, fit, upper="splits").child_axes[0].xaxis) == ["0", "1", "2", "3"]
    bare = drawn(rt.plotcp, fit, minline=False, upper="none")
    assert (len(bare.lines), bare.child_axes) == (1, [])


def test_corrected_errors_are_drawn_and_named():
    fit = penguin_tree("body_mass")
    fit = replace(fit, corrected_xerror=fit.cp_rows[:, 3:] / 2)
    for ax in (drawn(rt.plotcp, fit), drawn(rt.plot_rsq, fit)[1]):
        assert list(ax.lines[0].get_ydata()) == list(fit.cptable["xerror"] / 2)
        assert ax.get_ylabel().endswith("(corrected)")


def test_rsq_and_meanvar_draw_the_numbers_that_they_return(capsys):
    fit, ax = penguin_tree("body_mass"), new_axes(None, pyplot=False)
    figure = ax.figure
    table = rt.rsq_rpart(fit, ax=ax)
    assert "Root node error" in capsys.readouterr().out
    assert [list(line.get_ydata()) for line in figure.axes[0].lines] == table.iloc[:, 1:3].T.values.tolist()

    ax = new_axes(None, pyplot=False)
    table = rt.meanvar(fit, log="xy", ax=ax)
    assert np.array_equal(ax.lines[0].get_xydata(), table[["x", "y"]])
    assert (texts(ax), ax.get_yscale()) == (["4", "5", "6", "7"], "log")


def test_importance():
    importance = penguin_tree().variable_importance
    ax = drawn(rt.plot_importance, penguin_tree(), top=3)
    assert ticks(ax.yaxis) == list(importance.index[:3])
    assert [bar.get_width() for bar in ax.patches] == pytest.approx(
        list(100 * importance / importance.sum())[:3]
    )
    assert "top 3 of 5" in ax.get_xlabel()
    (label,) = drawn(rt.plot_importance, awkward_tree("chaid")).get_yticklabels()
    assert (label.get_text(), label.get_parse_math()) == ("$x$ & <y>", False)


def test_gains_and_lift():
    gains = rt.gains(penguin_tree("sex"))
    ax = drawn(rt.plot, gains)
    assert np.array_equal(ax.lines[0].get_xydata()[1:], gains.table[["cum_pct_n", "cum_pct_resp"]])
    assert texts(ax) == [str(node) for node in gains.table["node"]]
    rt.gains(penguin_tree("sex"), penguins().dropna()[::2]).plot(ax=ax)
    assert texts(ax.get_legend()) == ["training rows", "random", "new rows"]
    assert list(drawn(gains.plot, "lift").lines[0].get_ydata()) == list(gains.table["cum_lift"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", [rt.plotcp, rt.plot_rsq, rt.plot_meanvar, rt.plot_importance])
def test_charts_of_a_root(draw):
    assert to_svg(draw, rt.prune(penguin_tree("body_mass"), cp=1)).startswith("<svg")


def test_charts_refuse_what_they_cannot_draw():
    with pytest.raises(ValueError, match=r"plotcp\(\) needs cross-validation"):
        rt.plotcp(rt.rpart("sex ~ .", penguins(), xval=0))
    with pytest.raises(TypeError, match="plotcp"):
        rt.plotcp(awkward_tree("chaid"))
    with pytest.raises(ValueError, match="total of the response in these rows is not positive"):
        rt.gains(rt.rpart("I(-body_mass) ~ .", penguins())).plot()
