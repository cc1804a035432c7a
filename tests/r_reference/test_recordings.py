"""The test suite's own access to R, tried on a suite of one file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SUITE = """
import os, pytest

def test_answer(r_answers):
    kept = r_answers("keep(x)", x=[1, None, float(os.environ["LAST"])])
    assert r_answers("sum(kept, na.rm = TRUE)", kept=kept) == 3

@pytest.mark.live_r("absent.package")
def test_live():
    assert False
"""


@pytest.mark.live_r
def test_answers_are_recorded_replayed_and_never_skipped(tmp_path):
    (tmp_path / "test_suite.py").write_text(SUITE)

    def run(*options, **environment):
        environment = os.environ | {"PYTHONPATH": str(ROOT), "CI": "", "LAST": "2"} | environment
        environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", *options]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True).stdout

    assert "1 tests ran on live R" in run("--record-r")
    without_r = run(R_HOME=str(tmp_path))
    assert "1 tests ran on answers RECORDED from R" in without_r
    assert "1 tests SKIPPED for lack of R" in without_r
    assert "1 passed, 1 skipped" in without_r
    changed_in_ci = run(R_HOME=str(tmp_path), LAST="5", CI="true")
    assert "No answer is recorded" in changed_in_ci
    assert "R is not installed, and under CI=true it must be" in changed_in_ci
    assert "1 failed, 1 error" in changed_in_ci
