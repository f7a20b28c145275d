"""Tests the reader of Copilot Chat in VS Code."""

import json
import os
import random
from pathlib import Path

import pytest

from codeagent_eval.analysis.waiting import waiting_for
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.events import SourceChanged
from codeagent_eval.core.model.session import CallStatus, Listing, Replacement, StepKind, Tokens, ToolKind
from codeagent_eval.core.model.summary import WaitingFor
from codeagent_eval.library.index import watching
from codeagent_eval.sources import log_files
from codeagent_eval.sources.copilot_chat import shape
from codeagent_eval.sources.copilot_chat.project import path_of
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, named_locations, scan, usual_locations
from tests.support.copilot_chat_log import (
    PROJECT,
    SKIPPED,
    START,
    ChatTurn,
    changes,
    invocation,
    snapshot,
    terminal,
    tree,
    uri,
    write,
)
from tests.support.reading import read, said
from tests.support.waiting import wait_for

CART = f"{PROJECT}/cart.py"
OK, FAILED, REFUSED, BLOCKED, UNKNOWN = CallStatus


@pytest.fixture
def chat(tmp_path):
    return lambda *turns, **fields: read(write(tmp_path / "chat.jsonl", changes(*turns, **fields)))


def worked(name="a", at=START, **fields):
    turn = ChatTurn(name, f"Fix {name}", at, **fields).edit(CART, "x", "y").run("pytest", "1 failed", 1)
    return turn.say("Done.").end((900, 40))


def test_a_snapshot_and_a_log_of_changes_read_alike(tmp_path, chat):
    session = chat(worked(), customTitle="The cart")
    whole = read(write(tmp_path / "renamed.jsonl", snapshot(worked(), customTitle="The cart")))
    assert (whole.steps, whole.usage) == (session.steps, session.usage)
    assert (session.id, session.title, session.warnings) == ("copilot-chat:chat-1", "The cart", [])
    assert [text for _, text in said(session)] == ["Fix a", "", "", "Done."]
    edit, command = session.calls
    assert (edit.kind, edit.paths, edit.replacements) == (ToolKind.EDIT, (CART,), (Replacement("x", "y"),))
    assert (edit.status, edit.output) == (OK, f"The following files were successfully edited:\n{CART}")
    assert (command.command, command.status, command.output) == ("pytest", FAILED, "1 failed")
    assert not session.is_mid_turn


@pytest.mark.parametrize("has_own_ids", [False, True])
def test_calls_get_their_true_statuses(chat, has_own_ids):
    turn = ChatTurn("a", "Go", has_own_ids=has_own_ids)
    turn.run("invalid", "ERROR: Your input to the tool was invalid (explanation)", is_shown=False)
    turn.run("true", "", 0).run("make", "no rule", 2).run("make", "built", 0)
    turn.run("old", "oops\n\nCommand exited with code 3").run("serve", "Command is running in terminal with ID=1")
    turn.run("rm a", SKIPPED, isConfirmed={"type": 5}).run("rm b", None, isConfirmed=False)
    turn.run("rm c", "Tool execution denied: not here", isConfirmed={"type": 0})
    turn.call("read_file", {"filePath": CART}, "ERROR while calling tool: no such file")
    turn.call("apply_patch", {"input": "x"}, "Applying patch failed with error: no context")
    turn.call("dance", {}, 'ERROR: The tool "dance" does not exist', is_shown=False)
    turn.call("runTests", {"files": [CART]}, "<summary passed=1 failed=2 />")
    calls = chat(turn.end()).calls
    expected = [FAILED, OK, FAILED, OK, FAILED, UNKNOWN, REFUSED, REFUSED, BLOCKED, FAILED, FAILED, FAILED, FAILED]
    assert [call.status for call in calls] == expected
    assert calls[-1].command == f"run_tests {CART}"


def test_the_command_is_the_one_that_the_user_edited(chat):
    data = terminal("rm -r .", 0) | {"commandLine": {"original": "rm -r .", "userEdited": "ls"}}
    assert chat(ChatTurn("a", "Go").run("rm -r .", "", toolSpecificData=data).end()).calls[0].command == "ls"


