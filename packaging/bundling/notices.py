"""The licences of everything in a bundle that others wrote."""

import platform
import re
import sys
import sysconfig
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from bundling import BUILD, ROOT, TITLE, VERSION
from bundling.dependencies import shipped

NOTICES = BUILD / "THIRD-PARTY-NOTICES.txt"
_QT = """\
Qt and Qt for Python (PySide6, Shiboken6) are used unchanged under the GNU Lesser General Public License, version 3,
which is at the end of this file. They are shared libraries in the folders PySide6 and shiboken6, and you may replace
them. Their source is at https://download.qt.io/official_releases/. Qt includes ICU and other code, whose notices are
at https://doc.qt.io/qt-6/licenses-used-in-qt.html."""
_UNSTATED = "Its wheel names no licence. See the project that it is a part of."


def write_notices() -> None:
    parts = [f"{TITLE} {VERSION} includes the following software.\n"]
    parts += (f"{'=' * 79}\n{title}\n{'=' * 79}\n\n{text.strip()}\n" for title, text in _sections())
    NOTICES.write_text("\n".join(parts), encoding="utf-8")


def _sections() -> Iterator[tuple[str, str]]:
    yield "Qt", _QT
    places = (Path(folder, "LICENSE.txt") for folder in (sysconfig.get_path("stdlib"), sys.base_prefix))
    yield f"Python {platform.python_version()}", _read(next(each for each in places if each.is_file()))
    yield "Lucide icons", _read(ROOT / "resources" / "icons" / "LICENSE")
    yield "Inter typeface", _read(ROOT / "resources" / "fonts" / "LICENSE")
    for each in shipped().values():
        yield f"{each.name} {each.version}", _licence(each)
    for text in sorted(Path(__file__).with_name("licences").iterdir()):  # for the wheels that only name theirs
        yield text.stem, _read(text)


def _licence(distribution: metadata.Distribution) -> str:
    files = [each for each in distribution.files or () if each.parts[0].endswith(".dist-info")]
    texts = [_read(Path(each.locate())) for each in files if re.search(r"(?i)licen[cs]e|copying|notice", str(each))]
    fields = (distribution.metadata.get_all(key, []) for key in ("License-Expression", "License", "Classifier"))
    named = [line for lines in fields for line in lines if "::" not in line or line.startswith("License")]
    links = [line for key in ("Home-page", "Project-URL") for line in distribution.metadata.get_all(key, [])]
    return "\n\n".join(["\n".join(links), *(texts or named or [_UNSTATED])])


def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace")
