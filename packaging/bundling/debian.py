"""Packs the frozen app as a .deb."""

import os
import platform
import shutil
import subprocess
from pathlib import Path

from bundling import BUILD, DIST, FROZEN, NAME, ROOT, SUMMARY, VERSION, icons
from bundling.notices import NOTICES
from codeagent_eval.service.launcher.linux import desktop_entry

_WORK = BUILD / "deb"
_TREE = _WORK / "debian" / NAME
_APP = _TREE / "opt" / NAME

_CONTROL = """\
Package: {name}
Version: {version}
Architecture: {architecture}
Maintainer: The CodeAgent Eval authors
Section: devel
Priority: optional
Installed-Size: {kibibytes}
Depends: libc6 (>= {glibc}), {libraries}, hicolor-icon-theme, fonts-noto-color-emoji
Recommends: bubblewrap, python3, git, fonts-noto-cjk | fonts-wqy-microhei, xdg-utils, ca-certificates
Suggests: gnome-keyring | kwalletmanager, nodejs
Description: {summary}
 A desktop app and command line that grades the sessions of coding agents
 from their logs, and tests models and agents in a sandbox.
"""


def build() -> Path:
    os.umask(0o022)
    shutil.rmtree(_WORK, ignore_errors=True)
    shutil.copytree(FROZEN / NAME, _APP, symlinks=True)
    _add_to_system()
    libraries = [each for each in _APP.rglob("*.so*") if each.is_file() and not each.is_symlink()]
    _strip(libraries)
    architecture = _output("dpkg", "--print-architecture")
    control = _CONTROL.format(
        name=NAME,
        version=VERSION,
        architecture=architecture,
        kibibytes=_output("du", "--summarize", "--block-size=1K", _TREE).split()[0],
        glibc=platform.libc_ver()[1],
        libraries=_system_packages([_APP / NAME, *libraries]),
        summary=SUMMARY.removesuffix("."),
    )
    _write("DEBIAN/control", control.encode())
    _output("chmod", "-R", "u+w,go=rX", _TREE)  # whatever the checkout's own modes
    package = DIST / f"{NAME}_{VERSION}_{architecture}.deb"
    _output("dpkg-deb", "--root-owner-group", "-Zzstd", "-z9", "--build", _TREE, package)
    return package


def _add_to_system() -> None:
    command = _TREE / "usr" / "bin" / NAME
    command.parent.mkdir(parents=True)
    command.symlink_to(f"/opt/{NAME}/{NAME}")
    # In full, or a pip install earlier on the PATH would start instead.
    _write(f"usr/share/applications/{NAME}.desktop", desktop_entry([f"/usr/bin/{NAME}"], NAME).encode())
    _write(f"usr/share/icons/hicolor/scalable/apps/{NAME}.svg", icons.SVG.read_bytes())
    for size in icons.SIZES:
        _write(f"usr/share/icons/hicolor/{size}x{size}/apps/{NAME}.png", icons.png(size))
    _write(f"usr/share/doc/{NAME}/copyright", (ROOT / "LICENSE").read_bytes() + b"\n" + NOTICES.read_bytes())


def _strip(libraries: list[Path]) -> None:
    """Some carry more debugging data than code. Qt has none, and strip breaks the libraries that numpy has patched."""
    whole = {"PySide6", "shiboken6", "numpy", "numpy.libs"}
    _output(
        "strip", "--strip-unneeded", *(each for each in libraries if whole.isdisjoint(each.relative_to(_APP).parts))
    )


def _system_packages(binaries: list[Path]) -> str:
    """Fails if a library is neither in the bundle nor on this system."""
    (_WORK / "debian" / "control").touch()  # it insists on one
    (_TREE / "DEBIAN").mkdir()
    # Qt loads this theme only where GTK is installed anyway.
    needed = [each for each in binaries if each.name != "libqgtk3.so"]
    options = ["-O", "--ignore-missing-info", "--warnings=0", "-xlibc6", f"-l{_APP / '_internal'}"]
    return _output("dpkg-shlibdeps", *options, *needed).removeprefix("shlibs:Depends=")


def _write(path: str, content: bytes) -> None:
    (_TREE / path).parent.mkdir(parents=True, exist_ok=True)
    (_TREE / path).write_bytes(content)


def _output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=_WORK, text=True).strip()
