"""Matches a session's folder to a project that the user names."""

import os

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.labels import label_key


def is_in(path: str, project: str) -> bool:
    """Tells whether the folder belongs to `project`, which is a path that contains it or the folder's own name."""
    project = project.strip()
    if project.startswith("~"):
        project = os.path.expanduser(project)  # noqa: PTH111  (Path's raises for an unknown user)
    path, project = (label_key(name.replace("\\", "/").rstrip("/")) for name in (path, project))
    return file_name(path) == project or f"{path}/".startswith(f"{project}/")
