"""Each row of the migration page's tables gives the same result in R and in Python."""

import contextlib
import io
import re
from pathlib import Path

import numpy as np
import pytest

from r_reference import run_r
from rbridge_trees import RpartFit

ROOT = Path(__file__).parents[1]
RPART, CHAIDR = (ROOT / "docs/migration.md").read_text(encoding="utf-8").split("\n## chaidr\n")
ROW = re.compile(r"^\| `([^`]+)` \| `([^`]+)` \|$", re.MULTILINE)
THE_CALL = re.compile(r"^rpart\(.*\n(    .*\n)*", re.MULTILINE)

R_RESULTS = r"""
pdf(NULL)
shown <- function(output) paste(c(capture.output(invisible(output)), ""), collapse = "\n")
script <- shown(eval(parse(text = script)))
results <- lapply(cells, function(cell) {
  printed <- shown(value <- eval(parse(text = cell)))
  if (inherits(value, "rpart") && !nzchar(printed)) printed <- shown(print(value))
  if (nzchar(printed)) printed else I(if (is.factor(value)) as.character(value) else c(t(value)))
})
dev.off()
list(script = script, results = results)
"""


def blocks(language, text):
    return "\n".join(re.findall(f"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE))


def result_of(code, namespace):
    """What the code prints or, if nothing, its value as a flat array."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        value = eval(code, namespace)
        if isinstance(value, RpartFit):
            print(value)
    return output.getvalue() or np.ravel(value)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("page", "section"),
    [
        pytest.param(
            RPART, RPART.partition("## Fitting")[2], id="rpart", marks=pytest.mark.live_r("survival")
        ),
        pytest.param(RPART + CHAIDR, CHAIDR, id="chaidr", marks=pytest.mark.live_r("chaidr")),
    ],
)
def test_both_sides_agree(page, section, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    rows, namespace = ROW.findall(section), {}
    assert len(rows) == section.count("\n| `") > 0
    theirs = run_r(R_RESULTS, script=blocks("r", page), cells=[r_code for r_code, _ in rows])
    exec(blocks("python", page), namespace)
    assert THE_CALL.sub("", capsys.readouterr().out) == THE_CALL.sub("", theirs["script"])
    for (_, code), expected in zip(rows, theirs["results"], strict=True):
        result = result_of(code, namespace)
        if isinstance(expected, str):
            assert THE_CALL.sub("", result) == THE_CALL.sub("", expected), code
        elif isinstance(expected, list):
            assert result.tolist() == expected, code
        else:
            np.testing.assert_allclose(result, expected, rtol=1e-9, err_msg=code)
