"""Defines the registry of simulated tools.

Runs store these structs, so a field can be added, with a default, but never renamed.
"""

import re
from typing import Any

from msgspec import Struct

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.lab.workflow.terms import Difficulty, TaskType

Json = dict[str, Any]
Chain = list[list[str]]
"""A chain lists the stages of a type of task, each with the tools that can fill it."""
COMMON_ERRORS = {
    "INVALID_INPUT": "The input was not accepted.",
    "OPERATION_FAILED": "The operation did not finish.",
    "TIMEOUT": "There was no answer in time.",
}
_SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[^a-z])|(?<=[。！？])")
_LONGEST_SUMMARY = 240


class WorkflowTool(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes one simulated tool. `parameters` and `returns` are JSON Schemas with no references."""

    name: str
    description: str
    parameters: Json
    returns: Json
    errors: dict[str, str]
    dependencies: list[str]
    category: str
    operation: str
    aliases: list[str]
    is_output: bool
    goals: dict[Difficulty, str]
    """It holds the words with which a task asks for this tool, at each difficulty."""

    @property
    def summary(self) -> str:
        """Returns the first sentence of the description."""
        return one_line(_SENTENCE_END.split(self.description, 1)[0], _LONGEST_SUMMARY)


class Registry(Struct, frozen=True):
    """Holds a set of tools, and the stages from which each type of task is drawn."""

    name: str
    tools: list[WorkflowTool]
    """They are sorted by name."""
    chains: dict[TaskType, Chain]
