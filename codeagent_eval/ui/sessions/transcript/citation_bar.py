"""Defines the bar above the transcript."""

from PySide6.QtCore import Signal

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.ui.shared.status_icons import finding_icon
from codeagent_eval.ui.state.commands import CommandRegistry
from codeagent_eval.ui.state.navigator import Navigator, Tab
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.basics import Button, ElidedLabel, Frame, Icon, label, row, set_tone
from codeagent_eval.ui.widgets.theme import XL, XS, S, Theme

_WAYS_BACK = {
    Tab.EVALUATION: mark("Back to the evaluation  (Esc)"),
    Tab.TRACE: mark("Back to the trace  (Esc)"),
    Tab.CHANGES: mark("Back to the changes  (Esc)"),
}


class CitationBar(Frame):
    """Shows the citation that the user followed here, with buttons to visit its other steps and to go back."""

    toggled = Signal(object)
    """The user has asked to dismiss or restore this finding."""

    def __init__(
        self, session_state: SessionState, navigator: Navigator, commands: CommandRegistry, theme: Theme, max_width: int
    ) -> None:
        super().__init__("trail")
        self._navigator = navigator
        self.back = Button(tr("Back"), "quiet", theme, "arrow-left")
        self.back.clicked.connect(lambda: navigator.show(navigator.return_tab))
        self.in_trace = commands.button("show-in-trace", "quiet", tr("Trace"))
        self.dismiss = Button("", "quiet")
        self.dismiss.clicked.connect(lambda: self.toggled.emit(navigator.followed))
        self._icon = Icon(theme, "info")
        self.title = label(role="strong")
        self.detail = ElidedLabel(role="muted")
        self.place = label(role="caption")
        self.previous = commands.icon_button("previous-step")
        self.next = commands.icon_button("next-step")
        layout = row(self.back, margins=(XL - XS, XS + 2, XL, XS + 2))
        layout.addSpacing(S)
        for widget in (
            self._icon,
            self.title,
            self.detail,
            self.dismiss,
            self.in_trace,
            self.place,
            self.previous,
            self.next,
        ):
            layout.addWidget(widget, 1 if widget is self.detail else 0)
        content = Frame("", layout)
        content.setMaximumWidth(max_width)
        self.setLayout(row(content))
        session_state.view_changed.connect(self._show_finding_state)

    def show_stop(self) -> None:
        stop = self._navigator.stop
        self.setVisible(stop is not None)
        if stop is None:
            return
        citation = stop[0]
        self._show_finding_state()
        self.back.setToolTip(tr(_WAYS_BACK[self._navigator.return_tab]))
        self.title.setText(one_line(citation.title, 32))
        self.detail.setText(one_line(citation.detail))
        self.place.clear()
        for button in (self.previous, self.next):
            button.setVisible(len(self._navigator.stops) > 1)

    def show_step(self, step: int | None) -> None:
        """Shows the step's number.

        It is `None` if a saved result cites a step that was since rewound or compacted away.
        """
        position = self._navigator.position + 1
        count = len(self._navigator.stops)
        parts = [
            tr("This step is no longer in the session") if step is None else tr("Step {n}", n=step),
            tr("{n} of {total}", n=position, total=count) if count > 1 else "",
        ]
        self.place.setText(" · ".join(filter(None, parts)))
        set_tone(self.place, "red" if step is None else "")

    def _show_finding_state(self) -> None:
        stop = self._navigator.stop
        followed = self._navigator.followed
        finding = followed or (stop[0].finding if stop else None)
        self._icon.set_icon(*(finding_icon(finding)[:2] if finding else ("list-checks", "muted")))
        self.dismiss.setVisible(followed is not None and followed.severity.rank > 0)
        self.dismiss.setText(tr("Restore") if followed and followed.dismissed else tr("Dismiss"))
