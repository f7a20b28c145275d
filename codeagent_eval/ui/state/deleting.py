"""Deletes saved results without asking, because each can be brought back until the app quits."""

from collections.abc import Collection

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.service.scope import Scope
from codeagent_eval.ui.state.session_state import SessionState
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.widgets.workers import Workers


class Deletions:
    def __init__(self, workspace: SessionState, workers: Workers, toast: Toast) -> None:
        self._workspace, self._workers, self._toast = workspace, workers, toast
        self.done: list[tuple[Scope, Evaluation]] = []
        self._leaving: set[str] = set()
        """Still on show, until the session has been read again."""

    def delete_shown(self) -> None:
        result, sessions = self._workspace.result, self._workspace.sessions
        if result is None or result.id in self._leaving:
            return

        def deleted(_: object) -> None:
            self.done.append((sessions.scope, result))
            time = formatting.local_time(result.timestamp)
            words = tr("Deleted the result {grade}, from {time}.", grade=result_words.overall(result), time=time)
            self._toast.offer(words, tr("Undo"), self.undo)
            self._workspace.reload_list()
            self._workspace.reload_view()

        def failed(error: str) -> None:
            self._leaving.discard(result.id)
            self._toast.warn(error)

        self._leaving.add(result.id)
        self._workers.run(lambda _: sessions.delete_result(result.id), deleted, failed)

    def undo(self) -> None:
        from codeagent_eval.service.sessions import Sessions  # not at start-up

        if not self.done:
            return
        scope, result = self.done.pop()
        sessions = Sessions(self._workspace.app, scope)

        def restored(_: object) -> None:
            self._leaving.discard(result.id)
            self._toast.inform(tr("The result is back in its session's history."))
            if (selected := self._workspace.selected) and selected.id == result.session_id:
                self._workspace.select(selected, result.id)
            self._workspace.reload_list()

        def failed(error: str) -> None:
            self.done.append((scope, result))  # it is the only copy
            self._toast.warn(error, self.undo, tr("Undo"))

        self._toast.hide()
        self._workers.run(lambda _: sessions.restore_result(result), restored, failed)

    def make_final(self, session_ids: Collection[str]) -> None:
        """For sessions that were forgotten."""
        self.done = [(scope, result) for scope, result in self.done if result.session_id not in session_ids]
