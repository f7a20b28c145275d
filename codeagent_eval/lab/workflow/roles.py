"""Infers from tools' names what a sparse registry, such as an MCP server's, does not say."""

from collections.abc import Sequence

from codeagent_eval.lab.workflow.search import words_in
from codeagent_eval.lab.workflow.terms import Difficulty, TaskType
from codeagent_eval.lab.workflow.tools import Chain, WorkflowTool

_READING = frozenset(
    [
        "fetch",
        "fetcher",
        "find",
        "get",
        "list",
        "load",
        "open",
        "query",
        "read",
        "reader",
        "retrieve",
        "scan",
        "scanner",
        "search",
    ]
)
_WRITING = frozenset(
    [
        "add",
        "aggregator",
        "append",
        "commit",
        "compressor",
        "create",
        "delete",
        "edit",
        "export",
        "filter",
        "insert",
        "move",
        "post",
        "poster",
        "publish",
        "push",
        "remove",
        "save",
        "send",
        "set",
        "store",
        "update",
        "upload",
        "write",
        "writer",
    ]
)
_GOALS = {
    Difficulty.VERY_EASY: "Use {name}.",
    Difficulty.EASY: "{summary}",
    Difficulty.MEDIUM: "Whatever does the following is needed here: {summary}",
    Difficulty.HARD: "Of all the instruments within reach, take up the one of which it is written: {summary}",
    Difficulty.VERY_HARD: "Leverage the capability that best aligns with this value proposition: {summary}",
}


def writes(name: str) -> bool:
    """Returns whether the tool writes. The first verb in its name decides, so `get_commit` does not."""
    verbs = (word for word in words_in(name) if word in _READING | _WRITING)
    return next(verbs, None) in _WRITING


def goals_of(tool: WorkflowTool) -> dict[Difficulty, str]:
    """Returns how a task asks for the tool at each difficulty, with defaults where the registry gives no wording."""
    defaults = {level: template.format(name=tool.name, summary=tool.summary) for level, template in _GOALS.items()}
    return defaults | tool.goals


def chains_of(tools: Sequence[WorkflowTool]) -> dict[TaskType, Chain]:
    """Returns the default stages: a task starts by reading and, unless it is a simple one, ends with an output."""
    names = [tool.name for tool in tools]
    last = [tool.name for tool in tools if tool.is_output] or names
    first = [tool.name for tool in tools if not tool.is_output and _READING.intersection(words_in(tool.name))] or names
    return {task_type: [first, *[names] * 4, names if task_type is TaskType.SIMPLE else last] for task_type in TaskType}
