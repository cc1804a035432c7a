import shutil
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from rbridge_trees.cli import main

PENGUINS = Path(__file__).parents[2] / "docs" / "examples" / "penguins.csv"


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder of its own, which holds penguins.csv."""
    shutil.copy(PENGUINS, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def penguins():
    return pd.read_csv(PENGUINS)


@pytest.fixture
def command(capsys):
    def run(*arguments):
        capsys.readouterr()
        return Result(main(arguments), *capsys.readouterr())

    return run


@pytest.fixture
def output(command):
    """What a command prints, having checked that it succeeds in silence."""

    def run(*arguments):
        result = command(*arguments)
        assert (result.status, result.err) == (0, "")
        return result.out

    return run


@pytest.fixture
def refusal(command):
    """A command's error, having checked that it is one line with status 2."""

    def run(*arguments):
        result = command(*arguments)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
        assert result.err.startswith("rbridge-trees: error: ") and "TRACEBACK" not in result.err
        return result.err

    return run
