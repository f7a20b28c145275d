"""Defines what a run stores of the benchmark. A field can be added, with a default, but never renamed."""

import msgspec
from msgspec import Raw, Struct

from codeagent_eval.lab.workflow.game import GameHistory
from codeagent_eval.lab.workflow.scoring import Scores
from codeagent_eval.lab.workflow.terms import SuccessLevel, WorkflowErrorClass
from codeagent_eval.lab.workflow.tools import Registry

NAME = "workflow"
RULES = 1
"""Raise this with any change to the tasks, the prompts or the game, so that earlier results are kept apart."""


class ToolSetInfo(Struct, frozen=True, rename="camel"):
    """Identifies a set of tools with a turn limit.

    Only results that share one are added up. JSON calls it a `world`.
    """

    id: str
    name: str
    size: int
    turns: int


class WorkflowRunSetup(Struct, frozen=True):
    world: ToolSetInfo
    registry: Registry


class WorkflowFacts(Struct, frozen=True, kw_only=True, rename="camel"):
    """Holds what the statistics need to know of a test."""

    level: SuccessLevel
    error_class: WorkflowErrorClass | None
    helps: int
    scores: Scores
    tools: list[str]
    """These tools succeeded."""
    best_chance: float
    baseline_chance: float


class WorkflowDetail(Struct, frozen=True, rename="camel"):
    """Holds the full record of a test, which is read only when that test is shown or exported."""

    history: GameHistory
    api_issues: list[str] = []

    @classmethod
    def of(cls, detail: Raw) -> "WorkflowDetail":
        return msgspec.json.decode(detail, type=WorkflowDetail | None) or cls(GameHistory())
