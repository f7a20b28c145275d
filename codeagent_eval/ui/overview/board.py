"""Keeps the Overview up to date with its filters and with the library."""

from pathlib import Path
from typing import NamedTuple

from msgspec import structs
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from codeagent_eval.core.model.lessons import Lesson
from codeagent_eval.core.model.overview import Overview
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.projects import distinct_names
from codeagent_eval.core.wording import overview_words
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.monitor.periods import named_period
from codeagent_eval.service import marked_dates
from codeagent_eval.service import overview as service
from codeagent_eval.ui.overview.filters import OverviewFilters
from codeagent_eval.ui.overview.view import OverviewView
from codeagent_eval.ui.shared.scan_status import activity_of, has_found_nothing
from codeagent_eval.ui.shared.welcome import Welcome
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import column
from codeagent_eval.ui.widgets.empty import EmptyState
from codeagent_eval.ui.widgets.live_query import LiveQuery
from codeagent_eval.ui.widgets.page_header import PageHeader

_CLOCK_MS = 30_000  # Days end, and sessions go silent, with no change to the library.


class _Answer(NamedTuple):
    overview: Overview
    period_name: str | None
    """This is the period that was picked, if the user has chosen none."""
    projects: dict[str, str]


class OverviewBoard(QWidget):
    """Computes the Overview in a worker, and its lessons in another, so that the figures never wait for those."""

    answered = Signal()

    def __init__(self, shell: Shell, header: PageHeader, filters: OverviewFilters, view: OverviewView) -> None:
        super().__init__()
        self._shell = shell
        self._session_state = session_state = shell.session_state
        self._scope = session_state.scope
        self.overview: Overview | None = None
        self._error: str | None = None
        self._lessons: list[Lesson] | None = None
        self._lessons_error: str | None = None

        self.filters = filters
        self.export_button = shell.commands.button("overview-export", "quiet", tr("Export"))
        self.view = view
        self.notice = EmptyState(shell.theme)
        self.welcome = Welcome(session_state, shell.commands, shell.theme)
        self._stack = QStackedWidget()
        for page in (self.notice, self.view, self.welcome):
            self._stack.addWidget(page)
        self.setLayout(column(self._stack))
        header.add_control(self.filters)
        header.add_control(self.export_button)

        self._figures_query = LiveQuery(self, shell.workers, "overview", self._ask)
        self._lessons_query = LiveQuery(self, shell.workers, "overview lessons", self._ask_for_lessons)
        self._dates_query = LiveQuery(self, shell.workers, "overview dates", self._ask_for_dates)
        self._clock = QTimer(self, interval=_CLOCK_MS)
        self._clock.timeout.connect(self._figures_query.refresh)
        self.filters.changed.connect(self.ask)
        self.notice.action.clicked.connect(self.ask)
        self.view.lessons.changed.connect(self._lessons_query.restart)
        self.view.dates.changed.connect(self._dates_query.restart)
        session_state.list_changed.connect(self._on_library_changed)
        session_state.scanner.changed.connect(self._show_state)
        session_state.scanner.sightings_changed.connect(self._lessons_query.refresh)
        self._show_state()

    @property
    def entry(self) -> QWidget:
        return self.welcome.open if self._stack.currentWidget() is self.welcome else self.filters.period

    def ask(self) -> None:
        """Computes everything again. What is shown stays until the answer arrives."""
        self._figures_query.restart()
        self._lessons_query.restart()
        self._dates_query.restart()

    def export(self) -> None:
        sessions = self._session_state.sessions
        chosen = self.filters.chosen

        def write(path: Path, cancel: CancelToken) -> None:
            service.write_page(service.shareable_overview(sessions, chosen, cancel), path)

        self._shell.save_as(f"{tr('Overview')} {self.filters.describe()}", "html", write)

    def showEvent(self, event: QShowEvent) -> None:
        self._clock.start()
        self.ask()

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _on_library_changed(self) -> None:
        if self._scope != self._session_state.scope:
            self._scope = self._session_state.scope
            self.overview = self._lessons = None
            self.filters.start_over()
            self.ask()
        else:
            self._figures_query.refresh()
            self._lessons_query.refresh()
            self._dates_query.refresh()
        self._show_state()

    def _ask(self) -> None:
        sessions = self._session_state.sessions
        summaries = self._session_state.listing.sessions
        chosen = self.filters.chosen
        is_automatic = self.filters.is_automatic

        def answer(_: CancelToken) -> _Answer:
            name = None
            asked = chosen
            if is_automatic:
                name = service.period_with_data(sessions, chosen)
                asked = structs.replace(chosen, period=named_period(name))
            return _Answer(service.overview_of(sessions, asked), name, _project_names(summaries))

        self._figures_query.run(answer, self._on_answered, self._on_failed)

    def _on_answered(self, answer: _Answer) -> None:
        self.filters.offer_projects(answer.projects)
        if self.filters.is_automatic and answer.period_name != self.filters.period.currentData():
            self.filters.suggest_period(answer.period_name)
            self._lessons = None
            self._lessons_query.restart()
        self.overview = answer.overview
        self._error = None
        self.view.show_overview(answer.overview)
        self._show_state()
        self.answered.emit()

    def _on_failed(self, error: str) -> None:
        self._error = error
        self._show_state()

    def _ask_for_lessons(self) -> None:
        sessions = self._session_state.sessions
        listing = self._session_state.listing
        chosen = self.filters.chosen
        self._lessons_query.run(
            lambda cancel: service.lessons_in(sessions, chosen, listing, cancel),
            self._on_lessons,
            self._on_lessons_failed,
        )

    def _on_lessons(self, lessons: list[Lesson]) -> None:
        self._lessons = lessons
        self._lessons_error = None
        self.view.lessons.show_lessons(lessons)
        self._show_state()

    def _on_lessons_failed(self, error: str) -> None:
        self._lessons_error = error
        self._show_state()

    def _ask_for_dates(self) -> None:
        sessions = self._session_state.sessions
        summaries = self._session_state.listing.sessions
        chosen = self.filters.chosen
        self._dates_query.run(
            lambda _: marked_dates.comparisons(sessions, summaries, chosen),
            lambda found: self.view.dates.show_dates(found, chosen.project),
            self.view.dates.note.setText,
        )

    def _show_state(self) -> None:
        """Shows the Overview, or else the welcome, the error or the progress."""
        session_state = self._session_state
        activity = activity_of(session_state.scanner)
        overview = self.overview
        has_sessions = session_state.listing.sessions or session_state.scanner.last
        page: QWidget = self.notice
        if self._error:
            self.notice.show_message(
                "circle-alert", tr("The totals could not be computed"), self._error, tr("Try again")
            )
        elif has_found_nothing(session_state):
            page = self.welcome
        elif overview and (has_sessions or not overview.period.is_empty):
            page = self.view
            is_quiet = not (overview.waiting or overview.running)
            self.view.status.setText(activity or (overview_words.open_sessions(overview) if is_quiet else ""))
            self.view.show_lessons_status(self._lessons_status())
        else:
            self.notice.show_message("gauge", tr("Adding up your sessions…"), activity)
        if page is not (before := self._stack.currentWidget()):
            self._stack.setCurrentWidget(page)
            for control in (self.filters, self.export_button):
                control.setHidden(page is self.welcome)
            if self.welcome in (before, page) and self.isVisible():
                self.entry.setFocus()

    def _lessons_status(self) -> str:
        scanner = self._session_state.scanner
        if self._lessons_error:
            return self._lessons_error
        is_still_looking = not (scanner.has_looked_for_lessons or scanner.is_paused or scanner.error)
        return tr("Looking for lessons…") if self._lessons is None or (is_still_looking and not self._lessons) else ""


def _project_names(summaries: list[Summary]) -> dict[str, str]:
    """Returns the name of each project by its path, the most recently used first."""
    paths = filter(None, dict.fromkeys(summary.project_path for summary in summaries))
    return {path: one_line(name) for path, name in distinct_names(paths).items()}
