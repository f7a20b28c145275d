import re
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.text.search_terms import SearchTerms
from codeagent_eval.store import search
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.host_db import HostDb
from tests.support.platforms import IS_WINDOWS
from tests.support.stored import words_stored

DAY = 86_400_000


@pytest.fixture(autouse=True)
def logs(projects):
    log = ClaudeLog("a").user("请修复导出的乱码问题").tool("Edit", "OUTPUT-ONLY", file_path="/srv/foo-bar.py")
    log.tool("Bash", command='grep "100%" a_b* OR (x) API_KEY=hunter2').reply(
        "I renamed parseUserInput\nin  Été."
    ).write(projects)
    simple_log("b", start=START + 3 * DAY).write(projects)


def found(cli, *arguments):
    return list(cli.sessions(*arguments))


@pytest.mark.parametrize(
    "text",
    [
        "乱码",
        "问题",
        "码",
        "userinp",
        "foo-bar.py",
        '"100%"',
        "a_b* OR (x)",
        "%",
        "(x",
        "éTÉ",
        "Input in été",
        " parseUser ",
    ],
)
def test_any_typed_text_is_found_literally(cli, text):
    assert found(cli, "--search", text) == ["a"]
    assert text.strip().lower() in cli.sessions("--search", text)["a"]["snippet"].lower()


@pytest.mark.parametrize(
    "text", ["码乱", "OUTPUT-ONLY", "login OR renamed", "NEAR(a b)", "^", "'; DROP TABLE texts; --", "pyt*", "\x00"]
)
def test_nothing_is_taken_for_query_syntax(cli, text):
    assert found(cli, "--search", text) == []


def test_snippets_are_redacted(cli):
    assert cli.sessions("--search", "hunter2")["a"]["snippet"].endswith("API_KEY=[REDACTED]")


def test_the_index_follows_changes_and_outlives_the_log(cli, projects):
    assert found(cli, "--search", "zebra") == []
    path = simple_log("b", "a zebra").tool("Bash", command="giraffe").write(projects)
    assert (found(cli, "--search", "zebra"), found(cli, "--search", '"login test"')) == (["b"], [])
    path.unlink()
    assert found(cli, "--search", "giraffe") == ["b"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"junk" * 999, lambda data: data[:8192], lambda data: data[:4096] + b"\xff" * len(data)]
)
def test_a_damaged_index_rebuilds_itself(cli, home, damage):
    found(cli, "--search", "乱码")
    (path,) = (home / "app" / "search").glob("*.db")
    path.write_bytes(damage(path.read_bytes()))
    outcome = cli("sessions", "--search", "乱码")
    assert ("rebuilt" in outcome.err, "乱码" in outcome.out) == (True, True)


def test_a_damaged_index_that_cannot_be_deleted_yet_is_a_clear_error(cli, home, monkeypatch):
    """Windows refuses to delete a file that another program has open. Elsewhere, this test stands in for that."""
    found(cli, "--search", "乱码")
    (path,) = (home / "app" / "search").glob("*.db")
    path.write_bytes(b"junk" * 999)
    with path.open("rb"), monkeypatch.context() as patch:
        if not IS_WINDOWS:
            patch.setattr(Path, "unlink", Mock(side_effect=PermissionError))
        assert "is locked by another program" in cli.error("sessions", "--search", "乱码", status=1)
    assert "乱码" in cli("sessions", "--search", "乱码").out


def test_filters_and_orders(cli, home):
    db = HostDb(home / ".code-agent" / "code-agent.db").session("c", working_directory="/home/dev/Other")
    db.message("user", "go").tool("bash", "no", False, command="sudo rm x").turn(10**6).session("empty")
    grade = cli.sessions()["c"]["grade"]
    for flags in (
        ("--agent", "code-agent", "--grade", grade.lower()),
        ("--project", "other"),
        ("--project", "/home/dev/Other/"),
        ("--model", "KIMI-k2.5"),
    ):
        assert found(cli, *flags) == ["c"]
    assert found(cli, "--since", "2026-02-05") == ["b"]
    assert found(cli, "--until", "2026-02-02", "--agent", "claude-code") == ["a"]
    assert found(cli, "--sort", "oldest") == ["a", "c", "empty", "b"]
    assert found(cli, "--sort", "cost") == ["c", "b", "a", "empty"]
    assert found(cli, "--sort", "worst")[0::3] == ["c", "empty"]
    assert found(cli, "--sort", "best")[2:] == ["c", "empty"]


TEXT = st.text('aB"*%_-( 汉字é😀ßs', min_size=1, max_size=12)


@given(st.lists(TEXT, min_size=1, max_size=5), st.text('aB"*%_-( 汉字é😀ßs', min_size=1, max_size=5).filter(str.strip))
def test_the_index_agrees_with_a_plain_scan(tmp_path_factory, bodies, text):
    bodies = [" ".join(body.split()) for body in bodies]
    terms, holds = SearchTerms(text).terms, SearchTerms(text).matches
    with search.opened(tmp_path_factory.mktemp("index") / "i.db") as index:
        index.put([search.SearchDocument(str(n), "", body) for n, body in enumerate(bodies)])
        assert index.find(terms) == {str(n) for n, body in enumerate(bodies) if holds(body)}
        index.put([search.SearchDocument("0", "", bodies[-1])])
        index.remove(["1"])
        bodies[:2] = [bodies[-1], ""]
        assert index.find(terms) == {str(n) for n, body in enumerate(bodies) if holds(body)}


