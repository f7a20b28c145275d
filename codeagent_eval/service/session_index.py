"""Provides the operations that keep the index of one scope's sessions up to date, and that sum its usage."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.events import ScanFinished
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.monitor.usage import UsageReport, usage_report
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope

if TYPE_CHECKING:  # The window's first list does without these.
    from codeagent_eval.library.index.refresh import Refresh
    from codeagent_eval.library.passes import Pass


class SessionIndex:
    """Is the part of `Sessions` that reads no single session or result, and so is quick to import."""

    def __init__(self, app: App, scope: Scope) -> None:
        self.app = app
        self.scope = scope
        self._located: tuple[Settings, LibraryRef] | None = None

    @property
    def library_ref(self) -> LibraryRef:
        """Returns the scope's library and locations. Each full scan, and each change of settings, finds them anew."""
        settings = self.app.settings
        located = self._located
        if located is None or located[0] is not settings:
            located = self._located = settings, self.scope.library_ref(self.app.paths, settings)
        return located[1]

    def refresh(
        self,
        cancel: CancelToken,
        touched: Collection[str] | None = None,
        *,
        only_usage: bool = False,
        along: "Pass[Any] | None" = None,
        leave_live: bool = False,
    ) -> "Refresh":
        """Scans the sources and indexes what has changed. `only_usage` may leave new sessions without a grade.

        A pass that is run `along` with it shares its reading of each session. With `leave_live`, large live sessions
        are only named in the result, for a caller that follows them.
        """
        from codeagent_eval.library.index.refresh import refresh

        if touched is None:
            self._located = None
        library_ref = self.library_ref
        with operation(self.app.bus, "scan", library_ref.path, routine=True):
            scan = refresh(
                library_ref, self.app.background, self.app.bus, cancel, touched, only_usage, along, leave_live
            )
            self.app.bus.publish(ScanFinished(self.scope.is_everyday, scan.is_partial))
        return scan

    def check_syntax(self, cancel: CancelToken) -> None:
        """Runs the syntax checks that a bulk import put off, which completes its grades."""
        from codeagent_eval.library.index.grade_passes import SyntaxPass

        self.run_passes([SyntaxPass()], cancel)

    def run_passes(
        self,
        passes: "Sequence[Pass[Any]]",
        cancel: CancelToken,
        only: list[str] | None = None,
        postponed: Collection[str] = (),
    ) -> list[bool]:
        """Runs passes on one reading of each session, or of `only` some. Returns whether each had any work."""
        from codeagent_eval.library.passes import run_passes

        return run_passes(self.library_ref, passes, self.app.background, self.app.bus, cancel, only, postponed)

    def bring_up_to_date(self, session_id: str, cancel: CancelToken) -> bool:
        """Finishes one session's grade ahead of the rest. Returns whether it was unfinished."""
        from codeagent_eval.library.index.regrading import bring_up_to_date

        return self.app.foreground.call(cancel, bring_up_to_date, self.library_ref, session_id)

    def usage(self, by: str) -> UsageReport:
        """Sums tokens and cost by day, model, project or agent."""
        library_ref = self.library_ref
        return usage_report(library_ref.path, library_ref.collection, by)
