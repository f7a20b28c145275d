"""A damaged value in the library costs at most its own row."""

import sqlite3
from contextlib import closing

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.service.app import App
from codeagent_eval.service.scope import Scope
from codeagent_eval.service.sessions import Sessions
from tests.support.claude_log import simple_log

DAMAGE = ['\'{"id": "cl\'', "''", "'7'", "'[[]]'", "'{\"id\": 7}'", "CAST(x'22ff22' AS TEXT)", "x'00ff'", "7"]
COMMANDS = [("doctor",), ("usage",), ("metrics",), ("analyze", "whole"), ("sessions", "--search", "login")]


@pytest.fixture
def damage(home):
    def change(column, value, table="sessions"):
        which = "id" if table == "sessions" else "session"
        row = "(SELECT id FROM sessions WHERE session_id = 'claude-code:hurt')"
        with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
            assert library.execute(f"UPDATE {table} SET {column} = {value} WHERE {which} = {row}").rowcount == 1

    return change


@pytest.fixture
def log(projects):
    simple_log("whole").write(projects)
    return simple_log("hurt").tool("Bash", "Exit code 1", error=True, command="make").reply("No.").write(projects)


@pytest.mark.parametrize("column", ["summary", "entry", "inherited", "warnings", "problem", "preview"])
def test_a_row_is_read_again_from_its_log(cli, log, damage, column):
    before = cli.sessions(), cli.json("usage")
    for value in DAMAGE:
        damage(column, value)
        assert (cli.sessions(), cli.json("usage")) == before, value
        assert cli.json("analyze", "hurt")["session"] == before[0]["hurt"]


@pytest.mark.parametrize("command", COMMANDS)
def test_any_command_may_be_the_first_to_meet_it(cli, log, damage, command):
    before = cli.json(*command)
    damage("summary", DAMAGE[0])
    assert cli.json(*command) == before


def test_without_its_log_it_is_made_again_from_the_copy(cli, log, damage):
    before = cli.sessions()
    log.unlink()
    cli.sessions()
    damage("summary", DAMAGE[0])
    assert cli.sessions() == before


def test_with_no_copy_either_it_keeps_its_usage(cli, log, damage, write_settings):
    write_settings(keepTranscripts=False)
    before = cli.sessions(), cli.json("usage")["totals"]
    log.unlink()
    damage("summary", DAMAGE[0])
    found = cli.sessions()
    assert (found["whole"], cli.json("usage")["totals"]) == (before[0]["whole"], before[1])
    assert found["hurt"]["warnings"] == ["Its stored summary was damaged. Only its usage could be restored."]
    assert found["hurt"]["costUsd"] == before[0]["hurt"]["costUsd"]
    assert cli.json("forget", "hurt")["erased"]


@pytest.mark.parametrize("value", DAMAGE)
def test_the_windows_first_list_which_comes_before_any_scan_shows_the_rest(cli, log, damage, value):
    cli.sessions()
    damage("summary", value)
    listed = Sessions(App(AppPaths.from_environment()), Scope()).listing().sessions
    assert {each.native_id: bool(each.warnings) for each in listed} == {"whole": False, "hurt": True}


@pytest.mark.parametrize("column", ["names", "notes", "plan_limits", "errors", "calls", "turns", "replies"])
def test_damaged_activity_leaves_the_monitors_other_figures(cli, log, damage, column):
    cli.sessions()
    for value in DAMAGE:
        damage(column, value, "activity")
        assert cli.json("metrics"), value


@pytest.mark.parametrize(
    ("table", "column"),
    [("sessions", "path"), ("sessions", "stamp"), ("sessions", "source"), ("spend", "cost"), ("spend", "input")],
)
def test_other_damaged_values_cost_nothing_while_the_log_is_there(cli, log, damage, table, column):
    before = cli.sessions(), cli.json("usage")
    damage(column, "CAST(x'22ff22' AS TEXT)", table)
    assert (cli.sessions(), cli.json("usage")) == before
