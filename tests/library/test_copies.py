"""A session stays readable after its log expires, and its secrets do not outlive the log."""

import json
import shutil
import time

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import Settings, load_settings, save_settings
from codeagent_eval.library.index import planning
from codeagent_eval.service import copies
from codeagent_eval.store import database, forgetting, transcripts
from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.host_db import HostDb
from tests.support.stored import words_stored

TOKEN = "ghp_" + "Zq7Lm2Xw9Rt4Vb8Nc3Hj6Kd1Fs5Gp0Ya7Ue2"
PASSWORD = "Wombat-quiver-71"
SECRETS = (TOKEN, PASSWORD)


def leaky_log(name="s1"):
    """Only the `.env` file shows the password to be a secret, and the title quotes it before that."""
    log = ClaudeLog(name).user(f"Why does {PASSWORD} not let the zebra in?")
    log.tool("Read", f"DB_PASSWORD={PASSWORD}\n", file_path="/home/dev/shop/.env")
    log.tool("Write", file_path="/home/dev/shop/api.py", content=f'TOKEN = "{TOKEN}"\n')
    log.tool("Bash", f"Exit code 1\nError: rejected {PASSWORD}", error=True, command=f"./connect {PASSWORD}")
    return log.reply(f"I put {TOKEN} in api.py.")


def grade(analysis):
    findings = [(each["id"], each["kind"], each["severity"], each["points"]) for each in analysis["findings"]]
    return analysis["session"]["score"], analysis["session"]["outcome"], findings, analysis["metrics"]["tokens"]


def copy_count():
    with database.reading(AppPaths.from_environment().library) as store:
        return transcripts.space(store).copies


@pytest.mark.parametrize("command", ["sessions", "usage", "doctor", "analyze"])
def test_one_command_is_enough_to_keep_a_transcript(cli, projects, command):
    path = simple_log().write(projects)
    cli.json(command)
    path.unlink()
    assert cli.sessions()["s1"]["transcriptLost"] is False
    assert cli.json("export", "s1", "--format", "atif")["steps"][0]["message"] == "Fix the login test"


def test_a_command_that_fails_after_its_scan_still_keeps_them(cli, projects):
    simple_log().write(projects)
    cli.error("analyze", "no-such-session")
    assert copy_count() == 1


def test_the_list_is_printed_before_anything_is_copied(cli, projects, monkeypatch, capsys):
    simple_log().write(projects)
    printed, pack = [], transcripts.pack
    monkeypatch.setattr(transcripts, "pack", lambda session: printed.append(capsys.readouterr().out) or pack(session))
    cli("sessions")
    cli("sessions")
    assert ["Fix the login test" in each for each in printed] == [True]


def test_after_a_bulk_import_another_process_makes_the_copies(cli, projects, monkeypatch):
    monkeypatch.setattr(planning, "_BULK_IMPORT", 2)
    monkeypatch.setattr(copies, "_BYTES_WORTH_DETACHING", 1)
    monkeypatch.setattr(transcripts, "pack", None)
    for name in "ab":
        simple_log(name).write(projects)
    cli.sessions("--source", projects)
    deadline = time.monotonic() + 60
    while copy_count() < 2 and time.monotonic() < deadline:
        time.sleep(0.05)
    assert copy_count() == 2


@pytest.mark.parametrize("is_named", [False, True])
def test_no_secret_outlives_its_log(cli, projects, home, is_named):
    path = leaky_log().write(projects.parent if not is_named else home / "elsewhere")
    source = ("--source", path.parent) if is_named else ()
    cli.json("evaluate", *source)
    assert list(cli.sessions("--search", "zebra", *source)) == ["s1"]
    assert words_stored(home / "app", *SECRETS) == list(SECRETS)
    path.unlink()
    cli.json("usage")  # of the everyday sessions, which need not hold it
    assert words_stored(home / "app", *SECRETS) == []
    assert cli.sessions("--search", "zebra", *source)["s1"]["title"] == "Why does [REDACTED] not let the zebra in?"
    assert cli.sessions("--search", "quiver", *source) == {}
    assert len(cli.json("history", "s1", *source)) == 1


def test_nor_does_it_with_copies_turned_off(cli, projects, home, write_settings):
    write_settings(keepTranscripts=False)
    log = ClaudeLog().user("Feed the zebra").tool("Read", f"PARTNER={PASSWORD}", file_path="/home/dev/shop/.env")
    path = log.reply(f"It is {PASSWORD}, or {TOKEN}").write(projects)
    cli.sessions("--search", "zebra")
    path.unlink()
    assert list(cli.sessions("--search", "zebra")) == ["s1"]
    assert words_stored(home / "app", *SECRETS) == []


def test_nor_in_the_search_text_of_a_session_that_never_got_a_copy(cli, projects, home):
    command = f"cat > .env <<EOF\nDB_CONN={PASSWORD}\nEOF"
    path = simple_log(prompt=f"Give the zebra {TOKEN}").tool("Bash", command=command).reply(PASSWORD).write(projects)
    cli.sessions("--search", "zebra")
    path.unlink()
    with database.writing(AppPaths.from_environment().library) as store:
        transcripts.delete_unevaluated(store)
    assert list(cli.sessions("--search", "zebra")) == ["s1"]
    assert words_stored(home / "app", *SECRETS) == []


