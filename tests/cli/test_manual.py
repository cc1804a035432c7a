import shlex
import shutil
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_manuals_commands_run(output, folder):
    shutil.copytree(DOCS / "examples", folder / "docs" / "examples")
    lines = (DOCS / "command.md").read_text(encoding="utf-8").splitlines()
    printed = [output(*shlex.split(line)[1:]) for line in lines if line.startswith("rbridge-trees ")]
    assert "Classification tree" in printed[0]
    assert (folder / "scored.csv").read_text().count("\n") == 345
