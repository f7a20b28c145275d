"""A registry of simulated tools. Runs keep these, so a field can be added, with a default, but never renamed."""

import re
from typing import Any

from msgspec import Struct

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.lab.workflow.terms import Difficulty, TaskType

Json = dict[str, Any]
Chain = list[list[str]]
"""The stages of a type of task, each with the tools that can fill it."""
COMMON_ERRORS = {
    "INVALID_INPUT": "The input was not accepted.",
    "OPERATION_FAILED": "The operation did not finish.",
    "TIMEOUT": "There was no answer in time.",
}
_SENTENCE_END, _LONGEST_SUMMARY = re.compile(r"(?<=[.!?]) (?=[^a-z])|(?<=[。！？])"), 240


class WorkflowTool(Struct, frozen=True, kw_only=True, rename="camel"):
    name: str
    description: str
    parameters: Json
    returns: Json
    """Both are JSON Schemas with no references."""
    errors: dict[str, str]
    dependencies: list[str]
    category: str
    operation: str
    aliases: list[str]
    is_output: bool
    goals: dict[Difficulty, str]
    """How a task asks for it."""

    @property
    def summary(self) -> str:
        return one_line(_SENTENCE_END.split(self.description, 1)[0], _LONGEST_SUMMARY)


class Registry(Struct, frozen=True):
    name: str
    tools: list[WorkflowTool]
    """By name."""
    chains: dict[TaskType, Chain]
