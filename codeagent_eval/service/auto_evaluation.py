"""Decides which sessions are evaluated without being asked for, when the `autoEvaluate` setting is on."""

from collections.abc import Collection, Sequence

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.model.summary import IDLE_TIMEOUT_MS, Summary
from codeagent_eval.llm.agent_programs import allows_automatic_judging
from codeagent_eval.service import bulk
from codeagent_eval.service.sessions import Sessions


class AutoEvaluation:
    """Picks the everyday sessions that end needing attention while the setting is on.

    The window calls `take_due` on a timer, and passes what it returns to `enqueue`.
    """

    def __init__(self) -> None:
        self.since = now_ms()
        """Sessions that ended before this time are never picked."""
        self._taken: set[tuple[str, int | None]] = set()

    def take_due(self, sessions: Sessions, summaries: Sequence[Summary]) -> list[Summary]:
        """Returns the sessions that have newly ended badly. It returns each ending once, and never blocks."""
        settings = sessions.app.settings
        if not (allows_automatic_judging(settings) and settings.judge.is_set_up):
            self.since = now_ms()
            return []
        if not sessions.scope.is_everyday:
            return []
        # A pause between two prompts is not an ending, so a session must also have gone quiet.
        quiet_since = now_ms() - IDLE_TIMEOUT_MS
        due = [
            summary
            for summary in summaries
            if summary.needs_attention
            and self.since <= (summary.updated_at or 0) <= quiet_since
            and (summary.id, summary.updated_at) not in self._taken
        ]
        self._taken.update((summary.id, summary.updated_at) for summary in due)
        return due


def enqueue(sessions: Sessions, summaries: Sequence[Summary]) -> None:
    """Queues an automatic evaluation for each of these sessions that needs a judge."""
    bulk.enqueue(sessions, bulk.unjudged(sessions, summaries), bulk.BulkOptions(automatic=True))


def may_run_queue(settings: Settings, waiting: Collection[bulk.BulkOptions]) -> bool:
    """Returns whether the queue may start without asking. Only the user can resume what the user ordered."""
    return bool(waiting) and allows_automatic_judging(settings) and all(options.automatic for options in waiting)
