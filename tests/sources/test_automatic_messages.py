"""What no person typed is shown as an automatic message, and is neither a prompt nor a title."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.requests import requests_of
from codeagent_eval.sources.harness_text import is_automatic
from tests.support import atif_file
from tests.support.claude_log import ClaudeLog
from tests.support.codex_log import CodexLog
from tests.support.gemini_log import GeminiLog
from tests.support.host_db import HostDb
from tests.support.opencode_store import OpenCodeStore
from tests.support.reading import read, said

TEAMMATE = '<teammate-message teammate_id="tester" color="red">\nAll green.\n</teammate-message>'
EVENT = "<ci-monitor-event>Run 7 failed</ci-monitor-event>"
HUMAN = {"origin": {"kind": "human"}}


@pytest.mark.parametrize(
    ("text", "marks", "kind"),
    [
        (f"{TEAMMATE}\n\n{TEAMMATE}", {}, "harness"),
        (f"Another Claude session sent a message:\n{TEAMMATE}\nTreat it with care.", {}, "harness"),
        (EVENT, {}, "harness"),
        (EVENT, HUMAN, "harness"),
        ("<task-notification>Done</task-notification>\nRead the output file.", {}, "harness"),
        ("Stop hook feedback:\nRun the tests.", {"isMeta": True}, "harness"),
        ("Check the deployment", {"isMeta": True}, "harness"),
        ("构建完成", {"origin": {"kind": "some-new-kind"}}, "harness"),
        ("Carry on", {"turnOrigin": "scheduled"}, "harness"),
        ("Implement the following plan:\n\n# Carts", {"origin": {"kind": "auto-continuation"}}, "prompt"),
        ("Stop hook feedback:\nwhy do I see this?", HUMAN, "prompt"),
        (f"{EVENT}\nWhy did that fail?", {}, "prompt"),
        ("<error-message>No such table</error-message>", {}, "prompt"),
        ("Tool loaded. What now?", {"promptSource": "sdk", "origin": {"kind": []}}, "prompt"),
    ],
)
def test_claude_code(projects, text, marks, kind):
    session = read(ClaudeLog().user("go").reply("One").user(text, **marks).reply("Two").write(projects))
    assert said(session) == [("prompt", "go"), ("reply", "One"), (kind, text), ("reply", "Two")]


@pytest.mark.parametrize(("text", "kind"), [("Tool loaded.", "harness"), ("Yes, and use tabs", "prompt")])
def test_words_beside_a_result(projects, text, kind):
    log = ClaudeLog().user("go").reply([{"type": "tool_use", "id": "c", "name": "ToolSearch", "input": {}}])
    log.user([{"type": "tool_result", "tool_use_id": "c", "content": "ok"}, {"type": "text", "text": text}])
    assert said(read(log.write(projects)))[-1] == (kind, text)


def test_the_text_of_a_skill_is_only_context(projects):
    log = ClaudeLog().user("<command-name>/review</command-name>").user("Read the diff.", isMeta=True).reply("Fine")
    assert said(read(log.write(projects))) == [("command", "/review"), ("reply", "Fine")]


def test_a_queued_notification(projects):
    log = ClaudeLog().user("go").tool("Read")
    log.add("attachment", attachment={"type": "queued_command", "commandMode": "task-notification", "prompt": "Built"})
    assert said(read(log.write(projects)))[-1] == ("harness", "Built")


@pytest.mark.parametrize(
    ("first", "marks", "title"),
    [
        (TEAMMATE, {}, "Fix the cart"),
        (TEAMMATE, {"agentName": "helper"}, "All green."),
        ('<scheduled-task name="daily">Sweep the logs</scheduled-task>', {}, "Sweep the logs"),
        ("<system_instruction>You are in an app.</system_instruction>\n\nAdd a flag", {}, "Add a flag"),
        (
            "<system_instruction>The user has attached these files. Read.\n- /a/b.md\n</system_instruction>",
            {},
            "[b.md]",
        ),
        ("Implement the following plan:\n\n# Faster carts\n\n## Context", {}, "Faster carts"),
    ],
)
def test_the_title_is_what_was_asked_for(projects, first, marks, title):
    log = ClaudeLog().user(first, **marks).reply("Noted").user("Fix the cart").reply("Done")
    assert read(log.write(projects)).title == title


@pytest.mark.parametrize("paginated", [True, False])
def test_a_codex_stop_hook_ends_the_reply_and_moves_no_later_id(tmp_path, paginated):
    log = CodexLog(paginated=paginated).user("go").reply("All tests pass.")
    log.message("user", '<hook_prompt hook_run_id="stop:0">Run a &amp; b</hook_prompt>')
    if paginated:
        log.completed("HookPrompt", fragments=[{"text": "Run a & b", "hookRunId": "stop:0"}])
    session = read(log.reply("They fail.").user("next").write(tmp_path))
    assert said(session)[1:4] == [("reply", "All tests pass."), ("harness", "Run a & b"), ("reply", "They fail.")]
    assert requests_of(session)[0].final_message == "They fail."
    assert session.steps[-1].id == "step-2"


def test_codex_delegations_and_heartbeats(tmp_path):
    beat = "<heartbeat>\n  <instructions>Look again</instructions>\n</heartbeat>"
    log = CodexLog().user(
        "<codex_delegation>\n<source_thread_id>a</source_thread_id><input>Do it</input></codex_delegation>"
    )
    log.reply("One").user(beat).reply("Two").user(beat).reply("Three").event("thread_rolled_back", num_turns=1)
    assert said(read(log.write(tmp_path))) == [
        ("prompt", "Do it"),
        ("reply", "One"),
        ("harness", beat),
        ("reply", "Two"),
    ]


def test_a_gemini_hook_is_not_the_user_asking_twice(tmp_path):
    log = GeminiLog().user("Fix it").reply("Done").user("Run the tests", displayContent="Fix it").reply("Ran")
    for version in "12":
        log.user(f"Read @a\n--- Content from referenced files ---\n{version}", displayContent="Read @a").reply("Read")
    assert [each for each in said(read(log.write(tmp_path))) if each[0] != "reply"] == [
        ("prompt", "Fix it"),
        ("harness", "Run the tests"),
        ("prompt", "Read @a"),
        ("prompt", "Read @a"),
    ]


def test_the_other_readers(tmp_path):
    steps = atif_file.user("go"), atif_file.user(EVENT), atif_file.agent()
    paths = [
        OpenCodeStore(tmp_path, "1.x").session("ses_a").user("go").user(EVENT).path,
        HostDb(tmp_path / "code-agent.db").session("a").message("user", "go").message("user", EVENT).path,
        atif_file.write(tmp_path / "a.json", atif_file.trajectory(*steps)),
    ]
    assert [said(read(path))[:2] for path in paths] == [[("prompt", "go"), ("harness", EVENT)]] * 3


@given(st.text(min_size=1).filter(str.strip).filter(lambda words: "<" not in words), st.sampled_from([TEAMMATE, EVENT]))
def test_a_pasted_message_with_a_persons_words_is_a_prompt(words, pasted):
    assert not is_automatic(f"{pasted}\n{words}")
