"""Tests when a session counts as waiting for the person."""

import pytest

from codeagent_eval.analysis.closing_question import blocks_the_agent
from codeagent_eval.analysis.waiting import waiting_for
from codeagent_eval.core.model.session import Listing, Step, StepKind
from tests.support.sessions import agent, call, session, user


def awaited(*steps, **fields):
    return waiting_for(session(user("Add a cache"), *steps, **fields), now=0)


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("I added it.\n\nShould I commit this?", "answer"),
        ("**Which one do you want?** I would take the first.", "answer"),
        ("Where should it live?\n\n1. In memory\n2. On disk", "answer"),
        ("I need to know:\n- Is it shared?\n- The size", "answer"),
        ("缓存放在内存里还是磁盘上？", "answer"),
        ("<proposed_plan>\n1. Add it\n</proposed_plan>", "approval"),
        ("Why did it fail? The key was stale.\n\nI fixed that.", None),
        ('The dialog now asks "Are you sure?" first.', None),
        ("I changed:\n1. The heading Why us? is gone\n2. The tests", None),
        ("Done. Is there anything else you need?", None),
        ("Hello! How can I help you today?", None),
        ("Open https://example.com/?page=2 or read `user?.name`.", None),
        ("I added this:\n```\nisReady ? a : b\n```", None),
    ],
)
def test_a_reply_waits_if_it_ends_on_a_real_question_or_a_plan(ending, expected):
    assert awaited(agent(ending)) == expected


@pytest.mark.parametrize(
    ("tool", "expected"),
    [("ExitPlanMode", "approval"), ("AskUserQuestion", "answer"), ("request_user_input", "answer"), ("finish", None)],
)
def test_a_call_waits_only_until_it_has_its_result(tool, expected):
    assert awaited(agent("", call(tool, "unknown", ""))) == expected
    assert awaited(agent("", call(tool, "ok", "The user agreed."))) is None


def test_nobody_waits_once_the_person_has_acted_or_where_no_person_attends():
    question = agent("Should I commit this?")
    assert awaited(question, user("Yes")) is None
    assert awaited(question, Step(id="exit", kind=StepKind.COMMAND, text="/exit")) is None
    assert awaited(question, Step(id="hook", kind=StepKind.HARNESS, text="A hook ran.")) == "answer"
    for fields in ({"automated": True}, {"is_over": True}, {"listing": Listing.SUBAGENT}):
        assert awaited(question, **fields) is None


@pytest.mark.parametrize(
    ("message", "before_any_change", "after_changes"),
    [
        ("Which database should the job use?", True, True),
        ("Where do the keys live?\n\n1. In the vault\n2. In a file", True, True),
        ("The plan has three steps. Want me to proceed?", True, True),
        ("要用哪个数据库？", True, True),
        ("Should I drop the column?", True, False),
        ("The lock is taken twice. Want me to fix it?", True, False),
        ("Does this look right?", True, False),
        ("Do you want me to patch it, or to replace it?", True, False),
        ("It works, or so the tests say. Want me to open a pull request?", False, False),
        ("Would you like me to add a test too?", False, False),
        ("修好了。需要我提交吗？", False, False),
        ("Done. Is there anything else that you need?", False, False),
        ("Why did it fail? The port was taken.\n\nIt is free now.", False, False),
        ("Try this:\n```\nx = a ? b : c?\n```", False, False),
        ("See https://example.com/?page=2", False, False),
    ],
)
def test_a_courtesy_or_an_offer_does_not_block_the_agent(message, before_any_change, after_changes):
    assert blocks_the_agent(message, has_changes=False) is before_any_change
    assert blocks_the_agent(message, has_changes=True) is after_changes
