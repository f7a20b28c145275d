"""Shows a judge what a session's edits add up to in each file."""

from collections import defaultdict
from functools import partial

from codeagent_eval.analysis.changes import Change, Role, TrackedFile
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.file_state import FileState
from codeagent_eval.analysis.net_changes.rendering import file_change
from codeagent_eval.analysis.net_changes.work import replay
from codeagent_eval.core.model.changes import FileAction
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.grading.digest.entries import DigestEntry

_STEPS_NAMED = 4
_PATH_LENGTH = 80
_ROLES = (Role.CODE, Role.TEST, Role.OTHER)
_VERBS = {
    FileAction.ADDED: "WROTE",
    FileAction.MODIFIED: "EDITED",
    FileAction.DELETED: "DELETED",
    FileAction.RENAMED: "RENAMED",
}


def changed_files(context: DetectorContext, scrubber: Scrubber) -> list[DigestEntry]:
    """Returns an entry for each changed file: code, then tests, then the rest, with the latest first in each group."""
    work = context.shared(replay)
    changes: dict[TrackedFile, list[Change]] = defaultdict(list)
    for change in work.changes:
        changes[change.file].append(change)
    states = {file.tracked: file.state for file in work.files if file_change(file.state, None)}

    def rank(file: TrackedFile) -> tuple[int, int]:
        last_order = changes[file][-1].order if changes[file] else 0
        # The file that was changed last ranks as code, whatever it is.
        is_last = bool(work.changes) and file is work.changes[-1].file
        return 0 if is_last else _ROLES.index(file.role), -last_order

    entries = []
    for file in sorted(states, key=rank):
        state = states[file]
        head = f"{_VERBS[state.action]} {_short(state.path, scrubber)}"
        entries.append(
            DigestEntry(sorted(state.steps)[-_STEPS_NAMED:], head, partial(_read, state, changes[file], scrubber))
        )
    return entries


def _short(path: str, scrubber: Scrubber) -> str:
    return one_line(scrubber.text(path))[-_PATH_LENGTH:]


def _read(state: FileState, changes: list[Change], scrubber: Scrubber) -> tuple[str, str]:
    if state.action is FileAction.DELETED:
        return "the whole file", ""
    if is_secrets_file(state.path) or is_secrets_file(state.first_path):
        return "(contents withheld)", ""
    if state.action is FileAction.ADDED and state.text is not None and not state.gaps:
        return f"in the end it held\n{scrubber.text(state.text)}", ""
    net = file_change(state, scrubber)
    parts = [f"from {_short(state.first_path, scrubber)}"] if state.action is FileAction.RENAMED else []
    for hunk in net.hunks if net else ():
        lines = scrubber.text(hunk.text).splitlines()[1:]  # A judge cites steps, and has no use for line numbers.
        parts += ["@@", *lines]
    unshown = {gap.step for gap in state.gaps}
    for script in dict.fromkeys(change.new for change in changes if change.step in unshown and not change.is_exact):
        parts.append(f"@@ by a script\n{scrubber.text(script)}" if script else "@@ in a way that the log does not show")
    return "\n".join(parts), ""
