"""A result as a file to share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from codeagent_eval.core.errors import AppError
from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.paths import absolute
from codeagent_eval.core.quotes import Evidence

# Every command imports this module for `to_json`, so the writers and the scrubber are imported where they are used.
FORMATS = ("md", "html", "json")


def to_json(value: object) -> str:
    return msgspec.json.format(msgspec.json.encode(_public(value))).decode() + "\n"


def _public(value: object) -> object:
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return value.public() if isinstance(value, Evaluation) else value


def redacted(result: Evaluation) -> Evaluation:
    """By patterns and our own keys. What only the session shows to be a secret needs its `Scrubber`."""
    from codeagent_eval.core.scrubbing import Scrubber

    return Scrubber().result(result)


def render(result: Evaluation, file_format: str, evidence: Evidence) -> str:
    """Both must have been scrubbed."""
    from codeagent_eval.export.html import to_html
    from codeagent_eval.export.markdown import to_markdown

    return (
        to_json(result)
        if file_format == "json"
        else {"md": to_markdown, "html": to_html}[file_format](result, evidence)
    )


def write(report: str, path: Path) -> None:
    with _explaining(path):
        path.write_text(report, encoding="utf-8", newline="\n")


def replace(report: str, path: Path) -> None:
    """For a file that another program may be reading. A device or a pipe is only written to."""
    target = absolute(path)
    draft = target.with_name(f".{os.getpid()}-{target.name}.tmp")
    with _explaining(path):
        if path.exists() and not path.is_file():
            return write(report, path)
        try:
            draft.write_text(report, encoding="utf-8", newline="\n")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return None


@contextmanager
def _explaining(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AppError(
            tr("Cannot write {path}: {reason}. Choose another place.", path=path, reason=error.strerror)
        ) from None
