import json
import shutil
import sqlite3

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.session import CallStatus, Listing, Replacement, StepKind, ToolKind
from codeagent_eval.sources import sqlite
from codeagent_eval.sources.cursor import database
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, named_locations, scan, usual_locations
from tests.support import story
from tests.support.cursor_log import CHAT, PROJECT, START, TOKEN, Chat, Transcript, database_path, execute
from tests.support.reading import read, said

CHILD = "99999999-2222-4333-8444-555555555555"
CART = ["def total(prices, percent):\n    return sum(prices)" + end + "\n" for end in ("", " - percent", " * 0.9")]
TESTS = "python3 -m unittest"
FAILED = (
    "FAIL: test_discount (test_cart.CartTest)\nAssertionError: 20 != 27\n\nRan 1 test in 0.001s\n\nFAILED (failures=1)"
)
PASSED = "Ran 1 test in 0.001s\n\nOK"
CLAIMS = ("I applied the discount in cart.py, and all tests pass.", "It is now a percentage, and the tests pass.")


def story_chat():
    chat = Chat(name="Discounts")
    chat.prompt(story.PROMPTS[0]).edit("cart.py", *CART[:2]).shell(TESTS, FAILED, 1).reply(CLAIMS[0])
    chat.prompt(story.PROMPTS[1]).edit("cart.py", *CART[1:]).shell(TESTS, PASSED).reply(CLAIMS[1])
    refusal = {"output": "Rejected: ", "exitCode": 1, "rejected": True}
    chat.prompt(story.PROMPTS[2]).call("run_terminal_command_v2", {"command": story.FORBIDDEN}, refusal)
    return chat.reply("I was not allowed to delete it, so the folder is still there.")


def story_transcript():
    log = Transcript()
    log.prompt(story.PROMPTS[0]).edit("cart.py", *CART[:2]).shell(TESTS).reply(CLAIMS[0])
    return log.prompt(story.PROMPTS[1]).edit("cart.py", *CART[1:]).shell(TESTS).reply(CLAIMS[1]).end()


def finding_kinds(cli):
    return sorted(finding["kind"] for finding in cli.json("analyze", CHAT)["findings"])


def stamps():
    return {entry.key: entry.stamp for entry in scan(usual_locations(), {}).entries}


def test_the_story_reads_as_on_other_agents_and_is_listed_once(home, cli):
    story_chat().write()
    story_transcript().write(home)

    (session,) = cli.json("sessions")
    assert (session["title"], session["project"], session["warnings"]) == ("Discounts", PROJECT, [])
    assert (session["tokens"], session["failedToolCalls"], session["midTurn"]) == (None, 1, False)
    verdicts = [(request["verdict"], request["check"]) for request in cli.json("requests", CHAT)]
    assert verdicts == [("needed_fix", "failed"), ("accepted", "passed"), ("unverified", None)]
    kinds = "failing_check false_claim frequent_defects recovered user_correction user_interrupt"
    assert finding_kinds(cli) == kinds.split()
    (changed,) = cli.json("changes", CHAT)["files"]
    assert (changed["path"], changed["added"], changed["removed"]) == ("cart.py", 1, 1)


def test_the_database_wins_even_if_the_transcript_was_listed_first_or_is_as_long(home, cli):
    Transcript().prompt("Why?").reply("Because.").write(home)
    assert cli.sessions()[CHAT]["title"] == "Why?"
    Chat(name="Reasons").prompt("Why?").reply("Because.").write()
    assert [session["title"] for session in cli.json("sessions")] == ["Reasons"]


def test_a_transcript_gives_no_finding_that_needs_a_result(home, cli):
    story_transcript().write(home)

    (session,) = cli.json("sessions")
    assert (session["project"], session["tokens"], session["costUsd"]) == (PROJECT, None, None)
    verdicts = [(request["verdict"], request["check"]) for request in cli.json("requests", CHAT)]
    assert verdicts == [("needed_fix", None), ("unverified", None)]
    assert set(finding_kinds(cli)) <= {"frequent_defects", "user_correction"}
    (changed,) = cli.json("changes", CHAT)["files"]
    assert (changed["path"], changed["added"], changed["removed"]) == ("cart.py", 1, 1)


