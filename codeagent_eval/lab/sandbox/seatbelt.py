"""Implements the backend for macOS: `sandbox-exec`, with a profile that denies all that it does not name."""

import sys
from pathlib import Path

from codeagent_eval.core.base.programs import developer_folder
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.sandbox.interface import Mounts
from codeagent_eval.lab.sandbox.local import LocalBackend
from codeagent_eval.lab.sandbox.runtimes import Runtimes

# The path is absolute, so that nothing on the PATH can replace it.
_SANDBOX_EXEC = "/usr/bin/sandbox-exec"
_SYSTEM = (
    *("/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share", "/System/Library"),
    *("/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld", "/private/var/db/timezone", "/private/var/select"),
    # Homebrew's Python and node load libraries from its other packages.
    *("/opt/homebrew/bin", "/opt/homebrew/Cellar", "/opt/homebrew/opt", "/opt/homebrew/etc/openssl@3"),
    *("/usr/local/bin", "/usr/local/Cellar", "/usr/local/opt", "/usr/local/etc/openssl@3"),
    # git stops if its system configuration exists and cannot be read.
    *("/private/etc/gitconfig", "/opt/homebrew/etc/gitconfig", "/usr/local/etc/gitconfig"),
)
_RULES = """(version 1)
(deny default)
(deny process-info*)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow process-info-listpids)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version") (sysctl-name "kern.hostname") (sysctl-name "kern.argmax")
  (sysctl-name "kern.maxfilesperproc") (sysctl-name "kern.usrstack64"))
(allow ipc-posix-sem)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo")) ; to look up the user's name
(allow file-read-metadata)
(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
(allow file-read* file-write* (subpath (param "ROOT")))
"""


class Seatbelt(LocalBackend):
    name = "seatbelt"
    title = mark("Seatbelt")
    summary = mark("Programs have no network, and can read only their workspace and the system's programs.")

    def __init__(self, runtimes: Runtimes | None = None, launcher: str = _SANDBOX_EXEC) -> None:
        super().__init__(runtimes, launcher)

    def missing(self) -> str:
        if Path(str(self.launcher)).exists():
            return ""
        if sys.platform == "darwin":
            return tr("This version of macOS has no sandbox-exec. Choose E2B.")
        return tr("Seatbelt runs only on macOS.")

    def remedy(self, failure: str) -> str:
        return tr("Install Python from python.org or Homebrew, or choose E2B.")

    def system_path(self) -> list[str]:
        """Puts the real git and make before the stubs in /usr/bin, which need a cache outside the sandbox."""
        developer_tools = [str(folder / "usr" / "bin") for folder in _developer_folders()]
        return ["/opt/homebrew/bin", "/usr/local/bin", *developer_tools, *super().system_path()]

    def wrapper(self, root: str, mounts: Mounts) -> list[str | bytes]:
        # Paths go in as parameters, so that none can be read as a rule.
        needed = [*_SYSTEM, *_developer_folders(), *self.runtimes.needs, *mounts.read_only]
        readable = {f"READ_{number}": path for number, path in enumerate(needed)}
        inside = [path for path in mounts.hidden if any(map(path.is_relative_to, mounts.read_only))]
        hidden = {f"HIDE_{number}": path for number, path in enumerate(inside)}
        profile = _RULES + "".join(f'(allow file-read* (subpath (param "{name}")))\n' for name in readable)
        profile += "".join(f'(deny file-read-data (subpath (param "{name}")))\n' for name in hidden)
        parameters = [f"-D{name}={path}" for name, path in (readable | hidden | {"ROOT": root}).items()]
        return [str(self.launcher), "-p", profile, *parameters, "--"]


def _developer_folders() -> list[Path]:
    return [folder] if (folder := developer_folder()) else []
