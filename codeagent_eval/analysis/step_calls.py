"""Defines a tool call with its step number."""

from msgspec import Struct

from codeagent_eval.analysis.shell import ShellCommand, parse
from codeagent_eval.core.model.session import ToolCall


class StepCall(Struct, gc=False):
    """Pairs a tool call with the step that made it. Its script is parsed at most once, and only on demand."""

    step: int
    """Steps are numbered from 1 over the whole session."""
    call: ToolCall
    parsed: list[ShellCommand] | None = None

    @property
    def commands(self) -> list[ShellCommand]:
        """Returns the parsed script. Parsing is slow, so test `call.command` with a cheap filter first."""
        if self.parsed is None:
            self.parsed = parse(self.call.command or "")
        return self.parsed
