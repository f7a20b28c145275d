"""Names projects, and matches a session's folder to a project that the user names."""

import os
from collections import Counter
from collections.abc import Iterable

from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.folders import folder_key
from codeagent_eval.core.text.labels import label_key


def is_in(path: str, project: str) -> bool:
    """Tells whether the folder belongs to `project`, which is a path that contains it, or the end of its own path."""
    project = project.strip()
    if project.startswith("~"):
        project = os.path.expanduser(project)  # noqa: PTH111  (Path's raises for an unknown user)
    path, project = (label_key(folder_key(name).replace("\\", "/").rstrip("/")) for name in (path, project))
    is_named = f"/{path}".endswith((f"/{project}", f"/{project}.git"))
    return is_named or f"{path}/".startswith(f"{project}/")


def belongs_to(folder: str | None, repository: str | None, project: str) -> bool:
    """Tells whether a session is in `project`, which may name either its own folder or its repository."""
    return any(path and is_in(path, project) for path in (folder, repository))


def name_of_project(path: str) -> str:
    """Returns the folder's name, without the `.git` that ends a bare repository's."""
    return file_name(path).removesuffix(".git") or file_name(path)


def distinct_names(paths: Iterable[str]) -> dict[str, str]:
    """Names each project by the shortest end of its path that tells it from the others."""
    waiting = {path: [*path.replace("\\", "/").rstrip("/").split("/")[:-1], name_of_project(path)] for path in paths}
    names = dict.fromkeys(waiting, "")
    length = 1
    while waiting:
        ends = {path: "/".join(parts[-length:]) for path, parts in waiting.items()}
        uses = Counter(ends.values())
        for path, end in ends.items():
            if uses[end] == 1 or length >= len(waiting[path]):
                names[path] = end if uses[end] == 1 and end else path
                del waiting[path]
        length += 1
    return names
