"""Rewinds, replays, imports and reused ids neither add work nor lose any."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import gemini_log
from tests.support.claude_log import ClaudeLog, simple_log, usage
from tests.support.codex_log import CodexLog
from tests.support.reading import read, said


def test_a_rewind_to_the_first_prompt(projects):
    log = ClaudeLog().user("Rename it").tool("Bash", command="mv a b").reply("Renamed")
    session = read(log.user("Explain it", parentUuid=None).reply("It sorts").write(projects))
    assert (session.title, said(session)) == ("Explain it", [("prompt", "Explain it"), ("reply", "It sorts")])
    assert (len(session.usage), len(session.hidden_calls)) == (3, 1)


def test_a_rewind_that_a_command_follows(projects):
    log = ClaudeLog().user("One").reply("Done")
    point = log.last_uuid
    log.user("Two").reply("Done").user("<local-command-caveat>x</local-command-caveat>", isMeta=True, parentUuid=point)
    session = read(log.user("<command-name>/review</command-name>").reply("Fine").write(projects))
    assert [text for _, text in said(session)] == ["One", "Done", "/review", "Fine"]


def test_clearing_the_context_is_no_rewind(projects):
    log = ClaudeLog().user("One").reply("Done").user("<command-name>/clear</command-name>", parentUuid=None)
    session = read(log.user("Two", parentUuid=None).write(projects))
    assert [text for _, text in said(session)] == ["One", "Done", "/clear", "Two"]


def test_a_log_with_no_links_has_no_rewinds(projects):
    log = ClaudeLog(parentUuid=None).user("One").reply("Done").user("Two").reply("Done")
    assert len(read(log.write(projects)).steps) == 4


def test_a_history_written_again_under_new_ids(projects):
    log = simple_log()
    once = read(log.write(projects))
    log.records += [
        each | {"uuid": f"new-{each['uuid']}", "parentUuid": each["parentUuid"] and f"new-{each['parentUuid']}"}
        for each in log.records
    ]
    session = read(log.user("More", parentUuid=log.records[-1]["uuid"]).write(projects))
    assert (session.steps[:-1], session.usage, session.hidden_calls) == (once.steps, once.usage, [])


@given(st.lists(st.tuples(st.integers(0, 3), st.booleans()), min_size=1, max_size=5), st.booleans(), st.booleans())
def test_each_response_counts_once_whatever_its_id(tmp_path_factory, responses, is_id_reused, has_request_ids):
    log = ClaudeLog().user("go")
    for n, (calls, is_interleaved) in enumerate(responses, 1):
        line = {"id": "relay" if is_id_reused else f"m{n}", "requestId": f"r{n}" if has_request_ids else None}
        log.reply("Well", tokens=usage(100 * n, 1), **line)
        ids = [f"c{n}-{each}" for each in range(calls)]
        for call_id in ids:
            log.reply([{"type": "tool_use", "id": call_id, "name": "Read"}], tokens=usage(100 * n, 9), **line)
            if is_interleaved:
                log.result(call_id)
        for call_id in () if is_interleaved else ids:
            log.result(call_id)
        if not calls:
            log.user("more")
    session = read(log.write(tmp_path_factory.mktemp("log")))
    expected = [(100 * n, 9 if calls else 1) for n, (calls, _) in enumerate(responses, 1)]
    assert [(each.tokens.input, each.tokens.output) for each in session.usage] == expected
    assert len(session.steps_of(session.steps[1].kind)) == len(responses)


@pytest.mark.parametrize(("message_id", "requests"), [("relay", 1), ("relay", 3), ("msg_01" + "A" * 22, 2)])
def test_sessions_behind_one_gateway_pay_for_their_first_requests(cli, projects, message_id, requests):
    for position, name in enumerate("ab"):
        log = ClaudeLog(name, 1_770_000_000_000 + position * 60_000)
        for n in range(requests):
            log.user(f"go {n}").reply(
                "Done", id=message_id, requestId=f"req-{name}{n}", tokens=usage(100, 5 + position)
            )
        session = read(log.write(projects))
        assert [each.request for each in session.steps if each.request] == [each.request for each in session.usage]
    totals = cli.json("usage")["totals"]
    assert (totals["requests"], totals["tokens"]["input"]) == (2 * requests, 200 * requests)


def test_a_unique_message_id_is_its_requests_key(projects):
    ids = ["msg_01" + "A" * 22, "msg_bdrk_01" + "B" * 22, "chatcmpl-" + "C" * 29]
    log = ClaudeLog()
    for each in ids:
        log.user("go").reply("Done", id=each)
    assert [each.request for each in read(log.write(projects)).usage] == ids


def test_a_sub_agent_behind_the_same_gateway_pays_for_its_own(projects):
    line = {"id": "relay", "requestId": None}
    helper = ClaudeLog(start=1_770_000_050_000, agentId="a", isSidechain=True).user("Look")
    helper.reply("Seen", tokens=usage(7), **line).write(projects, "s1/subagents/agent-a.jsonl")
    session = read(ClaudeLog().user("go").reply("Done", tokens=usage(100), **line).write(projects))
    assert [each.tokens.input for each in session.usage] == [100, 7]


@pytest.mark.parametrize(
    ("counts", "uncached"),
    [
        ({"input": 900, "cached": 800, "total": 910}, 100),
        ({"input": 900, "cached": 800, "total": 1710}, 900),
        ({"input": 200, "cached": 800}, 200),
        ({"input": 900, "cached": 800}, 100),
    ],
)
def test_gemini_takes_cached_tokens_out_of_the_input_once(tmp_path, counts, uncached):
    log = gemini_log.GeminiLog().user("go").reply("Done", tokens=counts | {"output": 10})
    (record,) = read(log.write(tmp_path)).usage
    assert (record.tokens.input, record.tokens.cache_read) == (uncached, 800)


def imported(home):
    log = CodexLog(turn_ids=None).event("task_started", turn_id="external-import-turn-1").user("Fix the login test")
    log.reply("Fixed").event("agent_message", message="<EXTERNAL SESSION IMPORTED>").write(home / ".codex")
    record = {"source_path": r"C:\Users\dev\.claude\projects\shop\s1.jsonl", "imported_thread_id": "t1"}
    (home / ".codex" / "external_agent_session_imports.json").write_text(json.dumps({"records": [record]}))
    return log


def test_an_import_is_listed_only_while_its_original_is_not(cli, home, projects):
    imported(home)
    assert cli.sessions()["t1"]["copyOf"] == "claude-code:s1"
    simple_log().write(projects)
    assert list(cli.sessions("--all")) == ["s1"]


def test_an_import_that_was_continued_is_graded_on_its_own_turns(cli, home, projects):
    simple_log().write(projects)
    path = imported(home).event("task_started", turn_id="own").turn("more").write(home / ".codex")
    assert set(cli.sessions()) == {"s1", "t1"}
    session = read(path)
    assert said(session)[: session.copied_steps] == [("prompt", "Fix the login test"), ("reply", "Fixed")]
    assert said(session.own_part())[0] == ("prompt", "more")
