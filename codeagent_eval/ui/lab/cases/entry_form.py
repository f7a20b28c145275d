"""The fields of one part of a case. Each writes to the file's own object as it is typed in, and to nothing else."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.lab.cases import forms
from codeagent_eval.lab.cases.case import Document
from codeagent_eval.lab.cases.checks import rule
from codeagent_eval.lab.cases.checks.catalogue import ANY_OF, RULES, USUAL_NAMES, check_named
from codeagent_eval.lab.cases.quality import LEVELS
from codeagent_eval.lab.cases.tools import TOOLS, tool_named
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import find_key
from codeagent_eval.ui.lab.cases import outline
from codeagent_eval.ui.lab.code_view import code_box
from codeagent_eval.ui.lab.fields import captioned
from codeagent_eval.ui.widgets.basics import column
from codeagent_eval.ui.widgets.fields import combo

Names = tuple[str, ...]
_LONG = ("content", "old_string", "new_string", "command", "script_content")
_LONGEST_LINE, _LEAST_HEIGHT, _CHOICES_SHOWN = 2**24, 72, 14


class EntryForm(QWidget):
    changed = Signal()
    reshaped = Signal()
    """Other fields are now called for."""

    def __init__(self, place: outline.OutlineRow, set_aside: Document) -> None:
        """`set_aside` keeps the arguments that the entry had under another tool or check."""
        super().__init__()
        self._set_aside = set_aside
        self.fields: dict[str, QWidget] = {}
        self.unfit: dict[str, str] = {}
        """Why what is typed in a field could not be kept, by its title."""
        self._lines, self._has_box, entry = column(), False, place.entry
        fill = {
            outline.FILES: self._file,
            outline.INIT: self._init,
            outline.CHECKS: self._check,
            outline.CALLS: self._call,
        }
        (fill.get(place.section, self._step) if place.section else self._task)(entry)
        if not self._has_box:
            self._lines.addStretch(1)
        self.setLayout(self._lines)

    @property
    def first(self) -> QWidget:
        return next(iter(self.fields.values()))

    def _task(self, task: Document) -> None:
        self._line(tr("Id"), task, ("id",))
        self._box(tr("Request: all that the agent is told"), task, ("desc",), wrap=True)
        levels = {name if name.startswith("Plan") else int(name[1:]): name for name in LEVELS}
        self._choice(tr("Difficulty"), task, ("difficulty",), {None: "–", **levels})
        self._choice(tr("Tool under test"), task, ("tool_name",), {None: "–", **{each: each for each in TOOLS}})
        self._line(tr_in("what a case is about", "Theme"), task, ("scenario_theme",))

    def _file(self, entry: Document) -> None:
        self._line(tr("Path"), entry, ("path",))
        self._box(tr("Content"), entry, ("content",))
        self._tick(tr("Executable"), entry, ("executable",))

    def _init(self, entry: Document) -> None:
        self._box(tr("Command"), entry, ("command",))
        self._line(tr("Description"), entry, ("description",))
        self._line(tr("Seconds to wait after it"), entry, ("wait_sec",), _number)

    def _step(self, entry: Document) -> None:
        given, tool = _holder(entry, "input"), tool_named(str(forms.field(entry, "tool")))
        self._kind(tr("Tool"), entry, ("tool",), list(TOOLS), given, _arguments_of)
        for name, argument in TOOLS[tool].arguments.items() if tool else ():
            if argument.type == "boolean":
                self._tick(name, given, (name,))
            elif name in _LONG:
                if argument.is_needed and name != "command" and not find_key(given, (name,)):
                    given[name] = ""
                self._box(name, given, (name,))
            else:
                self._line(name, given, (name,), _number if argument.type == "integer" else str)
        self._line(tr("Why"), entry, ("reasoning",))

    def _check(self, entry: Document) -> None:
        params, name = _holder(entry, "params"), check_named(str(forms.field(entry, "check", "type")))
        self._kind(tr_in("one of a case's checks", "Check"), entry, ("check", "type"), USUAL_NAMES, params, _params_of)
        if name == ANY_OF:
            self._box(tr("checks, as JSON"), entry if find_key(entry, ("checks",)) else params, ("checks",), read=_json)
        for each in RULES[name].params if name in RULES else ():
            title = each.name if each.is_needed else tr("{name} (optional)", name=each.name)
            if each.read is values.truth:
                self._tick(each.name, params, each.names)
            elif each.read is rule.texts:
                self._box(tr("{name}, one to a line", name=title), params, each.names, read=_list)
            elif each.read is values.data and isinstance(forms.field(params, *each.names), list | dict):
                self._box(tr("{name}, as JSON", name=title), params, each.names, read=_json)
            elif each.name in _LONG or "\n" in _shown(forms.field(params, *each.names)):
                self._box(title, params, each.names)
            else:
                self._line(title, params, each.names, str if each.read in (values.text, values.data) else _number)
        self._line(tr("Description"), entry, ("description",))

    def _call(self, entry: Document) -> None:
        self._line(tr("Tool"), entry, ("tool",))
        example = '{"file_path": {"match": "contains", "value": "config/"}}'
        self._box(tr("params, as JSON (optional)"), entry, ("params",), read=_json, hint=example)
        self._line(tr("Description"), entry, ("description",))

    def _line(self, title: str, holder: Document, names: Names, read: Callable[[str], Any] = str) -> None:
        made = QLineEdit(maxLength=_LONGEST_LINE)
        made.setText(_shown(forms.field(holder, *names)))
        made.setCursorPosition(0)
        made.textChanged.connect(lambda text: self._keep(holder, names, read(text) if text else None))
        self._add(title, made)

    def _box(
        self,
        title: str,
        holder: Document,
        names: Names,
        *,
        read: Callable[[str], Any] = str,
        wrap: bool = False,
        hint: str = "",
    ) -> None:
        made, value = code_box(title, hint, wrap=wrap), forms.field(holder, *names)
        text = json.dumps(value, ensure_ascii=False, indent=2) if read is _json and value else _shown(value or "")
        ending = "\r\n" if "\r\n" in text else "\n"
        made.setPlainText(text)
        made.setMinimumHeight(_LEAST_HEIGHT)

        def keep() -> None:
            try:  # `toPlainText` would turn a no-break space into a plain one
                self._keep(holder, names, read(made.document().toRawText().replace("\u2029", ending)), title)
            except (ValueError, RecursionError, values.InvalidValue) as error:
                self.unfit[title] = tr("“{name}” is not JSON: {why}", name=title, why=one_line(str(error), 120))
                self.changed.emit()

        made.textChanged.connect(keep)
        self._has_box = True
        self._add(title, made, stretch=1)

    def _tick(self, title: str, holder: Document, names: Names) -> None:
        made = self.fields[title] = QCheckBox(title)
        made.setChecked(str(forms.field(holder, *names)).lower() in ("true", "yes", "1"))
        made.toggled.connect(lambda is_on: self._keep(holder, names, is_on))
        self._lines.addWidget(made)

    def _choice(
        self, title: str, holder: Document, names: Names, titles: dict[Any, str], then: Callable[[Any], object] = bool
    ) -> None:
        present = forms.field(holder, *names)
        titles = titles if present in list(titles) else {**titles, _shown(present): one_line(_shown(present), 60)}
        made, choices = combo({str(n): each for n, each in enumerate(titles.values())}), list(titles)
        made.setMaxVisibleItems(_CHOICES_SHOWN)
        made.setCurrentIndex(choices.index(present) if present in choices else len(choices) - 1)
        made.currentIndexChanged.connect(lambda n: self._keep(holder, names, choices[n]))
        made.currentIndexChanged.connect(lambda n: then(choices[n]))
        self._add(title, made)

    def _kind(
        self,
        title: str,
        entry: Document,
        names: Names,
        kinds: Sequence[str],
        given: Document,
        takes: Callable[[str], list[str]],
    ) -> None:
        """Choosing another sets aside the arguments that it has no use for."""

        def reshape(kind: str) -> None:
            known = self._set_aside | given
            given.clear()
            given.update({key: it for key, it in known.items() if find_key([key], tuple(takes(kind)))})
            self._set_aside.clear()
            self._set_aside.update({key: it for key, it in known.items() if key not in given})
            self.reshaped.emit()

        self._choice(title, entry, names, {each: each for each in kinds}, reshape)

    def _add(self, title: str, made: QWidget, stretch: int = 0) -> None:
        self.fields[title] = made
        self._lines.addLayout(captioned(title, made), stretch)

    def _keep(self, holder: Document, names: Names, value: Any, title: str = "") -> None:
        self.unfit.pop(title, None)
        if value is None:
            holder.pop(find_key(holder, names) or "", None)
        else:
            forms.set_field(holder, names, value)
        self.changed.emit()


def _holder(entry: Document, name: str) -> Document:
    found: Document = forms.field(entry, name) or {}
    forms.set_field(entry, (name,), found)
    return found


def _arguments_of(name: str) -> list[str]:
    return list(TOOLS[tool].arguments) if (tool := tool_named(name)) else []


def _params_of(written: str) -> list[str]:
    name = check_named(written) or ""
    return [it for each in RULES[name].params for it in each.names] if name in RULES else ["checks"]


def _shown(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    return "" if value is None else values.as_written(value)


def _number(text: str) -> Any:
    """What is no number is kept as text, and the loader then says so."""
    try:
        found = values.number(text)
    except values.InvalidValue:
        return text
    return int(found) if found.is_integer() else found


def _list(text: str) -> list[str] | None:
    return [each.strip() for each in text.splitlines() if each.strip()] or None


def _json(text: str) -> Any:
    return values.data(json.loads(text)) if text.strip() else None
