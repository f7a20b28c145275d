"""Merges texts with git, outside any repository."""

import tempfile
from pathlib import Path

from codeagent_eval.git.program import run_git


def with_change(text: str, before: str, after: str) -> str:
    """Returns the text with the change from `before` to `after` made in it. In a conflict, the change wins."""
    if text in (before, after):
        return after
    with tempfile.TemporaryDirectory() as folder:
        versions = {"text": text, "before": before, "after": after}
        for name, version in versions.items():
            Path(folder, name).write_bytes(version.encode())
        return run_git(folder, "merge-file", "--stdout", "--theirs", *versions).decode()
