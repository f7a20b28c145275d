"""Describes the sections of a case's file, so that the editor can list, add and move their entries."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from codeagent_eval.core.text.i18n import mark, tr, tr_in
from codeagent_eval.lab.cases import forms, wording
from codeagent_eval.lab.cases.case import Document
from codeagent_eval.lab.cases.loading import SOLUTION
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import find_key


class OutlineSection(NamedTuple):
    """Describes one list in a case's file, such as its checks or its solution's steps."""

    title: str
    one: Callable[[], str]
    """It returns the title of the menu item that adds an entry."""
    names: tuple[str, ...]
    icon: str
    name_of: Callable[[Document], str]
    blank: Callable[[], Document]
    grader: str = ""
    """If graders hold the section's entries, and not the file itself, this is their type."""

    def lists(self, document: Document) -> list[list[Document]]:
        if self.grader:
            return forms.grader_entries(document, self.names[0])
        return [forms.entries(document, *self.names)] if find_key(document, self.names) else []

    def add_to(self, document: Document) -> Document:
        if self.grader and not self.lists(document):
            forms.entries(document, "graders").append({"type": self.grader, self.names[0]: []})
        lists = self.lists(document) or [forms.entries(document, *self.names)]
        entry = self.blank()
        lists[-1].append(entry)
        return entry


class OutlineRow(NamedTuple):
    """Represents one row of the outline. The rows for the task and for the whole JSON have no section."""

    entry: Document
    section: OutlineSection | None = None
    among: list[Document] | None = None

    @property
    def position(self) -> int:
        return next(n for n, entry in enumerate(self.among or ()) if entry is self.entry)


def _text(entry: Document, *names: str) -> str:
    return values.as_written(forms.field(entry, *names) or "")


def _gist(value: Any) -> str:
    return wording.gist(value, 80) if isinstance(value, dict) else ""


def _of_step(entry: Document) -> str:
    return f"{_text(entry, 'tool')} {_gist(forms.field(entry, 'input'))}"


def _of_check(entry: Document) -> str:
    params = forms.field(entry, "params") or {}
    return _text(entry, "description") or _text(params, "keyword") or f"{_gist(params)} {_text(entry, 'check', 'type')}"


def _step() -> Document:
    return {"tool": "Edit", "input": {}}


FILES = OutlineSection(
    mark("Files"),
    lambda: tr("File"),
    ("environment",),
    "file",
    lambda entry: _text(entry, "path"),
    lambda: {"path": "", "content": ""},
)
INIT = OutlineSection(
    mark("Init commands"),
    lambda: tr("Init command"),
    ("init_commands",),
    "terminal",
    lambda entry: _text(entry, "command"),
    dict,
)
STEPS = OutlineSection(mark("Solution"), lambda: tr("Solution step"), SOLUTION, "wrench", _of_step, _step)
BAD_STEPS = OutlineSection(
    mark("Bad solution"), lambda: tr("Bad solution step"), ("bad_solution",), "wrench", _of_step, _step
)
CHECKS = OutlineSection(
    mark("Checks"),
    lambda: tr_in("one of a case's checks", "Check"),
    ("checks",),
    "list-checks",
    _of_check,
    lambda: {"check": "file_content_contains", "params": {}},
    "state_check",
)
CALLS = OutlineSection(
    mark("Required calls"),
    lambda: tr("Required call"),
    ("required",),
    "wrench",
    lambda entry: _text(entry, "tool"),
    lambda: {"tool": "Edit"},
    "tool_calls",
)
SECTIONS = (CHECKS, CALLS, STEPS, BAD_STEPS, INIT, FILES)


def entry_at(document: Document, error: str) -> Document | None:
    """Returns the entry that a loader's error names at its start, if there is one."""
    entry = None
    for name, position in re.findall(r"(\w+)\[(\d+)\]", re.split("[:：]", error.lstrip(":： "))[0])[:2]:
        entry = forms.entries(entry or document, name)[int(position)]
    return entry
