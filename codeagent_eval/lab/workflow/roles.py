"""What a registry that says little, such as an MCP server's, leaves to be inferred from its tools' names."""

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
    """By the first verb in it, so that `get_commit` does not."""
    return next((each in _WRITING for each in words_in(name) if each in _READING | _WRITING), False)


def goals_of(tool: WorkflowTool) -> dict[Difficulty, str]:
    usual = {level: each.format(name=tool.name, summary=tool.summary) for level, each in _GOALS.items()}
    return usual | tool.goals


def chains_of(tools: Sequence[WorkflowTool]) -> dict[TaskType, Chain]:
    """A task starts by reading and, but for a simple one, ends with an output."""
    every = [each.name for each in tools]
    last = [each.name for each in tools if each.is_output] or every
    first = [it.name for it in tools if not it.is_output and _READING.intersection(words_in(it.name))] or every
    return {each: [first, *[every] * 4, every if each is TaskType.SIMPLE else last] for each in TaskType}
