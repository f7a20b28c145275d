"""Spares each start of the app the 15 ms in which PySide6 compiles the Python that is embedded in its library."""

import compileall
import os
import shutil
import subprocess
import sys
from pathlib import Path

import shiboken6

from bundling import BUILD


def compiled_support() -> list[tuple[Path, Path]]:
    """Files, each with its folder in the bundle. Shiboken prefers them where it finds them, and works without."""
    root = BUILD / "shiboken"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(Path(shiboken6.__file__).parent, root / "shiboken6")
    # With this variable, importing it unpacks that Python beside it, hence the copy.
    subprocess.run(
        [sys.executable, "-c", "import shiboken6"], cwd=root, env=os.environ | {"SBK_EMBED": "0"}, check=True
    )
    unpacked = root / "shiboken6" / "files.dir"
    compileall.compile_dir(unpacked, stripdir=str(root), quiet=2, legacy=True)
    return [
        (each, each.parent.relative_to(root)) for each in unpacked.rglob("*.pyc") if "__pycache__" not in each.parts
    ]
