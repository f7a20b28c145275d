"""Tests the `changes` command, and the flags that find sessions by a file, a commit or a fate."""

import re
import sys

import pytest

from codeagent_eval.core.text.cleaning import printable
from tests.support.claude_log import ClaudeLog
from tests.support.repositories import DAY
from tests.support.shop import NEW_RATE, OLD_RATE, PULL_REQUEST, Shop


@pytest.fixture
def shop(tmp_path, projects):
    return Shop(tmp_path, projects)


def test_the_text_gives_the_fate_the_commit_and_each_hunk_with_its_step(cli, shop):
    text = cli("changes", "tax").out
    assert text.startswith("Shipped")
    assert "7 lines written → 7 committed → 7 surviving" in text
    assert re.search(rf"{shop.commit[:7]} .* on main +step 6 +Add the levy", text)
    assert re.search(r"Pushed +origin/main \(step 7\)", text)
    assert PULL_REQUEST in text
    assert "2 files · +7 −1" in text
    assert f" step 5\n-{OLD_RATE}+{NEW_RATE}" in text
    assert "\x1b" not in text


def test_one_request_and_the_summary_alone(cli, shop):
    found = cli.json("changes", "tax", "--request", 2)
    assert [(file["path"], file["added"], file["removed"], file["steps"]) for file in found["files"]] == [
        ("src/rates.py", 1, 1, [5])
    ]
    assert (found["fate"], found["pullRequests"]) == ("shipped", [PULL_REQUEST])
    summary = cli("changes", "tax", "--stat").out
    assert "src/tax.py (new file)" in summary
    assert "@@" not in summary


def test_a_moved_folder_says_what_to_do(cli, shop, tmp_path):
    moved = shop.repository.path.rename(tmp_path / "moved")
    assert "--repo" in cli("changes", "tax").out
    assert cli.json("changes", "tax", "--repo", moved)["fate"] == "shipped"


def test_a_terminal_gets_our_colours_and_none_of_the_logs_controls(cli, projects, monkeypatch):
    log = ClaudeLog("odd").user("Write it")
    log.tool("Write", file_path="/home/dev/shop/a\x1b[2J.py", content="x = '\x1b]0;title\n\x07\x1b[5m\u202e'\ny = 2\n")
    log.tool("Bash", command="ruff format .").reply("Done.").write(projects)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    text = cli("changes").out
    plain = re.sub(r"\x1b\[(0|1|3[1-6])m", "", text)
    assert "\x1b[32m+y = 2" in text
    assert plain == printable(plain)
    assert "! A formatter ran, and the log does not show what it changed. (step 3)" in plain
    monkeypatch.setenv("NO_COLOR", "1")
    assert cli("changes").out == plain


def test_no_secret_of_the_log_is_printed(cli, projects):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    remote = f"https://dev:{token}@github.com/dev/shop.git"
    log = ClaudeLog("keys").user("Publish it")
    log.tool("Write", file_path="/home/dev/shop/client.py", content=f"TOKEN = '{token}'\n")
    log.tool("Write", file_path="/home/dev/shop/.env", content="DOOR=opensesame\n")
    log.tool("Bash", f"[main 1234abc] Use {token}", command=f"git commit -am 'Use {token}'")
    log.tool("Bash", f"To {remote}\n   1111111..1234abc  main -> main", command=f"git push {remote} main")
    log.reply("Done.").write(projects)
    for text in (cli("changes").out, cli("changes", "--json").out):
        assert "1234abc" in text
        assert token not in text
        assert "opensesame" not in text


def test_sessions_are_found_by_file_commit_and_fate(cli, shop):
    for path in ("src/tax.py", "tax.py", shop.repository.path / "src/tax.py"):
        assert list(cli.sessions("--file", path)) == ["tax"]
    assert list(cli.sessions("--commit", shop.commit[:7].upper())) == ["tax"]
    assert list(cli.sessions("--fate", "uncommitted")) == ["draft"]
    assert cli.sessions("--file", "discount.py", "--commit", shop.commit) == {}
    assert re.search(r"tax +Shipped +Work out the levy", cli("sessions").out)


def test_search_says_why_each_session_matched(cli, shop):
    found = cli.sessions("--search", "src/tax.py")
    assert found["tax"]["snippet"] == "Changed src/tax.py"
    assert found["draft"]["snippet"].endswith("/src/tax.py")
    shop.repository.clock += DAY
    by_hand = shop.repository.commit("Add discounts")
    found = cli.sessions("--search", by_hand[:8])
    assert {name: row["snippet"] for name, row in found.items()} == {"draft": f"Its work is in commit {by_hand[:8]}"}


def test_the_table_has_no_fate_column_without_a_fate(cli):
    assert "FATE" not in cli("sessions", "--demo").out


@pytest.mark.usefixtures("shop")
def test_bad_input_names_the_cause(cli, tmp_path):
    assert "request 9" in cli.error("changes", "tax", "--request", 9)
    assert "nowhere" in cli.error("changes", "tax", "--repo", tmp_path / "nowhere")
    assert "--repo needs a path" in cli.error("changes", "tax", "--repo", " ")
    assert "--file needs a path" in cli.error("sessions", "--file", "")
    assert "not a commit's hash" in cli.error("sessions", "--commit", "HEAD")
