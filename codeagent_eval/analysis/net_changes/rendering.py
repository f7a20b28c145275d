"""Writes a file's net change as a unified diff."""

from collections.abc import Callable

from codeagent_eval.analysis.net_changes.file_state import FileState
from codeagent_eval.analysis.net_changes.line_diff import changed_blocks
from codeagent_eval.analysis.net_changes.passages import Passage, Row
from codeagent_eval.core.model.changes import DiffHunk, FileAction, FileChange
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.secret_files import is_secrets_file
from codeagent_eval.core.text.patches import split_lines

_NO_FILE = "/dev/null"
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def file_change(state: FileState, scrubber: Scrubber | None) -> FileChange | None:
    """Describes the change, or returns `None` if it comes to nothing. With a scrubber, secrets are masked."""
    passages = state.passages()
    action = state.action
    gaps = state.gaps
    is_unchanged = action is FileAction.MODIFIED and not passages and not state.has_unshown_changes
    if is_unchanged or not state.steps or not (state.existed or state.exists):
        return None
    clean = scrubber.verbatim if scrubber else str
    is_moved = action is FileAction.RENAMED
    change = FileChange(
        path=clean(state.first_path if action is FileAction.DELETED else state.path),
        action=action,
        old_path=clean(state.first_path) if is_moved else None,
        added=sum(row.sign == "+" for passage in passages for row in passage.rows),
        removed=sum(row.sign == "-" for passage in passages for row in passage.rows),
        steps=sorted(state.steps),
        complete=not gaps,
        gaps=gaps,
        withheld=bool(scrubber) and (is_secrets_file(state.path) or is_secrets_file(state.first_path)),
    )
    if not change.withheld:
        shown = [_masked(passage, clean) for passage in passages] if scrubber else passages
        change.hunks = [_hunk(hunk) for passage in shown for hunk in passage.hunks()]
        change.diff = _heading(change) + "".join(hunk.text for hunk in change.hunks)
    return change


def _heading(change: FileChange) -> str:
    old_path = change.old_path or change.path
    old, new = _quoted(f"a/{old_path.lstrip('/')}"), _quoted(f"b/{change.path.lstrip('/')}")
    lines = [f"diff --git {old} {new}"]
    if change.action is FileAction.RENAMED:
        lines += [f"rename from {_quoted(old_path)}", f"rename to {_quoted(change.path)}"]
    elif change.action is FileAction.ADDED:
        lines.append("new file mode 100644")
        old = _NO_FILE
    elif change.action is FileAction.DELETED:
        lines.append("deleted file mode 100644")
        new = _NO_FILE
    if change.hunks:
        lines += [f"--- {old}", f"+++ {new}"]
    elif change.gaps and change.action is not FileAction.RENAMED:
        return ""
    return "".join(f"{line}\n" for line in lines)


def _quoted(path: str) -> str:
    escaped = path.translate(_ESCAPES)
    return path if escaped == path else f'"{escaped}"'


def _hunk(hunk: Passage) -> DiffHunk:
    body = "".join(map(_line, hunk.rows))
    if hunk.old_start is None or hunk.new_start is None:
        return DiffHunk(text=f"@@\n{body}", steps=hunk.steps)
    old_count, new_count = len(hunk.old_lines), len(hunk.new_lines)
    # An empty range is numbered by the line above it.
    old_start, new_start = hunk.old_start + bool(old_count), hunk.new_start + bool(new_count)
    text = f"@@ -{old_start},{old_count} +{new_start},{new_count} @@\n{body}"
    return DiffHunk(text=text, steps=hunk.steps, old_start=old_start, new_start=new_start)


def _line(row: Row) -> str:
    return row.sign + (row.text if row.text.endswith("\n") else f"{row.text}\n\\ No newline at end of file\n")


def _masked(passage: Passage, clean: Callable[[str], str]) -> Passage:
    """Masks each side as a whole, so that a secret of several lines is found even where a hunk shows only a part."""
    old = iter(_masked_lines(passage.old_lines, clean))
    new = iter(_masked_lines(passage.new_lines, clean))
    rows = []
    for row in passage.rows:
        texts = [next(side) for side, other_sign in ((old, "+"), (new, "-")) if row.sign != other_sign]
        masked = next((text for text in texts if text != row.text), None)
        rows.append(row if masked is None else row._replace(text=masked))
    return passage._replace(rows=rows)


def _masked_lines(lines: list[str], clean: Callable[[str], str]) -> list[str]:
    """Returns as many lines as it is given, although one mask may stand for several."""
    cleaned = split_lines(clean("".join(lines)))
    if len(cleaned) == len(lines):
        return cleaned
    masked = [line.replace("\r\n", "\n") for line in lines]
    for block in changed_blocks(masked, cleaned):
        count = block.old_end - block.old_start
        padded = cleaned[block.new_start : block.new_end] + [f"{MASK}\n"] * count
        masked[block.old_start : block.old_end] = padded[:count]
    return masked
