"""Deletes saved results without asking, because each can be brought back until the app quits."""

from collections.abc import Collection

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.shell import Shell


class Deletions:
    """Deletes saved results, and keeps them in `done` so that `undo` can restore them."""

    def __init__(self, shell: Shell) -> None:
        self._session_state = shell.session_state
        self._workers = shell.workers
        self._toast = shell.toast
        self.done: list[tuple[Scope, Evaluation]] = []
        self._deleted_ids: set[str] = set()
        """These results are deleted, but are still shown until the session has been read again."""

    def delete_shown(self) -> None:
        result = self._session_state.result
        sessions = self._session_state.sessions
        if result is None or result.id in self._deleted_ids:
            return

        def deleted(_: object) -> None:
            self.done.append((sessions.scope, result))
            time = formatting.local_time(result.timestamp)
            message = tr("Deleted the result {grade}, from {time}.", grade=result_words.overall(result), time=time)
            self._toast.offer(message, tr("Undo"), self.undo)
            self._session_state.reload_list()
            self._session_state.reload_view()

        def failed(error: str) -> None:
            self._deleted_ids.discard(result.id)
            self._toast.warn(error)

        self._deleted_ids.add(result.id)
        self._workers.run(lambda _: sessions.delete_result(result.id), deleted, failed)

    def undo(self) -> None:
        from codeagent_eval.service.sessions import Sessions  # not at start-up

        if not self.done:
            return
        scope, result = self.done.pop()
        sessions = Sessions(self._session_state.app, scope)

        def restored(_: object) -> None:
            self._deleted_ids.discard(result.id)
            self._toast.inform(tr("The result is back in its session's history."))
            if (selected := self._session_state.selected) and selected.id == result.session_id:
                self._session_state.select(selected, result.id)
            self._session_state.reload_list()

        def failed(error: str) -> None:
            self.done.append((scope, result))  # it is the only copy
            self._toast.warn(error, self.undo, tr("Undo"))

        self._toast.hide()
        self._workers.run(lambda _: sessions.restore_result(result), restored, failed)

    def make_final(self, session_ids: Collection[str]) -> None:
        """Drops the deleted results of sessions that were forgotten, so that they cannot be restored."""
        self.done = [(scope, result) for scope, result in self.done if result.session_id not in session_ids]
