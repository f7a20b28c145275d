"""Scripted players of the workflow benchmark, who know only what they are sent."""

import re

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
