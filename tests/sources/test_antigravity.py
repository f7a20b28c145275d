import json
import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.core.model.session import CallStatus, Listing, Replacement, StepKind, Tokens, ToolKind
from codeagent_eval.lab.cases.from_session.views import by_tool
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.antigravity_log import PROJECT, AntigravityLog, protobuf
from tests.support.reading import read, said

CART = f"{PROJECT}/cart.py"
CHILD = "99999999-2222-4333-8444-555555555555"


@pytest.fixture
def log(tmp_path):
    return AntigravityLog(tmp_path)


def run(command, folder=PROJECT):
    return "run_command", {"CommandLine": command, "Cwd": folder, "WaitMsBeforeAsync": 500}


def total(session):
    return Tokens.sum(record.tokens for record in session.usage)


def test_prompts_are_the_persons_words_alone(log):
    log.prompt("Explain </USER_REQUEST> to me", model="Gemini 3.1 Pro (Low)")
    log.step("CONVERSATION_HISTORY", "SYSTEM").step("EPHEMERAL_MESSAGE", "SYSTEM", content="Remember.")
    log.reply("A tag.").message("system", "Your tasks were stopped.")
    log.step("VIEW_FILE", "USER_EXPLICIT", content="The USER opened a file")
    log.step("RUN_COMMAND", "USER_EXPLICIT", content="The USER did this:\nCommand: ls\nCWD: /")
    session = read(log.write())
    assert said(session) == [
        (StepKind.PROMPT, "Explain </USER_REQUEST> to me"),
        (StepKind.REPLY, "A tag."),
        (StepKind.HARNESS, "Your tasks were stopped."),
        (StepKind.COMMAND, "!ls"),
    ]
    assert (session.native_id, session.calls, session.warnings) == (log.id, [], [])
    assert session.lacks_tokens
    assert not session.usage


@pytest.mark.parametrize(
    ("text", "fields", "status", "output"),
    [
        ("\n\t\tThe command completed successfully.\n\t\tOutput:\n\t\ta\n  b\n", {}, CallStatus.OK, "a\n  b"),
        ("\n\tThe command failed with exit code: 2\n\tStdout:\n\t\n\tStderr:\n\t\n", {}, "failed", "Exit code 2"),
        ("\nThe command exited with code 1.\nOutput:\nuser rejected\r\n", {}, "failed", "Exit code 1\nuser rejected"),
        ("The command exited with code 0.\nOutput:\n\ta\nOutput:\nb", {}, "ok", "\ta\nOutput:\nb"),
        ("", {"status": "ERROR", "error": "invalid argument: echo user rejected"}, "failed", None),
        (
            "",
            {"status": "ERROR", "error": 'permission check failed for x "y": user denied permission'},
            "refused",
            None,
        ),
        ("In new words", {"exit_code": 3}, "failed", "In new words"),
        ("Encountered error in step execution: user denied permission for command(x)", {}, "refused", None),
        ("", {"status": "ERROR", "error": "denied by pre-tool hook: Denied by user (x)."}, "refused", None),
        ("", {"status": "ERROR", "error": "denied by pre-tool hook: Denied by policy 'x'."}, "blocked", None),
        ("", {"status": "ERROR", "error": "Matches user-configured deny rule."}, "blocked", None),
        ("", {"status": "ERROR", "error": "chdir /root: permission denied"}, "failed", None),
        ("", {"status": "CANCELED"}, "refused", ""),
        ("Step is still running", {"status": "RUNNING"}, "unknown", None),
    ],
)
def test_a_commands_status(log, text, fields, status, output):
    (call,) = read(log.prompt("Go").reply("", run("make")).result(text, **fields).write()).calls
    assert (call.kind, call.command, call.status) == (ToolKind.SHELL, "make", status)
    assert output in (None, call.output)


def test_results_find_their_calls_by_number_whatever_the_order_of_the_lines(log):
    log.prompt("Go").reply("", run("a"), run("b"), run("c"))
    log.index += 1  # The first result is never written.
    log.result("The command exited with code 1.").step("CHECKPOINT", "SYSTEM", content="{{ CHECKPOINT 0 }}")
    log.result("The command exited with code 0.")
    log.records.reverse()
    assert [call.status for call in read(log.write()).calls] == ["unknown", "failed", "ok"]


