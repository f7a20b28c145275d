"""Every page and dialog, at the smallest size and in both languages: named, in order, and not cut off."""

import pytest
from PySide6.QtCore import QSize

from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.service.scope import Scope
from tests.support.inspection import clipped, described, name_of, out_of_order, tab_stops

SMALLEST = QSize(1024, 640)
PAGES = ("sort-worst", "transcript", "trace", "changes", "monitor", "compare-candidates", "lab", "evaluation")
LAB_VIEWS = ("lab-code", "lab-evaluators")
DIALOGS = ("shortcuts", "about", "mark-failed", "forget", "send-trace", "settings")


def faults_of(ui, window):
    ui.settle()
    ui.wait(window.isActiveWindow)
    faults = [f"cut off: {each}" for each in clipped(window)]
    faults += [f"too large: {window.size()}"] * (window.size().expandedTo(SMALLEST) != SMALLEST)
    stops = tab_stops(window)
    faults += [f"no name: {described(each)}" for each in stops if not name_of(each)]
    return faults + [f"out of order: {each}" for each in out_of_order(stops)]


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_every_page_and_dialog(start, language):
    use_language(language)
    ui = start(scope=Scope(demo=True))
    ui.window.resize(SMALLEST)
    found = {}
    for name in (*PAGES, *LAB_VIEWS):
        ui.window.commands.run(name)
        ui.settle()
        found[name] = faults_of(ui, ui.window)
    for name in DIALOGS:
        ui.window.commands.run(name)
        ui.wait(ui.qapp.activeModalWidget)
        dialog = ui.qapp.activeModalWidget()
        for tab in range(dialog.tabs.count()) if name == "settings" else ():
            dialog.tabs.setCurrentIndex(tab)
            found[f"{name} {tab}"] = faults_of(ui, dialog)
        found[name] = faults_of(ui, dialog)
        dialog.reject()
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_the_inspection_finds_what_it_looks_for(start):
    ui = start(scope=Scope(demo=True))
    ui.window.resize(SMALLEST)
    ui.window.sessions.sidebar.list.setAccessibleName("")
    ui.panel.header.export.setFixedWidth(20)
    ui.window.setTabOrder(ui.window.sessions.sidebar.list, ui.window.sessions.sidebar.search)
    assert {each.partition(":")[0] for each in faults_of(ui, ui.window)} == {"cut off", "no name", "out of order"}
