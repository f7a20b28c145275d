"""Attaches to each edit the agent's own report of what it did to the file."""

from collections.abc import Iterable

from msgspec import structs

from codeagent_eval.core.model.session import FileReport, ToolCall


class FileReports:
    """Takes a session's reports in the order in which the calls ended."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[ToolCall, str, int]] = {}
        """It maps each path to the call that last changed it, the text it left, and the commands run by then."""
        self._built_on: list[tuple[ToolCall, ToolCall]] = []
        self._commands = 0

    def note_command(self) -> None:
        """Notes a shell command, which may have changed any file."""
        self._commands += 1

    def add(self, call: ToolCall, report: FileReport, after: str | None) -> None:
        """Attaches a report. `after` is the file's whole text after the call, if that is known.

        Agents log the whole file with every edit. It is left out where it only repeats what the last edit left.
        """
        if latest := self._latest.pop(report.path, None):
            earlier, text, commands = latest
            if report.before == text:
                self._built_on.append((call, earlier))
                if commands == self._commands:
                    report = structs.replace(report, before=None)
        if after is not None:
            self._latest[report.path] = call, after, self._commands
        call.reports += (report,)

    def mark_undone(self, rewound: Iterable[ToolCall]) -> None:
        """Marks the rewound edits as undone, except those that a later edit still found in the file."""
        for call in rewound:
            call.is_undone = call.command is None
        for call, earlier in reversed(self._built_on):
            earlier.is_undone &= call.is_undone
