"""The Python examples in README.md and docs/*.md run, and print what the page says that they print.

A page's `python` blocks run in order, in one namespace, in a scratch folder that holds docs/examples.
A `text` block straight after one is its output; there a line `...` stands for any lines.
On the line before a block, `<!-- not run -->` skips it, and `<!-- needs R -->` or `<!-- needs R: caret -->`
leaves it and the page's later blocks to a test on live R.
"""

import re
import shutil
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^(?:<!-- (?P<note>[^\n]*?) -->\n+)?```python\n(?P<code>.*?)^```$(?:\n+```text\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)


class Example(NamedTuple):
    line: int
    code: str
    output: str | None
    note: str


def examples_in(text):
    found = [
        Example(text.count("\n", 0, block.start("code")), block["code"], block["output"], block["note"] or "")
        for block in BLOCK.finditer(text)
    ]
    return [example for example in found if example.note != "not run"]


def runs():
    """For each page, a run of the examples that need no R and, if there are others, a run of all."""
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        examples = examples_in(page.read_text(encoding="utf-8"))
        needing_r = [example for example in examples if example.note.startswith("needs R")]
        if plain := examples[: examples.index(needing_r[0])] if needing_r else examples:
            yield pytest.param(page, plain, id=page.name)
        if needing_r:
            packages = re.findall(
                r"[\w.]+", " ".join(example.note.partition(":")[2] for example in needing_r)
            )
            yield pytest.param(page, examples, id=f"{page.name} with R", marks=pytest.mark.live_r(*packages))


def shows(printed, expected):
    printed, expected = (
        "\n".join(map(str.rstrip, text.splitlines())).strip("\n") for text in (printed, expected)
    )
    lines = ["(?:.*\n)*" if line == "..." else re.escape(line) + "\n" for line in expected.split("\n")]
    return re.fullmatch("".join(lines), printed + "\n") is not None


@pytest.mark.parametrize(("page", "examples"), list(runs()))
def test_examples(page, examples, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "docs/examples", tmp_path / "docs/examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "__main__"}
    for example in examples:
        # Blank lines in front make a traceback point at the page's own line.
        exec(compile("\n" * example.line + example.code, page, "exec"), namespace)
        printed = capsys.readouterr().out
        if example.output is not None:
            assert shows(printed, example.output), f"{page.name}:{example.line} prints instead:\n{printed}"


def test_blocks_are_found_with_their_notes_and_output():
    page = "<!-- not run -->\n```python\na\n```\n<!-- needs R -->\n```python\nb\n```\n\n```text\nc\n```\n"
    assert examples_in(page) == [Example(6, "b\n", "c\n", "needs R")]


def test_other_output_is_noticed():
    assert shows("\na \nb\nc\n", "a\n...\n")
    assert not shows("a\nb\n", "a\n")
    assert not shows("a\nb\n", "...\nc\n")
