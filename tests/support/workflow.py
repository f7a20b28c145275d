"""Small worlds for the workflow benchmark, and scripted players, who know only what they are sent."""

import json
import re
from functools import cache

from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.lab.workflow.problems import build_problem
from codeagent_eval.lab.workflow.tasks import TaskGenerator
from codeagent_eval.lab.workflow.terms import Difficulty, PromptType, TaskType, WorkflowSetting

DONE = "TASK_COMPLETED"


def call(step):
    return f"<tool_call>{step}</tool_call>"


def plan_in(request):
    """Each step as its tool and its parameters."""
    return re.findall(r"(?m)^\d+\. (\S+ \{.*\})$", request.data)


def answers(request):
    return [each["content"] for each in request.body["messages"][2:] if each["role"] == "user"]


def obey(request, change=list):
    """As the baseline player does. `change` may rewrite the plan."""
    plan, done = change(plan_in(request)), sum(" succeeded." in each for each in answers(request))
    return call(plan[done]) if done < len(plan) else DONE


def tool(name, **rest):
    return {"name": name, "description": f"Does the {name.replace('_', ' ')} thing."} | rest


def write_tools(folder, tools, chain=None, name="tools"):
    """With a `chain`, every task is made of its stages."""
    chains = {"taskTypes": dict.fromkeys(TaskType, chain)} if chain else {}
    path = folder / f"{name}.json"
    path.write_text(json.dumps({"tools": tools} | chains))
    return path


@cache
def bundled():
    return load_tools()[0]


def setting(**given):
    usual = {"seed": 0, "task_type": TaskType.BASIC, "index": 1, "difficulty": Difficulty.EASY, "reliability": 0.8}
    return WorkflowSetting(**usual | {"prompt": PromptType.FLAWED if given.get("flaw") else PromptType.OPTIMAL} | given)


def problem(toolbox=None, turns=10, **given):
    toolbox, chosen = toolbox or bundled(), setting(**given)
    return build_problem(toolbox, TaskGenerator(toolbox).task(*chosen.task), chosen, turns)
