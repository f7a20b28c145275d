"""Builds a session's resume command and finds its folder. Its id and project come from a log, and are not trusted."""

import re
import shlex
from pathlib import Path

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Listing
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.sources import wsl
from codeagent_eval.sources.registry import READERS, agent_name

_PLAIN_ID = r"[A-Za-z0-9][A-Za-z0-9_.-]*"
_WINDOWS_PATH = r"[A-Za-z]:[\\/]|\\\\"


def why_no_resume(summary: Summary) -> str:
    """Returns why the session cannot be resumed, or an empty string if it can."""
    if summary.agent not in READERS or not READERS[summary.agent].resume_command:
        return tr("{agent} has no command to resume a session.", agent=agent_name(summary.agent))
    if not READERS[summary.agent].can_resume(summary.native_id, summary.path):
        return tr("This session has no resume command. Open it in {agent}.", agent=agent_name(summary.agent))
    if summary.listing is Listing.SUBAGENT:
        return tr("This is a sub-agent. Resume the session that started it.")
    if summary.listing is Listing.DELETED:
        return tr("This session was deleted in the agent.")
    if not re.fullmatch(_PLAIN_ID, summary.native_id) or not _can_quote_project(summary):
        return tr("Its id or folder cannot be put in a command safely.")
    return ""


def _can_quote_project(summary: Summary) -> bool:
    project = summary.project or ""
    # Windows PowerShell does not escape these when it starts a program.
    return project.isprintable() and not (wsl.account_of(summary.path) and re.search(r'["\\]', project))


def resume_command(summary: Summary) -> str:
    """Returns a command for a POSIX shell, or for PowerShell if the session ran on Windows or was found in WSL.

    It first changes to the project's folder, because agents look sessions up by folder.
    """
    if reason := why_no_resume(summary):
        raise AppError(reason)
    command = f"{READERS[summary.agent].resume_command} {summary.native_id}"
    project = summary.project or ""
    if account := wsl.account_of(summary.path):
        return _in_wsl(command, account, project)
    if re.match(_WINDOWS_PATH, project):
        return f"Set-Location -LiteralPath {_for_powershell(project)} -ErrorAction Stop; {command}"
    if not project.startswith("/"):
        return command
    # In fish a backslash escapes even between single quotes, so it goes outside them.
    quoted = "\\\\".join(shlex.quote(part) for part in project.split("\\"))
    return f"cd {quoted} && {command}"


def _in_wsl(command: str, account: wsl.Account, project: str) -> str:
    options = {"--distribution": account.distribution, "--user": account.user, "--cd": project}
    chosen = " ".join(f"{name} {_for_powershell(value)}" for name, value in options.items() if value)
    # Only an interactive login shell has the PATH that nvm and the agents' installers set up.
    return f"wsl {chosen} -- exec '$SHELL' -lic {_for_powershell(command)}"


def _for_powershell(text: str) -> str:
    escaped = re.sub("['‘’‚‛]", r"\g<0>\g<0>", text)  # PowerShell takes each of these for a quote.
    return f"'{escaped}'"


def why_no_project(summary: Summary) -> str:
    return "" if summary.project else tr("The log does not say which folder the session worked in.")


def project_folder(summary: Summary) -> Path:
    """Returns the folder to open. Raises `AppError` for anything else, since opening a file or an app would run it."""
    project = summary.project or ""
    is_remote = re.match(r"[\\/]{2}", project)  # Even looking at a network path sends credentials to its host.
    account = wsl.account_of(summary.path) if project.startswith("/") else None
    folder = Path(wsl.windows_path(account.distribution, project) if account else project)
    try:
        if is_remote or not (folder.is_absolute() and folder.is_dir()):
            raise AppError(tr("{path} is not a folder on this computer.", path=project))
        if folder.resolve().suffix.lower() == ".app" or (folder / "Contents" / "Info.plist").exists():
            raise AppError(tr("{path} is an application, so it was not opened.", path=project))
    except OSError as error:
        raise AppError(tr("Cannot open {path}: {reason}.", path=project, reason=error.strerror)) from None
    return folder