def test_a_background_command_gets_the_status_that_it_ends_with(log):
    log.prompt("Go").reply("", run("pytest"))
    log.result("Tool is running as a background task with task id: c/task-2\nMore", status="RUNNING").reply("Waiting.")
    assert read(log.write()).calls[0].status is CallStatus.UNKNOWN
    log.message("c/task-2", 'Task id "c/task-2" finished with result:\n\nThe command exited with code 3.\nOutput:\nno')
    (call,) = read(log.write()).calls
    assert (call.status, call.output, call.duration_ms) == (CallStatus.FAILED, "Exit code 3\nno", 2000)


def test_edits_and_writes(log):
    chunk = {"TargetContent": "a", "ReplacementContent": "", "AllowMultiple": True}
    log.prompt("Go").reply(
        "",
        ("replace_file_content", {"TargetFile": CART} | chunk),
        ("multi_replace_file_content", {"TargetFile": CART, "ReplacementChunks": [chunk, chunk]}),
        ("write_to_file", {"TargetFile": CART, "CodeContent": "12", "Overwrite": False}),
        ("write_to_file", {"TargetFile": f"{log.root}/brain/{log.id}/task.md", "CodeContent": "Plan"}),
    )
    single, multiple, new, plan = read(log.result("").result("").result("").write()).calls
    assert (single.paths, single.replacements) == ((CART,), (Replacement("a", "", True),))
    assert multiple.replacements == single.replacements * 2
    assert (new.content, new.reports[0].existed) == ("12\n", False)
    assert (plan.kind, plan.paths) == (ToolKind.OTHER, ())


@pytest.mark.parametrize("full", [True, False])
def test_cut_arguments_come_from_the_full_transcript_or_are_unknown(log, full):
    content = 'say "é"\n' * 100
    log.prompt("Go").reply("", ("write_to_file", {"TargetFile": CART, "CodeContent": content}), run(content))
    write, command = read(log.write(full=full)).calls
    assert (write.paths, write.content) == ((CART,), content if full else None)
    assert command.command.startswith('say "é"\nsay')


@pytest.mark.parametrize(("remark", "is_whole"), [("shows the entire file.", True), ("does NOT show it all.", False)])
def test_the_lab_can_recover_a_file_that_was_read(log, remark, is_whole):
    log.prompt("Go").reply("", ("view_file", {"AbsolutePath": CART}))
    log.result(f"File Path: `x`\nTotal Lines: 2\nShowing lines 1 to 2\n1: a\n2:   b\nThe above content {remark}\n")
    view = by_tool(read(log.write()).calls[0], may_be_numbered=True)
    assert (view.text, view.is_whole) == ("a\n  b\n", is_whole)


def test_each_request_counts_once_from_either_file(log):
    log.prompt("Go", model="Claude Sonnet 4.6 (Thinking)").reply("a", logged=(10, 2, 5), stored=(10, 2, 5))
    log.step("CHECKPOINT", "SYSTEM", content="{{ CHECKPOINT 0 }}\n# USER Objective:\nA Title\n").spent(4, 1, 0, model=7)
    session = read(log.prompt("More").reply("b", logged=(100, 20, 50)).write())
    assert [record.model for record in session.usage] == ["gemini-3.1-pro", None, "claude-sonnet-4-6"]
    assert total(session) == Tokens(input=114, output=23, cache_read=55)
    assert (session.title, session.project, session.branch) == ("A Title", PROJECT, "main")
    assert not session.lacks_tokens
    assert not session.steps_of(StepKind.COMPACTION)


@pytest.mark.parametrize("text", ["{{ CHECKPOINT 0 }}\n# Previous Session Summary:\nx", "# Resuming from a compaction"])
def test_a_checkpoint_with_a_summary_is_a_compaction(log, text):
    log.prompt("Go").reply("a").step("CHECKPOINT", "SYSTEM", content=text, input_tokens=9, output_tokens=2)
    session = read(log.write())
    assert said(session)[-1] == (StepKind.COMPACTION, text)
    assert (total(session), session.steps[-1].request) == (Tokens(input=9, output=2), session.usage[0].request)


