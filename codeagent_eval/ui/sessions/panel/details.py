"""Defines what stands below the scores: the suggestions, and a card with the code check and the event summary."""

from PySide6.QtCore import QModelIndex, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QWidget

from codeagent_eval.analysis.event_summary import EventSummary, EventType, TimelineEvent
from codeagent_eval.core.model.evaluation import CodeCheck, CodeStatus, Evaluation
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import local_time
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.grading.rules import SUGGESTIONS_KEPT
from codeagent_eval.ui.widgets.basics import ElidedLabel, Frame, column, label, set_text, set_tone
from codeagent_eval.ui.widgets.expander import Expander
from codeagent_eval.ui.widgets.table import Cell, Table
from codeagent_eval.ui.widgets.theme import XS, L, M, S, Theme

_CHECK_MARKS = {
    CodeStatus.ERROR: ("red", "circle-x"),
    CodeStatus.OK: ("green", "circle-check"),
    CodeStatus.NOT_CHECKED: ("muted", "circle-minus"),
}
_EVENT_COLUMNS = (76, 72, 124, 0)
_EVENT_ICONS = {
    EventType.MESSAGE: "message-square",
    EventType.THINKING: "brain",
    EventType.TOOL_START: "wrench",
    EventType.TOOL_RESULT: "corner-down-right",
    EventType.ERROR: "circle-alert",
}


class SuggestionsCard(Frame):
    def __init__(self) -> None:
        super().__init__("card")
        self._numbers = [label(f"{n}", "strong") for n in range(1, SUGGESTIONS_KEPT + 1)]
        self.lines = [label(wrap=True) for _ in self._numbers]
        grid = QGridLayout()
        grid.setHorizontalSpacing(M)
        grid.setVerticalSpacing(S)
        grid.setColumnStretch(1, 1)
        for position, (number, line) in enumerate(zip(self._numbers, self.lines, strict=True)):
            number.setProperty("tone", "accent")
            grid.addWidget(number, position, 0, Qt.AlignmentFlag.AlignTop)
            grid.addWidget(line, position, 1)
        self.setLayout(column(label(tr("Suggestions"), "heading"), grid, spacing=M, margins=L))

    def show_result(self, result: Evaluation | None) -> None:
        suggestions = result.top_suggestions if result else []
        self.setVisible(bool(suggestions))
        for position, (number, line) in enumerate(zip(self._numbers, self.lines, strict=True)):
            set_text(line, one_line(suggestions[position]) if position < len(suggestions) else None)
            number.setVisible(position < len(suggestions))


class FoldedRow(QWidget):
    """Shows a title with its totals, and expands to show the detail."""

    def __init__(self, theme: Theme, title: str) -> None:
        super().__init__()
        self.expander = Expander(theme, title)
        self.totals = ElidedLabel(role="muted")
        name = label(title, "strong")
        name.setFixedWidth(88)
        self.expander.heading.addWidget(name)
        self.expander.heading.addWidget(self.totals, 1)
        self.setLayout(column(self.expander))


class DetailsCard(Frame):
    """Holds the folded rows in one card."""

    def __init__(self, *rows: FoldedRow) -> None:
        super().__init__("card", column(*rows, spacing=0, margins=XS))
        self._rows = rows

    def hide_if_empty(self) -> None:
        self.setVisible(not all(folded.isHidden() for folded in self._rows))


class CodeCheckRow(FoldedRow):
    cited = Signal(str, str, list)
    """This carries the title, detail and steps of the row that was chosen."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, tr("Code check"))
        self._checks: list[CodeCheck] = []
        self.table = Table(theme, tr("Code check"), [0, 0])
        note = tr("The last version of each written file, and each fenced block, is parsed. Nothing is run.")
        self.expander.body.addWidget(label(note, "caption", wrap=True))
        self.expander.body.addWidget(self.table)
        self.expander.opened.connect(self._fill)
        self.table.on_row_opened(self._cite)

    def show_checks(self, checks: list[CodeCheck]) -> None:
        self.setVisible(bool(checks))
        self._checks = sorted(checks, key=lambda check: list(_CHECK_MARKS).index(check.status))
        self.totals.setText(result_words.code_check_totals(checks))
        set_tone(self.totals, "red" if any(check.status is CodeStatus.ERROR for check in self._checks) else "")
        self.expander.refresh()

    def _fill(self) -> None:
        self.table.set_rows(
            [
                [
                    Cell(one_line(result_words.code_check_subject(check))),
                    Cell(result_words.code_check_outcome(check), *_CHECK_MARKS[check.status]),
                ]
                for check in self._checks
            ]
        )

    def _cite(self, index: QModelIndex) -> None:
        check = self._checks[index.row()]
        detail = f"{result_words.code_check_subject(check)}, {result_words.code_check_outcome(check)}"
        self.cited.emit(tr("Code check"), detail, [check.step])


class EventsRow(FoldedRow):
    cited = Signal(str, str, list)

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme, tr("Events"))
        self._events: EventSummary | None = None
        self._errors_title = label(tr("Latest errors"), "caption")
        self.errors = Table(theme, tr("Latest errors"), _EVENT_COLUMNS, max_rows=5)
        self.timeline = Table(theme, tr("Latest events"), _EVENT_COLUMNS)
        for widget in (self._errors_title, self.errors, label(tr("Latest events"), "caption"), self.timeline):
            self.expander.body.addWidget(widget)
        self.expander.opened.connect(self._fill)
        for table in (self.errors, self.timeline):
            table.on_row_opened(self._cite)

    def show_events(self, events: EventSummary | None) -> None:
        self._events = events
        self.setVisible(bool(events and events.timeline))
        if events:
            self.totals.setText(" · ".join(result_words.event_count(kind, n) for kind, n in events.counts.items() if n))
            self.expander.refresh()

    def _fill(self) -> None:
        if events := self._events:
            self._errors_title.setVisible(bool(events.errors))
            for table, listed in ((self.errors, events.errors), (self.timeline, events.timeline)):
                table.set_rows([_event_row(event) for event in reversed(listed)])

    def _cite(self, index: QModelIndex) -> None:
        if events := self._events:
            event = (events.errors if index.model() is self.errors.model() else events.timeline)[-1 - index.row()]
            self.cited.emit(event.speaker, event.summary, [event.step])


def _event_row(event: TimelineEvent) -> list[Cell]:
    tone = "red" if event.type is EventType.ERROR else "muted"
    return [
        Cell(tr("step {n}", n=event.step), "muted"),
        Cell(local_time(event.time, "%H:%M:%S"), "muted"),
        Cell(one_line(event.speaker), tone, _EVENT_ICONS[event.type]),
        Cell(event.summary) if event.summary else Cell(tr("(no text)"), "muted"),
    ]
