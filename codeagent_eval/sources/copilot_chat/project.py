"""Turns VS Code's addresses into paths, and finds the folder that a chat worked in."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath, PureWindowsPath
from urllib.parse import unquote

import msgspec

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.sources import jsonl, values
from codeagent_eval.sources.copilot_chat.journal import Journal

_ADDRESS = re.compile(r"([a-z][\w+.-]*)://([^/]*)([^?#]*)")
_DRIVE = re.compile(r"/[a-zA-Z]:(?:/|$)")


class _Workspace(msgspec.Struct):
    folder: str | None = None
    workspace: str | None = None
    """This is the `.code-workspace` file of a window with several folders."""


_WORKSPACE = msgspec.json.Decoder(_Workspace)


def path_of(uri: object) -> str:
    """Returns the path, as its own machine spells it, of an address that is logged as text or as an object."""
    if isinstance(uri, dict):
        scheme, host, path = (values.text(uri.get(key)) for key in ("scheme", "authority", "path"))
    elif isinstance(uri, str) and (address := _ADDRESS.match(uri)):
        scheme, host, path = map(unquote, address.groups())
    else:
        return ""
    if _DRIVE.match(path):
        return path[1:].replace("/", "\\")
    return f"//{host}{path}".replace("/", "\\") if scheme == "file" and host else path


def comparable(path: str) -> str:
    """Returns a form in which the model's spelling of a path equals VS Code's."""
    return path if path.startswith("/") else path.replace("\\", "/").lower()


def project_of(path: Path, journal: Journal) -> str | None:
    folder = next(filter(None, _possible_projects(path, journal)), None)
    return folder and (folder.rstrip("/\\") or folder)


def _possible_projects(path: Path, journal: Journal) -> Iterator[str]:
    """Yields what may name the project, best first. A chat's turns name it too, wherever the file has been moved."""
    yield path_of(journal.chat.working_directory)
    workspace = _workspace(path)
    yield path_of(workspace.folder)
    for turn in journal.turns:
        yield path_of((turn.metadata.cache_key or "").partition(",")[0])
    for turn in journal.turns:
        for part in turn.response if isinstance(turn.response, list) else ():
            yield path_of(values.mapping(part).get("baseUri"))
    # A workspace that was never saved has its file among VS Code's own data.
    if (file := path_of(workspace.workspace)).endswith(".code-workspace"):
        yield str((PurePosixPath if file.startswith("/") else PureWindowsPath)(file).parent)


def _workspace(path: Path) -> _Workspace:
    file = path.parent.parent / "workspace.json"
    try:
        is_usable = path.parent.name == "chatSessions" and file.is_file()
        return jsonl.read_document(file, _WORKSPACE) if is_usable else _Workspace()
    except (OSError, InputError):
        return _Workspace()