def test_the_database_adds_interrupts_and_errors_that_the_transcript_lacks(log):
    log.prompt("Go").reply("", run("sleep 99")).only_stored(21, 6, {4: {2: "run_command"}})
    log.interrupts.append(2)
    log.prompt("Again").only_stored(17, 3, payload={24: {3: {2: "Out of quota", 7: 429}}})
    session = read(log.write())
    assert [step.kind for step in session.steps] == ["prompt", "reply", "interrupt", "prompt", "error"]
    assert session.calls[0].status is CallStatus.REFUSED
    assert [(f.text, f.status, f.recovered) for f in session.failures] == [("Out of quota", 429, False)]


def test_the_database_times_a_call_to_the_millisecond(log):
    log.prompt("Go").reply("", run("make")).result(
        "Completed At: 2026-05-28T20:26:43Z\nThe command exited with code 0."
    )
    times = {1: {1: log.now, 2: 100_000_000}, 8: {1: log.now, 2: 350_000_000}}
    log.rows.append((2, 21, 3, protobuf(times), None, None))
    (call,) = read(log.write()).calls
    assert (call.started_at, call.duration_ms) == (log.now * 1000 + 100, 250)


def test_a_call_that_waits_for_permission(log):
    session = read(log.prompt("Go").reply("", run("make")).only_stored(21, 9, {4: {2: "run_command"}}).write())
    assert session.awaits_permission_at == log.now * 1000


def test_retries_are_one_failure_and_an_invalid_call_is_none(log):
    log.prompt("Go")
    for _ in range(2):
        log.step("ERROR_MESSAGE", "SYSTEM", error="Unreachable", error_code=503)
    log.reply("", ("no_such_tool", {}))
    log.step("ERROR_MESSAGE", "SYSTEM", error="There was a problem parsing the tool call.")
    session = read(log.reply("Done.").write())
    assert [(f.status, f.retries, f.recovered) for f in session.failures] == [(503, 2, True)]
    assert session.calls[0].status is CallStatus.FAILED
    assert not session.steps_of(StepKind.ERROR)


def test_rewound_steps_are_hidden_but_paid_for(log):
    log.prompt("One").reply("a", logged=(1, 1, 0))
    log.prompt("Two").reply("", run("make"), logged=(10, 1, 0)).result("The command exited with code 0.")
    log.index = 2
    session = read(log.prompt("Three").reply("c", stored=(100, 1, 0)).write())
    assert [text for _, text in said(session)] == ["One", "a", "Three", "c"]
    assert [(call.command, call.status) for call in session.hidden_calls] == [("make", CallStatus.OK)]
    assert total(session) == Tokens(input=111, output=3)


def test_a_forks_copied_requests_keep_their_ids(log, tmp_path):
    parent = read(log.prompt("One").reply("a", stored=(1, 1, 0)).write())
    fork = AntigravityLog(tmp_path, CHILD)
    fork.records, fork.rows, fork.index = log.records, log.rows, log.index
    copied, own = read(fork.prompt("Two").reply("b", stored=(2, 1, 0)).write()).usage
    assert copied.request == parent.usage[0].request != own.request


def test_a_subagent_is_a_session_under_its_parent(log, tmp_path):
    log.prompt("Go").reply("", ("invoke_subagent", {"Subagents": [{"Prompt": "Count them"}]}))
    (link,) = read(log.result(f'Created:\n{{\n  "conversationId":  "{CHILD}"\n}}').write()).subagents
    assert (link.id, link.task, link.parent_call_id) == (CHILD, "Count them", "call-2")
    by_message = read(AntigravityLog(tmp_path, CHILD).message(log.id, "Count them").reply("Two.").write())
    older = AntigravityLog(tmp_path, "older")
    older.metadata = {5: log.id, 17: 1}
    by_database = read(older.prompt("Count them").reply("Two.", stored=(1, 1, 0)).write())
    for child in (by_message, by_database):
        assert (child.parent_id, child.listing) == (f"antigravity:{log.id}", Listing.SUBAGENT)
        assert said(child)[0] == (StepKind.PROMPT, "Count them")


