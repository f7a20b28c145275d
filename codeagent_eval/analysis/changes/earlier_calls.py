"""Works out from earlier calls whether a file was already there, or the agent made it."""

from collections.abc import Sequence

from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.analysis.substrings import Texts
from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_LOOKED_BACK = 2000
_MAKES = lazy_pattern(r"<<|mkdir\b(?<!\wmkdir)|python(?<!\wpython)[\d.]* -c\b")


class EarlierCalls:
    """Answers questions about the calls before a step. Call `advance_to` first."""

    def __init__(self, step_calls: Sequence[StepCall]) -> None:
        self._pending = list(reversed(step_calls[:_LOOKED_BACK]))
        self._reads: list[ToolCall] = []
        self._read_paths = Texts()
        self._making_commands = Texts()
        self._outputs = Texts()
        self._error_outputs = Texts()

    def advance_to(self, step: int) -> None:
        """Takes in the calls before this step, which must be no earlier than the last one given."""
        while self._pending and self._pending[-1].step < step:
            call = self._pending.pop().call
            if call.command and _MAKES.search(call.command):
                self._making_commands.append(call.command)
            if call.kind is ToolKind.READ and call.paths:
                self._reads.append(call)
                self._read_paths.append(f"{call.paths[0]}\0")
            (self._outputs if call.status is CallStatus.OK else self._error_outputs).append(call.output)

    def made(self, name: str) -> bool:
        """Tells whether the agent probably made the file, because its name was in a script or after `mkdir`."""
        return name in self._making_commands

    def last_read(self, name: str) -> ToolCall | None:
        return next((self._reads[position] for position in self._read_paths.holding(f"{name}\0")), None)

    def showed(self, name: str) -> bool:
        """Tells whether an output proves that the file exists. An error does so only if it names a test in the file."""
        return name in self._outputs or f"{name}::" in self._error_outputs
