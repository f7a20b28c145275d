"""The session list with its filter, scan progress and problems."""

from PySide6.QtCore import QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QListView, QProgressBar

from codeagent_eval.core.i18n import tr, trn
from codeagent_eval.core.summary import Summary
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.commands import CommandRegistry
from codeagent_eval.ui.evaluations import Evaluations
from codeagent_eval.ui.session_list import ROW_HEIGHT, SessionDelegate, SessionModel
from codeagent_eval.ui.theme import L, M, S, Theme
from codeagent_eval.ui.widgets.basics import Callout, ElidedLabel, Frame, column, label, row, set_text
from codeagent_eval.ui.workspace import Workspace


class Sidebar(Frame):
    def __init__(self, workspace: Workspace, evaluations: Evaluations, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__("sidebar")
        self._workspace, self._theme = workspace, theme
        self._following = False
        self.setMinimumWidth(260)
        self.model = SessionModel()
        self.model.running = evaluations.running
        self.count = ElidedLabel(role="caption")
        self.count.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.filter = QLineEdit(placeholderText=tr("Filter by title or project"))
        self.filter.setAccessibleName(tr("Filter the sessions"))
        self._search_icon = self.filter.addAction(theme.icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.list = self._make_list()
        self.no_match = label(role="muted", wrap=True)
        self.problems = Callout(theme, "triangle-alert", tr("Show"))
        self._progress = QProgressBar(textVisible=False)
        self._progress.setFixedHeight(2)
        heading = row(label(tr("Sessions"), "title"))
        heading.addWidget(self.count, 1)
        top = column(heading, self.filter, self.problems, self.no_match, spacing=M, margins=(L, L, L, S))
        self.setLayout(column(top, self.list, self._progress, spacing=0))
        self.no_match.hide()

        self.filter.textChanged.connect(self._fill)
        self.filter.installEventFilter(self)
        self.problems.action.clicked.connect(lambda: commands.run("problems"))
        self.list.selectionModel().currentChanged.connect(self._on_current)
        workspace.list_changed.connect(self._fill)
        workspace.scan_changed.connect(self._show_scan)
        workspace.selection_changed.connect(self._reveal_selection)
        evaluations.running_changed.connect(self.list.viewport().update)
        theme.changed.connect(self._paint_icon)

    def focus_filter(self) -> None:
        self.filter.setFocus()
        self.filter.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Escape:
            self.filter.clear()
        elif event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.list.setCurrentIndex(self.model.index(0))
        else:
            return False
        self.list.setFocus()
        return True

    def _make_list(self) -> QListView:
        view = QListView(uniformItemSizes=True)
        view.setMouseTracking(True)
        view.setAccessibleName(tr("Sessions"))
        view.setModel(self.model)
        view.setItemDelegate(SessionDelegate(self.model, self._theme))
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.verticalScrollBar().setSingleStep(ROW_HEIGHT // 3)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        return view

    def _paint_icon(self) -> None:
        self._search_icon.setIcon(self._theme.icon("search"))

    def _fill(self) -> None:
        overview, words = self._workspace.overview, self.filter.text().casefold().split()
        rows = [each for each in overview.sessions if _matches(each, words)] if words else overview.sessions
        scrolled = self.list.verticalScrollBar().value()
        self.model.replace(rows, overview.judged)
        self._mark_selection()
        self.list.doItemsLayout()
        self.list.verticalScrollBar().setValue(scrolled)
        set_text(self.no_match, tr("No session matches. Esc clears the filter.") if words and not rows else None)
        self._show_scan()

    def _show_scan(self) -> None:
        workspace, shown = self._workspace, len(self.model.rows)
        progress, total = workspace.progress, len(workspace.overview.sessions)
        if progress and progress.done < progress.total:
            self.count.setText(tr("reading {done:,} of {total:,}", done=progress.done, total=progress.total))
            self._progress.setRange(0, progress.total)
            self._progress.setValue(progress.done)
        else:
            self.count.setText(f"{total:,}" if shown == total else tr("{n:,} of {total:,}", n=shown, total=total))
            self._progress.reset()
        n = len(workspace.scan.problems) if workspace.scan else 0
        unread = trn("{n} source could not be read", "{n} sources could not be read", n) if n else None
        self.problems.say(workspace.scan_error or unread)
        self.problems.action.setVisible(not workspace.scan_error)

    def _mark_selection(self) -> None:
        selected = self._workspace.selected
        self._following = True
        self.list.setCurrentIndex(self.model.index(self.model.position_of(selected.id) if selected else -1))
        self._following = False

    def _reveal_selection(self) -> None:
        selected = self._workspace.selected
        if selected and self.model.position_of(selected.id) < 0:
            self.filter.clear()
        self._mark_selection()

    def _on_current(self, index: QModelIndex) -> None:
        if index.isValid() and not self._following:
            self._workspace.select(self.model.rows[index.row()])


def _matches(summary: Summary, words: list[str]) -> bool:
    text = f"{summary.title} {summary.project_name} {agent_name(summary.agent)} {summary.native_id}".casefold()
    return all(word in text for word in words)
