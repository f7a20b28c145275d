"""All that is known of the chosen span. The session's text is only ever inserted as text."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import compact, local_time
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.wording import kinds
from codeagent_eval.core.wording.result_words import token_buckets
from codeagent_eval.trace.rows import Detail, SpanRow
from codeagent_eval.trace.spans import SpanKind, SpanStatus
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace import wording
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, column, row
from codeagent_eval.ui.widgets.signs import finding_sign
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font

_TEXT_TITLES = {
    SpanKind.SESSION: mark("Title"),
    SpanKind.TURN: mark("Prompt"),
    SpanKind.HARNESS: mark("Automatic message"),
    SpanKind.MODEL: mark("Reply"),
    SpanKind.SUBAGENT: mark("Task"),
    SpanKind.COMPACTION: mark("Summary"),
}
_FINDINGS_SHOWN, _WORDS_MARKED = 10, 50


class TextRun(NamedTuple):
    text: str
    tone: str = "text"
    is_bold: bool = False
    is_code: bool = False


class Details(Frame):
    def __init__(self, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__("details")
        self._theme = theme
        self._shown: tuple[int, list[TextRun]] = (0, [])
        self._words: list[str] = []
        self._icon, self.title = Icon(theme, "info"), ElidedLabel(role="strong")
        self.open = commands.button("trace-open", "link", tr("Open in transcript"))
        self.zoom = commands.icon_button("trace-zoom-to")
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True, undoRedoEnabled=False)
        self.text.setAccessibleName(tr("Details of the span"))
        self.text.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        heading = row(self._icon, margins=(S, 0, 0, 0))
        heading.addWidget(self.title, 1)
        heading.addLayout(row(self.open, self.zoom, spacing=XS))
        self.setLayout(column(heading, self.text, spacing=0, margins=(XS, XS, XS, XS)))
        self.setMinimumHeight(8 * M)
        theme.changed.connect(self._write)

    def show_span(self, trace: Waterfall, span: int) -> None:
        line, detail = trace.rows[span], trace.details[span]
        self._icon.set_icon(*wording.sign_of(line))
        self.title.setText(" · ".join(filter(None, [wording.name_of(line), wording.step_of(line)])))
        is_elsewhere = detail.span.session_id != trace.session_id
        self.open.setText(tr("Open the sub-agent's transcript") if is_elsewhere else tr("Open in transcript"))
        runs = [run for name, value in _facts(trace, span, line, detail) if value for run in _fact(name, value)]
        runs += _notes(line, detail, is_elsewhere)
        for finding in trace.findings.get(span, ())[:_FINDINGS_SHOWN]:
            _, tone, word = finding_sign(finding)
            runs += [
                TextRun(f"\n\n{word} · {kinds.title(finding.kind)}", tone, True),
                TextRun(f"\n{kinds.message(finding)}"),
            ]
        runs += _content(line, detail)
        if (trace.ids[span], runs) != self._shown:  # a live session must not disturb the reader
            bar, is_same = self.text.verticalScrollBar(), trace.ids[span] == self._shown[0]
            place = bar.value()
            self._shown = trace.ids[span], runs
            self._write()
            if is_same:
                bar.setValue(place)
            else:
                self._show_first_word()

    def highlight(self, sought: str) -> None:
        """Scrolls to the first of the words, if they are new."""
        is_new, self._words = sought.split() != self._words, sought.split()
        if is_new:
            self._mark_words()
            self._show_first_word()

    def _mark_words(self) -> None:
        marks: list[QTextEdit.ExtraSelection] = []
        for word in self._words:
            found, limit = QTextCursor(self.text.document()), len(marks) + _WORDS_MARKED
            while len(marks) < limit and not (found := self.text.document().find(word, found)).isNull():
                marks.append(made := QTextEdit.ExtraSelection())
                made.cursor = found
                made.format.setBackground(self._theme.color("accent", 0.4))
        self.text.setExtraSelections(marks)

    def _show_first_word(self) -> None:
        if starts := [each.cursor.selectionStart() for each in self.text.extraSelections()]:
            cursor = self.text.textCursor()
            cursor.setPosition(min(starts))
            self.text.setTextCursor(cursor)

    def _write(self) -> None:
        self.text.clear()
        cursor = QTextCursor(self.text.document())
        cursor.beginEditBlock()
        for run in self._shown[1]:
            style = QTextCharFormat()
            style.setFont(code_font() if run.is_code else font(12, run.is_bold))
            style.setForeground(self._theme.color(run.tone))
            cursor.insertText(printable(run.text), style)
        cursor.endEditBlock()
        self.text.moveCursor(QTextCursor.MoveOperation.Start)
        self._mark_words()


def _fact(name: str, value: str) -> list[TextRun]:
    """Its spaces do not break, so that a line ends between facts."""
    return [TextRun(f"{name} ".replace(" ", "\xa0"), "muted"), TextRun(value.replace(" ", "\xa0") + "     ")]


def _facts(trace: Waterfall, position: int, line: SpanRow, detail: Detail) -> Iterator[tuple[str, str]]:
    span, spent = detail.span, line.spent
    if span.usage:
        yield tr("Model"), one_line(span.usage.model or "", 60)
    if span.kind is SpanKind.MODEL or line.tool:
        yield tr("Latency"), wording.latency_of(line) or tr("not recorded")
    else:
        yield tr("Duration"), wording.latency_of(line)
    yield tr("Began"), "" if span.start is None else local_time(span.start, "%Y-%m-%d %H:%M:%S")
    if spent:
        yield tr("Cost"), " · ".join(filter(None, [spent.cost.text, spent.cost.marks]))
        yield tr("Tokens"), compact(spent.tokens.total)
    elif span.kind is SpanKind.MODEL and not span.is_copied:
        yield tr("Tokens"), tr("not recorded for this call")
    if span.usage:
        yield tr("Provider"), one_line(span.usage.provider or "", 60)
    if failure := span.failure:
        yield tr("Model"), one_line(failure.model or "", 60)
        yield tr("HTTP status"), str(failure.status or "")
        yield tr("Retries"), str(failure.retries or "")
    if trace.has_children(position):
        errors = trace.errors.count(1, position + 1, trace.ends[position])
        inside = trn("{n} span", "{n} spans", trace.ends[position] - position - 1)
        yield tr("Holds"), f"{inside}, {trn('{n} error', '{n} errors', errors)}" if errors else inside


def _notes(line: SpanRow, detail: Detail, is_elsewhere: bool) -> Iterator[TextRun]:
    span = detail.span
    notes = [
        token_buckets(line.spent.tokens) if line.spent else "",
        tr("The time is an estimate, from what was logged around it.") if span.is_estimate else "",
        tr("The log has no end for it, so this is the time until the next entry.") if line.at_most_ms else "",
        tr("Most of this time was spent waiting for you.") if span.awaits_user and span.latency_ms else "",
        tr("This may be for a title, a summary or a rewound reply, or be the log's total.") if span.is_aside else "",
        tr("A retry was answered.") if span.failure and span.failure.recovered else "",
        tr("You refused this call.") if span.status is SpanStatus.REFUSED else "",
        tr("This call was blocked, and did not run.") if span.status is SpanStatus.BLOCKED else "",
        tr("This call ran, but is no longer in the conversation.") if span.kind is SpanKind.REWOUND else "",
        tr("Copied from the session that this one was forked from.") if span.is_copied else "",
        tr("This sub-agent has a session of its own, whose totals count what it spent.") if is_elsewhere else "",
    ]
    return (TextRun(f"\n{note}", "muted") for note in notes if note)


def _content(line: SpanRow, detail: Detail) -> Iterator[TextRun]:
    span = detail.span
    if error_class := span.error_class:
        yield TextRun(f"\n\n{tr('Error')} · {error_class.caption} · {error_class.handling.caption}", "red", True)
        yield TextRun(f"\n{span.error}" if span.error else "", is_code=True)
    if line.tool:
        nothing = tr("No result was recorded") if span.status is SpanStatus.UNKNOWN else tr("No output")
        for title, text, otherwise in (
            (tr("Arguments"), detail.arguments, tr("None")),
            (tr("Result"), detail.result, nothing),
        ):
            yield TextRun(f"\n\n{title}", "muted", True)
            yield TextRun("\n" + text.strip("\n"), is_code=True) if text.strip() else TextRun(f"\n{otherwise}", "muted")
    elif span.text.strip():
        yield TextRun(f"\n\n{tr(_TEXT_TITLES.get(span.kind, mark('Text')))}", "muted", True)
        yield TextRun(f"\n{span.text.strip()}")
