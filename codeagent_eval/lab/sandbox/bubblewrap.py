"""Implements the backend for Linux, with separate namespaces, a read-only system and folders in memory."""

import platform
import re
import shutil
import sys
from functools import cache
from pathlib import Path

from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.sandbox.interface import Mounts, SandboxError
from codeagent_eval.lab.sandbox.local import LocalBackend
from codeagent_eval.lab.sandbox.runtimes import Runtimes, homes, output_of
from codeagent_eval.lab.sandbox.seccomp import filter_for

MOUNT_BYTES = 512 * 2**20
_PROJECT_MOUNT_BYTES = 4 * 2**30
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf")
_STUB_FILES = {
    "/etc/hosts": b"127.0.0.1 localhost sandbox\n",
    "/etc/passwd": b"nobody:x:65534:65534::/tmp/home:/bin/sh\n",
    "/etc/group": b"nogroup:x:65534:\n",
}


class Bubblewrap(LocalBackend):
    name = "bubblewrap"
    title = mark("bubblewrap")
    summary = mark("Programs have no network, and see only their workspace and the system's programs.")
    reusable = True
    parent_of_root = "/run"

    def __init__(self, runtimes: Runtimes | None = None, launcher: str | None = None) -> None:
        super().__init__(runtimes, launcher or shutil.which("bwrap"))

    def missing(self) -> str:
        if sys.platform != "linux":
            return tr("bubblewrap runs only on Linux.")
        if self.launcher is None:
            return tr("Install bubblewrap, with sudo apt install bubblewrap or your system's equivalent.")
        if filter_for(platform.machine()) is None:
            return tr("bubblewrap is used only on x86-64 and ARM64 processors. Choose E2B.")
        return ""

    def remedy(self, failure: str) -> str:
        if not re.search("namespace|uid map|RTM_NEWADDR|Permission denied|not permitted", failure):
            return tr("Reinstall bubblewrap, or choose E2B.")
        if APPARMOR_SWITCH.exists() and APPARMOR_SWITCH.read_text().strip() == "1":
            return tr(
                "AppArmor restricts user namespaces. Give bwrap a profile with userns (docs/reference/sandbox.md)."
            )
        return tr("Allow unprivileged user namespaces, which a container may forbid, or choose E2B.")

    def wrapper(self, root: str, mounts: Mounts) -> list[str | bytes]:
        launcher = str(self.launcher)
        known = _options(launcher)
        size = ["--size", str(MOUNT_BYTES if mounts == Mounts() else _PROJECT_MOUNT_BYTES)] if "--size" in known else []
        command: list[str | bytes] = [launcher, "--unshare-all", "--unshare-user", *known & {"--disable-userns"}]
        command += ["--as-pid-1", "--die-with-parent", "--new-session", "--cap-drop", "ALL", "--hostname", "sandbox"]
        command += ["--uid", "65534", "--gid", "65534", "--seccomp", filter_for(platform.machine()) or b""]
        command += ["--proc", "/proc", "--dev", "/dev", "--dir", root]
        for folder in ("/workspace", "/tmp", "/dev/shm"):
            command += [*size, "--tmpfs", folder]
        for path, content in _STUB_FILES.items():
            command += ["--file", content, path]
        command += self._system_mounts() + mount_options(_needed(mounts))
        # /proc too: started by root, a program would own the kernel's settings there.
        for folder in ("/proc", "/dev", "/"):
            command += ["--remount-ro", folder]
        return [*command, "--chdir", "/", "--"]

    def _system_mounts(self) -> list[str]:
        options = []
        for path in map(Path, _SYSTEM):
            merged = path.is_symlink()
            options += ["--symlink", str(path.readlink()), str(path)] if merged else _read_only(path)
        # A home folder may lie among the system's files, as /usr/home does.
        hidden = [home for home in homes() if _is_system(home) and len(home.parts) > 3 and home.is_dir()]
        for home in hidden:
            options += ["--tmpfs", str(home)]
        for path in [*map(Path, _SETTINGS), *self.runtimes.needs]:
            if not _is_system(path) or any(map(path.is_relative_to, hidden)):
                options += _read_only(path)
        return options + [word for home in hidden for word in ("--remount-ro", str(home))]


def mount_options(mounts: Mounts) -> list[str]:
    """Returns the options that lend and hide the paths, the outer ones first."""
    options = []
    for path in sorted({*mounts.read_only, *mounts.hidden}):
        if path in mounts.read_only:
            options += _read_only(path)
        elif path.is_dir() and not path.is_symlink():
            options += ["--tmpfs", str(path)]
        elif path.is_file() and not path.is_symlink():
            options += ["--ro-bind", "/dev/null", str(path)]
    return options


def _needed(mounts: Mounts) -> Mounts:
    """Leaves out what the sandbox would see anyway, and what it could not see anyway."""
    if any(path.is_relative_to("/workspace") for path in mounts.read_only):
        raise SandboxError(tr("Dependencies under /workspace cannot be lent, since the trial's own files go there."))
    hidden = [path for path in mounts.hidden if _is_system(path) or any(map(path.is_relative_to, mounts.read_only))]
    lent = [path for path in mounts.read_only if not _is_system(path) or any(map(path.is_relative_to, hidden))]
    return Mounts(tuple(lent), tuple(hidden))


def _is_system(path: Path) -> bool:
    return any(map(path.is_relative_to, _SYSTEM))


def _read_only(path: Path) -> list[str]:
    return ["--ro-bind-try", str(path), str(path)]


@cache
def _options(launcher: str) -> frozenset[str]:
    """Returns the options that this bwrap supports. Older versions lack some."""
    return frozenset(re.findall(r"--[\w-]+", output_of(launcher, "--help")))
