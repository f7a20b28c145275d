"""From a trial to its session, in the panel or the trace."""

from typing import TYPE_CHECKING

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.navigator import Tab

if TYPE_CHECKING:
    from codeagent_eval.ui.app.window import MainWindow


def open_trial(window: "MainWindow", session_id: str, *, in_trace: bool) -> None:
    session_state, scanner = window.session_state, window.session_state.scanner

    def show() -> None:
        window.show_sessions()
        if in_trace:
            window.navigator.show_in_trace(None)
        else:
            window.navigator.show(Tab.EVALUATION)

    def is_listed() -> bool:
        return any(each.id == session_id for each in session_state.overview.sessions)

    def reveal() -> None:
        window.sidebar.search.clear()
        window.session_filter.reveal(session_id, show, tr("From the Lab"))

    def on_scan() -> None:
        has_left = not session_state.scope.lab
        if has_left or is_listed() or scanner.last is not earlier or scanner.error:
            scanner.changed.disconnect(on_scan)
            if is_listed():
                reveal()
            elif not has_left:
                window.toast.warn(scanner.error or tr("The session of this trial has been deleted."))

    if is_listed():
        reveal()
        return
    window.operations.switch(Scope(lab=True))
    earlier = scanner.last
    scanner.changed.connect(on_scan)
