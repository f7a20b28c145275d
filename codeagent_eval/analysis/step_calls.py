"""A tool call in its place in the session. A script is parsed at most once, and only if a detector asks."""

from msgspec import Struct

from codeagent_eval.analysis.shell import ShellCommand, parse
from codeagent_eval.core.model.session import ToolCall


class StepCall(Struct, gc=False):
    step: int
    """Numbered from 1 over the whole session."""
    call: ToolCall
    parsed: list[ShellCommand] | None = None

    @property
    def commands(self) -> list[ShellCommand]:
        """Slow: look at `call.command` with a cheap filter first."""
        if self.parsed is None:
            self.parsed = parse(self.call.command or "")
        return self.parsed
