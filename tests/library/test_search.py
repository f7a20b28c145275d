import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.store import search
from tests.support.claude_log import START, ClaudeLog, simple_log
from tests.support.host_db import HostDb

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
    assert (found(cli, "--search", "zebra"), found(cli, "--search", "login test")) == (["b"], [])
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


TEXT = st.text('aB"*%_-( 汉字é😀', min_size=1, max_size=12)


@given(st.lists(TEXT, min_size=1, max_size=5), TEXT.map(lambda text: text[:4]))
def test_the_index_agrees_with_a_plain_scan(tmp_path_factory, bodies, text):
    with search.opened(tmp_path_factory.mktemp("index") / "i.db") as index:
        index.put([search.SearchDocument(str(n), "", body) for n, body in enumerate(bodies)])
        assert index.find(text) == {str(n) for n, body in enumerate(bodies) if text.lower() in body.lower()}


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