@pytest.mark.parametrize(("failures", "known_replacements"), [(1, 2), (2, 0)])
def test_replacements_in_several_files_are_told_apart(chat, failures, known_replacements):
    edits = [{"filePath": f"/p/{name}", "oldString": "x", "newString": "y"} for name in "abac"]
    errors = ["String replacement failed: no match"] * failures
    told = tree("The following files were successfully edited:", "/p/a", "/p/c", *errors)
    calls = chat(ChatTurn("a", "Go").call("multi_replace_string_in_file", {"replacements": edits}, told).end()).calls
    found = [(call.paths, call.status, len(call.replacements)) for call in calls]
    assert found == [(("/p/a",), OK, known_replacements), (("/p/b",), FAILED, 1), (("/p/c",), OK, 1)]
    assert len({call.id for call in calls}) == 3


def test_the_transcript_gives_the_arguments_that_the_view_lacks(tmp_path):
    arguments = {"filePath": CART, "oldString": "x", "newString": "y"}
    data = {"toolCallId": "call_a_0", "toolName": "replace_string_in_file", "arguments": arguments}
    events = [{"type": "session.start", "data": {}}, {"type": "tool.execution_start", "data": data}]
    write(tmp_path / "GitHub.copilot-chat" / "transcripts" / "a.jsonl", events)
    running = ChatTurn("a", "Go").edit(CART, "x", "y")
    (call,) = read(write(tmp_path / "chatSessions" / "a.jsonl", changes(running))).calls
    assert (call.replacements, call.status) == ((Replacement("x", "y"),), OK)


def test_a_stopped_turn_is_read_from_the_view(chat):
    output = {"terminalCommandOutput": {"text": "1 failed\r\n"}}
    turn = ChatTurn("a", "Go").say("I will edit ").show({"kind": "inlineReference", "inlineReference": uri(CART)})
    turn.edit(CART, "x", "y").run("pytest", "", toolSpecificData=terminal("pytest", 1, **output))
    session = chat(turn.run("sleep 99", "").stop())
    assert said(session) == [
        (StepKind.PROMPT, "Go"),
        (StepKind.REPLY, "I will edit `cart.py`"),
        (StepKind.INTERRUPT, ""),
    ]
    found = [(call.target, call.status, call.output) for call in session.calls]
    assert found == [(CART, OK, ""), ("pytest", FAILED, "1 failed\n"), ("sleep 99", UNKNOWN, "")]
    assert (session.usage, session.lacks_tokens, session.is_mid_turn) == ([], True, False)


def test_edit_mode_has_edits_without_tools(chat):
    groups = [{"kind": "textEditGroup", "uri": uri(path)} for path in ("/p/a", "/p/b")]
    calls = chat(ChatTurn("a", "Go").show(*groups).stop(1)).calls
    assert [(call.kind, call.target, call.status) for call in calls] == [(ToolKind.EDIT, f"/p/{n}", OK) for n in "ab"]


def test_an_open_turn_may_wait_for_permission(chat):
    running = chat(ChatTurn("a", "Go").say("Looking."))
    assert (running.is_turn_open, running.awaits_permission_at) == (True, None)
    asking = chat(ChatTurn("a", "Go", modelState={"value": 4}).run("rm a", None, isConfirmed=None))
    assert asking.awaits_permission_at
    assert asking.calls[0].status is UNKNOWN
    question = ChatTurn("a", "Go", modelState={"value": 4}).call("vscode_askQuestions", {}, None)
    assert waiting_for(chat(question), START) is WaitingFor.ANSWER
    assert chat(question).awaits_permission_at is None


