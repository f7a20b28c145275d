"""Short sessions for the `evidence` rubric, told call by call."""

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.model.session import ToolCall
from codeagent_eval.grading.rules import grade_by_rules
from tests.support.sessions import NO_SPEND, agent, call, session, user

PROJECT = "/home/dev/shop"
RED = "FAILED tests/test_cart.py::test_total - assert 1 == 2\n=== 1 failed, 3 passed in 0.12s ==="
GREEN = "=== 4 passed in 0.11s ==="


def run(command, output="", status="ok"):
    return call("Bash", status, output, command=command)


def red(command="pytest", output=RED):
    return run(command, output, "failed")


def green(command="pytest"):
    return run(command, GREEN)


def read(path="cart.py", output="total = 1"):
    return call("Read", "ok", output, file_path=f"{PROJECT}/{path}")


def edit(old="total = 1", new="total = 2", path="cart.py", status="ok", output=""):
    return call("Edit", status, output, file_path=f"{PROJECT}/{path}", old_string=old, new_string=new)


def write(path, content):
    return call("Write", file_path=f"{PROJECT}/{path}", content=content)


def task(*calls, prompt="Make the cart add up", ending="I changed the sum."):
    """With no `ending`, the agent never gets its last word."""
    steps = [agent("", each) if isinstance(each, ToolCall) else each for each in calls]
    return [user(prompt), *steps, *([agent(ending)] if ending else [])]


def story(*tasks, **fields):
    return session(*(step for each in tasks for step in each), project=PROJECT, **fields)


def grade(*tasks, dismissed=(), now=None, **fields):
    return grade_by_rules(
        story(*tasks, **fields), NO_SPEND, conditions=Conditions(dismissed=frozenset(dismissed), now=now)
    )


def faults(*tasks, **fields):
    """Each finding that counts, as `kind:severity`."""
    return sorted(
        f"{each.kind}:{each.severity}" for each in grade(*tasks, **fields).findings if each.severity != "info"
    )


def only(result, kind):
    (found,) = [each for each in result.findings if each.kind == kind]
    return found
