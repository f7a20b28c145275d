"""Builds the form for one part of a case. Each field writes only to its own key of the document, as it is typed in."""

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
_LONGEST_LINE = 2**24
_LEAST_HEIGHT = 72
_CHOICES_SHOWN = 14


class EntryForm(QWidget):
    changed = Signal()
    reshaped = Signal()
    """It is emitted when the entry now needs other fields."""

    def __init__(self, selected: outline.OutlineRow, set_aside: Document) -> None:
        """Builds the fields. `set_aside` keeps the arguments that the entry had under another tool or check."""
        super().__init__()
        self._set_aside = set_aside
        self.fields: dict[str, QWidget] = {}
        self.errors: dict[str, str] = {}
        """It maps a field's title to the reason why its text could not be stored."""
        self._lines = column()
        self._has_box = False
        entry = selected.entry
        fill = {
            outline.FILES: self._file,
            outline.INIT: self._init,
            outline.CHECKS: self._check,
            outline.CALLS: self._call,
        }
        add_fields = fill.get(selected.section, self._step) if selected.section else self._task
        add_fields(entry)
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
        self._choice(tr("Tool under test"), task, ("tool_name",), {None: "–", **{tool: tool for tool in TOOLS}})
        self._line(tr_in("what a case is about", "Theme"), task, ("scenario_theme",))

    def _file(self, entry: Document) -> None:
        self._line(tr("Path"), entry, ("path",))
        self._box(tr("Content"), entry, ("content",))
        self._checkbox(tr("Executable"), entry, ("executable",))

    def _init(self, entry: Document) -> None:
        self._box(tr("Command"), entry, ("command",))
        self._line(tr("Description"), entry, ("description",))
        self._line(tr("Seconds to wait after it"), entry, ("wait_sec",), _number)

    def _step(self, entry: Document) -> None:
        arguments = _holder(entry, "input")
        tool = tool_named(str(forms.field(entry, "tool")))
        self._kind(tr("Tool"), entry, ("tool",), list(TOOLS), arguments, _arguments_of)
        accepted = TOOLS[tool].arguments if tool else {}
        for name, argument in accepted.items():
            if argument.type == "boolean":
                self._checkbox(name, arguments, (name,))
            elif name in _LONG:
                if argument.is_needed and name != "command" and not find_key(arguments, (name,)):
                    arguments[name] = ""
                self._box(name, arguments, (name,))
            else:
                self._line(name, arguments, (name,), _number if argument.type == "integer" else str)
        self._line(tr("Why"), entry, ("reasoning",))

    def _check(self, entry: Document) -> None:
        params = _holder(entry, "params")
        name = check_named(str(forms.field(entry, "check", "type")))
        self._kind(tr_in("one of a case's checks", "Check"), entry, ("check", "type"), USUAL_NAMES, params, _params_of)
        if name == ANY_OF:
            self._box(tr("checks, as JSON"), entry if find_key(entry, ("checks",)) else params, ("checks",), read=_json)
        accepted = RULES[name].params if name in RULES else ()
        for param in accepted:
            title = param.name if param.is_needed else tr("{name} (optional)", name=param.name)
            if param.read is values.truth:
                self._checkbox(param.name, params, param.names)
            elif param.read is rule.texts:
                self._box(tr("{name}, one per line", name=title), params, param.names, read=_list)
            elif param.read is values.data and isinstance(forms.field(params, *param.names), list | dict):
                self._box(tr("{name}, as JSON", name=title), params, param.names, read=_json)
            elif param.name in _LONG or "\n" in _shown(forms.field(params, *param.names)):
                self._box(title, params, param.names)
            else:
                self._line(title, params, param.names, str if param.read in (values.text, values.data) else _number)
        self._line(tr("Description"), entry, ("description",))

    def _call(self, entry: Document) -> None:
        self._line(tr("Tool"), entry, ("tool",))
        example = '{"file_path": {"match": "contains", "value": "config/"}}'
        self._box(tr("params, as JSON (optional)"), entry, ("params",), read=_json, hint=example)
        self._line(tr("Description"), entry, ("description",))

    def _line(self, title: str, holder: Document, names: Names, read: Callable[[str], Any] = str) -> None:
        widget = QLineEdit(maxLength=_LONGEST_LINE)
        widget.setText(_shown(forms.field(holder, *names)))
        widget.setCursorPosition(0)
        widget.textChanged.connect(lambda text: self._store(holder, names, read(text) if text else None))
        self._add(title, widget)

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
        widget = code_box(title, hint, wrap=wrap)
        value = forms.field(holder, *names)
        text = json.dumps(value, ensure_ascii=False, indent=2) if read is _json and value else _shown(value or "")
        ending = "\r\n" if "\r\n" in text else "\n"
        widget.setPlainText(text)
        widget.setMinimumHeight(_LEAST_HEIGHT)

        def keep() -> None:
            try:  # `toPlainText` would turn a no-break space into a plain one
                self._store(holder, names, read(widget.document().toRawText().replace("\u2029", ending)), title)
            except (ValueError, RecursionError, values.InvalidValue) as error:
                self.errors[title] = tr("“{name}” is not JSON: {why}", name=title, why=one_line(str(error), 120))
                self.changed.emit()

        widget.textChanged.connect(keep)
        self._has_box = True
        self._add(title, widget, stretch=1)

    def _checkbox(self, title: str, holder: Document, names: Names) -> None:
        widget = self.fields[title] = QCheckBox(title)
        widget.setChecked(str(forms.field(holder, *names)).lower() in ("true", "yes", "1"))
        widget.toggled.connect(lambda is_on: self._store(holder, names, is_on))
        self._lines.addWidget(widget)

    def _choice(
        self, title: str, holder: Document, names: Names, titles: dict[Any, str], then: Callable[[Any], object] = bool
    ) -> None:
        present = forms.field(holder, *names)
        titles = titles if present in list(titles) else {**titles, _shown(present): one_line(_shown(present), 60)}
        widget = combo({str(n): title for n, title in enumerate(titles.values())})
        choices = list(titles)
        widget.setMaxVisibleItems(_CHOICES_SHOWN)
        widget.setCurrentIndex(choices.index(present) if present in choices else len(choices) - 1)
        widget.currentIndexChanged.connect(lambda n: self._store(holder, names, choices[n]))
        widget.currentIndexChanged.connect(lambda n: then(choices[n]))
        self._add(title, widget)

    def _kind(
        self,
        title: str,
        entry: Document,
        names: Names,
        kinds: Sequence[str],
        arguments: Document,
        takes: Callable[[str], list[str]],
    ) -> None:
        """Adds the choice of a tool or check. Choosing another one sets aside the arguments that it does not take."""

        def reshape(kind: str) -> None:
            known = self._set_aside | arguments
            arguments.clear()
            arguments.update({key: value for key, value in known.items() if find_key([key], tuple(takes(kind)))})
            self._set_aside.clear()
            self._set_aside.update({key: value for key, value in known.items() if key not in arguments})
            self.reshaped.emit()

        self._choice(title, entry, names, {kind: kind for kind in kinds}, reshape)

    def _add(self, title: str, widget: QWidget, stretch: int = 0) -> None:
        self.fields[title] = widget
        self._lines.addLayout(captioned(title, widget), stretch)

    def _store(self, holder: Document, names: Names, value: Any, title: str = "") -> None:
        self.errors.pop(title, None)
        if value is None:
            holder.pop(find_key(holder, names) or "", None)
        else:
            forms.set_field(holder, names, value)
        self.changed.emit()


def _holder(entry: Document, name: str) -> Document:
    holder: Document = forms.field(entry, name) or {}
    forms.set_field(entry, (name,), holder)
    return holder


def _arguments_of(name: str) -> list[str]:
    return list(TOOLS[tool].arguments) if (tool := tool_named(name)) else []


def _params_of(written: str) -> list[str]:
    name = check_named(written) or ""
    return [alias for param in RULES[name].params for alias in param.names] if name in RULES else ["checks"]


def _shown(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return "\n".join(value)
    return "" if value is None else values.as_written(value)


def _number(text: str) -> Any:
    """Parses a number. Anything else is kept as text, which the loader then reports."""
    try:
        number = values.number(text)
    except values.InvalidValue:
        return text
    return int(number) if number.is_integer() else number


def _list(text: str) -> list[str] | None:
    return [line.strip() for line in text.splitlines() if line.strip()] or None


def _json(text: str) -> Any:
    return values.data(json.loads(text)) if text.strip() else None