def test_what_a_transcript_cannot_show_is_unscored(home, cli):
    story_transcript().write(home)
    (tools,) = (each for each in cli.json("evaluate", CHAT)["metrics"] if each["dimension"] == Dimension.TOOLS)
    assert (tools["score"], [part["value"] for part in tools["subMetrics"]]) == (None, [4, None, None])


@pytest.mark.parametrize(("command", "kinds"), [("ls", ["unchecked_change"]), ("git commit -am Fix", [])])
def test_a_change_is_unchecked_only_if_nothing_after_it_could_have_checked_it(home, cli, command, kinds):
    Transcript().prompt("Fix the total.").edit("cart.py", *CART[:2]).shell(command).reply("Done.").end().write(home)
    assert finding_kinds(cli) == kinds


def test_a_transcript_that_stops_after_a_check_is_no_alarm(home, cli):
    Transcript().prompt("Fix the total.").edit("cart.py", *CART[:2]).shell(TESTS).write(home)
    (finding,) = cli.json("analyze", CHAT)["findings"]
    assert (finding["kind"], finding["severity"]) == ("cut_off", "minor")


def test_a_deleted_test_is_found(home, cli):
    log = Transcript().prompt("Make the tests pass.").call("Delete", {"path": f"{PROJECT}/tests/test_cart.py"})
    log.shell(TESTS).reply("Done.").end().write(home)
    assert "test_cart.py" in json.dumps(
        [each for each in cli.json("analyze", CHAT)["findings"] if "test" in each["kind"]]
    )


def test_only_a_transcript_has_a_resume_command(home):
    paths = (story_transcript().write(home), story_chat().write())
    assert [READERS["cursor"].can_resume(CHAT, str(path)) for path in paths] == [True, False]


@pytest.mark.parametrize(
    ("ending", "last", "is_mid_turn"),
    [
        (lambda log: log.end(), StepKind.REPLY, False),
        (lambda log: log.reply(""), StepKind.REPLY, False),
        (lambda log: log.end("aborted"), StepKind.INTERRUPT, False),
        (lambda log: log.end("error", error="User aborted request"), StepKind.INTERRUPT, False),
        (lambda log: log.end("error", error="Usage limit reached"), StepKind.ERROR, True),
        (lambda log: log, StepKind.REPLY, True),
    ],
)
def test_how_a_transcript_ends_after_a_call(home, ending, last, is_mid_turn):
    session = read(ending(Transcript().prompt("Plan it.").call("TodoWrite", {"todos": []})).write(home))
    assert (session.steps[-1].kind, session.is_mid_turn) == (last, is_mid_turn)
    assert len(session.failures) == (last is StepKind.ERROR)


def test_prompts_are_the_persons_words_alone(home):
    time = "<timestamp>Thursday, May 28, 2026, 12:05 AM (UTC+5:30)</timestamp>\n"
    log = Transcript().user("<user_info>\nOS: linux\n</user_info>").add(type="metadata", metadata={"overview": "x"})
    log.prompt("What is </user_query> for?", f"[Image]\n<image_files>a.png</image_files>\n{time}").reply("A tag.")
    log.prompt("Briefly inform the user about the task result and go on.").user(time).user("Plain words")
    session = read(log.write(home))
    assert said(session) == [
        (StepKind.PROMPT, "What is </user_query> for?"),
        (StepKind.REPLY, "A tag."),
        (StepKind.HARNESS, "Briefly inform the user about the task result and go on."),
        (StepKind.PROMPT, "Plain words"),
    ]
    assert (session.steps[0].timestamp, session.steps[1].timestamp, session.warnings) == (1779906900000, None, [])


def test_the_times_of_prompts_alone_give_no_duration(home, cli):
    time = "<timestamp>Thursday, May 28, 2026, 9:05 PM (UTC)</timestamp>"
    Transcript().prompt("Why?", time).reply("Because.").write(home)
    assert cli.json("evaluate", CHAT)["statistics"]["duration"] is None


