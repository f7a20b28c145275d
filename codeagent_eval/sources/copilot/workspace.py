"""Reads `workspace.yaml`, which lies beside a log and holds the session's name."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import yaml

from codeagent_eval.core.model.session import Step, StepKind
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.sources.values import mapping

_LARGEST = 2**20


class Workspace(NamedTuple):
    name: str = ""
    is_named_by_user: bool = False
    cwd: str | None = None

    def title_for(self, steps: Sequence[Step]) -> str | None:
        """Returns the name, unless it is only the start of the first prompt, which may end inside a secret."""
        first = next((step.text for step in steps if step.kind is StepKind.PROMPT), "")
        start = " ".join(self.name.split()).rstrip(".…")
        is_excerpt = not self.is_named_by_user and " ".join(first.split()).startswith(start)
        return None if is_excerpt else self.name


def read_workspace(companions: Sequence[str]) -> Workspace:
    """Reads the file among an entry's companions. It is rewritten often, so a damaged one counts as missing."""
    if not companions:
        return Workspace()
    try:
        with Path(companions[0]).open("rb") as file:
            document = yaml.load(file.read(_LARGEST), yaml.BaseLoader)  # This loader builds only text, lists and maps.
    except (OSError, ValueError, RecursionError, yaml.YAMLError):
        return Workspace()
    texts = {key: without_surrogates(value) for key, value in mapping(document).items() if isinstance(value, str)}
    return Workspace(texts.get("name") or texts.get("summary", ""), texts.get("user_named") == "true", texts.get("cwd"))
