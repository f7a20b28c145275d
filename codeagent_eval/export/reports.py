"""Renders a result as a file to share."""

import msgspec

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.text.cleaning import escape_json_controls
from codeagent_eval.transcript.quotes import Evidence

# Every command imports this module for `to_json`, so the other writers are imported where they are used.
FORMATS = ("md", "html", "json")


def to_json(value: object) -> str:
    return escape_json_controls(msgspec.json.format(msgspec.json.encode(_public(value))).decode()) + "\n"


def _public(value: object) -> object:
    if isinstance(value, dict):
        return {key: _public(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_public, value))
    return value.public() if isinstance(value, Evaluation) else value


def render(result: Evaluation, file_format: str, evidence: Evidence) -> str:
    """Returns the report in one of the `FORMATS`. The result and the evidence must already be scrubbed."""
    from codeagent_eval.export.html import to_html
    from codeagent_eval.export.markdown import to_markdown

    if file_format == "json":
        return to_json(result)
    write = {"md": to_markdown, "html": to_html}[file_format]
    return write(result, evidence)
