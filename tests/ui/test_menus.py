"""The menus are few and short, lose no released command, and are where the manual and the messages say."""

import re
import sys
from pathlib import Path

import pytest
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QScrollArea

from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.ui.app.shortcut_sheet import ShortcutSheet

ROOT = Path(__file__).resolve().parents[2]
SMALLEST_SCREEN = 640
TITLE_AND_MENU_BAR = 60


def paths_in(menu, above=()):
    """Returns every action under a menu or the menu bar, by the titles that lead to it."""
    found = {}
    for action in menu.actions():
        if not action.isSeparator():
            path = (*above, action.text().replace("&", "").rstrip("…"))
            found[path] = action
            if action.menu():
                found |= paths_in(action.menu(), path)
    return found


def test_every_released_command_keeps_its_id_and_its_shortcut(start):
    lines = Path(__file__).with_name("released_commands.txt").read_text(encoding="utf-8").splitlines()
    released = {name: keys for name, _, keys in (line.partition(" ") for line in lines)}
    if sys.platform == "darwin":
        released["full-screen"] = "Ctrl+Meta+F"
    commands = start().window.commands.commands
    assert len(released) > 100
    assert released.keys() - commands.keys() == set()
    shortcuts = {name: keys for name, keys in released.items() if keys}
    assert {name: commands[name].shortcut for name in shortcuts} == shortcuts


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_six_menus_hold_every_command_and_fit_a_small_screen(start, language):
    use_language(language)
    window = start().window
    mnemonics = [QKeySequence.mnemonic(each.text()).toString() for each in window.menuBar().actions()]
    assert mnemonics == [f"Alt+{letter}" for letter in "FEVSTH"]
    actions = paths_in(window.menuBar())
    assert set(window.commands.actions.values()) <= set(actions.values())
    heights = {path: action.menu().sizeHint().height() for path, action in actions.items() if action.menu()}
    assert {path: height for path, height in heights.items() if height > SMALLEST_SCREEN - TITLE_AND_MENU_BAR} == {}


def test_a_shortcut_works_from_inside_a_submenu(start):
    ui = start()
    ui.press("9", control=True)
    assert ui.window.pages.current == "monitor"


def test_the_sheet_of_shortcuts_never_scrolls_sideways(start):
    ui = start()
    ui.press("F1")
    assert ui.dialog(ShortcutSheet).findChild(QScrollArea).horizontalScrollBar().maximum() == 0


def test_every_menu_path_in_the_manual_exists(start):
    paths = paths_in(start().window.menuBar())
    pages = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
    bold = [each for page in pages for each in re.findall(r"\*\*([^*]+)\*\*", page.read_text(encoding="utf-8"))]
    named = {tuple(" ".join(each.split()).rstrip("…").split(" → ")) for each in bold if "→" in each}
    in_menus = {path for path in named if path[0] not in ("Settings", "Filter")}
    assert len(in_menus) > 5
    assert in_menus - paths.keys() == set()


def test_the_manual_and_the_messages_name_only_menus_that_exist(start):
    menus = {path[0] for path in paths_in(start().window.menuBar())}
    files = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md"), *(ROOT / "codeagent_eval" / "ui").rglob("*.py")]
    mention = re.compile(r"\bthe\s+([A-Z]\w+)\s+menu\b|\b([A-Z]\w+) › ")
    named = {"".join(found) for file in files for found in mention.findall(file.read_text(encoding="utf-8"))}
    assert "Session" in named
    assert named - menus - {"Settings", "Filter", "Sort", "Export", "Start"} == set()