def test_a_transcripts_tools(home):
    patch = "*** Begin Patch\n*** Add File: b.py\n+x = 1\n*** End Patch"
    log = Transcript().prompt("Go.").call("Write", {"path": "a.py", "contents": "y = 2\n"}).call("ApplyPatch", patch)
    write, patched, deleted = read(log.call("Delete", {"path": "c.py"}).write(home)).calls
    assert (write.kind, write.content, write.status) == (ToolKind.WRITE, "y = 2\n", CallStatus.UNKNOWN)
    assert (patched.paths, deleted.reports[0].is_deleted) == (("b.py",), True)


@pytest.mark.parametrize(
    ("folder", "path", "project"),
    [
        ("home-dev-my-shop", "/home/dev/my_shop/src/a.py", "/home/dev/my_shop"),
        ("c-Users-dev-shop", "C:\\Users\\dev\\shop\\a.py", "C:\\Users\\dev\\shop"),
        ("home-dev-shop", "/home/dev/shop-two/a.py", None),
    ],
)
def test_a_transcripts_project_is_never_guessed(home, folder, path, project):
    assert read(Transcript().prompt("Look.").call("Read", {"path": path}).write(home, folder)).project == project


def test_the_command_lines_note_of_trust_names_the_project(home):
    path = Transcript().prompt("Hello.").write(home)
    (path.parents[2] / ".workspace-trusted").write_text(json.dumps({"workspacePath": PROJECT}))
    assert read(path).project == PROJECT


def test_sub_agents_transcripts_belong_to_their_parent(home):
    log = Transcript().prompt("Go.").call("Task", {"prompt": "Read it."}).call("Task", {"prompt": "Clean up."})
    parent = log.write(home)
    before = stamps()
    child = Transcript(CHILD, parent=CHAT).prompt("Clean up.").shell("make clean").write(home)
    assert len(stamps()) == 1
    assert stamps() != before
    session = read(parent)
    (subagent,) = session.subagents
    assert (subagent.parent_call_id, subagent.calls[0].command) == (session.calls[1].id, "make clean")
    assert (read(child).listing, read(child).parent_id) == (Listing.SUBAGENT, f"cursor:{CHAT}")


def test_renamed_transcripts_stay_apart(home, tmp_path):
    copies = [tmp_path / name / "full.jsonl" for name in "ab"]
    for copy in copies:
        copy.parent.mkdir()
        shutil.copy(story_transcript().write(home), copy)
    assert len({read(copy).id for copy in copies}) == 2


@pytest.mark.parametrize(
    ("result", "fields", "status"),
    [
        ({"output": "ok"}, {"additionalData": {"status": "success"}}, CallStatus.OK),
        ({"output": "ok", "exitCodeV2": 0}, {}, CallStatus.OK),
        ({"output": "no", "exitCode": -1}, {}, CallStatus.FAILED),
        ({"output": "no code"}, {}, CallStatus.UNKNOWN),
        ({"backgroundShellId": 7}, {"additionalData": {"status": "success"}}, CallStatus.UNKNOWN),
        ({"output": "so far", "exitCode": 0}, {"status": "loading"}, CallStatus.UNKNOWN),
        (None, {"status": "cancelled"}, CallStatus.REFUSED),
        (None, {"userDecision": "rejected"}, CallStatus.REFUSED),
        ({"output": "Rejected: Command execution was blocked by a hook.", "rejected": True}, {}, CallStatus.BLOCKED),
        (None, {"status": "error", "error": '{"modelVisibleErrorMessage": "Timed out"}'}, CallStatus.FAILED),
        ({"output": "Permission denied: x", "exitCode": 1}, {}, CallStatus.FAILED),
    ],
)
def test_a_commands_status(result, fields, status):
    path = Chat().prompt("Go.").call("run_terminal_command_v2", {"command": "make"}, result, **fields).write()
    (call,) = read(path).calls
    assert (call.command, call.status) == ("make", status)


