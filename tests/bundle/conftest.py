import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.environment import scratch_environment
from tests.support.model_server import ModelServer
from tests.support.waiting import wait_for

# Read before tests/conftest.py clears it, since pip and apt may need a proxy or an index of the user's.
_USERS_ENVIRONMENT = dict(os.environ)
_REPORT_AND_WAIT = "import json, os, sys; print(json.dumps(dict(os.environ)), file=open(sys.argv[1], 'w')); input()"


def pytest_collection_modifyitems(config, items):
    """Not `-m` in `addopts`, which any other `-m` would replace."""
    if "bundle" not in config.option.markexpr:
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("bundle")])
        items[:] = [item for item in items if not item.get_closest_marker("bundle")]


@pytest.fixture(scope="session")
def install():
    """Runs a package manager."""
    return lambda *command: subprocess.run(command, env=_USERS_ENVIRONMENT, stdin=subprocess.DEVNULL, check=True)


@pytest.fixture(scope="session")
def desktop_session(tmp_path_factory):
    """The variables that lead to a screen with a window manager and a tray, and to an unlocked GNOME Keyring."""
    folder = tmp_path_factory.mktemp("desktop")
    report, script = folder / "environment.json", Path(__file__).parents[1] / "desktop" / "session.sh"
    around = ["xvfb-run", "-a", "-s", "-screen 0 1440x960x24 -noreset", "dbus-run-session", "--", "sh", script]
    environment = scratch_environment(folder) | {"XDG_RUNTIME_DIR": str(folder)}
    command = [*around, sys.executable, "-c", _REPORT_AND_WAIT, report]
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE) as session:
        wait_for(lambda: report.exists() and report.read_text().endswith("\n"))
        inside = json.loads(report.read_text())
        yield {name: inside[name] for name in ("DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR")}
        session.communicate(b"\n")


@pytest.fixture
def desktop(desktop_session, home, monkeypatch):
    """Puts the programs that the test starts on that desktop, in the scratch home folder."""
    for name, value in desktop_session.items():
        monkeypatch.setenv(name, value)
    for name in ("QT_QPA_PLATFORM", "PYTHON_KEYRING_BACKEND"):
        monkeypatch.delenv(name)
    monkeypatch.chdir(home)


@pytest.fixture
def server():
    """Without the model process that other tests share, since an installed app starts its own."""
    made = ModelServer()
    yield made
    made.close()