def test_only_the_persons_words_are_prompts(chat):
    slash = {"text": "/fix it", "parts": [{"kind": "subcommand"}]}
    session = chat(
        ChatTurn("a", "/tmp is full").say("Ok", hookContext="Run the tests first.").end(),
        ChatTurn("b", "The terminal has finished", isSystemInitiated=True).stop(1),
        ChatTurn("c", '@agent Continue: "Continue to iterate?"', confirmation="Continue").stop(1),
        ChatTurn("d", "", message=slash).stop(1),
    )
    kinds = [StepKind.PROMPT, StepKind.REPLY, StepKind.HARNESS, StepKind.HARNESS, StepKind.COMMAND, StepKind.COMMAND]
    assert [step.kind for step in session.steps] == kinds
    assert chat(ChatTurn("d", "", message=slash).stop(1)).listing is Listing.EMPTY


def test_a_call_left_at_the_limit_gets_its_result_from_the_next_turn(chat):
    first = ChatTurn("a", "Go").run("make", None, is_shown=False).end()
    second = ChatTurn("b", "Continue", confirmation="Continue")
    second.told["call_a_0__vscode-17"] = {"content": [{"value": "no rule"}]}
    second.show(invocation("run_in_terminal", "call_a_0", toolSpecificData=terminal("make", 2))).say("It failed.")
    assert [(call.status, call.output) for call in chat(first, second.end()).calls] == [(FAILED, "no rule")]


def test_a_subagents_calls_are_its_own(chat):
    turn = ChatTurn("a", "Go").call("runSubagent", {"prompt": "Run the tests"}, "They fail.")
    turn.show(invocation("run_in_terminal", "x", subAgentInvocationId="call_a_0", toolSpecificData=terminal("tox", 1)))
    session = chat(turn.say("They fail.").end())
    (call,), (subagent,) = session.calls, session.subagents
    assert (call.kind, subagent.parent_call_id, subagent.task) == (ToolKind.DELEGATE, call.id, "Run the tests")
    assert [(own.command, own.status) for own in subagent.calls] == [("tox", FAILED)]


def test_an_error_is_a_failed_request(chat):
    error = {"code": "failed", "message": "Request Failed: 503 busy\n\tat fetch (extension.js:1:2)"}
    session = chat(ChatTurn("a", "Go").end(state=3, errorDetails=error))
    assert said(session)[-1] == (StepKind.ERROR, "Request Failed: 503 busy")
    assert [(failure.status, failure.model) for failure in session.failures] == [(503, "gpt-4.1")]


def test_the_compact_command_has_no_reply(chat):
    turn = ChatTurn("a", "", message={"text": "/compact", "parts": [{"kind": "subcommand"}]}).show({"value": "Done."})
    session = chat(turn.end((900, 40), metadata={"summary": {"text": "So far"}}))
    assert said(session) == [(StepKind.COMMAND, "/compact"), (StepKind.COMPACTION, "So far")]
    assert (len(session.usage), session.lacks_tokens) == (1, False)


def test_tokens_are_whole_only_for_a_turn_of_one_request(chat):
    answer = ChatTurn("a", "Why?").say("Because.")
    for ended in (
        lambda: answer.end(usage={"promptTokens": 900, "completionTokens": 40}),
        lambda: answer.end(metadata={"promptTokens": 900, "outputTokens": 40}),
        lambda: answer.end((900, 40), metadata={"promptTokens": 900, "outputTokens": 7}),
    ):
        session = chat(ended())
        assert ([record.tokens for record in session.usage], session.lacks_tokens) == ([Tokens(900, 40)], False)
    assert chat(worked()).lacks_tokens


def test_the_model_that_copilot_chose_is_named(chat):
    def model(**result):
        return chat(ChatTurn("a", "Go", modelId="copilot/auto").say("Ok").end((9, 1), **result)).usage[0].model

    assert model(metadata={"resolvedModel": "gpt-5-mini"}) == "gpt-5-mini"
    assert model(details="Claude Sonnet 4.5 • 0.9x") == "claude-sonnet-4.5"
    assert model() is None


