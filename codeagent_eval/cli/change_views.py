"""Formats a session's changes as git would. The text holds colours, which `click.echo` drops outside a terminal."""

import click

from codeagent_eval.cli.tables import INDENT, sections, table
from codeagent_eval.core.base.paths import abbreviate
from codeagent_eval.core.model.changes import DiffHunk, Fate, FileChange, SessionChanges, UnknownCause
from codeagent_eval.core.text.cleaning import one_line, printable
from codeagent_eval.core.text.formatting import labelled, local_time, with_parenthetical
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import change_words

_FATE_COLOURS = {Fate.SHIPPED: "green", Fate.COMMITTED: "cyan", Fate.REVERTED: "red", Fate.DISCARDED: "yellow"}
_SIGN_COLOURS = {"+": "green", "-": "red"}


def changes(found: SessionChanges, *, with_diff: bool) -> str:
    """Returns what `changes` prints. All that came from a log or a repository is made printable first."""
    unlisted = "\n".join(_note(sentence, steps) for sentence, steps in change_words.gap_notes(found.unlisted))
    diffs = map(_file_diff, found.files) if with_diff else ()
    return sections(_heading(found), _commits(found), _files(found.files), unlisted, *diffs)


def _heading(found: SessionChanges) -> str:
    fate = click.style(change_words.fate_heading(found.fate), fg=_FATE_COLOURS.get(found.fate), bold=True)
    pushed = change_words.push_targets(found.pushes)
    push_steps = change_words.steps(sorted({push.step for push in found.pushes}))
    facts = [
        [tr("Lines"), change_words.line_flow(found.lines)],
        [tr("Repository"), abbreviate(found.repository) if found.repository else ""],
        [tr("Branch"), found.branch or ""],
        [tr("Pushed"), with_parenthetical(pushed, push_steps) if pushed else push_steps],
        *([tr("Pull request"), url] for url in found.pull_requests),
    ]
    lines = [
        labelled(fate, one_line(found.reason)) if found.reason else fate,
        tr("If it has moved, name it with --repo.") if found.cause is UnknownCause.FOLDER_GONE else "",
        table([[name, value] for name, value in facts if value], indent=INDENT),
    ]
    return "\n".join(filter(None, lines))


def _commits(found: SessionChanges) -> str:
    rows = [
        [
            change_words.short_hash(commit.hash),
            local_time(commit.timestamp),
            change_words.commit_status(commit, found),
            change_words.steps([commit.step] if commit.step else []),
            commit.subject,
        ]
        for commit in found.commits
    ]
    return f"{click.style(tr('Commits'), bold=True)}\n{table(rows, indent=INDENT)}" if rows else ""


def _files(files: list[FileChange]) -> str:
    if not files:
        return ""
    title = " · ".join(filter(None, [change_words.file_count(files), change_words.counts(files)]))
    rows = [[change_words.counts([file]), _path_with_status(file)] for file in files]
    return f"{click.style(title, bold=True)}\n{table(rows, '>', indent=INDENT)}"


def _path_with_status(file: FileChange) -> str:
    status = change_words.file_status(file)
    return with_parenthetical(file.path, status) if status else file.path


def _file_diff(file: FileChange) -> str:
    """Returns the file's diff. Its notes come first, where a program that reads patches passes over them."""
    heading = file.diff.removesuffix("".join(hunk.text for hunk in file.hunks)) or file.path
    lines = [_note(labelled(one_line(file.path), sentence), steps) for sentence, steps in change_words.file_notes(file)]
    if file.hunks:
        lines += [click.style(line, bold=True) for line in _lines(heading)]
    for hunk in file.hunks:
        lines += _hunk_lines(hunk)
    return "\n".join(lines)


def _hunk_lines(hunk: DiffHunk) -> list[str]:
    heading, *body = _lines(hunk.text)
    lines = [f"{click.style(heading, fg='cyan')} {change_words.steps(hunk.steps)}".rstrip()]
    for line in body:
        colour = _SIGN_COLOURS.get(line[:1])
        lines.append(click.style(line, fg=colour) if colour else line)
    return lines


def _note(sentence: str, steps: list[int]) -> str:
    text = with_parenthetical(sentence, change_words.steps(steps)) if steps else sentence
    return click.style(f"! {text}", fg="yellow")


def _lines(text: str) -> list[str]:
    """Splits the text, and then cleans each line, so that no escape sequence can swallow a line or add one."""
    return [printable(line).replace("\n", " ") for line in text.removesuffix("\n").split("\n")]
