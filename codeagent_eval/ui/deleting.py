"""Deletes saved results without asking, because each can be brought back until the app quits."""

from codeagent_eval.core import formatting, wording
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.i18n import tr
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.ui.widgets.toast import Toast
from codeagent_eval.ui.workers import Workers
from codeagent_eval.ui.workspace import Workspace


class Deletions:
    def __init__(self, workspace: Workspace, workers: Workers, toast: Toast) -> None:
        self._workspace, self._workers, self._toast = workspace, workers, toast
        self._deleted: list[tuple[Sessions, Evaluation]] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._deleted)

    def delete_shown(self) -> None:
        result, sessions = self._workspace.result, self._workspace.sessions
        if result is None:
            return

        def deleted(_: object) -> None:
            self._deleted.append((sessions, result))
            time = formatting.local_time(result.timestamp)
            words = tr("Deleted the result {grade}, from {time}.", grade=wording.overall(result), time=time)
            self._toast.offer(words, tr("Undo"), self.undo)
            self._reload()

        self._workers.run(lambda _: sessions.delete_result(result.id), deleted)

    def undo(self) -> None:
        if not self._deleted:
            return
        sessions, result = self._deleted.pop()

        def restored(_: object) -> None:
            self._toast.inform(tr("The result is back in its session's history."))
            if (selected := self._workspace.selected) and selected.id == result.session_id:
                self._workspace.select(selected, result.id)
            self._workspace.reload_list()

        self._toast.hide()
        self._workers.run(lambda _: sessions.restore_result(result), restored)

    def _reload(self) -> None:
        self._workspace.reload_list()
        self._workspace.reload_view()
