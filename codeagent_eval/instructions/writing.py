"""Writes approved edits to a repository. No other code changes a user's repository."""

import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from codeagent_eval.core.base.errors import AppError, InputError
from codeagent_eval.core.base.paths import abbreviate, absolute
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.output_files import replace_file
from codeagent_eval.instructions.editing import FileEdit
from codeagent_eval.instructions.text_file import TextFile, read_text_file


def check_writable(file: TextFile) -> None:
    """Raises `InputError`, with the cause, if the file cannot be replaced."""
    shown = abbreviate(file.path)
    folder = file.path.parent
    if not folder.is_dir():
        raise InputError(tr("The folder {path} is not on this computer.", path=abbreviate(folder)))
    if file.path.exists():
        if _is_read_only(file.path):
            raise InputError(tr("{path} is read-only.", path=shown))
        if file.path.stat().st_nlink > 1:
            raise InputError(tr("{path} has a hard link, which replacing the file would break.", path=shown))
    if _is_read_only(folder):
        raise InputError(tr("{path} is read-only.", path=abbreviate(folder)))


def write_edits(edits: Sequence[FileEdit]) -> None:
    """Writes all the edits or none. Raises `AppError` if a file cannot be written, or has changed since it was read."""
    for edit in edits:
        check_writable(edit.file)
        path = edit.file.path
        if absolute(path) != path or read_text_file(path.parent, path.name).data != edit.file.data:
            raise InputError(
                tr("{path} has changed since the diff was shown. Nothing was written.", path=abbreviate(path))
            )
    for count, edit in enumerate(edits):
        try:
            _put(edit.file.path, edit.data)
        except OSError as error:
            restore(edits[:count])
            shown = abbreviate(edit.file.path)
            raise AppError(tr("Cannot write {path}: {reason}.", path=shown, reason=error.strerror)) from None


def restore(edits: Sequence[FileEdit]) -> None:
    """Puts back, where it can, the files as they were before these edits were written."""
    for edit in edits:
        with suppress(OSError):
            _put(edit.file.path, edit.file.data)


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink()
    else:
        replace_file(path, data, private=False)


def _is_read_only(path: Path) -> bool:
    # `os.access` lets root write anything, but a mode that forbids writing still shows what the user wants.
    return not (os.access(path, os.W_OK) and path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH))
