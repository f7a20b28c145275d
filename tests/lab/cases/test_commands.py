"""`lab case`, `lab check` and `lab record`."""

import io
import json
import shlex
import sys
import threading

import pytest

from codeagent_eval.lab.statistics import pass_at, pass_hat
from tests.support.cases import FIX, LOOK, check, graders, playing, steps, write_case
from tests.support.claude_log import ClaudeLog
from tests.support.model_server import Reply

pytestmark = pytest.mark.usefixtures("backend")
CONTRACT = ("case", "passed", "passedChecks", "totalChecks", "error")
PRICE = {"openai/coder": {"input": 1, "output": 1}}


def brief(entry):
    return tuple(entry[key] for key in CONTRACT)


@pytest.fixture
def case(tmp_path):
    return write_case(tmp_path)


@pytest.fixture
def by_model(cli, case, server, write_settings):
    write_settings(prices=PRICE)

    def run(script, *flags, status=0):
        server.script["other"] = script
        outcome = cli("lab", "case", case, "--model", "openai/coder", "--api-base", server.url, "--json", *flags)
        assert outcome.status == status, outcome.err
        return json.loads(outcome.out)

    return run


def test_replay_and_untouched(cli, case, tmp_path):
    assert list(map(brief, cli.json("lab", "case", case, "--replay"))) == [("timeout", True, 2, 2, None)]
    twins = cli.json("lab", "case", case, write_case(tmp_path, "b.json"), "--untouched")
    assert list(map(brief, twins)) == [("timeout", False, 0, 2, None), ("timeout (2)", False, 0, 2, None)]
    assert "found: It is not there. The nearest is line 2: timeout: 5000" in cli("lab", "show", "--trial", 1).out
    assert cli("lab", "case", case, "--untouched", "--fail-under", 100).status == 1
    assert json.loads(cli("lab", "export", "--format", "jsonl").out)["passedChecks"] == 0
    assert "Give one of" in cli.error("lab", "case", case, "--replay", "--untouched")


def test_every_grader_counts_and_none_is_implied(cli, tmp_path):
    held = graders(check("file_exists", path="run.sh"))[:1]
    calls = [{"type": "tool_calls", "required": [{"tool": each}]} for each in ("Write", "Edit")]
    paths = write_case(tmp_path, "a.json", graders=held), write_case(tmp_path, "b.json", graders=held + calls)
    assert [brief(each)[1:4] for each in cli.json("lab", "case", *paths, "--replay")] == [(True, 1, 1), (False, 2, 3)]


def test_a_replay_without_a_solution_is_an_error(cli, tmp_path):
    outcome = cli("lab", "case", write_case(tmp_path, reference_solution=None), "--replay", "--json")
    assert outcome.status == 1
    assert brief(json.loads(outcome.out)[0]) == (
        "timeout",
        False,
        0,
        2,
        "The case has no reference_solution to replay.",
    )


@pytest.mark.parametrize(
    ("fields", "sound", "reason"),
    [
        ({"bad_solution": steps(LOOK)}, True, "It fails untouched and after its bad solution, and passes"),
        ({"graders": graders(check("file_exists", path="run.sh"))}, False, "It passes with nothing done."),
        ({"reference_solution": steps(LOOK)}, False, "Its solution does not pass. 2 of 2 checks failed"),
        ({"bad_solution": steps(FIX)}, False, "Its bad solution passes."),
        ({"reference_solution": []}, None, "Write a solution"),
    ],
)
def test_soundness(cli, tmp_path, fields, sound, reason):
    outcome = cli("lab", "check", write_case(tmp_path, **fields), "--json")
    (found,) = json.loads(outcome.out)
    assert (found["sound"], outcome.status, reason in found["reason"]) == (sound, 0 if sound else 1, True)
    assert (found["qualityAnalysis"]["issue_type"] == "unsound") == (sound is False)


def test_saving_the_review_changes_nothing_else(cli, tmp_path):
    path = write_case(tmp_path, mine={"说明": [1.5, None, 10**30]}, quality_analysis={"reworked": True, "by": "x"})
    before = json.loads(path.read_text())
    cli.json("lab", "check", path, "--save")
    filled = {
        "issue_type": "none",
        "file_count": 3,
        "info_distribution": "The solution reads docs/incident.md.",
        "warnings": [],
    }
    assert json.loads(path.read_text()) == before | {"quality_analysis": before["quality_analysis"] | filled}