def test_a_summary_is_shown_and_paid_for_once(chat):
    usage = {"prompt_tokens": 500, "completion_tokens": 30, "prompt_tokens_details": {"cached_tokens": 400}}
    summaries = [{"toolCallRoundId": "a-0", "text": "So far", "usage": usage}]
    session = chat(ChatTurn("a", "Go").say("One", summary="So far").say("Two").end(metadata={"summaries": summaries}))
    assert [text for _, text in said(session)] == ["Go", "One", "So far", "Two"]
    assert [record.tokens for record in session.usage] == [Tokens(100, 30, 400)]


def test_turns_that_were_taken_back_are_hidden_but_paid_for(tmp_path):
    first, second, third = (worked(name, START + 9000 * index) for index, name in enumerate("abc"))
    restored = worked("d", START + 50_000, shouldBeRemovedOnSend={"requestId": "d"})
    removal = {"kind": 2, "k": ["requests"], "i": 1, "v": [third.data, restored.data]}
    session = read(write(tmp_path / "chat.jsonl", [*changes(first, second, third), removal]))
    assert [step.text for step in session.steps_of(StepKind.PROMPT)] == ["Fix a", "Fix c"]
    assert [call.is_undone for call in session.hidden_calls] == [True, False] * 2
    assert Tokens.sum(record.tokens for record in session.usage) == Tokens(3600, 160)


def test_undo_takes_back_the_edits_since_the_last_keep(chat):
    keep, undo = ({"editedFileEvents": [{"uri": uri(CART), "eventKind": kind}]} for kind in (1, 2))
    session = chat(worked("a"), worked("b", **keep), worked("c", **undo))
    assert [call.is_undone for call in session.calls if call.paths] == [False, True, False]


def test_a_fork_pays_only_for_its_own_turns(chat):
    copied = worked("a")
    copied.data["modelState"]["completedAt"] = START
    session = chat(copied, worked("b", START + 9000), creationDate=START)
    assert (session.copied_steps, session.title) == (4, "Fix b")
    assert [record.request for record in session.usage] == ["copilot-chat:message-b"]


def test_a_copilot_cli_session_is_left_to_its_own_log(tmp_path, chat):
    of_cli = worked("b", agent={"id": "copilotcli"})
    (entry,) = scan([Location(str(write(tmp_path / "cli.json", snapshot(of_cli))))], {}).entries
    (reading,) = READERS["copilot-chat"].read([entry], detail=False)
    assert (reading.session, reading.problem) == (None, None)
    assert len(chat(worked("a"), of_cli).usage) == 1


def test_what_is_unknown_is_counted(tmp_path):
    turn = ChatTurn("a", "Go").say("Ok").show({"kind": "hologram"}, {"kind": "undoStop"}).end()
    lines = [*changes(turn, version=4), {"kind": 9}, {"kind": 1, "k": ["requests", 7, "result"], "v": {}}]
    skipped, unknown, version = map(str, read(write(tmp_path / "chat.jsonl", lines)).warnings)
    assert f"line {len(lines)} " in skipped
    assert "2 records" in unknown
    assert "kind:9, hologram" in unknown
    assert "version 4" in version


@pytest.mark.parametrize(
    ("address", "path"),
    [
        ("file:///home/dev/my%20shop", "/home/dev/my shop"),
        ("file:///c%3A/Users/dev/shop", "c:\\Users\\dev\\shop"),
        ("file://server/share/shop", "\\\\server\\share\\shop"),
        ("vscode-remote://wsl%2BUbuntu/home/dev/shop", "/home/dev/shop"),
    ],
)
def test_the_project_comes_from_the_workspace(tmp_path, address, path):
    write(tmp_path / "workspace.json", {"folder": address})
    assert read(write(tmp_path / "chatSessions" / "a.json", snapshot(worked()))).project == path == path_of(address)


def test_a_moved_chat_names_its_project_itself(chat):
    turn = ChatTurn("a", "Go").say("Ok").end(metadata={"cacheKey": f"file://{PROJECT},file:///other"})
    assert chat(turn).project == PROJECT


