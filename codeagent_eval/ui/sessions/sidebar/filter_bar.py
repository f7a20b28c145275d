"""Defines the controls that filter and sort the session list."""

from collections import Counter
from collections.abc import Iterable
from datetime import date

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QWidget

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.changes import Fate
from codeagent_eval.core.model.findings import Status
from codeagent_eval.core.text.cleaning import clip_middle, file_name, one_line
from codeagent_eval.core.text.formatting import day_start
from codeagent_eval.core.text.grades import GRADE_FLOORS
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.library.query import AS_PICKED
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_filter import SessionFilter
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, Frame, IconButton, column, label, row
from codeagent_eval.ui.widgets.theme import XS, Theme

_ORDERS = {
    "newest": mark("Newest first"),
    "oldest": mark("Oldest first"),
    "worst": mark("Worst first"),
    "best": mark("Best first"),
    "cost": mark("Most expensive first"),
    AS_PICKED: mark("Largest share first"),
}
# Each period holds its first day and the day after its last, counted from today.
_PERIODS = {
    mark("Today"): (0, None),
    mark("Yesterday"): (-1, 0),
    mark("Last 7 days"): (-6, None),
    mark("Last 30 days"): (-29, None),
    mark("Last 90 days"): (-89, None),
    mark("Over 30 days ago"): (None, -29),
}
_MAX_CHOICES = 40


class AttentionSwitch(Frame):
    """Switches the list between all sessions and those that need attention."""

    def __init__(self, session_filter: SessionFilter, commands: CommandRegistry) -> None:
        super().__init__("segments")
        self._session_filter = session_filter
        self._commands = commands
        self.everything = Button(tr("All"), "segment")
        self.attention = Button("", "segment")
        layout = row(spacing=2, margins=2)
        for button, share in ((self.everything, 1), (self.attention, 2)):
            button.setCheckable(True)
            button.setAutoExclusive(True)
            button.clicked.connect(self._on_clicked)
            layout.addWidget(button, share)
        self.attention.setToolTip(tr("Finished sessions with a serious finding or a bad ending, until you review them"))
        self.setLayout(layout)
        session_filter.changed.connect(self._refresh)
        self._refresh()

    def _on_clicked(self) -> None:
        if self.attention.isChecked() != self._session_filter.query.needs_attention:
            self._commands.run("attention")

    def _refresh(self) -> None:
        n = self._session_filter.attention_count
        self.attention.setText(tr("Needs attention {n:,}", n=n) if n else tr("Needs attention"))
        (self.attention if self._session_filter.query.needs_attention else self.everything).setChecked(True)


