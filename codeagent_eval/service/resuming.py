"""Builds a session's resume command and finds its folder. Its id and project come from a log, and are not trusted."""

import re
import shlex
from pathlib import Path

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources.registry import READERS, agent_name

_PLAIN_ID = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_WINDOWS_PATH = r"[A-Za-z]:[\\/]|\\\\"


def why_no_resume(summary: Summary) -> str:
    """Returns why the session cannot be resumed, or an empty string if it can."""
    if summary.agent not in READERS or not READERS[summary.agent].resume_command:
        return tr("{agent} has no command to resume a session.", agent=agent_name(summary.agent))
    if summary.listing is Listing.SUBAGENT:
        return tr("This is a sub-agent. Resume the session that started it.")
    if summary.listing is Listing.DELETED:
        return tr("This session was deleted in the agent.")
    if not re.fullmatch(_PLAIN_ID, summary.native_id) or not (summary.project or "").isprintable():
        return tr("Its id or folder cannot be put in a command safely.")
    return ""


def resume_command(summary: Summary) -> str:
    """Returns a command for a POSIX shell, or for PowerShell if the session ran on Windows.

    It first changes to the project's folder, because agents look sessions up by folder.
    """
    if reason := why_no_resume(summary):
        raise AppError(reason)
    command = f"{READERS[summary.agent].resume_command} {summary.native_id}"
    project = summary.project or ""
    if re.match(_WINDOWS_PATH, project):
        quoted = re.sub("['‘’‚‛]", r"\g<0>\g<0>", project)  # PowerShell takes each of these for a quote.
        return f"Set-Location -LiteralPath '{quoted}' -ErrorAction Stop; {command}"
    if not project.startswith("/"):
        return command
    # In fish a backslash escapes even between single quotes, so it goes outside them.
    quoted = "\\\\".join(shlex.quote(part) for part in project.split("\\"))
    return f"cd {quoted} && {command}"


def why_no_project(summary: Summary) -> str:
    return "" if summary.project else tr("The log does not say which folder the session worked in.")


def project_folder(summary: Summary) -> Path:
    """Returns the folder to open. Raises `AppError` for anything else, since opening a file or an app would run it."""
    project = summary.project or ""
    folder = Path(project)
    is_remote = re.match(r"[\\/]{2}", project)  # Even looking at a network path sends credentials to its host.
    try:
        if is_remote or not (folder.is_absolute() and folder.is_dir()):
            raise AppError(tr("{path} is not a folder on this computer.", path=project))
        if folder.resolve().suffix.lower() == ".app" or (folder / "Contents" / "Info.plist").exists():
            raise AppError(tr("{path} is an application, so it was not opened.", path=project))
    except OSError as error:
        raise AppError(tr("Cannot open {path}: {reason}.", path=project, reason=error.strerror)) from None
    return folder
