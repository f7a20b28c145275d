"""Shows one request with its verdict, and lets the user correct that."""

from collections.abc import Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QSizePolicy

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.requests import RequestVerdict, VerdictKind, VerdictSource
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.formatting import duration, join_sentences, labelled, listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.wording import request_words, result_words
from codeagent_eval.ui.shared.status_icons import SEVERITY_ICONS, VERDICT_ICONS
from codeagent_eval.ui.widgets.basics import (
    Button,
    ElidedLabel,
    Frame,
    Icon,
    IconButton,
    column,
    label,
    plain_tip,
    row,
    set_text,
    set_tone,
)
from codeagent_eval.ui.widgets.link_row import LinkRow
from codeagent_eval.ui.widgets.theme import XS, S, Theme

_LINE_HEIGHT = 22
_VERDICT_WIDTH = 128
_CHECK_INDENT = 28
_FILES_NAMED = 3
_FILES_IN_TOOLTIP = 12
_FINDINGS_NAMED = 2
_CHOICES = [verdict for verdict in VerdictKind if verdict is not VerdictKind.IN_PROGRESS]
_ARROWS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}


class RequestRow(LinkRow):
    """Shows a request's prompt, verdict, files, findings and cost. The list reuses it from page to page."""

    corrected = Signal(object, object)
    """It carries the request and the verdict that the user chose. `None` removes the user's correction."""
    case_chosen = Signal(int)
    """It carries the number of the request that the user wants a test case of."""
    changes_chosen = Signal(int)
    """It carries the request's number."""
    arrow_pressed = Signal(int)
    """It carries -1 for Up and 1 for Down."""

    def __init__(self, theme: Theme) -> None:
        super().__init__(theme)
        self.request: RequestVerdict | None = None
        self.number = ElidedLabel(role="caption")
        self.prompt = ElidedLabel()
        self.quote = self.text_label("small")
        self.reading = self.text_label("caption")
        self.cited = label(role="link")
        reading_line = row()
        reading_line.addWidget(self.reading, 1)
        reading_line.addWidget(self.cited, alignment=Qt.AlignmentFlag.AlignTop)
        self._reading_line = Frame("", reading_line)
        self.changes = Button(tr("Changes"), "step")
        self.work = ElidedLabel(role="caption")
        self._work_line = Frame("", row(self.changes, self.work))
        self._finding_icon = Icon(theme, "info", size=13)
        self.findings = ElidedLabel(role="small")
        self._findings_line = Frame("", row(self._finding_icon, self.findings, spacing=XS))
        self.verdict = Button("", "verdict", theme, "info")
        self.check = label(role="caption")
        self.cost = ElidedLabel(role="muted")
        self.flip = IconButton(theme, "thumbs-down", "", size=14)
        self.flip.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.make_case = IconButton(theme, "flask-conical", "", size=14)
        self.make_case.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._lay_out()
        self.make_case.clicked.connect(lambda: self.request and self.case_chosen.emit(self.request.number))
        self.verdict.clicked.connect(self._offer_verdicts)
        self.flip.clicked.connect(self._flip)
        self.changes.clicked.connect(lambda: self.request and self.changes_chosen.emit(self.request.number))

    def show_request(self, request: RequestVerdict, findings: Sequence[Finding], can_correct: bool) -> None:
        """Shows the request. `findings` are those of its findings that are worth naming, the most severe first."""
        self.request = request
        self.number.setText(str(request.number))
        self.prompt.setText(request.prompt or tr("(no text)"))
        quote = request.quote and tr("You said: “{quote}”", quote=request.quote)
        # What redirected a request is the prompt of the next row, so only the tooltip repeats it.
        set_text(self.quote, "" if request.verdict is VerdictKind.REDIRECTED else quote)
        set_tone(self.quote, VERDICT_ICONS[request.verdict][1])
        set_text(self.reading, request_words.judge_reading(request))
        set_text(self.cited, result_words.steps(request.judge_steps) if request.judge_steps else "")
        self._reading_line.setVisible(bool(request.judge_steps))
        self.work.setText(_work(request))
        self._work_line.setVisible(bool(self.work.text()) or request.has_changes)
        self.changes.setVisible(request.has_changes)
        self.changes.setAccessibleName(tr("Show the changes of request {n}", n=request.number))
        self.cost.setText(request_words.cost_text(request))
        self.make_case.set_icon("flask-conical", tr("Make a test case of request {n}", n=request.number))
        self.make_case.setEnabled(bool(request.tool_calls))
        self._show_findings(findings)
        self._show_verdict(request, can_correct and request.verdict is not VerdictKind.IN_PROGRESS)
        title = labelled(tr("Request {n}", n=request.number), request_words.verdict_label(request.verdict))
        self.setAccessibleName(f"{title}. {self.prompt.text()}")
        facts = (self.check, self.quote, self.reading, self.work, self.findings, self.cost)
        self.setAccessibleDescription(" · ".join(fact.text() for fact in facts if fact.text()))
        self.setToolTip(plain_tip("\n".join(filter(None, [request.reason, quote, *request.files[:_FILES_IN_TOOLTIP]]))))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if direction := _ARROWS.get(Qt.Key(event.key())):
            self.arrow_pressed.emit(direction)
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        for widget in (self.number, self.prompt, self.verdict, self.cost, self.flip, self.make_case):
            widget.setFixedHeight(_LINE_HEIGHT)
        for figure in (self.number, self.cost):
            figure.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            figure.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.verdict.setFixedWidth(_VERDICT_WIDTH)
        self.check.setIndent(_CHECK_INDENT)
        layout = row(column(self.number, None), margins=(S, XS + 1, XS, S - 1))
        self.changes.setProperty("inline", True)
        self.changes.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        layout.addLayout(
            column(self.prompt, self._work_line, self.quote, self._reading_line, self._findings_line, None, spacing=1),
            1,
        )
        layout.addLayout(column(self.verdict, self.check, None, spacing=1))
        layout.addLayout(column(self.cost, None))
        layout.addLayout(column(row(self.flip, self.make_case, spacing=0), None))
        self.setLayout(layout)

    def _show_findings(self, findings: Sequence[Finding]) -> None:
        titles = list(dict.fromkeys(kinds.title(finding.kind) for finding in findings))
        self.findings.setText(_first_few(titles, _FINDINGS_NAMED))
        self._findings_line.setVisible(bool(findings))
        if findings:
            self._finding_icon.set_icon(*SEVERITY_ICONS[findings[0].severity])

    def _show_verdict(self, request: RequestVerdict, can_correct: bool) -> None:
        icon, tone = VERDICT_ICONS[request.verdict]
        word = request_words.verdict_label(request.verdict)
        self.verdict.setText(f" {word}")
        self.verdict.set_icon(icon, tone)
        set_tone(self.verdict, tone)
        self.verdict.setAccessibleName(labelled(tr("Verdict of request {n}", n=request.number), word))
        hint = tr("Click to choose another verdict.") if can_correct else ""
        self.verdict.setToolTip(plain_tip(join_sentences(request.reason, hint)))
        set_text(self.check, _verdict_note(request))
        if request.correction:
            self.flip.set_icon("undo-2", tr("Undo your correction of request {n}", n=request.number))
        elif request.verdict.went_wrong:
            self.flip.set_icon("thumbs-up", tr("Say that request {n} worked", n=request.number))
        else:
            self.flip.set_icon("thumbs-down", tr("Say that request {n} needed a fix", n=request.number))
        for button in (self.verdict, self.flip):
            button.setEnabled(can_correct)

    def _flip(self) -> None:
        """Turns the verdict from good to bad or from bad to good, or takes the user's correction back."""
        request = self.request
        if request is None:
            return
        if request.correction:
            verdict = None
        elif not request.verdict.went_wrong:
            verdict = VerdictKind.NEEDED_FIX
        else:
            verdict = VerdictKind.ACCEPTED if request.has_changes else VerdictKind.ANSWERED
        self.corrected.emit(request, verdict)

    def _offer_verdicts(self) -> None:
        request = self.request
        if request is None:
            return
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for verdict in _CHOICES:
            action = menu.addAction(self._theme.icon(*VERDICT_ICONS[verdict]), request_words.verdict_label(verdict))
            action.triggered.connect(lambda _=False, chosen=verdict: self.corrected.emit(request, chosen))
            if verdict is request.verdict:
                menu.setActiveAction(action)
        if request.correction:
            menu.addSeparator()
            undo = menu.addAction(self._theme.icon("undo-2"), tr("Undo my correction"))
            undo.triggered.connect(lambda: self.corrected.emit(request, None))
        menu.popup(self.verdict.mapToGlobal(QPoint(0, self.verdict.height())))


