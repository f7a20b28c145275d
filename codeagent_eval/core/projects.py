"""Matching a session's folder to a project that the user names."""

from codeagent_eval.core.text import file_name


def is_in(path: str, project: str) -> bool:
    """`project` is a path that holds the folder, or the folder's own name."""
    path, project = (each.replace("\\", "/").rstrip("/").casefold() for each in (path, project))
    return file_name(path) == project or f"{path}/".startswith(f"{project}/")