def test_the_bundled_cases_are_sound_and_draw_no_warning(cli):
    found = cli.json("lab", "check", "starter")
    assert [(each["sound"], each["warnings"], each["badSolution"]["passed"]) for each in found] == [
        (True, [], False)
    ] * 6
    assert sorted(each["case"].split("_")[1] for each in found) == ["D2", "D3", "D3", "D4", "D4", "D5"]


@pytest.mark.shared_data
def test_the_samples_load_and_the_full_ones_are_sound(cli, shared):
    found = json.loads(cli("lab", "check", shared / "cases", "--json").out)
    assert [each["sound"] for each in found] == [True] * 3 + [None] * 9


def test_a_model_works_the_tools_and_is_shown_no_answer(by_model, server, cli):
    (found,) = by_model(playing([LOOK, ("Bash", {"command": "ls -A . $TMPDIR"})], FIX))
    assert (brief(found), found["tokens"]["input"], found["costUsd"]) == (("timeout", True, 2, 2, None), 3000, 0.0033)
    assert server.calls[1].body["messages"][3]["content"] == "Wait for 47 seconds.\n"
    assert not any("ONLY-IN" in each.text or "timeout: 47000" in each.text for each in server.calls)
    assert {each["function"]["name"] for each in server.calls[0].body["tools"]} >= {
        "Read",
        "Grep",
        "KillShell",
        "WebFetch",
    }
    (session,) = cli.json("sessions", "--lab")
    assert (session["id"], session["toolCalls"], session["grade"] is None) == (found["sessionId"], 3, False)


def test_through_anthropics_protocol(cli, case, server):
    server.script["other"] = playing(LOOK, FIX)
    (found,) = cli.json("lab", "case", case, "--model", "anthropic/claude-haiku-4-5", "--api-base", server.root)
    assert found["passed"]
    assert server.calls[1].body["messages"][-1]["content"][0]["type"] == "tool_result"


def test_a_models_slips_are_told_to_it(by_model):
    (found,) = by_model(
        playing([("Edit", "{oops"), ("Edit", "[1]"), ("Teleport", {}), ("Read", {"file_path": {}})], FIX)
    )
    assert [each["failed"] for each in found["steps"]] == [True] * 4 + [False]
    assert found["passed"]


@pytest.mark.parametrize(
    ("flags", "error", "count"),
    [
        (("--max-steps", 3), "It was stopped at its limit of 3 steps.", 3),
        (("--max-tokens", 100, "--max-trial-cost", 0.003), "another call could exceed its limit", 2),
    ],
)
def test_a_limit_fails_the_trial_and_keeps_its_steps(by_model, flags, error, count):
    (found,) = by_model(playing(FIX, *[LOOK] * 9), *flags)
    assert (found["status"], found["passed"], found["passedChecks"], len(found["steps"])) == ("failed", False, 2, count)
    assert error in found["error"]


def test_the_time_limit_ends_a_call_in_flight(by_model):
    (found,) = by_model(Reply("Never", gate=threading.Event()), "--timeout", 0.5)
    assert (found["status"], found["error"]) == ("failed", "It was stopped at its limit of 0.5 s.")


def test_a_providers_failure_is_no_verdict_and_a_retry_pays_only_for_the_rest(by_model, cli, server):
    script = playing(LOOK, FIX)
    (found,) = by_model(lambda call: Reply("No", 400) if len(server.calls) == 2 else script(call), status=1)
    assert (brief(found)[1:4], len(found["steps"])) == ((None, None, 2), 1)
    assert "no verdict to record" in cli.error("lab", "record", "--output", "x.json")
    assert cli.json("lab", "resume", "--retry")["passed"] == 1
    assert len(server.calls) == 4


def test_the_plan_is_for_whole_conversations(by_model, server):
    plan = by_model("", "--dry-run", "--repeats", 3, "--max-steps", 9)
    assert (plan["calls"], plan["estimatedCostUsd"], server.calls) == (30, 6, [])


def test_repeats_give_pass_at_k_and_pass_hat_k(by_model, cli, server):
    found = by_model(
        lambda call: playing(FIX)(call) if len(server.calls) > 1 else "No.", "--repeats", 3, "--workers", 1
    )
    assert [each["passed"] for each in found] == [False, True, True]
    rates = {key: {each["k"]: round(each["value"], 3) for each in found[0][key]} for key in ("passAtK", "passHatK")}
    assert rates == {"passAtK": {1: 0.667, 3: 1}, "passHatK": {1: 0.667, 3: 0}}
    assert "PASS^3" in cli("lab", "show").out


