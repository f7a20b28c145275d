"""Tests how the requests of a long conversation are read in parts."""

import re

import pytest

from tests.support.claude_log import ClaudeLog
from tests.support.model_server import Reply, review, verdict
from tests.support.readings import read_all


@pytest.fixture
def long_talk(projects):
    log = ClaudeLog("talk")
    for number in range(40):
        log.user(f"Explain part {number}. " + "It matters to me. " * 20).reply(f"Part {number}: " + "So it goes. " * 40)
    log.write(projects)


def test_a_long_conversation_is_read_in_the_parts_that_were_planned(cli, judge, long_talk):
    planned = cli.json("evaluate", "--dry-run")["requests"]
    judge.script["task_analyst"] = lambda call: review(requests=read_all(call))
    judge.script["reading"] = lambda call: {"requests": read_all(call)}
    result = cli.json("evaluate")
    assert {each["source"] for each in result["requests"]} == {"judge"}
    assert len(planned) == len(judge.calls) == result["judging"]["calls"] > 5
    assert sorted(each["messages"][1]["content"] for each in planned) == sorted(call.data for call in judge.calls)
    assert (result["judging"]["promptVersion"], result["judging"]["notes"]) == (3, [])


def test_a_spent_budget_stops_the_parts_and_keeps_the_scores(cli, judge, long_talk, write_settings):
    write_settings(
        judge={"provider": "custom", "model": "gpt-4o", "apiBase": judge.url},
        judgeBudgets={"perRequestUsd": 1},
    )
    judge.script["single"] = lambda call: Reply(verdict(requests=read_all(call)), input_tokens=1_000_000)
    result = cli.json("evaluate", "--tier", "single")
    assert (result["tier"], len(judge.calls)) == ("single", 1)
    assert {each["source"] for each in result["requests"]} == {"judge", "rules"}
    assert re.search("stay with the rules: .*budget", result["judging"]["notes"][-1])


def test_a_part_that_fails_leaves_the_rest(cli, judge, long_talk):
    lost = []

    def fail_for_one(call):
        entries = read_all(call)
        if "Request 20: " not in call.data:
            return {"requests": entries}
        lost[:] = [entry["request"] for entry in entries]
        return Reply("No.", status=400)

    judge.script["single"] = lambda call: verdict(requests=read_all(call))
    judge.script["reading"] = fail_for_one
    result = cli.json("evaluate", "--tier", "single")
    unread = [each["number"] for each in result["requests"] if each["source"] == "rules"]
    assert 20 in unread
    assert set(unread) <= set(lost)
    assert re.search(f"stay with the rules: {unread[0]}–.*400", result["judging"]["notes"][-1])
