"""Lists the languages that the app supports, and finds which of them the system asks for."""

import os
import re
import sys
from pathlib import Path

SYSTEM = "system"
ENGLISH = "en"
CHINESE = "zh-CN"
NAMES = {ENGLISH: "English", CHINESE: "简体中文"}
CHOICES = (SYSTEM, *NAMES)


def resolve(choice: str) -> str:
    return system_language() if choice == SYSTEM else choice


def system_language() -> str:
    return next(filter(None, map(supported_language, _preferred())), ENGLISH)


def supported_language(locale_name: str) -> str | None:
    """Returns our code for a locale such as `zh_CN.UTF-8`.

    It is `None` for Traditional Chinese and other unsupported ones.
    """
    language, *rest = re.split(r"[-_.@]", locale_name.strip().lower())
    if language == "zh":
        return CHINESE if "hans" in rest or not {"hant", "tw", "hk", "mo"}.intersection(rest) else None
    return ENGLISH if language in ("en", "c", "posix") else None


def _preferred() -> list[str]:
    """Returns the user's locales in gettext's order.

    An app that is opened by a click on macOS or Windows has none of these variables.
    """
    chosen = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
    listed = [] if chosen in ("C", "POSIX") else os.environ.get("LANGUAGE", "").split(":")
    names = [name for name in (*listed, chosen) if name]
    return names or _desktop_locales()


def _desktop_locales() -> list[str]:
    if sys.platform == "win32":
        import ctypes
        import locale

        return [locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), "")]
    if sys.platform == "darwin":
        import plistlib

        try:
            preferences = plistlib.loads((Path.home() / "Library/Preferences/.GlobalPreferences.plist").read_bytes())
        except (OSError, ValueError):
            return []
        return list(preferences.get("AppleLanguages", ()))
    return []