def test_pass_hat_k_is_the_chance_that_no_sample_fails():
    assert pass_hat(4, 3, 2) == 0.5
    for n, passed, k in ((m, c, j) for m in range(1, 9) for c in range(m + 1) for j in range(1, m + 1)):
        assert pass_hat(n, passed, k) == pytest.approx(1 - pass_at(n, n - passed, k))


def test_a_trial_is_recorded_raw_in_a_copy(by_model, cli, tmp_path):
    case, copy = (
        write_case(tmp_path, mine=[1], reference_solution=[], haiku_trajectory=[{"old": 1}]),
        tmp_path / "copy.json",
    )
    before, long = case.read_text(), ("Bash", {"command": "printf ' é%.0s' $(seq 400)"})
    camel = {"filePath": "/workspace/config/db.yaml", "oldString": "5000", "newString": "47000 # src/workspace"}
    by_model(playing(long, ("Edit", camel)))
    assert "exists" in cli.error("lab", "record", "--output", case)
    cli.json("lab", "record", "--output", copy, "--as-solution")
    saved = json.loads(copy.read_text())
    assert saved["haiku_trajectory"][0] == {"step": 1, "tool": "Bash", "input": long[1], "output": " é" * 250}
    assert saved["reference_solution"][1]["input"]["new_string"] == "47000 # src/workspace"
    assert saved["haiku_evaluation"].pop("duration_sec") > 0
    assert saved["haiku_evaluation"] == {
        "passed": True,
        "haiku_steps": 2,
        "passed_checks": 2,
        "total_checks": 2,
        "model": "openai/coder",
    }
    assert (saved["mine"], case.read_text(), cli.json("lab", "check", copy)[0]["sound"]) == ([1], before, True)


def test_only_a_real_attempt_is_recorded_and_only_a_pass_is_a_solution(by_model, cli, case, tmp_path):
    cli.json("lab", "case", case, "--replay")
    assert "Only an attempt by a model" in cli.error("lab", "record", "--output", tmp_path / "x.json")
    by_model(playing(LOOK))
    assert "Only a trial that passed" in cli.error("lab", "record", "--output", tmp_path / "x.json", "--as-solution")
    assert not (tmp_path / "x.json").exists()


AGENT = """
import os, pathlib, sys, time
path = pathlib.Path("config/db.yaml")
path.write_text(path.read_text().replace("5000", "47000"))
log = pathlib.Path(sys.argv[1]).read_text()
folder = pathlib.Path(os.path.expandvars(sys.argv[2]))
folder.mkdir(parents=True, exist_ok=True)
(folder / "own.jsonl").write_text(log.replace("/home/dev/shop", os.getcwd()))
if "HOME" in sys.argv[2]:
    (folder / "other.jsonl").write_text(log.replace("s1", "s2") * 2)
exec(sys.argv[3])
"""


@pytest.fixture
def agent(tmp_path):
    log = ClaudeLog()
    log.user("Orders time out.")
    log.tool("MultiEdit", file_path="/home/dev/shop/config/db.yaml", edits=[FIX[1]])
    (tmp_path / "log.txt").write_text(log.text)
    (tmp_path / "agent.py").write_text(AGENT)
    words = [sys.executable, str(tmp_path / "agent.py"), str(tmp_path / "log.txt")]
    return lambda folder="$HOME/.claude/projects/x", then="": shlex.join([*words, folder, then])


@pytest.mark.parametrize("folder", ["$HOME/.claude/projects/x", "$CODEAGENT_EVAL_LOGS"])
def test_an_agents_own_log_is_its_trajectory(cli, tmp_path, agent, folder):
    required = [{"tool": "Edit", "params": {"file_path": "config/db.yaml", "new_string": "47000"}}]
    case = write_case(tmp_path, graders=graders(required=required))
    (found,) = cli.json("lab", "case", case, "--agent", agent(folder), "--yes")
    assert (found["passed"], found["steps"][0]["tool"], found["tokens"]["input"], found["warnings"]) == (
        True,
        "MultiEdit",
        10,
        [],
    )
    assert found["costUsd"] > 0
    assert found["sessionId"] in {each["id"] for each in cli.json("sessions", "--lab")}


