"""Lays out an Overview, and leads from each of its figures to the evidence."""

from PySide6.QtWidgets import QWidget

from codeagent_eval.core.model.overview import CostlyRequest, Measure, OpenSession, Overview
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import overview_words
from codeagent_eval.monitor.overview import Evidence
from codeagent_eval.service.overview import sessions_behind
from codeagent_eval.transcript.citations import Citation
from codeagent_eval.ui.overview.cards import FigureCard
from codeagent_eval.ui.overview.filters import OverviewFilters
from codeagent_eval.ui.overview.lesson_list import LessonList
from codeagent_eval.ui.overview.marked_dates import MarkedDatesCard
from codeagent_eval.ui.overview.sections import CostliestSection, OpenSection, PerformersSection
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.shell import Shell
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, column, label, row, set_text
from codeagent_eval.ui.widgets.empty import Placeholder
from codeagent_eval.ui.widgets.pane import page_pane, side_by_side
from codeagent_eval.ui.widgets.section_card import SectionCard
from codeagent_eval.ui.widgets.theme import XS, M, S


class OverviewView(QWidget):
    """Shows what `OverviewBoard` has computed: the conclusion first, then its figures, then what to do about them."""

    def __init__(self, shell: Shell, filters: OverviewFilters, max_width: int) -> None:
        super().__init__()
        self._shell = shell
        self._filters = filters
        theme = shell.theme
        self.headline = label(role="headline", wrap=True)
        self.extent = Button("", "link")
        self.extent.setObjectName("flush")
        self.status = ElidedLabel(role="caption")
        self.figures = {measure: FigureCard(theme, measure) for measure in Measure}
        self.comparison_note = label(role="caption", wrap=True)
        self.nothing = Placeholder(theme)
        self.open_sessions = OpenSection(theme)
        self.lessons = LessonList(shell)
        self.lessons_status = label(role="muted", wrap=True)
        self.lessons_card = SectionCard(tr("What to change"), self.lessons_status, self.lessons)
        self.dates = MarkedDatesCard(shell)
        self.costliest = CostliestSection(theme)
        self.performers = PerformersSection(theme)

        subtitle = row(self.extent)
        subtitle.addWidget(self.status, 1)
        conclusion = column(self.headline, subtitle, spacing=XS)
        self._summary = Frame(
            "", column(conclusion, side_by_side(*self.figures.values()), self.comparison_note, spacing=S)
        )
        self.sections = column(
            self._summary,
            self.nothing,
            self.open_sessions,
            self.lessons_card,
            self.costliest,
            self.performers,
            self.dates,
            spacing=M,
        )
        self.area = page_pane(self.sections, max_width=max_width)
        self.setLayout(column(self.area))

        self.extent.clicked.connect(lambda: self._list_sessions(tr("Sessions"), Evidence()))
        for measure, card in self.figures.items():
            card.clicked.connect(lambda _=False, measure=measure: self._list_figure(measure))
        self.nothing.action.clicked.connect(filters.show_everything)
        self.open_sessions.chosen.connect(self._open_session)
        self.costliest.chosen.connect(self._open_request)
        self.performers.chosen.connect(self._list_sessions)

    def show_overview(self, overview: Overview) -> None:
        is_empty = overview.period.is_empty
        self._summary.setHidden(is_empty)
        if is_empty:
            self.nothing.show_message(
                "list-filter", tr("Nothing matches"), self._filters.describe(), tr("Show everything")
            )
        else:
            self.nothing.hide()
        self.headline.setText(overview_words.headline(overview))
        self.extent.setText(overview_words.extent(overview.period))
        for words in overview_words.figures(overview):
            self.figures[words.measure].show_figure(words)
        set_text(self.comparison_note, overview_words.comparison_note(overview))
        for section in (self.open_sessions, self.costliest, self.performers):
            section.show_overview(overview)

    def show_lessons_status(self, text: str) -> None:
        """Shows why there are no lessons to list yet or, with an empty text, the lessons."""
        set_text(self.lessons_status, text)
        self.lessons.setHidden(bool(text))
        # An applied lesson is listed even in a period with no sessions.
        self.lessons_card.setHidden(self._summary.isHidden() and not self.lessons.rows)

    def _list_figure(self, measure: Measure) -> None:
        self._list_sessions(overview_words.title(measure), Evidence(measure))

    def _list_sessions(self, name: str, evidence: Evidence) -> None:
        shell = self._shell
        sessions = shell.session_state.sessions
        chosen = self._filters.chosen
        title = f"{name} · {self._filters.describe()}"
        tab = Tab.CHANGES if evidence.measure is Measure.SHIPPED else Tab.EVALUATION

        def show(ids: list[str]) -> None:
            if ids:
                shell.list_sessions(title, ids, lambda: shell.navigator.show(tab))
            else:
                shell.toast.inform(tr("There are no sessions behind this figure."))

        shell.workers.run(lambda _: sessions_behind(sessions, chosen, evidence), show, key="overview evidence")

    def _open_session(self, session: OpenSession) -> None:
        """Opens the transcript at its end, where the question or the latest work is. The step is found by its id."""
        citation = Citation(overview_words.state(session), "", [1], step_ids=[session.last_step_id or ""])
        self._shell.reveal_session(session.session_id, lambda: self._shell.navigator.follow(citation), tr("Overview"))

    def _open_request(self, request: CostlyRequest) -> None:
        title = tr("Request {n}", n=request.number)
        citation = Citation(title, overview_words.complaint(request), request.steps, step_ids=request.step_ids)
        self._shell.reveal_session(request.session_id, lambda: self._shell.navigator.follow(citation), tr("Overview"))