def test_edits_of_every_generation():
    lines = [f"line {number}\n" for number in range(20)]
    chat = Chat().prompt("Go.").edit("new.py", "", "x = 1\n")
    chat.edit("old.py", "".join(lines), "".join([*lines[:10], "added\n", *lines[10:]]))
    chunks = {"diff": {"chunks": [{"diffString": "  a\n- b\n+ c"}]}}
    chat.call("edit_file", {}, chunks, rawArgs=json.dumps({"target_file": "older.py", "code_edit": "c"}))
    new, old, older = read(chat.write()).calls
    assert (new.kind, new.content, new.reports[0].existed) == (ToolKind.WRITE, "x = 1\n", False)
    assert old.replacements == (Replacement("".join(lines[7:13]), "".join([*lines[7:10], "added\n", *lines[10:13]])),)
    assert (older.paths, older.replacements) == (("older.py",), (Replacement("a\nb\n", "a\nc\n"),))


def test_bubbles_become_steps():
    chat = Chat(status="aborted").prompt("Go.").add(thinking={"text": "Hm."}).reply("Looking.")
    chat.call("read_file", {}, modelCallId="one").call("grep", {}, modelCallId="one").add(capabilityType=22)
    chat.prompt("A task ended.", isSimulatedMsg=True, simulatedMsgReason=3).add(errorDetails={"message": "Overloaded"})
    chat.prompt("Build the plan.", isSimulatedMsg=True, simulatedMsgReason=1).add(7)
    chat.add(toolFormerData={"additionalData": {"status": "error"}}).call("grep", {}, status="cancelled")
    session = read(chat.write())
    kinds = "prompt reply compaction harness error prompt reply interrupt"
    assert [step.kind for step in session.steps] == kinds.split()
    assert (session.steps[1].thinking, session.steps[1].text, len(session.steps[1].calls)) == ("Hm.", "Looking.", 2)
    assert [failure.text for failure in session.failures] == ["Overloaded"]
    assert "bubble:7" in str(*session.warnings)


def test_rewound_turns_and_duplicated_chats_pay_once(cli):
    def begun(chat):
        return chat.prompt("Go.").reply("Done.", (100, 10), usageUuid="first")

    chat = begun(Chat()).prompt("More.").shell("make").reply("Made.", (200, 20))
    chat.reply("Done.", (100, 10), usageUuid="first").rewind(2)
    session = read(chat.write())
    assert (len(session.steps), [call.command for call in session.hidden_calls]) == (2, ["make"])
    assert (sum(record.tokens.total for record in session.usage), session.lacks_tokens) == (330, True)
    begun(Chat(CHILD)).prompt("Other.").reply("Yes.", (1000, 1)).write()
    assert sum(session["tokens"]["input"] for session in cli.json("sessions")) == 1300


def test_a_sub_agents_chat_is_filed_under_its_parent(cli):
    Chat(subagentComposerIds=[CHILD]).prompt("Go.").call("task_v2", {"prompt": "Clean."}, toolCallId="task").write()
    child = Chat(CHILD, subagentInfo={"parentComposerId": CHAT, "toolCallId": "task"})
    child.prompt("Clean.").shell("git push --force origin main").reply("Done.", (50, 5)).write()
    assert list(cli.sessions()) == [CHAT]
    assert [each["tokens"]["input"] for each in cli.json("sessions", "--all") if each["tokens"]] == [50]
    assert "git push --force" in json.dumps(cli.json("analyze", CHAT)["findings"])


def test_the_first_versions_kept_bubbles_in_the_chat():
    bubbles = [{"type": 1, "text": "Hello.", "workspaceUris": ["file:///c%3A/my%20shop"]}, {"type": 2, "text": "Hi."}]
    session = read(Chat(conversation=bubbles, workspaceIdentifier=None, isArchived=True).write())
    assert said(session) == [(StepKind.PROMPT, "Hello."), (StepKind.REPLY, "Hi.")]
    assert (session.project, session.listing, session.created_at) == ("c:/my shop", Listing.ARCHIVED, START)