def test_a_log_that_was_away_is_indexed_when_it_returns(cli, home, write_settings):
    write_settings(keepTranscripts=False)
    cli.sessions()
    (home / ".claude").rename(home / "away")
    assert found(cli, "--search", "parseUser") == []
    (home / "away").rename(home / ".claude")
    assert found(cli, "--search", "parseUser") == ["a"]


@pytest.mark.parametrize("text", ["ης", "ΟΣ", "İs"])
def test_short_texts_fold_case_as_the_index_does(cli, projects, text):
    simple_log("c", "ΟΔΟΣ της İstanbul").write(projects)
    assert found(cli, "--search", text) == ["c"]


def test_all_the_words_are_wanted_and_quotes_make_a_phrase(cli):
    assert cli.sessions("--search", "été renamed")["a"]["snippet"] == "I renamed parseUserInput in Été."
    assert found(cli, "--search", "乱码 renamed %") == found(cli, "--search", "“i renamed”") == ["a"]
    assert found(cli, "--search", '"été renamed"') == found(cli, "--search", "乱码 login") == []


def numbered_lines(word):
    return "\n".join(f"{word} line {n} of a long listing" for n in range(2000))


def test_what_commands_printed_is_found(cli, projects):
    log = ClaudeLog("c").user("Ship it").tool("Bash", "[main \x1b[33m4be91c7\x1b[0m] Ship", command="git commit")
    log.tool("Bash", f"{numbered_lines('bad')}\nTS2345:\n  no overload\n{numbered_lines('bad')}", True, command="tsc")
    log.tool("Bash", f"{numbered_lines('good')}\nError: E0502\n{numbered_lines('late')}", command="make | cat")
    log.write(projects)
    for text in ("main 4be91c7]", "TS2345: no overload", "bad line 1000 of", "E0502", "late line 1999"):
        assert text in cli.sessions("--search", f'"{text}"')["c"]["snippet"]
    assert found(cli, "--search", '"good line 1000 of"') == []


def test_what_a_finding_quotes_is_found(cli, projects):
    log = ClaudeLog("c").user("Fix the parser")
    log.tool("Bash", "1 failed in 0.1s", True, command='pytest -k "odd quotes"')
    log.tool("Edit", file_path="/home/dev/shop/parser.py", old_string="a", new_string="b")
    log.tool("Bash", "1 passed in 0.1s", command='pytest -k "odd quotes"').reply("Done.").write(projects)
    quotes = re.findall("“.+?”", " ".join(each["message"] for each in cli.json("analyze", "c")["findings"]))
    assert quotes
    assert all(found(cli, "--search", quote) == ["c"] for quote in quotes)


def test_no_secret_that_a_command_printed_is_indexed(cli, projects, home):
    token, password, echoed = "ghp_" + "Zq7Lm2Xw9Rt4Vb8Nc3Hj6Kd1Fs5Gp0Ya7Ue2", "Wombat-quiver-71", "Lynx-ember-4402"
    log = ClaudeLog("c").user("Connect").tool("Bash", f"denied for {password}", True, command="./connect")
    log.tool("Bash", f"PARTNER={password}", command="cat .env").tool("Bash", f"using {token}", command="./push")
    log.tool("Bash", echoed, command="echo $DB_PASSWORD").write(projects)
    assert cli.sessions("--search", "denied")["c"]["snippet"] == "denied for [REDACTED]"
    (path,) = (home / "app" / "search").glob("*.db")
    with search.opened(path) as index:
        assert [word for word in (token, password, echoed) if word in index.body("claude-code:c")] == []


def test_an_index_of_the_first_layout_is_rebuilt_and_loses_nothing(cli, projects, home, write_settings):
    write_settings(keepTranscripts=False)
    gone = simple_log("gone").write(projects)
    found(cli, "--search", "login")
    gone.unlink()
    cli.sessions()
    (path,) = (home / "app" / "search").glob("*.db")
    search.delete(path)
    with closing(sqlite3.connect(path)) as old:
        old.executescript("""
            CREATE TABLE documents (id INTEGER PRIMARY KEY, session_id TEXT UNIQUE, version TEXT);
            CREATE VIRTUAL TABLE texts USING fts5 (body, tokenize = 'trigram', columnsize = 0);
            CREATE VIRTUAL TABLE trigrams USING fts5vocab (texts, 'row');
            INSERT INTO documents VALUES (1, 'claude-code:gone', 'v'), (2, 'claude-code:a', 'v');
            INSERT INTO texts (rowid, body) VALUES (1, 'an old okapi'), (2, 'a stale okapi');
            PRAGMA user_version = 1;
        """)
    assert (found(cli, "--search", "okapi"), found(cli, "--search", "乱码")) == (["gone"], ["a"])
    cli.json("forget", "gone")
    assert words_stored(home / "app", "okapi") == []
