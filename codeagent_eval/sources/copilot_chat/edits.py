"""Says which of an edit's replacements reached the file, and which edits the user undid."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.sources import values
from codeagent_eval.sources.copilot_chat.project import comparable, path_of
from codeagent_eval.sources.copilot_chat.records import FileEvent

_KEEP, _UNDO = 1, 2
_CORRECTED = "There was an error applying your original patch, and it was corrected:"
_FAILED = "String replacement failed"
_APPLIED_WITH_ERRORS = re.compile(r"The edit to (.+) was applied successfully\.")


def by_file(arguments: Any) -> list[Any]:
    """Splits the arguments of a call that replaces text in several files, since a call's replacements have one path."""
    replacements = values.mapping(arguments).get("replacements")
    edits = defaultdict(list)
    for edit in replacements if isinstance(replacements, list) else ():
        edits[values.text(values.mapping(edit).get("filePath"))].append(edit)
    return [{"filePath": path, "edits": own} for path, own in edits.items()] or [arguments]


def keep_what_was_applied(calls: Sequence[ToolCall]) -> None:
    """Corrects the calls, one for each file, that stand for one call of the model and share its result.

    The result lists the files that changed, and has a line for each failure, which names no file. Replacements that
    may not be what Copilot put in the file are dropped, so that the change is known to be incomplete.
    """
    output = calls[0].output
    failures = output.count(_FAILED)
    is_corrected = output.startswith(_CORRECTED)
    if not (failures or is_corrected):
        return
    lines = (found[1] if (found := _APPLIED_WITH_ERRORS.match(line)) else line for line in output.split("\n"))
    changed = set(map(comparable, lines))
    calls = [call for call in calls if call.status is CallStatus.OK and call.replacements and call.paths]
    for call in calls:
        if failures and comparable(call.paths[0]) not in changed:
            call.status = CallStatus.FAILED
    unplaced = failures - sum(len(call.replacements) for call in calls if call.status is CallStatus.FAILED)
    for call in calls:
        if call.status is CallStatus.OK and (is_corrected or (unplaced > 0 and len(call.replacements) > 1)):
            call.replacements = ()


class PendingEdits:
    """Tracks the edits that await the user's Keep or Undo, which act on a whole file."""

    def __init__(self) -> None:
        self._by_path: dict[str, list[ToolCall]] = defaultdict(list)

    def add(self, calls: Iterable[ToolCall]) -> None:
        for call in calls:
            if call.kind in (ToolKind.EDIT, ToolKind.WRITE):
                for path in call.paths:
                    self._by_path[comparable(path)].append(call)

    def settle(self, events: Iterable[FileEvent]) -> None:
        """Applies the user's choices. A patch of several files is undone only if all of them are."""
        undone: dict[str, tuple[ToolCall, set[str]]] = {}
        for event in events:
            if event.event_kind in (_KEEP, _UNDO):
                path = comparable(path_of(event.uri))
                for call in self._by_path.pop(path, ()):
                    if event.event_kind == _UNDO:
                        undone.setdefault(call.id, (call, set()))[1].add(path)
        for call, paths in undone.values():
            call.is_undone = paths.issuperset(map(comparable, call.paths))
