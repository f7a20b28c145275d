"""Tells what a person typed from what Pi added to it."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.sources import harness_text

_SKILL = re.compile(r'<skill name="([^"]+)" location="[^"]+">\n.*?\n</skill>(?:\n\n(.+))?', re.DOTALL)
_ATTACHED_FILE = re.compile(r'<file name="([^"\n]+)">(?:\n.*?\n|[^\n]*?)</file>(?:\n|\Z)', re.DOTALL)
_INSTRUCTIONS = re.compile(r'^<project_instructions path="[^\n]*">\n(.*?)(?:\n</project_instructions>|\Z)', re.M | re.S)


def classify(text: str) -> tuple[StepKind, str]:
    """Returns the kind of a user message, and its text without the skill or the files that Pi expanded in it."""
    if skill := _SKILL.fullmatch(text):
        return StepKind.COMMAND, f"/skill:{skill[1]} {skill[2] or ''}".strip()
    before, opening, rest = text.partition('<file name="')  # Piped input comes before the files.
    rest = opening + rest
    mentions = []
    start = 0
    while attached := _ATTACHED_FILE.match(rest, start):
        mentions.append(f"@{attached[1]}")
        start = attached.end()
    typed = (before + rest[start:]).strip() or " ".join(mentions)
    return (StepKind.HARNESS if harness_text.is_automatic(typed) else StepKind.PROMPT), typed


def instructions(project_context: str) -> str:
    """Returns the contents of the instructions files in the system prompt's section about the project."""
    return "\n".join(_INSTRUCTIONS.findall(project_context))
