"""Settles the checks whose output went to a file, or that ran in the background, once a later call shows it."""

from codeagent_eval.analysis.checks.check import Check
from codeagent_eval.analysis.checks.results import read_result
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_JOB = lazy_pattern(r"""(?:in background with ID: |(?i:session[_ ]id)"?[=: ]+)(\w{4,})""")
_JOB_NAMED_WITHIN = 300
_NOTICE = lazy_pattern(r"(?s)<task-id>(\w+)</task-id>.{0,1000}?exit code (\d+)")


def background_job(call: ToolCall) -> str | None:
    """Returns the id that the agent's harness gave a command that was still running."""
    for end in (call.output[:_JOB_NAMED_WITHIN], call.output[-_JOB_NAMED_WITHIN:]):
        if ("with ID" in end or "session" in end.lower()) and (found := _JOB.search(end)):
            return found[1]
    return None


class LateResults:
    """Holds the checks of unknown result, by the name of their log file or the id of their job."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Check]] = {}
        self._names = Names()
        self._decide_exit_code: set[int] = set()
        """It holds the orders of the checks that must have passed if their job exits with 0."""

    def expect(self, name: str, check: Check, *, must_succeed: bool = False) -> None:
        self.waiting.setdefault(name, []).append(check)
        self._names.add(name)
        if must_succeed:
            self._decide_exit_code.add(check.order)

    def read_call(self, call: ToolCall, *, only_reads: bool) -> bool:
        """Reads the output of a call that names a log or a job, and tells whether it named one.

        Any other use of a log ends the wait for it.
        """
        named = call.command or " ".join(str(value)[:_JOB_NAMED_WITHIN] for value in call.arguments.values())
        names = self._names.found_in(named)
        for name in names:
            checks = self.waiting[name]
            if only_reads:
                for check in checks:
                    check.passed, check.detail, _ = read_result(check.kind, call.output, None)
                    check.output = call.output
            if not only_reads or any(check.passed is not None for check in checks):
                del self.waiting[name]
                self._names.discard(name)
        return bool(names)

    def read_notice(self, text: str) -> None:
        """Reads the harness's message that a job has ended."""
        if (found := _NOTICE.search(text)) and found[2] == "0":
            for check in self.waiting.get(found[1], []):
                if check.order in self._decide_exit_code:
                    check.passed = True