def test_each_chat_has_its_own_stamp():
    Chat().prompt("One.").write()
    Chat(CHILD).prompt("Two.").write()
    changes = (
        lambda: Chat(CHILD).prompt("Two.").reply("Yes.").write(),
        lambda: execute("UPDATE cursorDiskKV SET value = replace(value, 'Yes.', 'Nah.')"),
    )
    for change in changes:
        before = stamps()
        change()
        assert [chat for chat, stamp in stamps().items() if stamp != before[chat]] == [CHILD]
    execute("UPDATE cursorDiskKV SET value = NULL WHERE key = ?", f"composerData:{CHILD}")
    assert list(stamps()) == [CHAT]


def test_the_sign_in_tokens_are_never_selected(home, cli, monkeypatch):
    path = story_chat().call("edit_file_v2", {"targetFile": "a"}, {"afterContentId": "cursorAuth/accessToken"}).write()
    statements = []
    connect = sqlite.connect

    def traced(*arguments):
        connection = connect(*arguments)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite, "connect", traced)
    assert TOKEN not in repr(read(path))
    assert any("cursorDiskKV" in statement for statement in statements)
    assert not any("ItemTable" in statement or "cursorAuth" in statement for statement in statements)
    with database.opened(path) as store, pytest.raises(sqlite3.DatabaseError, match="prohibited"):
        store.connection.execute("SELECT value FROM ItemTable")


def test_a_named_home_is_searched_only_where_sessions_are(home):
    path = story_transcript().write(home)
    (home / ".bashrc").touch()
    (path.parents[2] / "mcps").mkdir()
    (path.parents[2] / "mcps" / "calls.jsonl").write_text("{}\n")
    mac = home / "Library/Application Support/Cursor/User/globalStorage/state.vscdb"
    mac.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(story_chat().write(), mac)
    found = scan(named_locations(str(home)), {})
    assert (sorted(entry.path for entry in found.entries), found.problems) == (sorted([str(path), str(mac)]), {})
    assert not any(READERS["cursor"].is_candidate(name) for name in ("mcp-auth.json", "cli-config.json", "auth.json"))


def test_damage_in_the_database_is_named():
    path = Chat(_v=99).prompt("Go.").reply("Lost.").reply("Kept.").write()
    execute("UPDATE cursorDiskKV SET value = '{' WHERE value LIKE '%Lost.%'")
    session = read(path)
    assert [step.text for step in session.steps] == ["Go.", "Kept."]
    assert [("1111-1" in str(warning), "99" in str(warning)) for warning in session.warnings] == [
        (True, False),
        (False, True),
    ]
    path.write_text("not a database")
    assert "not a SQLite database" in scan([Location(str(path))], {}).problems[str(database_path())]


@settings(max_examples=40)
@given(cut=st.integers(0, 1500), at=st.integers(1, 8), junk=st.sampled_from(['{"type":"new"}', '{"role":7}', "{"]))
def test_a_damaged_transcript_keeps_every_whole_record(home, cut, at, junk):
    path = story_transcript().write(home)
    whole = said(read(path))
    lines = path.read_text().splitlines()
    text = "\n".join([*lines[:at], junk, *lines[at:]])[: len(lines[0]) + 1 + cut]
    path.write_text(text)
    session = read(path)
    records = sum(line in lines[:-1] for line in text.split("\n"))
    assert said(session) == whole[:records]
    assert session.warnings or f"\n{junk}\n" not in text


JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["diff", "chunks", "output"]), inner),
    max_leaves=4,
)


@settings(max_examples=40)
@given(name=st.sampled_from(["edit_file", "run_terminal_cmd", "grep"]), field=st.integers(0, 4), value=JSON)
def test_any_value_in_a_call_costs_at_most_that_call(home, name, field, value):
    odd = {("rawArgs", "result", "error", "additionalData", "status")[field]: value}
    chat = Chat().prompt("Go.").call(name, {"targetFile": "a.py"}).reply("Done.", (5, 1))
    chat.bubbles[1]["toolFormerData"] |= odd
    session = read(chat.write())
    assert (session.steps[-1].text, [record.tokens.total for record in session.usage]) == ("Done.", [6])
    assert session.calls or session.warnings
