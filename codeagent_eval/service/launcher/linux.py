"""Writes desktop entries, as freedesktop.org specifies them."""

import re
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import APP_ID, resource
from codeagent_eval.core.text.i18n import mark, translations

_SWITCHED_OFF = re.compile(r"^(Hidden\s*=\s*true|X-GNOME-Autostart-enabled\s*=\s*false)", re.MULTILINE)
_ESCAPES = str.maketrans({"\\": r"\\", "\n": r"\n", "\t": r"\t", "\r": r"\r"})


def desktop_entry(command: Sequence[str], icon: str) -> str:
    """Returns the text of the menu entry. `icon` is a path, or a name in the icon theme."""
    return _text(
        *_application(command, icon),
        "Categories=Development;",
        "Keywords=agent;evaluation;sessions;cost;Claude;Codex;Gemini;",
        f"StartupWMClass={APP_ID}",
        "Actions=evaluate-current;",
        "",
        "[Desktop Action evaluate-current]",
        *_in_every_language("Name", mark("Evaluate current session")),
        f"Exec={_command_line([*command, 'gui', '--evaluate-current'])}",
    )


def menu_entry() -> Path:
    return platformdirs.user_data_path() / "applications" / f"{APP_ID}.desktop"


def add_to_menu(command: Sequence[str]) -> None:
    _write(menu_entry(), desktop_entry(command, _icon()))


def remove_from_menu() -> None:
    menu_entry().unlink(missing_ok=True)


def starts_at_login() -> bool:
    return not _SWITCHED_OFF.search(_login_entry().read_text(encoding="utf-8", errors="replace"))


def add_to_login(command: Sequence[str]) -> None:
    _write(_login_entry(), _text(*_application(command, _icon())))


def remove_from_login() -> None:
    _login_entry().unlink(missing_ok=True)


def _login_entry() -> Path:
    return platformdirs.user_config_path() / "autostart" / f"{APP_ID}.desktop"


def _icon() -> str:
    return str(resource("icons", "app.svg"))


def _application(command: Sequence[str], icon: str) -> list[str]:
    return [
        "[Desktop Entry]",
        "Type=Application",
        f"Name={APP_NAME}",
        *_in_every_language(
            "Comment", mark("Shows which coding-agent sessions went wrong, where, and what they cost.")
        ),
        f"Icon={icon.translate(_ESCAPES)}",
        f"TryExec={command[0].translate(_ESCAPES)}",  # This hides the entry once the app is uninstalled.
        f"Exec={_command_line(command)}",
        "Terminal=false",
    ]


def _in_every_language(key: str, english: str) -> list[str]:
    others = (f"{key}[{code.replace('-', '_')}]={words}" for code, words in translations(english).items())
    return [f"{key}={english}", *others]


def _command_line(command: Sequence[str]) -> str:
    """Applies the format's own quoting, which is not the shell's, and then the escapes that any value needs."""

    def quoted(word: str) -> str:
        return word if re.fullmatch(r"[\w./+-]+", word) else '"' + re.sub(r'(["`$\\])', r"\\\1", word) + '"'

    return " ".join(map(quoted, command)).replace("%", "%%").translate(_ESCAPES)


def _text(*lines: str) -> str:
    return "\n".join(lines) + "\n"


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8", errors="surrogateescape")
