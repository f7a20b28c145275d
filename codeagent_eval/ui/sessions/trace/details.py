"""Shows the details of the selected span. Text from the session is always inserted as plain text."""

from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtGui import QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit

from codeagent_eval.analysis import kinds
from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import compact, local_time
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.wording.result_words import token_buckets
from codeagent_eval.trace.rows import Detail, SpanRow
from codeagent_eval.trace.spans import SpanKind, SpanStatus
from codeagent_eval.trace.waterfall import Waterfall
from codeagent_eval.ui.sessions.trace import wording
from codeagent_eval.ui.shared.status_icons import finding_icon
from codeagent_eval.ui.shared.typesetter import code_font
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, Icon, column, row
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme, font

_TEXT_TITLES = {
    SpanKind.SESSION: mark("Title"),
    SpanKind.TURN: mark("Prompt"),
    SpanKind.HARNESS: mark("Automatic message"),
    SpanKind.MODEL: mark("Reply"),
    SpanKind.SUBAGENT: mark("Task"),
    SpanKind.COMPACTION: mark("Summary"),
}
_FINDINGS_SHOWN = 10
_WORDS_MARKED = 50


class TextRun(NamedTuple):
    """Holds a piece of the details text that has one style."""

    text: str
    tone: str = "text"
    is_bold: bool = False
    is_code: bool = False


class Details(Frame):
    """Shows the selected span's figures, findings and content below the waterfall."""

    def __init__(self, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__("details")
        self._theme = theme
        self._shown: tuple[int, list[TextRun]] = (0, [])
        self._words: list[str] = []
        self._icon = Icon(theme, "info")
        self.title = ElidedLabel(role="strong")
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
        span_row = trace.rows[span]
        detail = trace.details[span]
        self._icon.set_icon(*wording.sign_of(span_row))
        self.title.setText(" · ".join(filter(None, [wording.name_of(span_row), wording.step_of(span_row)])))
        in_other_session = detail.span.session_id != trace.session_id
        self.open.setText(tr("Open the sub-agent's transcript") if in_other_session else tr("Open in transcript"))
        runs = [run for name, value in _facts(trace, span, span_row, detail) if value for run in _fact(name, value)]
        runs += _notes(span_row, detail, in_other_session)
        for finding in trace.findings.get(span, ())[:_FINDINGS_SHOWN]:
            _, tone, word = finding_icon(finding)
            runs += [
                TextRun(f"\n\n{word} · {kinds.title(finding.kind)}", tone, True),
                TextRun(f"\n{kinds.message(finding)}"),
            ]
        runs += _content(span_row, detail)
        self._show_runs(trace.ids[span], runs)

    def _show_runs(self, span_id: int, runs: list[TextRun]) -> None:
        """Replaces the text. The scroll position is kept when a running session updates the same span."""
        if (span_id, runs) == self._shown:
            return
        bar = self.text.verticalScrollBar()
        scroll_position = bar.value()
        is_same_span = span_id == self._shown[0]
        self._shown = span_id, runs
        self._write()
        if is_same_span:
            bar.setValue(scroll_position)
        else:
            self._show_first_word()

    def highlight(self, query: str) -> None:
        """Highlights the words of a search, and scrolls to the first occurrence if the words have changed."""
        words = query.split()
        if words != self._words:
            self._words = words
            self._show_first_word()

    def _mark_words(self) -> None:
        marks: list[QTextEdit.ExtraSelection] = []
        for word in self._words:
            found = QTextCursor(self.text.document())
            limit = len(marks) + _WORDS_MARKED
            while len(marks) < limit and not (found := self.text.document().find(word, found)).isNull():
                marks.append(selection := QTextEdit.ExtraSelection())
                selection.cursor = found
                selection.format.setBackground(self._theme.color("accent", 0.4))
        self.text.setExtraSelections(marks)

    def _show_first_word(self) -> None:
        if starts := [selection.cursor.selectionStart() for selection in self.text.extraSelections()]:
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
    """Returns a name and its value with non-breaking spaces, so that lines wrap only between facts."""
    return [TextRun(f"{name} ".replace(" ", "\xa0"), "muted"), TextRun(value.replace(" ", "\xa0") + "     ")]


def _facts(trace: Waterfall, position: int, span_row: SpanRow, detail: Detail) -> Iterator[tuple[str, str]]:
    span = detail.span
    spent = span_row.spent
    if span.usage:
        yield tr("Model"), one_line(span.usage.model or "", 60)
    if span.kind is SpanKind.MODEL or span_row.tool:
        yield tr("Latency"), wording.latency_of(span_row) or tr("not recorded")
    else:
        yield tr("Duration"), wording.latency_of(span_row)
    yield tr("Started"), "" if span.start is None else local_time(span.start, "%Y-%m-%d %H:%M:%S")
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
        yield tr("Contains"), f"{inside}, {trn('{n} error', '{n} errors', errors)}" if errors else inside


def _notes(span_row: SpanRow, detail: Detail, in_other_session: bool) -> Iterator[TextRun]:
    span = detail.span
    notes = [
        token_buckets(span_row.spent.tokens) if span_row.spent else "",
        tr("The time is an estimate, from what was logged around it.") if span.is_estimate else "",
        tr("The log has no end for it, so this is the time until the next entry.") if span_row.at_most_ms else "",
        tr("Most of this time was spent waiting for you.") if span.awaits_user and span.latency_ms else "",
        tr("This usage may be for a title, a summary or a rewound reply, or may be the log's total.")
        if span.is_aside
        else "",
        tr("A retry succeeded.") if span.failure and span.failure.recovered else "",
        tr("You refused this call.") if span.status is SpanStatus.REFUSED else "",
        tr("This call was blocked, and did not run.") if span.status is SpanStatus.BLOCKED else "",
        tr("This call ran, but is no longer in the conversation.") if span.kind is SpanKind.REWOUND else "",
        tr("Copied from the session that this one was forked from.") if span.is_copied else "",
        tr("This sub-agent has a session of its own, whose totals count what it spent.") if in_other_session else "",
    ]
    return (TextRun(f"\n{note}", "muted") for note in notes if note)


def _content(span_row: SpanRow, detail: Detail) -> Iterator[TextRun]:
    span = detail.span
    if error_class := span.error_class:
        yield TextRun(f"\n\n{tr('Error')} · {error_class.caption} · {error_class.handling.caption}", "red", True)
        yield TextRun(f"\n{span.error}" if span.error else "", is_code=True)
    if span_row.tool:
        nothing = tr("No result was recorded") if span.status is SpanStatus.UNKNOWN else tr("No output")
        for title, text, placeholder in (
            (tr("Arguments"), detail.arguments, tr("None")),
            (tr("Result"), detail.result, nothing),
        ):
            yield TextRun(f"\n\n{title}", "muted", True)
            if text.strip():
                yield TextRun("\n" + text.strip("\n"), is_code=True)
            else:
                yield TextRun(f"\n{placeholder}", "muted")
    elif span.text.strip():
        yield TextRun(f"\n\n{tr(_TEXT_TITLES.get(span.kind, mark('Text')))}", "muted", True)
        yield TextRun(f"\n{span.text.strip()}")
