"""Shows the first screen while there are no sessions. It says where the app looked, or what went wrong."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.sources.registry import agent_name
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Callout, Frame, Icon, card, column, label, row
from codeagent_eval.ui.widgets.table import Cell, Table
from codeagent_eval.ui.widgets.theme import XL, L, S, Theme

_WIDTH = 600
_PROBLEMS_SHOWN = 3


class Welcome(Frame):
    def __init__(self, session_state: SessionState, commands: CommandRegistry, theme: Theme) -> None:
        super().__init__("page")
        self._session_state = session_state
        self.title = label(role="hero")
        self.introduction = label(role="muted", wrap=True)
        self.problem = Callout(theme, "triangle-alert")
        self.places = Table(theme, tr("Where we looked"), [160, 0, 110], max_rows=8)
        self.places.setSelectionMode(Table.SelectionMode.NoSelection)
        self._places_card = card(label(tr("Where we looked"), "strong"), self.places)
        self.open = commands.button("open", "primary")
        self.demo = commands.button("demo")
        folder = commands.button("open-folder")
        content = QWidget()
        content.setFixedWidth(_WIDTH)
        heading = column(Icon(theme, "app", size=56), self.title, self.introduction, spacing=S)
        content.setLayout(
            column(heading, self.problem, self._places_card, row(self.open, folder, None, self.demo), spacing=L)
        )
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(Frame("page", column(None, row(None, content, None), None, margins=XL)))
        self.setLayout(column(scroller))
        session_state.scanner.changed.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        scan = self._session_state.scanner.last
        error = self._session_state.scanner.error
        self.title.setText(tr("Your sessions could not be listed") if error else tr("No sessions yet"))
        self.introduction.setText(
            tr(
                "Your coding agents' sessions appear here automatically, already graded. "
                "If yours are somewhere else, open or drop them here, or explore the demo sessions."
            )
        )
        problems = list(scan.problems.values())[:_PROBLEMS_SHOWN] if scan else []
        self.problem.show_message(error or "\n".join(problems))
        self._places_card.setVisible(bool(scan and scan.locations))
        self.places.set_rows(_places(scan) if scan else [])


def _places(scan: Refresh) -> list[list[Cell]]:
    """Lists the places that exist first. An agent with none gets one row, since some have a dozen places."""
    rows = []
    shown_agents = set()
    for location in sorted(scan.locations, key=lambda location: location not in scan.found):
        if location.agent and location.agent in shown_agents and location not in scan.found:
            continue
        shown_agents.add(location.agent)
        state = Cell(tr("no sessions") if location in scan.found else tr("not found"), "muted")
        if location in scan.found and any(location.holds(path) for path in scan.problems):
            state = Cell(tr("unreadable"), "red")
        name = agent_name(location.agent) if location.agent else "WSL" if location.distribution else tr("Your source")
        rows.append([Cell(name, "muted"), Cell(abbreviate(location.path)), state])
    return rows
