"""Works an installed app from outside, by its command line and its windows."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from codeagent_eval import __version__
from tests.support.waiting import wait_for

ROOT = Path(__file__).resolve().parents[2]


def built_package():
    suffix = {"darwin": "dmg", "win32": "zip"}.get(sys.platform, "deb")
    package = next((ROOT / "dist").glob(f"codeagent-eval[-_]{__version__}[-_]*.{suffix}"), None)
    assert package, f"There is no .{suffix} in dist/. Run: python3 packaging/dev.py bundle"
    return package


class Installed:
    def __init__(self, *command):
        self.command = list(map(str, command))

    def __call__(self, *arguments, status=0):
        command = [*self.command, *map(str, arguments)]
        run = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=Path.home())
        assert run.returncode == status, run.stdout + run.stderr
        assert "Traceback" not in run.stderr, run.stderr
        return run.stdout

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--json", status=status))

    def do_the_main_job(self):
        """It needs the demo, the grammars, the likelihood model, the price table and the report's style."""
        worst = self.json("sessions", "--demo", "--sort", "worst")[0]
        assert worst["costUsd"] > 0
        result = self.json("evaluate", worst["id"], "--demo")
        assert (result["overallScore"], result["tier"]) == (worst["score"], "rules")
        assert result["findings"]
        assert "<style>" in self("export", result["id"], "--demo", "--format", "html")


def xdotool(*arguments):
    return subprocess.run(["xdotool", *map(str, arguments)], capture_output=True, text=True).stdout.strip()


def window_named(title):
    return xdotool("search", "--onlyvisible", "--name", f"^{title}$").partition("\n")[0]


def app_processes():
    """All that have this test's home folder, wherever they have been adopted."""
    found, mark = [], f"HOME={Path.home()}".encode()
    for each in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if mark in each.read_bytes().split(b"\0"):
                found.append(int(each.parent.name))
    return found


def files_loaded_by(pid):
    return Path(f"/proc/{pid}/maps").read_text()


@contextmanager
def opened(*command):
    """Yields the process id behind the window. Then quits with Ctrl+Q, which must leave no process."""
    launcher = subprocess.Popen(list(map(str, command)))
    try:
        window = wait_for(lambda: window_named("CodeAgent Eval"))
        xdotool("windowactivate", "--sync", window)
        yield int(xdotool("getwindowpid", window))
        xdotool("windowactivate", "--sync", window, "key", "ctrl+q")
        wait_for(lambda: not app_processes(), 20)
        assert launcher.wait() == 0
    finally:
        for pid in app_processes():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        launcher.wait()


def check_desktop_entry(path):
    """Hints and warnings leave the exit status at 0."""
    checked = subprocess.run(["desktop-file-validate", path], capture_output=True, text=True)
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, "")
