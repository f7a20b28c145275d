"""Lists a session's requests a page at a time."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.ui.sessions.panel.request_row import RequestRow
from codeagent_eval.ui.sessions.panel.request_strip import RequestStrip
from codeagent_eval.ui.widgets.basics import Frame, IconButton, column, row, rule
from codeagent_eval.ui.widgets.switch import Switch
from codeagent_eval.ui.widgets.theme import XS, M, S, Theme

PAGE_SIZE = 10
_KINDS_THAT_VERDICTS_SHOW = frozenset(
    {"user_correction", "user_repeat", "frequent_defects", "marked_wrong", "unchecked_change"}
)


class _PageBox(QComboBox):
    def __init__(self) -> None:
        super().__init__(sizeAdjustPolicy=QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.setObjectName("pager")
        self.setAccessibleName(tr("Requests shown"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Leaves the wheel to the tab, so that scrolling past the box turns no page."""
        event.ignore()


class RequestList(QWidget):
    """Shows one page of requests in rows that it reuses, so that a long session costs no more than a short one.

    A session with several pages gets a pager, an overview, and a switch that leaves only the requests with problems.
    """

    chosen = Signal(object)
    corrected = Signal(object, object)
    """It carries the request and the verdict that the user chose. `None` removes the user's correction."""
    case_chosen = Signal(int)
    """It carries the number of the request that the user wants a test case of."""
    changes_chosen = Signal(int)
    """It carries the number of the request whose changes the user wants to see."""
    row_focused = Signal(QWidget)
    """It is emitted when an arrow key has moved the focus to this row."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self._theme = theme
        self._requests: Sequence[RequestVerdict] = []
        self._listed: Sequence[RequestVerdict] = []
        self._findings: dict[str, Finding] = {}
        self._problem_ids: set[str] = set()
        """A request stays in it after a correction, so that its row does not vanish under the pointer."""
        self._can_correct = False
        self._page = 0
        self.only_problems = Switch({False: "", True: ""})
        self.previous = IconButton(theme, "chevron-left", tr("Earlier requests"))
        self.next = IconButton(theme, "chevron-right", tr("Later requests"))
        self.pages = _PageBox()
        self.strip = RequestStrip(theme)
        self._pager = Frame("", row(self.previous, self.pages, self.next, spacing=XS))
        self._controls = Frame("", row(self.only_problems, self.strip, self._pager, spacing=M, margins=(S, 0, XS, S)))
        self.rows: list[RequestRow] = []
        self._rules: list[QWidget] = []
        self._layout = column(self._controls, spacing=0)
        self.setLayout(self._layout)
        self.only_problems.changed.connect(self._on_filter)
        self.strip.chosen.connect(self._go_to)
        self.pages.activated.connect(self._show_page)
        self.previous.clicked.connect(lambda: self._show_page(self._page - 1))
        self.next.clicked.connect(lambda: self._show_page(self._page + 1))

    def add_row(self) -> RequestRow:
        """Adds one of the page's rows. The panel calls it in steps while it is built."""
        request_row = RequestRow(self._theme)
        position = len(self.rows)
        request_row.clicked.connect(lambda: self.chosen.emit(request_row.request))
        request_row.corrected.connect(self.corrected)
        request_row.case_chosen.connect(self.case_chosen)
        request_row.changes_chosen.connect(self.changes_chosen)
        request_row.arrow_pressed.connect(lambda direction: self._focus_row(position + direction))
        self.rows.append(request_row)
        self._rules.append(rule())
        self._layout.addWidget(self._rules[-1])
        self._layout.addWidget(request_row)
        return request_row

    def start_over(self) -> None:
        """Makes the next session open on the first page of all its requests."""
        self._page = 0
        self._problem_ids = set()
        self.only_problems.blockSignals(True)
        self.only_problems.buttons[False].setChecked(True)
        self.only_problems.blockSignals(False)

    def show_requests(self, requests: Sequence[RequestVerdict], findings: Sequence[Finding], can_correct: bool) -> None:
        self._requests = requests
        self._findings = {finding.id: finding for finding in findings if _is_worth_naming(finding)}
        self._can_correct = can_correct
        self._list_requests()
        self.setVisible(bool(requests))

    def _go_to(self, position: int) -> None:
        self.only_problems.buttons[False].setChecked(True)
        self._show_page(position // PAGE_SIZE)

    def _on_filter(self) -> None:
        self._page = 0
        self._problem_ids = set()
        self._list_requests()

    def _list_requests(self) -> None:
        problems = {request.step_id for request in self._requests if self._has_problem(request)}
        self._problem_ids |= problems
        self._listed = self._requests
        if self.only_problems.value and self._problem_ids:
            self._listed = [request for request in self._requests if request.step_id in self._problem_ids]
        buttons = self.only_problems.buttons
        buttons[False].setText(tr("All {n:,}", n=len(self._requests)))
        buttons[True].setText(tr("With problems {n:,}", n=len(problems)))
        buttons[True].setEnabled(bool(self._problem_ids))
        self._controls.setVisible(len(self._requests) > PAGE_SIZE)
        self._name_pages()
        self._show_page(self._page)

    def _name_pages(self) -> None:
        total = len(self._listed)
        self.pages.clear()
        starts = range(0, total, PAGE_SIZE)
        self.pages.addItems([f"{start + 1:,}–{min(start + PAGE_SIZE, total):,}" for start in starts])
        self._pager.setVisible(len(starts) > 1)

    def _show_page(self, page: int) -> None:
        self._page = max(0, min(page, self.pages.count() - 1))
        self.pages.setCurrentIndex(self._page)
        for button, step in ((self.previous, -1), (self.next, 1)):
            has_page = 0 <= self._page + step < self.pages.count()
            if button.hasFocus() and not has_page:
                self.pages.setFocus()
            button.setEnabled(has_page)
        start = self._page * PAGE_SIZE
        shown = self._listed[start : start + PAGE_SIZE]
        is_filtered = self._listed is not self._requests
        self.strip.show_requests(self._requests, range(0) if is_filtered else range(start, start + len(shown)))
        for request_row, request in zip(self.rows, shown, strict=False):
            request_row.show_request(request, self._findings_of(request), self._can_correct)
        for position, (request_row, line) in enumerate(zip(self.rows, self._rules, strict=True)):
            request_row.setVisible(position < len(shown))
            line.setVisible(position < len(shown))
        _align_widths([request_row.number for request_row in self.rows[: len(shown)]])
        _align_widths([request_row.cost for request_row in self.rows[: len(shown)]])

    def _focus_row(self, position: int) -> None:
        """Moves the focus to the row at this position, and turns the page if it lies beyond either end."""
        index = self._page * PAGE_SIZE + position
        if not 0 <= index < len(self._listed):
            return
        page, position = divmod(index, PAGE_SIZE)
        self.rows[position].setFocus()
        if page != self._page:
            self._show_page(page)
            self.rows[position].setFocus()
        self.row_focused.emit(self.rows[position])

    def _findings_of(self, request: RequestVerdict) -> list[Finding]:
        named = (self._findings[finding_id] for finding_id in request.findings if finding_id in self._findings)
        return sorted(named, key=lambda finding: -finding.severity.rank)

    def _has_problem(self, request: RequestVerdict) -> bool:
        severities = (finding.severity for finding in self._findings_of(request))
        return request.verdict.went_wrong or any(severity.rank >= Severity.MAJOR.rank for severity in severities)


def repeats_a_verdict(finding: Finding) -> bool:
    """Tells whether the finding is a minor one that the requests' verdicts already show."""
    return finding.severity is Severity.MINOR and finding.kind in _KINDS_THAT_VERDICTS_SHOW


def _is_worth_naming(finding: Finding) -> bool:
    return not (finding.dismissed or repeats_a_verdict(finding)) and finding.severity.rank > 0


def _align_widths(labels: Sequence[QLabel]) -> None:
    """Gives the labels the width of the widest text among them, so that they form a column."""
    width = max((label.fontMetrics().horizontalAdvance(label.text()) for label in labels), default=0)
    for label in labels:
        label.setFixedWidth(width + 2)
