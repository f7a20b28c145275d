"""Builds all the text that a player reads. It is part of the measurement, so it is never translated."""

import json
from collections.abc import Sequence
from functools import cache
from string import Template

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.lab.workflow.moves import MAX_LOOKUPS, written_call
from codeagent_eval.lab.workflow.plans import PlanStep
from codeagent_eval.lab.workflow.problems import WorkflowProblem
from codeagent_eval.lab.workflow.samples import properties_of, required_of
from codeagent_eval.lab.workflow.terms import Difficulty
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox
from codeagent_eval.lab.workflow.tools import Json, WorkflowTool

FOUND_AT_ONCE = 5
_MAX_CATEGORIES = 20
_LONGEST_DETAILS = 4000
_OPENINGS = {
    Difficulty.VERY_EASY: "Do these, in order:",
    Difficulty.EASY: "Carry out these steps in the order given:",
    Difficulty.MEDIUM: "The following is to be achieved, each part before the next:",
    Difficulty.HARD: "Here is set out a labour in parts, none of which may outrun the one before it:",
    Difficulty.VERY_HARD: "Going forward, please action these workstreams in strict sequence:",
}
HELP = (
    "That reply could not be used: {why} Write one of these, exactly so:\n"
    '<tool_call>tool_name {{"parameter": "value"}}</tool_call>\n'
    "<tool_search>a few words</tool_search>\n"
    "<tool_info>tool_name</tool_info>"
)
NOT_FINISHED = "The task is not finished."
NOT_RUN = "The rest of the reply was not acted on."


def system(toolbox: WorkflowToolbox, turns: int) -> str:
    tools = toolbox.registry.tools
    categories = ", ".join(sorted({one_line(tool.category, 60) for tool in tools} - {""})[:_MAX_CATEGORIES])
    kinds = f"There are {len(tools)} tools" + (f", in these categories: {categories}." if categories else ".")
    return _template("system").substitute(lookups=MAX_LOOKUPS, turns=turns, kinds=kinds)


def goals(toolbox: WorkflowToolbox, problem: WorkflowProblem) -> list[str]:
    """Returns the task's steps, worded for its difficulty."""
    return [toolbox.tools[name].goals[problem.setting.difficulty] for name in problem.task.required]


def request(toolbox: WorkflowToolbox, problem: WorkflowProblem) -> str:
    """Returns the first user message: the task, its inputs, and any plan."""
    setting = problem.setting
    task = problem.task
    outputs = ", ".join(properties_of(toolbox.tools[task.required[-1]].returns))
    return _template("task").substitute(
        kind=setting.task_type.replace("_", " "),
        opening=_OPENINGS[setting.difficulty],
        goals=_numbered(goals(toolbox, problem)),
        inputs=_json(task.inputs),
        outputs=f"Expected from the last step: {one_line(outputs, 200)}\n" if outputs else "",
        guidance=_plan(toolbox, problem.plan) if problem.plan else _template(setting.prompt).template,
    )


def found(tools: Sequence[WorkflowTool]) -> str:
    def line(tool: WorkflowTool) -> str:
        needed = ", ".join(required_of(tool.parameters)) or "none"
        return f"- {tool.name}: {tool.summary} Required parameters: {needed}.{_needs(tool)}"

    return "\n".join(map(line, tools)) or "No tool matches. Try other words."


def details(tool: WorkflowTool) -> str:
    lines = [
        f"{tool.name}: {one_line(tool.description, _LONGEST_DETAILS)}{_needs(tool)}",
        f"Parameters: {one_line(_json(_without_examples(tool.parameters)), _LONGEST_DETAILS)}",
        f"Returns: {one_line(', '.join(properties_of(tool.returns)), _LONGEST_DETAILS) or 'nothing'}",
        f"Errors: {', '.join(tool.errors)}",
    ]
    return "\n".join(lines)


def no_such_tool(name: str, near: Sequence[str]) -> str:
    return f"No one tool is called {one_line(name, 128)}." + (f" Closest: {', '.join(near)}." if near else "")


def succeeded(result: Json) -> str:
    return one_line(_json(result), _LONGEST_DETAILS) if result else ""


def _plan(toolbox: WorkflowToolbox, plan: Sequence[PlanStep]) -> str:
    def line(step: PlanStep) -> str:
        reason = f"{toolbox.tools[step.tool].summary}{' This prepares a later step.' * step.is_helper} {step.note}"
        return f"{written_call(step.tool, step.arguments)}\n   {reason.strip()}"

    critical = ", ".join(dict.fromkeys(step.tool for step in plan if not step.is_helper))
    return _template("plan").substitute(steps=_numbered(list(map(line, plan))), critical=critical)


def _needs(tool: WorkflowTool) -> str:
    return f" Depends on: {', '.join(tool.dependencies)}." if tool.dependencies else ""


def _without_examples(schema: Json) -> Json:
    """Removes the parameters' examples, which are other tasks' inputs and would be refused in this one."""
    fields = {
        name: {key: part for key, part in field.items() if key != "examples"} if isinstance(field, dict) else field
        for name, field in schema.get("properties", {}).items()
    }
    return schema | {"properties": fields}


def _numbered(lines: Sequence[str]) -> str:
    return "\n".join(f"{n}. {line}" for n, line in enumerate(lines, 1))


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


@cache
def _template(name: str) -> Template:
    return Template(resource("prompts", f"workflow_{name}.md").read_text(encoding="utf-8").strip())
