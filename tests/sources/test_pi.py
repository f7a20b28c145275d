import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.session import Replacement, Tokens
from codeagent_eval.sources.pi.reader import PiReader
from codeagent_eval.sources.reader import file_entry
from codeagent_eval.sources.registry import READERS
from tests.support.claude_log import ClaudeLog
from tests.support.pi_log import PiLog, call, usage
from tests.support.reading import read, said

NOTHING = usage(0, 0)


@pytest.fixture
def folder(home):
    return home / ".pi" / "agent" / "sessions" / "--shop--"


def test_a_session_is_found_with_its_name_project_and_tokens(cli, folder):
    spent = usage(100, 10, 40, cacheWrite=8, cacheWrite1h=5, reasoning=4, cost={"total": 0.5})
    log = PiLog().user("go").reply("done", usage=spent, responseModel="gpt-4.1-mini").add("session_info", name="Mine")
    (request,) = read(log.write(folder)).usage
    assert (request.tokens, request.model) == (Tokens(100, 10, 40, 8), "gpt-4.1-mini")
    assert (request.cache_write_1h, request.logged_cost, request.ended_at - request.started_at) == (5, 0.5, 500)
    (listed,) = cli.json("sessions")
    assert (listed["id"], listed["title"], listed["project"], listed["midTurn"]) == ("pi:s1", "Mine", "/shop", False)


def test_the_stop_reason_says_whether_the_turn_is_over(folder):
    log = PiLog().user("go").reply("", call("c"), stopReason="toolUse").result("c")
    assert read(log.write(folder)).is_turn_open is True
    assert read(log.reply("done").write(folder)).is_turn_open is False
    assert read(log.user("more").write(folder)).is_turn_open is None