@pytest.mark.parametrize("fate", ["emptied", "replaced", "cut short", "excluded"])
def test_nor_a_log_that_no_longer_holds_it(cli, projects, home, write_settings, fate):
    path = leaky_log().write(projects)
    cli.sessions("--search", "zebra")
    if fate == "excluded":
        write_settings(disabledAgents=["claude-code"])
        cli.sessions("--search", "zebra")
        path.unlink()
    else:
        shorter = ClaudeLog().user("Hello").reply("Hello")
        path.write_text({"emptied": "", "replaced": simple_log("another").text, "cut short": shorter.text}[fate])
    cli.sessions()
    assert words_stored(home / "app", *SECRETS) == []


def test_nor_a_session_that_was_deleted_from_a_database(cli, home):
    db = HostDb(home / ".code-agent" / "code-agent.db").chat("a").chat("b")
    db.db.execute("UPDATE messages SET content = ? WHERE session_id = 'b'", (f"Use {TOKEN}",))
    db.db.commit()
    assert list(cli.sessions("--search", "ghp_")) == ["b"]
    db.db.execute("DELETE FROM sessions WHERE id = 'b'")
    db.db.commit()
    cli.sessions()
    assert words_stored(home / "app", TOKEN) == []


def test_a_log_that_comes_back_and_goes_again_is_redacted_again(cli, projects, home):
    for _ in range(2):
        path = leaky_log().write(projects)
        assert list(cli.sessions("--search", "quiver")) == ["s1"]
        path.unlink()
        cli.sessions()
        assert words_stored(home / "app", *SECRETS) == []


def test_the_redacted_copy_is_graded_as_the_log_was_and_its_findings_can_be_dismissed(cli, projects):
    log = leaky_log().user("Add the config")
    path = log.tool("Write", file_path="/home/dev/shop/a.go", content="package a\n").reply("Done.").write(projects)
    before = cli.json("analyze")
    (leak,) = [each for each in before["findings"] if each["kind"] == "credential_written"]
    path.unlink()
    cli.sessions()
    assert grade(cli.json("analyze")) == grade(before)
    assert "credential_written" not in cli.json("dismiss", "s1", leak["id"])["findingKinds"]
    assert cli.json("dismiss", "s1", leak["id"], "--undo")["score"] == before["session"]["score"]


def test_a_subagent_whose_file_expired_first_stays_in_the_copy(cli, projects, home):
    path = simple_log().write(projects)
    child = ClaudeLog(isSidechain=True, agentId="a").user("task").tool("Bash", command=f"echo okapi {TOKEN}")
    child.write(projects, "s1/subagents/agent-a.jsonl")
    cli.sessions("--search", "okapi")
    shutil.rmtree(projects / "s1")
    simple_log().user("more").reply("ok").write(projects)
    cli.sessions()
    assert words_stored(home / "app", "okapi", TOKEN) == ["okapi"]
    path.unlink()
    assert cli.sessions("--search", "okapi")["s1"]["userMessages"] == 2


def test_a_row_with_neither_log_nor_copy_says_so(cli, projects, write_settings):
    write_settings(keepTranscripts=False)
    path = simple_log("gone").write(projects)
    simple_log("here").write(projects)
    cli.sessions()
    path.unlink()
    assert {key: each["transcriptLost"] for key, each in cli.sessions().items()} == {"gone": True, "here": False}
    assert cli("sessions").out.count("[no transcript] Fix the login test") == 1


def test_the_space_is_shown_and_can_be_had_back(cli, projects, home, write_settings):
    simple_log("evaluated").write(projects)
    simple_log("other").user("an okapi").write(projects)
    cli.json("evaluate", "evaluated")
    shown = cli.json("copies")
    assert (shown["enabled"], shown["copies"], 500 < shown["bytes"] < 5000) == (True, 2, True)
    assert cli("copies").out == "2 copies take 0.1 MB.\n"
    assert "Turn off `keepTranscripts`" in cli.error("copies", "--delete")
    write_settings(keepTranscripts=False)
    assert cli("copies", "--delete").out.startswith("Deleted 1 copy. 1 copy takes 0.1 MB.")
    assert words_stored(home / "app", "okapi") == []
    write_settings()
    assert cli.json("copies")["copies"] == 2


def test_the_demo_gets_no_copies(cli):
    assert cli.json("copies", "--demo")["copies"] == 0


def test_a_session_forgotten_while_it_is_copied_gets_no_copy(cli, projects, monkeypatch):
    simple_log().write(projects)
    pack = transcripts.pack

    def forget_first(session):
        with database.writing(AppPaths.from_environment().library) as store:
            forgetting.forget(store, [session.id])
        return pack(session)

    monkeypatch.setattr(transcripts, "pack", forget_first)
    cli.sessions()
    assert copy_count() == 0


def test_the_old_default_in_a_saved_settings_file_is_no_choice(tmp_path):
    path = tmp_path / "settings.json"
    save_settings(path, Settings(keep_transcripts=False))
    assert not load_settings(path).keep_transcripts
    path.write_text(json.dumps({key: value for key, value in json.loads(path.read_text()).items() if key != "version"}))
    assert load_settings(path).keep_transcripts
    path.write_text('{"keepTranscripts": false}')
    assert not load_settings(path).keep_transcripts
