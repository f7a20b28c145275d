import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.environment import scratch_environment

HERE = Path(__file__).parent
PROGRAMS = ("xvfb-run", "dbus-run-session", "openbox", "trayer", "xdotool", "gnome-keyring-daemon")


@pytest.mark.desktop
@pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
def test_on_a_real_desktop(home, tmp_path):
    environment = scratch_environment(home)
    if (missing := [name for name in PROGRAMS if not shutil.which(name)]) and "CI" not in environment:
        pytest.skip(f"needs {', '.join(missing)}")
    (tmp_path / "run").mkdir(mode=0o700)
    del environment["PYTHON_KEYRING_BACKEND"]
    environment |= {"XDG_RUNTIME_DIR": str(tmp_path / "run"), "QT_QPA_PLATFORM": "xcb"}
    desktop = [
        "xvfb-run",
        "-a",
        "-s",
        "-screen 0 1440x960x24 -noreset",
        "dbus-run-session",
        "--",
        "sh",
        HERE / "session.sh",
    ]
    # Without conftest.py, which would hide the display and the keyring from it.
    scenario = [sys.executable, "-m", "pytest", "--noconftest", "-p", "no:cacheprovider", HERE / "scenario.py"]
    run = subprocess.run([*desktop, *scenario], env=environment, capture_output=True, text=True)
    assert "1 passed" in run.stdout, run.stdout + run.stderr