class FilterBar(QWidget):
    """Holds the Filter and Sort menus, and names the filters that are active."""

    def __init__(
        self, session_state: SessionState, session_filter: SessionFilter, commands: CommandRegistry, theme: Theme
    ) -> None:
        super().__init__()
        self._session_state = session_state
        self._session_filter = session_filter
        self._commands = commands
        self._period = ""
        self.filter = Button(tr("Filter"), "quiet", theme, "list-filter")
        self.sort = Button("", "quiet", theme, "arrow-down-wide-narrow")
        for button, fill in ((self.filter, self._fill_filters), (self.sort, self._fill_orders)):
            button.setMenu(QMenu(button))
            button.menu().aboutToShow.connect(fill)
        self.active = label(role="caption", wrap=True)
        self.clear = Button(tr("Clear"), "link")
        self.back = IconButton(theme, "arrow-left", tr("Back to the Overview or the Monitor"), 14)
        self.back.clicked.connect(lambda: commands.run("monitor-back"))
        chosen = row(self.back, spacing=XS, margins=(XS, 0, 0, 0))
        chosen.addWidget(self.active, 1, Qt.AlignmentFlag.AlignVCenter)
        chosen.addWidget(self.clear)
        self.setLayout(column(row(self.filter, None, self.sort), chosen, spacing=XS))
        self.clear.clicked.connect(session_filter.clear_filters)
        session_filter.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        query = self._session_filter.query
        parts = [
            query.picked and query.picked.title,
            query.agent and _agent_name(query.agent),
            query.project and self._project_name(query.project),
            query.model,
            (query.since or query.until) and tr(self._period),
            query.grade and tr("Grade {grade}", grade=query.grade),
            query.outcome and _outcomes()[query.outcome],
            query.fate and _fates()[query.fate],
        ]
        self.active.setText(one_line(" · ".join(part for part in parts if part), 160))
        for widget in (self.active, self.clear):
            widget.setVisible(any(parts))
        self.back.setVisible(query.picked is not None)
        self.sort.setText(f" {tr(_ORDERS[query.order])}")

    def _project_name(self, path: str) -> str:
        sessions = self._session_state.listing.sessions
        return next((session.project_name for session in sessions if session.project_path == path), file_name(path))

    def _fill_orders(self) -> None:
        menu = self.sort.menu()
        menu.clear()
        for order, name in _ORDERS.items():
            if order != AS_PICKED or self._session_filter.query.picked:
                self._add(menu, tr(name), order=order)

    def _fill_filters(self) -> None:
        menu = self.filter.menu()
        sessions = self._session_state.listing.sessions
        for old in menu.findChildren(QMenu):
            old.deleteLater()
        menu.clear()
        self._add_field(
            menu, tr("Agent"), "agent", {key: _agent_name(key) for key in _most_common(s.agent for s in sessions)}
        )
        projects = list(dict.fromkeys(session.project_path for session in sessions if session.project_path))[
            :_MAX_CHOICES
        ]
        self._add_field(menu, tr("Project"), "project", {path: clip_middle(abbreviate(path), 60) for path in projects})
        models = _most_common(model for session in sessions for model in session.models)
        self._add_field(menu, tr("Model"), "model", dict(zip(models, models, strict=True)))
        when = menu.addMenu(tr("Date"))
        self._add(when, tr("Any"), since=None, until=None)
        for name, days in _PERIODS.items():
            since, until = (None if day is None else day_start(date.today(), day) for day in days)
            self._add(when, tr(name), period=name, since=since, until=until)
        self._add_field(menu, tr("Grade"), "grade", dict(zip(GRADE_FLOORS, GRADE_FLOORS, strict=True)))
        self._add_field(menu, tr("Outcome"), "outcome", _outcomes())
        self._add_field(menu, tr("Fate of the work"), "fate", _fates())
        menu.addSeparator()
        menu.addAction(self._commands.actions["all"])

    def _add_field(self, parent: QMenu, title: str, field: str, names: dict[str, str]) -> None:
        menu = parent.addMenu(title)
        for value, name in [(None, tr("Any")), *names.items()]:
            self._add(menu, name, "", **{field: value})

    def _add(self, menu: QMenu, name: str, period: str = "", **changes: object) -> None:
        def choose() -> None:
            self._period = period or self._period
            if order := changes.get("order"):
                self._session_filter.sort(str(order))
            else:
                self._session_filter.refine(**changes)

        action = menu.addAction(one_line(name).replace("&", "&&"), choose)
        action.setCheckable(True)
        action.setChecked(all(getattr(self._session_filter.query, field) == value for field, value in changes.items()))


def _agent_name(agent: str) -> str:
    from codeagent_eval.sources.registry import agent_name  # not at start-up

    return agent_name(agent)


def _outcomes() -> dict[str, str]:
    from codeagent_eval.analysis.kinds import status_title  # not at start-up

    return {status.value: status_title(status) for status in Status}


def _fates() -> dict[str, str]:
    from codeagent_eval.core.wording import fate_words  # not at start-up

    return {fate.value: fate_words.name(fate) for fate in Fate}


def _most_common(values: Iterable[str]) -> list[str]:
    return [value for value, _ in Counter(values).most_common(_MAX_CHOICES)]
