"""However an agent's logs are found, each session is listed once, and each of its tokens counts once."""

import shutil
from pathlib import Path

import pytest

from tests.support.agent_logs import WRITERS
from tests.support.cline_log import ClineSession
from tests.support.copilot_log import CopilotLog
from tests.support.kimi_log import KimiLog
from tests.support.pi_log import PiLog
from tests.support.qwen_log import QwenLog


def tokens_by_id(cli, *arguments):
    return sorted((session["id"], session["tokens"]) for session in cli.json("sessions", "--all", *arguments))


def spent(cli):
    return sum(sum(tokens.values()) for _, tokens in tokens_by_id(cli))


def test_every_way_to_find_a_session_gives_the_same_id_and_tokens(home, cli, write_settings, tmp_path):
    logs = [write(home, f"s{number:x}", 2) for number, write in enumerate(WRITERS.values())]
    usual = tokens_by_id(cli)
    assert len(usual) == len(WRITERS)
    files = [word for log in logs for word in ("--source", log)]
    assert tokens_by_id(cli, *files) == usual

    copy = shutil.copytree(home, tmp_path / "copy", ignore=shutil.ignore_patterns("app"))
    assert tokens_by_id(cli, "--source", copy) == usual
    (copy / ".profile").touch()
    assert tokens_by_id(cli, "--source", copy) == usual

    write_settings(sources=[str(path) for path in (*logs, copy)])
    assert tokens_by_id(cli) == usual


def _pi_fork(home):
    folder = home / ".pi/agent/sessions/--shop--"
    parent = PiLog().user("Go").reply("Done.")
    path = parent.write(folder)
    return path, lambda turn: parent.fork("s2", path).user("On").reply(turn).write(folder)


def _qwen_fork(home):
    folder = home / ".qwen/projects/-shop"
    parent = QwenLog().user("Go").reply("Done.")
    return parent.write(folder), lambda turn: parent.fork("s2").user("On").reply(turn, prompt=70).write(folder)


def _copilot_fork(home):
    parent = CopilotLog(has_usage_records=True).prompt("Go").reply("Done.")
    return parent.write(home), lambda turn: parent.fork("s2").prompt("On").reply(turn).write(home)


def _kimi_fork(home):
    def make():
        return KimiLog().user("Go").reply("Done.")

    return make().write(home), lambda turn: make().add("forked").user("On").reply(turn).write(home, session="s2")


@pytest.mark.parametrize("family", [_pi_fork, _qwen_fork, _copilot_fork, _kimi_fork])
def test_a_fork_pays_no_more_once_its_parents_log_is_gone(home, cli, family):
    parent, write_fork = family(home)
    write_fork("Yes.")
    before = tokens_by_id(cli)
    parent.unlink()
    write_fork("Yes, and this makes the file longer.")
    assert (len(before), tokens_by_id(cli)) == (2, before)


def _qwen_subagent(home, words):
    folder = home / ".qwen/projects/-shop"
    QwenLog().user("Go").reply(words).write(folder)
    return lambda: QwenLog(agent="x").user("Look").reply("Seen.", prompt=55).write(folder)


def _kimi_subagent(home, words):
    KimiLog().user("Go").reply(words).write(home)
    return lambda: KimiLog("x").user("Look").reply("Seen.").write(home, "agent-0", session="s1")


def _cline_subagent(home, words):
    main = ClineSession().prompt("Go").reply(words).write(home)
    child = ClineSession("x", agent="subagent").prompt("Look").reply("Seen.", tokens=(50, 5, 0, 0))
    return lambda: child.write_as(main.with_name("x.messages.json"))


@pytest.mark.parametrize("is_parent_deleted", [False, True])
@pytest.mark.parametrize("family", [_qwen_subagent, _kimi_subagent, _cline_subagent])
def test_a_sub_agents_tokens_count_once_when_either_log_is_gone(home, cli, family, is_parent_deleted):
    write_child = family(home, "Done.")
    alone = spent(cli)
    child = write_child()
    together = spent(cli)
    if is_parent_deleted:
        Path(cli.json("sessions")[0]["path"]).unlink()
    else:
        child.unlink()
        family(home, "Done, and this makes the file longer.")
    assert alone < together == spent(cli)
