"""Opens a trial's session in the evaluation panel or the trace."""

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.navigator import Tab
from codeagent_eval.ui.state.shell import Shell


def open_trial(shell: Shell, session_id: str, *, in_trace: bool) -> None:
    """Shows the session. If it is not listed, this first switches to the Lab's sessions and waits for the scan."""
    session_state = shell.session_state
    scanner = shell.session_state.scanner

    def show() -> None:
        if in_trace:
            shell.navigator.show_in_trace(None)
        else:
            shell.navigator.show(Tab.EVALUATION)

    def is_listed() -> bool:
        return any(session.id == session_id for session in session_state.listing.sessions)

    def reveal() -> None:
        shell.reveal_session(session_id, show, tr("From the Lab"))

    def on_scan() -> None:
        has_left = not session_state.scope.lab
        if has_left or is_listed() or scanner.last is not earlier or scanner.error:
            scanner.changed.disconnect(on_scan)
            if is_listed():
                reveal()
            elif not has_left:
                shell.toast.warn(scanner.error or tr("The session of this trial has been deleted."))

    if is_listed():
        reveal()
        return
    shell.switch_scope(Scope(lab=True))
    earlier = scanner.last
    scanner.changed.connect(on_scan)