@pytest.mark.parametrize(
    ("then", "status", "error"),
    [
        ("sys.exit('Log in first')", "error", "The agent exited with code 1. Log in first"),
        ("time.sleep(99)", "failed", "limit of 3 s"),
    ],
)
def test_an_agent_that_ends_badly_keeps_its_trajectory(cli, case, agent, then, status, error):
    (found,) = json.loads(cli("lab", "case", case, "--agent", agent(then=then), "-y", "--timeout", 3, "--json").out)
    assert (found["status"], found["passed"], found["passedChecks"], len(found["steps"])) == (status, False, 2, 1)
    assert error in found["error"]


def test_an_agent_is_not_started_without_a_yes(cli, case, tmp_path, monkeypatch):
    command = f"touch {tmp_path / 'started'}"
    for typed, status in (("", 1), ("n\n", 1), ("y\n", 0)):
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        outcome = cli("lab", "case", case, "--agent", command)
        assert (outcome.status, (tmp_path / "started").exists()) == (status, not status)
        assert "your login, your environment and your network" in outcome.err
    assert "No log of the agent was found" in outcome.out


@pytest.mark.parametrize("command", ["cat", "printf %s {prompt}", 'printf %s "{prompt}"', "printf %s '{prompt}'"])
def test_the_request_reaches_an_agent_as_text(cli, tmp_path, command):
    request = 'It\'s "$(touch ran)"; `touch ran` * {prompt}\nand 中文'
    checks = check("file_content_contains", path="asked", keyword=request), check("file_not_exists", path="ran")
    case = write_case(tmp_path, task={"desc": request}, graders=graders(*checks))
    assert cli.json("lab", "case", case, "--agent", f"{command} > asked", "-y")[0]["passed"]


def test_an_agent_can_end_the_cases_processes_but_cannot_read_the_case(cli, tmp_path, backend):
    if backend.name != "bubblewrap":
        pytest.skip("only bubblewrap hides the case")
    gone = check("bash_process_not_running", pid_file="w.pid") | {"description": "ONLY-IN-THE-GRADERS"}
    case = write_case(tmp_path, init_commands=[{"command": "sleep 300 & echo $! > w.pid"}], graders=graders(gone))
    command = f"kill $(cat w.pid); grep -rsl ONLY-IN-THE-GRADE[R]S {tmp_path} $HOME > seen; true"
    found = {
        each: cli.json("lab", "case", case, "--agent", command, "-y", "--sandbox", each)[0]
        for each in ("auto", "unconfined")
    }
    assert all(each["passed"] for each in found.values())
    assert found["auto"]["changes"][0]["diff"] == ""
    assert all(each in found["unconfined"]["changes"][0]["diff"] for each in ("case.json", "library.db"))


def test_a_secret_in_an_agents_command_is_refused(cli, case):
    assert "holds a secret" in cli.error("lab", "case", case, "--agent", f"OPENAI_API_KEY=sk-{'a1B2' * 10} codex")


def test_all_that_a_case_would_run_is_shown_first(cli, tmp_path, monkeypatch):
    hiding = "echo one\r\x1b[2Kecho  two \u202e# \u200b\x9b\n" + "x" * 3000
    either = {"check": "any_of", "params": {"checks": [check("bash_exit_code", command="sh tools/try.sh")]}}
    files = {"tools/try.sh": "python3 -m deep", "deep.py": "print(7)", "idle.py": "pass", ".git/config": "[core]"}
    case = write_case(
        tmp_path,
        environment=[{"path": path, "content": text} for path, text in files.items()],
        init_commands=[{"command": f"touch {tmp_path}/ran"}, {"command": hiding}],
        graders=graders(
            check("bash_check", command="cat a", expected="b"),
            either,
            check("custom_script", script_content="if 1:\n    pass"),
            check("git_commit_message", pattern="x"),
        ),
    )
    order = "lab", "case", case, "--agent", "true"
    commands = [each["command"] for each in cli.json(*order, "--dry-run")["caseCommands"]]
    checks = ["cat a", "sh tools/try.sh", "if 1:\n    pass", "git log -1 --format=%B"]
    assert commands == [f"touch {tmp_path}/ran", hiding, *checks, "python3 -m deep", "print(7)", "[core]"]
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\n"))
    for shown in (cli(*order, "--dry-run").out, cli(*order).err):
        assert "  | echo one<U+000D><U+001B>[2Kecho  two <U+202E># <U+200B><U+009B>\n" in shown
        assert all(f"  | {line}\n" in shown for each in [*checks, "x" * 3000] for line in each.split("\n"))
    assert not (tmp_path / "ran").exists()