def test_the_project_and_the_given_title(log):
    log.prompt("Go").reply("", run("ls", f"{log.root}/scratch"), run("ls", "/srv/app"))
    assert read(log.write()).project == "/srv/app"
    (log.root / "history.jsonl").write_text(json.dumps({"conversationId": log.id, "workspace": "/srv"}) + "\n")
    (log.root / "annotations").mkdir()
    (log.root / "annotations" / f"{log.id}.pbtxt").write_text(r'title:"My \"café\" \303\251" pinned:true', "utf-8")
    session = read(log.path)
    assert (session.project, session.title) == ("/srv", 'My "café" é')
    log.metadata = {7: "file:///c%3A/My%20Work"}
    assert read(log.spent(1, 1, 0).write()).project == "c:\\My Work"


def test_a_folder_gives_one_entry_which_changes_with_its_database(log):
    log.prompt("Go").reply("a", stored=(1, 1, 0)).write()
    for copy in (log.path.parent / "chunks" / "transcript" / "0.jsonl", log.path.parents[2] / "scratch" / "x.jsonl"):
        copy.parent.mkdir(parents=True)
        shutil.copy(log.path, copy)
    found = scan([Location(str(log.root))], {})
    assert ([entry.path for entry in found.entries], found.problems) == ([str(log.path)], {})
    read(log.path)
    assert scan([Location(str(log.path))], {}).entries == found.entries
    with closing(sqlite3.connect(log.database, isolation_level=None)) as connection:
        connection.execute("DELETE FROM gen_metadata")
        assert scan([Location(str(log.path))], {}).entries[0].stamp != found.entries[0].stamp


def test_a_moved_transcript_is_read_by_its_shape(log, tmp_path):
    log.prompt("Go").reply("", run("true"))
    log.step("CHECKPOINT", "SYSTEM", content=f"{{{{ CHECKPOINT 0 }}}}\n- {log.path}")
    for source in (log.write(), log.path.with_name("transcript_full.jsonl")):
        session = read(shutil.copy(source, tmp_path / "copy.jsonl"))
        assert (session.native_id, session.calls[0].command) == (log.id, "true")


@pytest.mark.parametrize("is_sqlite", [True, False])
def test_a_damaged_database_is_named_and_the_transcript_still_read(log, is_sqlite):
    log.prompt("Go").reply("a", stored=(1, 1, 0))
    log.rows.append((9, 15, 3, b"\x0a\xff", None, None))
    log.write()
    if not is_sqlite:
        log.database.write_bytes(b"encrypted" * 100)
    session = read(log.path)
    assert (len(session.steps), session.lacks_tokens) == (2, True)
    assert [log.database.name in str(warning) for warning in session.warnings] == [True]


@pytest.mark.parametrize("seed", range(10))
def test_any_cut_keeps_the_whole_lines_and_counts_what_is_unknown(log, seed):
    chance = random.Random(seed)
    log.prompt("Go")
    for _ in range(15):
        log.reply("é", run("make"), logged=(chance.randrange(1, 999), 1, 0)).result("The command exited with code 0.")
        if chance.random() < 0.3:
            log.step("HOLOGRAM", "SYSTEM")
    lines = log.write(full=False).read_bytes().splitlines(keepends=True)
    lines += chance.sample([line for line in lines if b"HOLOGRAM" not in line], 3)
    chance.shuffle(lines)
    whole = chance.randrange(10, len(lines))
    log.path.write_bytes(b"".join(lines[:whole]) + lines[whole][: chance.randrange(len(lines[whole]) - 2)])
    kept = [json.loads(line) for line in set(lines[:whole])]
    (entry,) = scan([Location(str(log.path))], {}).entries
    (reading,) = READERS["antigravity"].read([entry], detail=False)
    assert total(reading.session).input == sum(record.get("input_tokens", 0) for record in kept)
    is_shown = any("HOLOGRAM" in str(warning) for warning in reading.session.warnings)
    assert is_shown == any(record["type"] == "HOLOGRAM" for record in kept)
