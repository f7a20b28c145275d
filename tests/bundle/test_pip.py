"""Installs with pip into fresh virtual environments, with the newest dependencies that it allows."""

import shutil
import sys

import pytest

from tests.support.installed import ROOT, Installed, check_desktop_entry, files_loaded_by, opened

pytestmark = [pytest.mark.bundle, pytest.mark.timeout(1200)]


@pytest.fixture(params=["wheel", "git"])
def app(request, install, tmp_path):
    wanted, venv = f"git+{ROOT.as_uri()}", tmp_path / "my tools"  # the space must survive the desktop entry
    if request.param == "wheel":
        install(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (wanted,) = tmp_path.glob("*.whl")
    install(sys.executable, "-m", "venv", venv)
    install(venv / "bin" / "python", "-m", "pip", "install", "--quiet", "--no-compile", wanted)
    yield Installed(venv / "bin" / "codeagent-eval")
    shutil.rmtree(venv)


def test_it_does_the_main_job_and_starts_from_the_menu(app, desktop, home, tmp_path):
    app.do_the_main_job()
    assert app.json("lab", "case", "starter", "--replay", "--fail-under", "100")

    entry = home / ".local" / "share" / "applications" / "codeagent-eval.desktop"
    assert app.json("launcher")["path"] == str(entry)
    check_desktop_entry(entry)
    with opened("gio", "launch", entry) as pid:
        assert f"{tmp_path}/my tools/" in files_loaded_by(pid)
    app("launcher", "--remove")
    assert not entry.exists()