@pytest.mark.parametrize("is_named", [False, True])
def test_a_scan_enters_and_opens_nothing_of_other_extensions(monkeypatch, is_named):
    user = next(place for place in READERS["copilot-chat"].locations() if "Code" in place.parts).parent
    workspace = user / "workspaceStorage" / "9f3c"
    wanted = {
        write(workspace / "chatSessions" / "a.jsonl", changes(worked())),
        write(user / "globalStorage" / "emptyWindowChatSessions" / "b.jsonl", changes(worked(), session="b")),
        write(user / "globalStorage" / "transferredChatSessions" / "c.json", snapshot(worked(), session="c")),
    }
    superseded = write(workspace / "chatSessions" / "a.json", snapshot(worked()))
    for name in ("some.extension/cache.json", "GitHub.copilot-chat/transcripts/a.jsonl", "chatSessions/auth.json"):
        write(workspace / name, snapshot(worked()))
    write(user / "globalStorage" / "some.extension" / "state.json", snapshot(worked()))
    (Path.home() / ".profile").touch()
    entered, opened = [], set()
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: entered.append(Path(folder).name) or scandir(folder))
    monkeypatch.setattr(shape, "open_log", lambda path: opened.add(path) or log_files.open_log(path))
    found = scan(named_locations(str(Path.home())) if is_named else usual_locations(), {})
    assert ({Path(entry.path) for entry in found.entries}, found.problems) == (wanted, {})
    assert opened == wanted | {superseded}
    assert not {"some.extension", "GitHub.copilot-chat"} & set(entered)


def test_only_the_folders_of_active_chats_are_watched(tmp_path, monkeypatch):
    monkeypatch.setattr(watching, "_POLL_SECONDS", 0.01)
    storage = tmp_path / "workspaceStorage"
    active = write(storage / "9f3c" / "chatSessions" / "a.jsonl", changes(worked()))
    other = write(storage / "9f3c" / "some.extension" / "cache.json", {})
    bus, changed = EventBus(), set()
    bus.subscribe(SourceChanged, lambda event: changed.add(event.path))
    watcher = watching.Watcher([Location(str(storage), "copilot-chat")], str(tmp_path / "own"), bus)
    try:
        watcher.poll([str(active)], 0)
        wait_for(lambda: str(active) in changed)
        watches = [(emitter.watch.path, emitter.watch.is_recursive) for emitter in watcher._observer.emitters]
        assert watches == [(str(active.parent), False)]
        write(other, {"changed": True})
        new = write(active.with_name("b.jsonl"), changes())
        wait_for(lambda: str(new) in changed)
        assert changed == {str(active), str(new)}
        watcher.poll([], 0)
        wait_for(lambda: not watcher._observer.emitters)
    finally:
        watcher.close()


def _spoil(value, chance):
    """Puts a value of another type at one place in a record."""
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if isinstance(value[key], dict | list) and value[key] and chance.random() < 0.85:
        _spoil(value[key], chance)
    else:
        value[key] = chance.choice([None, -1, 1e30, "text", [], [7], {}, {"a": []}, True])


def test_damage_never_crashes_or_adds_tokens(tmp_path):
    chance = random.Random(27)
    stopped = ChatTurn("c", "Go").say("Ok").edit(CART, "x", "y").run("make", "", 2).stop()
    whole = json.dumps(changes(worked("a"), worked("b", has_own_ids=True), stopped))
    path = tmp_path / "chatSessions" / "a.jsonl"
    readable = 0
    for _ in range(400):
        lines = json.loads(whole)
        _spoil(chance.choice(lines), chance)
        repeated = chance.randrange(len(lines))
        lines.insert(repeated, lines[repeated])
        data = write(path, lines).read_bytes()
        path.write_bytes(data[: chance.choice([len(data), chance.randrange(1, len(data))])])
        if session := read(path):
            readable += 1
            assert sum(record.tokens.total for record in session.usage) <= 2 * 940
            assert len({step.id for step in session.steps}) == len(session.steps)
    assert readable > 300
