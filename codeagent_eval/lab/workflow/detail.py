"""What a run keeps of the benchmark. A field can be added, with a default, but never renamed."""

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.lab.workflow.game import GameHistory
from codeagent_eval.lab.workflow.scoring import Scores
from codeagent_eval.lab.workflow.terms import SuccessLevel, WorkflowErrorClass
from codeagent_eval.lab.workflow.tools import Registry

NAME = "workflow"
RULES = 1
"""Raise it with any change to the tasks, the prompts or the game, so that results from before are kept apart."""


class ToolSetInfo(Struct, frozen=True, rename="camel"):
    """Results add up only within one."""

    id: str
    name: str
    size: int
    turns: int


class WorkflowRunSetup(Struct, frozen=True):
    world: ToolSetInfo
    registry: Registry


class WorkflowFacts(Struct, frozen=True, kw_only=True, rename="camel"):
    """What the statistics need of a test."""

    level: SuccessLevel
    error_class: WorkflowErrorClass | None
    helps: int
    scores: Scores
    tools: list[str]
    """Those that succeeded."""
    best_chance: float
    baseline_chance: float


class WorkflowDetail(Struct, frozen=True, rename="camel"):
    history: GameHistory
    api_issues: list[str] = []

    @classmethod
    def of(cls, detail: Raw) -> "WorkflowDetail":
        return msgspec.json.decode(detail, type=WorkflowDetail | None) or cls(GameHistory())
