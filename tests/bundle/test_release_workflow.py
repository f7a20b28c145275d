import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from codeagent_eval import __version__
from tests.support.installed import ROOT

WORKFLOW = ROOT / ".github" / "workflows" / "release.yml"
pytestmark = pytest.mark.bundle


def test_actionlint_finds_nothing(monkeypatch):
    monkeypatch.setenv("PATH", str(ROOT / ".actionlint_cache" / "actionlint" / "bin"), prepend=os.pathsep)
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint on the PATH, or micromamba, with which dev.py fetches it")
    run = subprocess.run(["actionlint", *WORKFLOW.parent.glob("*.yml")], capture_output=True, text=True)
    assert (run.returncode, run.stdout + run.stderr) == (0, "")


@pytest.mark.parametrize(("tag", "status"), [(f"v{__version__}", 0), (f"v{__version__}.1", 1)])
def test_the_tag_must_be_the_version(monkeypatch, tag, status):
    steps = yaml.safe_load(WORKFLOW.read_text())["jobs"]["python"]["steps"]
    (script,) = (each["run"] for each in steps if "if" in each)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("GITHUB_REF_NAME", tag)
    assert subprocess.run(["bash", "-e", "-c", script], cwd=ROOT).returncode == status
