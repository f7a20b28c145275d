import json
import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import simple_log
from tests.support.logs import logged
from tests.support.model_server import InTurn, Reply, review, verdict

DAY_MS = 86_400_000


@pytest.fixture
def sql(home, projects):
    simple_log().write(projects)

    def run(statement="SELECT * FROM session_events ORDER BY id", *values, library="library.db"):
        with closing(sqlite3.connect(home / "app" / library)) as connection, connection:
            connection.row_factory = sqlite3.Row
            return [dict(row) | {"data": json.loads(row["data"])} for row in connection.execute(statement, values)]

    return run


def test_calls_retries_and_cache_hits_are_kept_under_the_evaluations_trace_id(cli, judge, sql, write_settings):
    prices = {"openai/local": {"input": 2, "output": 0}}
    write_settings(judge={"provider": "local", "model": "openai/local", "apiBase": judge.url}, prices=prices)
    judge.script["single"] = InTurn(Reply("busy", 429, headers={"retry-after-ms": "20"}), Reply("?"), Reply(verdict()))
    result = cli.json("evaluate", "--tier", "single")
    cli.json("evaluate", "--tier", "single")
    rows = sql()
    assert [(each["kind"], each["level"], each["data"].get("cause")) for each in rows] == [
        ("retry", "warning", "passing"),
        ("judge_call", "info", None),
        ("retry", "warning", "bad_reply"),
        ("judge_call", "info", None),
        ("cache_hit", "info", None),
    ]
    call = rows[1]["data"]
    assert (call["model"], call["tokens"]["input"], call["costUsd"]) == ("openai/local", 1000, pytest.approx(0.002))
    assert rows[1]["duration_ms"] >= rows[0]["data"]["waitMs"] == 20
    assert {each["session_id"] for each in rows} == {result["sessionId"]}
    first, second = (each["traceId"] for each in logged("operation_finished") if each["operation"] == "evaluation")
    assert [each["trace_id"] for each in rows] == [first] * 4 + [second]
    assert [each["traceId"] for each in logged("judge_call")] == [first] * 2


@pytest.mark.parametrize("command", [("evaluate",), ("bulk", "--limit", "1", "--yes")])
def test_fall_backs_are_kept_without_what_the_provider_quoted(cli, judge, sql, command):
    judge.script_reviewers(Reply("cannot take: private words", 400))
    judge.script["single"] = Reply(verdict(summary="private words"))
    cli.json(*command, "--fallback-model", "openai/spare")
    rows = sql()
    by_kind = {each["kind"]: each["data"] for each in rows}
    assert by_kind["tier_fallback"] == {"tier": "panel", "nextTier": "single", "cause": "rejected"}
    assert by_kind["model_fallback"]["nextModel"] == "openai/spare"
    failed = [each["data"] for each in rows if each["data"].get("error") == "rejected"]
    assert [(each["tokens"], each["costUsd"]) for each in failed] == [(None, None)] * 8
    assert len({each["trace_id"] for each in rows}) == 1
    assert "private" not in json.dumps([rows, logged()])


def test_the_demo_keeps_its_events_in_its_own_library(cli, judge, sql):
    judge.script_reviewers(Reply(review()))
    cli.json("evaluate", "--demo")
    assert (len(sql(library="demo/library.db")), sql()) == (4, [])


def test_events_go_after_thirty_days_or_with_their_session(cli, judge, sql):
    judge.script_reviewers(Reply(review()))
    session_id = cli.json("evaluate")["sessionId"]
    for row, days in ((1, 31), (2, 29)):
        sql("UPDATE session_events SET timestamp = ? WHERE id = ?", now_ms() - days * DAY_MS, row)
    cli.json("usage")
    assert [each["id"] for each in sql()] == [2, 3, 4]
    cli.json("forget", session_id)
    assert sql() == []