def test_variables_move_its_folders(home, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", "~/own")
    monkeypatch.setenv("PI_CODING_AGENT_SESSION_DIR", str(home / "flat"))
    assert PiReader().locations() == [home / "own" / "sessions", home / "flat"]


def test_only_pi_claims_its_files(tmp_path):
    path = PiLog().user("go").reply("done").write(tmp_path)
    assert [agent for agent, reader in READERS.items() if reader.recognises(path, named=True)] == ["pi"]
    assert not PiReader().recognises(ClaudeLog().user("go").write(tmp_path), named=True)
    assert not PiReader().is_candidate(str(tmp_path / ".pi" / "agent" / "auth.json"))


def test_prompts_are_the_persons_alone(folder):
    context = 'Intro\n\n<project_instructions path="/shop/AGENTS.md">\nUse tabs.\n</project_instructions>'
    log = PiLog().message("system", "", sections={"preamble": "You are", "project_context": context})
    log.user('<file name="/shop/a.py">\nx = 1\n</file>\n<file name="/shop/b.png"></file>\nfix it')
    log.add("custom_message", content="hidden context", display=False).reply("done")
    log.add("custom_message", content="keep going", display=False).message("bashExecution", command="ls")
    log.user('<skill name="review" location="/s">\nLong text\n</skill>\n\nthe cart').user('Why is <file name="a"> bad?')
    session = read(log.write(folder))
    assert said(session) == [
        ("prompt", "fix it"),
        ("reply", "done"),
        ("harness", "keep going"),
        ("command", "!ls"),
        ("command", "/skill:review the cart"),
        ("prompt", 'Why is <file name="a"> bad?'),
    ]
    assert session.instructions == "Use tabs."


@pytest.mark.parametrize(
    ("error", "earlier", "status"),
    [
        ("Blocked by user\n\nCommand exited with code 1", {}, "failed"),
        ("partial\n\nCommand aborted", {}, "refused"),
        ("Blocked by user", {}, "refused"),
        ("Tool execution was blocked", {}, "blocked"),
        ("Not on Fridays", {"durationMs": 3}, "blocked"),
        ("Working directory does not exist", {}, "failed"),
        ('Validation failed for tool "bash"', {"durationMs": 3}, "failed"),
    ],
)
def test_an_error_is_told_from_a_refusal_and_a_block(folder, error, earlier, status):
    log = PiLog().user("go").reply("", call("a", "find"), call("b", command="make")).result("a", **earlier)
    calls = read(log.result("b", error, isError=True).write(folder)).calls
    assert [(each.kind, each.status) for each in calls] == [("search", "ok"), ("shell", status)]


EDIT = {"oldText": "a", "newText": "b"}


@pytest.mark.parametrize("arguments", [EDIT, {"edits": [EDIT]}, {"edits": EDIT}, {"edits": json.dumps([EDIT])}])
def test_every_form_of_edit_gives_its_replacement_and_hunks(folder, arguments):
    log = PiLog().user("go").reply("", call("e", "edit", path="x.py", **arguments))
    (edit,) = read(log.result("e", details={"patch": "--- x\n+++ x\n@@ -3,1 +3,1 @@\n-a\n+b\n"}).write(folder)).calls
    assert (edit.replacements, edit.reports[0].hunks) == ((Replacement("a", "b"),), ((2, "a\n", "b\n"),))


def test_retries_are_one_failure_and_an_abort_is_an_interrupt(folder):
    error = {"stopReason": "error", "usage": NOTHING, "errorMessage": "503: busy"}
    log = PiLog().user("go").reply(**error).reply(**error).reply("done").user("more").reply(**error)
    assert not read(log.write(folder)).lacks_tokens
    session = read(log.user("again").reply("I", call("c"), stopReason="aborted", usage=NOTHING).write(folder))
    assert [(each.status, each.retries, each.recovered) for each in session.failures] == [
        (503, 2, True),
        (503, 0, False),
    ]
    assert (session.steps[-1].kind, session.calls[0].status, session.is_mid_turn) == ("interrupt", "refused", False)
    assert (len(session.usage), session.lacks_tokens) == (1, True)


def test_an_abandoned_branch_is_hidden_but_paid_for(folder):
    log = PiLog().user("first").reply("ok")
    junction = log.leaf
    log.user("wrong").reply("", call("w", "write", path="x", content="")).result("w")
    log.leaf = junction
    log.add("branch_summary", summary="Tried x.", usage=usage(7, 0)).user("better").reply("fine")
    log.add("compaction", summary="All", usage=usage(5, 0)).add("usage", model="other", usage=usage(3, 0))
    session = read(log.write(folder))
    assert [text for _, text in said(session)] == ["first", "ok", "Tried x.", "better", "fine", ""]
    assert [(each.id, each.is_undone) for each in session.hidden_calls] == [("w", False)]
    assert [each.tokens.input for each in session.usage] == [100, 100, 7, 100, 5, 3]
    assert not session.lacks_tokens
    assert read(log.add("compaction", summary="Older versions log no tokens.").write(folder)).lacks_tokens


def test_a_fork_pays_for_its_own_turns_even_if_its_parent_goes_on_later(cli, folder):
    parent = PiLog().user("first").reply("ok")
    fork = parent.fork("s2", parent.write(folder)).user("other way").reply("fine", usage=usage(7)).write(folder)
    path = parent.user("wait").user("on").reply("fine", usage=usage(20)).write(folder)
    assert {each["id"]: each["tokens"]["input"] for each in cli.json("sessions")} == {"pi:s1": 120, "pi:s2": 7}
    assert (read(fork).copied_steps, read(fork).title) == (2, "other way")
    path.unlink()
    assert [each.tokens.input for each in read(fork).usage] == [100, 7]


def test_the_calls_of_scripts_and_sub_agents_are_read(folder):
    child = PiLog().user("Task: look").reply("", call("k", command="ls"), usage=usage(9)).result("k")
    details = {"results": [{"task": "look", "messages": [entry["message"] for entry in child.entries]}]}
    nested = {"id": "s/1", "name": "bash", "arguments": {"command": "make"}, "status": "error", "error": "no"}
    log = PiLog().user("go").reply("", call("s", "codemode"), call("d", "subagent"))
    log.result("s", nestedCalls={"calls": [nested]}, usage=usage(2)).result("d", details=details, usage=usage(9))
    session = read(log.write(folder))
    (subagent,) = session.subagents
    assert (session.calls[-1].command, session.calls[-1].status) == ("make", "failed")
    assert (subagent.parent_call_id, subagent.task, subagent.calls[0].command) == ("d", "look", "ls")
    assert [(each.tokens.input, each.subagent) for each in session.usage] == [(100, None), (2, None), (9, subagent.id)]


def test_version_1_and_joined_files_are_read_in_order(folder):
    old = PiLog(version=None).user("a").reply("b").reply("c")
    for entry in old.entries:
        del entry["id"], entry["parentId"]
    path = old.write(folder)
    path.write_text(old.text + PiLog("s2").user("d").reply("e").text)
    assert ([text for _, text in said(read(path))], len(read(path).usage)) == (list("abcde"), 3)


def test_what_is_unknown_or_damaged_is_shown_and_costs_only_itself(folder):
    log = PiLog(version=4).user("go").add("hologram").message("oracle").reply("lost").add("label").reply("done")
    path = log.write(folder)
    path.write_text(log.text.replace('"lost"', '"lost'))
    session = read(path)
    assert said(session) == [("prompt", "go"), ("reply", "done")]
    damaged, unknown, version = map(str, session.warnings)
    assert ("line 5" in damaged, "hologram, oracle" in unknown, "version 4" in version) == (True, True, True)
    path.write_text(log.text[20:])
    assert read(path).id == "pi:s1"


@given(st.lists(st.integers(0, 30), max_size=12), st.integers(0, 5000))
def test_any_tree_cut_at_any_byte_counts_each_whole_reply_once(tmp_path_factory, parents, cut):
    log = PiLog().user("go")
    for number, parent in enumerate(parents):
        log.leaf = f"s1-{parent}"  # It may be missing, later in the file, or the entry itself.
        log.reply("", call(f"c{number}"))
    path = tmp_path_factory.mktemp("pi") / "log.jsonl"
    path.write_text(log.text[:cut])
    (reading,) = PiReader().read([file_entry("pi", str(path))], detail=True)
    replies = max(0, log.text[: cut + 1].count("\n") - 2)
    session = reading.session
    found = (len(session.usage), len(session.calls + session.hidden_calls)) if session else (0, 0)
    assert found == (replies, replies)
