"""What outlives an agent's clean-up, and what forgetting removes."""

import json
import shutil

import pytest

from tests.support.claude_log import ClaudeLog, simple_log
from tests.support.host_db import HostDb


def test_usage_outlives_the_whole_folder(cli, projects, home):
    simple_log().write(projects)
    before = (cli.sessions(), cli.json("usage"))
    shutil.rmtree(home / ".claude")
    assert (cli.sessions(), cli.json("usage")) == before


def test_an_evaluated_session_keeps_its_transcript_as_it_grows(cli, projects, write_settings):
    write_settings(keepTranscripts=False)
    evaluated, other = simple_log("evaluated").write(projects), simple_log("other").write(projects)
    cli.json("evaluate", "evaluated")
    cli.json("evaluate", "other", "--no-save")
    simple_log("evaluated").user("a zebra").reply("ok").write(projects)
    metrics = cli.json("analyze", "evaluated")["metrics"]
    evaluated.unlink()
    other.unlink()
    assert cli.json("analyze", "evaluated")["metrics"] == metrics
    assert "the copy that the library kept" in cli("analyze", "evaluated").err
    assert cli.json("evaluate", "evaluated")["statistics"]["turnCount"] == 2
    assert list(cli.sessions("--search", "zebra")) == ["evaluated"]
    assert "has been removed" in cli.error("analyze", "other")


def test_forgetting_leaves_no_trace_and_lasts(cli, projects, home):
    log = simple_log("secret", "Xylophone quartz plan")
    path = log.write(projects)
    simple_log("other").raw(type="summary", summary="Xylophone title", leafUuid=log.last_uuid).write(projects)
    result = cli.json("evaluate", "secret")
    for source in ((), ("--source", path)):
        assert list(cli.sessions("--search", "quartz", *source)) == ["secret"]
    assert cli.json("forget", "secret") == {"forgotten": ["claude-code:secret"], "erased": True}
    stored = b"".join(each.read_bytes().lower() for each in (home / "app").rglob("*") if each.is_file())
    assert not [word for word in (b"xylophone", b"quartz", b"xyl", b"msg-secret") if word in stored]
    log.user("it goes on").write(projects)
    assert (list(cli.sessions()), cli.sessions("--source", path), cli.sessions("--search", "quartz")) == (
        ["other"],
        {},
        {},
    )
    assert cli.json("usage")["totals"]["sessions"] == 1
    assert "No saved result" in cli.error("show", result["id"])
    assert path.read_text() == log.text


def test_forgetting_takes_subagents_along(cli, home):
    db = HostDb(home / ".code-agent" / "code-agent.db", "latest").chat("a").chat("b")
    db.chat("child", session_type="subagent", parent_session_id="a")
    assert "↳ Title of child" in cli("sessions", "--all").out.splitlines()[-1]
    cli.json("forget", "a")
    db.chat("born-later", session_type="subagent", parent_session_id="a")
    assert list(cli.sessions("--all")) == ["b"]


def test_another_home_is_read_only_where_agents_write(cli, tmp_path, write_settings):
    wsl = tmp_path / "wsl"
    simple_log("there").write(wsl / ".claude" / "projects" / "p")
    HostDb(wsl / ".code-agent" / "code-agent.db").chat("host")
    (wsl / ".bashrc").touch()
    (wsl / "dataset.jsonl").write_text("{}")
    write_settings(sources=[str(wsl)])
    assert (set(cli.sessions()), cli("sessions").err) == ({"there", "host"}, "")


@pytest.mark.parametrize("named", [False, True])
def test_a_trials_own_log_is_preferred_to_its_conversion(cli, tmp_path, named):
    agent = tmp_path / "trial" / "agent"
    log = ClaudeLog().user("go").reply("ok").write(agent / "sessions")
    (agent / "trajectory.json").write_text(json.dumps(cli.json("export", "s1", "--format", "atif", "--source", log)))
    source = agent / "trajectory.json" if named else tmp_path
    assert [each["agent"] for each in cli.json("sessions", "--source", source)] == ["atif" if named else "claude-code"]


def test_a_log_moved_without_its_subagents_is_live_and_keeps_their_spend(cli, projects):
    simple_log().write(projects)
    ClaudeLog(isSidechain=True, agentId="a").user("task").reply("a").reply("b").write(
        projects, "s1/subagents/agent-a.jsonl"
    )
    cli.sessions()
    shutil.rmtree(projects)
    simple_log().user("more").reply("ok").write(projects.parent / "moved")
    analysis = cli.json("analyze")
    assert (analysis["session"]["userMessages"], analysis["metrics"]["tokens"]["input"]) == (2, 70)
    assert cli.json("usage")["totals"]["tokens"]["input"] == 70


def test_a_reused_path_or_a_new_database_keeps_the_earlier_sessions(cli, projects, home):
    path = home / ".code-agent" / "code-agent.db"
    for generation in ("old", "new"):
        simple_log(f"{generation}-log").write(projects, "run.jsonl")
        path.unlink(missing_ok=True)
        HostDb(path, wal=False).chat(f"{generation}-row").db.close()
        cli.sessions()
    assert {key: each["warnings"] for key, each in cli.sessions().items()} == {
        key: [] for key in ("old-log", "new-log", "old-row", "new-row")
    }
    assert cli.json("usage")["totals"]["tokens"]["input"] == 4080


def test_a_named_sources_session_can_be_forgotten_without_naming_it(cli, tmp_path):
    result = cli.json("evaluate", "--source", simple_log().write(tmp_path))
    cli.json("forget", "s1")
    assert "No saved result" in cli.error("show", result["id"])
