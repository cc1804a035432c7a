import json
import subprocess
import sys

import pytest

from tests.storage.samples import HERE


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no resource limits")
def test_altered_files_are_refused_or_work():
    command = [sys.executable, "-m", "tests.storage.fuzz", "360"]
    finished = subprocess.run(command, cwd=HERE.parents[1], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr[-3000:]
    outcomes = json.loads(finished.stdout)
    assert outcomes["refused"] > 200 and outcomes["opened"] > 30
