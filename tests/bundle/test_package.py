"""Unpacks this platform's package from dist/, and uses it. These tests run on Linux, macOS and Windows.

Each also runs on the source, which tells a fault of the package from a fault of the app.
"""

import json
import os
import shutil
import subprocess
import sys

import pytest

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import APP_ID, resource
from tests.support.installed import Installed, built_package
from tests.support.platforms import IS_WINDOWS, needs_qt
from tests.support.shop import Shop
from tests.support.waiting import wait_for

pytestmark = pytest.mark.bundle


@pytest.fixture(scope="module", params=["source", "unpacked"])
def app(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked")
    if request.param == "source":
        yield Installed(sys.executable, "-m", "codeagent_eval")
    elif sys.platform == "darwin":
        subprocess.run(["hdiutil", "attach", built_package(), "-nobrowse", "-mountpoint", folder], check=True)
        yield Installed(folder / f"{APP_NAME}.app" / "Contents" / "MacOS" / APP_ID)
        subprocess.run(["hdiutil", "detach", "-force", folder], check=True)
    elif IS_WINDOWS:
        shutil.unpack_archive(built_package(), folder)
        yield Installed(folder / APP_ID / f"{APP_ID}.exe")
    else:
        subprocess.run(["dpkg-deb", "--extract", built_package(), folder], check=True)
        yield Installed(folder / "opt" / APP_ID / APP_ID)


def test_it_grades_and_exports_the_demo(app):
    app.do_the_main_job()


def test_a_panel_judges_through_the_model_process(app, server, write_settings):
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": server.url})
    result = app.json("evaluate", "--demo", "--tier", "panel", "--yes")
    assert (result["tier"], result["consensus"]["answered"]) == ("panel", 4)
    assert server.roles() == ["code_reviewer", "security_auditor", "task_analyst", "ux_expert"]


def test_it_finds_a_sessions_commit_with_git(app, tmp_path, projects):
    shop = Shop(tmp_path, projects)
    found = app.json("changes", "tax")
    assert found["fate"] == "shipped"
    assert shop.commit in json.dumps(found["commits"])


@pytest.mark.skipif(IS_WINDOWS, reason="Windows has no sandbox of its own")
def test_a_case_runs_git_in_the_sandbox(app):
    """It does not skip if the sandbox fails its self-check, since that is a fault of this release."""
    (trial,) = app.json("lab", "case", resource("cases", "hotfix-backport.json"), "--replay")
    assert trial["passed"]


@needs_qt
def test_the_window_indexes_the_demo(app, home, request):
    """A start that fails waits in a dialog, so only the log can tell."""
    if sys.platform == "linux":
        request.getfixturevalue("desktop")
    log = home / "app" / "logs" / "app.jsonl"
    environment = {name: value for name, value in os.environ.items() if name != "QT_QPA_PLATFORM"}

    def has_scanned():
        """The head start may leave the scan nothing to log, so this waits for the work that follows a scan."""
        lines = log.read_bytes().splitlines() if log.exists() else []
        return any(b'"status":"ok"' in line and b'"items":' in line for line in lines)

    with subprocess.Popen([*app.command, "gui", "--demo"], env=environment, cwd=home) as window:
        try:
            wait_for(has_scanned, 120)
        finally:
            window.terminate()
    assert b'"level":"error"' not in log.read_bytes()
