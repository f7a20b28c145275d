"""Hides the answers from the user's own agent.

It confines nothing else, since the agent needs the network and a login.
"""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.sandbox.bubblewrap import mount_options
from codeagent_eval.lab.sandbox.interface import Mounts
from codeagent_eval.lab.sandbox.local import LocalBackend
from codeagent_eval.lab.sandbox.runtimes import homes

_HOLDING_CASES = ("library.db", "trials", "cases")


class HiddenAnswersBackend(LocalBackend):
    name = "veiled"
    title = mark("bubblewrap")
    summary = mark("Programs can do all that you can, but see neither the cases' files nor other processes.")
    confines = False

    def __init__(self, case_files: Sequence[str], data_folder: Path) -> None:
        super().__init__(launcher=shutil.which("bwrap"))
        self._case_files = case_files
        self._data = absolute(data_folder)

    def missing(self) -> str:
        return "" if sys.platform == "linux" and self.launcher else tr("bubblewrap is not installed.")

    def wrapper(self, root: str, mounts: Mounts) -> list[str | bytes]:
        command = [str(self.launcher), "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
        # It is not killed with the app: the supervisor then ends by itself, and first removes the workspace.
        command += ["--as-pid-1", *self._without_the_library()]
        for path in self._case_files:
            if Path(path).is_file():
                command += ["--ro-bind", "/dev/null", path]
        hidden = tuple(path for path in mounts.hidden if not _holds_what_agents_need(path))
        return [*command, *mount_options(Mounts((*mounts.read_only, *self._runtimes_in(hidden)), hidden)), "--"]

    def _runtimes_in(self, hidden: Sequence[Path]) -> list[Path]:
        return [path for path in self.runtimes.needs if any(map(path.is_relative_to, hidden))]

    def _without_the_library(self) -> list[str]:
        """Returns options that hide the library.

        They cover its whole folder, since SQLite's side files come and go, and mount the other files again.
        """
        if not self._data.is_dir() or _holds_what_agents_need(self._data):
            return []
        others = (str(path) for path in self._data.iterdir() if not path.name.startswith(_HOLDING_CASES))
        return ["--tmpfs", str(self._data), *(word for path in others for word in ("--dev-bind-try", path, path))]


def _holds_what_agents_need(folder: Path) -> bool:
    return any(needed.is_relative_to(folder) for needed in (*homes(), absolute(tempfile.gettempdir())))