def _work(request: RequestVerdict) -> str:
    """Returns the line under the prompt, which names the files that were changed and the time that it took."""
    if not (request.tool_calls or request.is_rework):
        return ""
    names = list(dict.fromkeys(map(file_name, request.files)))
    calls = trn("{n} tool call", "{n} tool calls", request.tool_calls) if request.tool_calls else ""
    parts = [
        tr("Rework") if request.is_rework else "",
        _first_few(names, _FILES_NAMED) or calls,
        duration(request.duration_ms) if request.duration_ms else "",
    ]
    return " · ".join(filter(None, parts))


def _verdict_note(request: RequestVerdict) -> str:
    """Says who set the verdict, if the row does not yet, or else what the checks showed if that is left open."""
    if request.correction:
        return tr("set by you")
    if request.source is VerdictSource.JUDGE and not request.judge_reason:
        return tr("set by a judge")
    is_implied = request.verdict in (VerdictKind.VERIFIED, VerdictKind.UNVERIFIED, VerdictKind.IN_PROGRESS)
    return "" if is_implied else request_words.check_label(request)


def _first_few(names: Sequence[str], limit: int) -> str:
    if len(names) <= limit:
        return listed(names)
    return tr("{names} and {n} more", names=listed(names[:limit]), n=len(names) - limit)
