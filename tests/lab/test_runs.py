"""Whole runs, from the command line: real sandbox, real queue, and litellm against a loopback server."""

import csv
import io
import json
import subprocess
import threading
from collections import Counter

import pytest

from codeagent_eval.lab.sandbox.interface import SandboxError
from codeagent_eval.lab.sandbox.pool import Sandboxes
from tests.support.lab import PRICED, asked, solve, write_answers, write_suite
from tests.support.model_server import InTurn, Reply
from tests.support.waiting import wait_for

pytestmark = pytest.mark.usefixtures("backend")
JUDGE = {
    "type": "PROMPT",
    "name": "Judge",
    "template": "{{test_case_input}}|{{model_response}}|{{code_execution_result}}",
}
TESTS = {"type": "CODE", "name": "Tests"}


@pytest.fixture
def suite(tmp_path):
    return write_suite(tmp_path)


@pytest.fixture
def model(server):
    server.script["other"] = solve
    return ["--model", "openai/coder", "--api-base", server.url, "--yes"]


def statuses(report):
    return [each["status"] for each in report["trials"]]


def test_a_file_of_answers_is_scored(cli, suite, tmp_path):
    report = cli.json("lab", "code", suite, "--answers", write_answers(tmp_path, "mine", True, False, True))
    assert (report["total"], report["passed"], report["passAt1"]) == (3, 2, pytest.approx(2 / 3))
    assert [(each["taskId"], each["passed"], each["sessionId"]) for each in report["trials"]] == [
        ("p1", True, None),
        ("p2", False, None),
        ("p3", True, None),
    ]
    assert cli.json("lab", "show", report["id"][:6]) == report
    shown = cli("lab", "show", "--trial", 2).out
    assert all(each in shown for each in ("return -2", "Expected", "Runs 50/50 · Tests 0/50"))


@pytest.mark.parametrize(("bar", "status"), [("66", 0), ("0.66", 0), ("67%", 1), ("1", 1), ("100", 1)])
def test_fail_under(cli, suite, tmp_path, bar, status):
    answers = write_answers(tmp_path, "mine", True, False, True)
    outcome = cli("lab", "code", suite, "--answers", answers, "--fail-under", bar, "--json")
    assert (outcome.status, json.loads(outcome.out)["passed"]) == (status, 2)


def test_problems_with_no_answer_cannot_pass_the_bar(cli, suite, tmp_path):
    outcome = cli("lab", "code", suite, "--answers", write_answers(tmp_path, "mine", True), "--fail-under", 90)
    assert outcome.status != 0
    assert "no answer" in outcome.err


def test_with_no_sandbox_it_refuses_unless_told(cli, suite, tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    order = ("lab", "code", suite, "--answers", write_answers(tmp_path, "mine", True, True, True))
    refused = cli(*order)
    assert (refused.status != 0, "Install bubblewrap" in refused.err, cli.json("lab", "runs")) == (True, True, [])
    report = cli.json(*order, "--sandbox", "unconfined")
    assert (report["passed"], report["sandbox"]) == (3, "unconfined")


def test_a_run_is_models_by_problems_by_repeats(cli, suite, server, model):
    seen = Counter()

    def every_other(call):
        seen[key := (call.body["model"], asked(call))] += 1
        return solve(call, [asked(call)] if key[0] == "weak" and seen[key] % 2 else [])

    server.script["other"] = every_other
    report = cli.json("lab", "code", suite, *model, "--model", "openai/weak", "--repeats", 2, "--workers", 1)
    rates = [[(each["k"], each["value"]) for each in it["passAtK"]] for it in report["models"]]
    assert (report["total"], set(seen.values()), rates) == (12, {2}, [[(1, 1), (2, 1)], [(1, 0.5), (2, 1)]])
    assert {call.body["temperature"] for call in server.calls} == {0.8}


def test_trials_run_side_by_side(cli, suite, server, model):
    all_in = threading.Barrier(3)
    server.script["other"] = lambda call: Reply(solve(call), gate=all_in)
    assert cli.json("lab", "code", suite, *model, "--workers", 3)["passed"] == 3
    assert not all_in.broken


def test_a_dry_run_estimates_the_cost_and_sends_nothing(cli, suite, server, model, write_settings):
    write_settings(prices=PRICED)
    plan = cli.json("lab", "code", suite, *model[:-1], "--dry-run", "--max-tokens", 1000)
    assert (plan["calls"], 3 <= plan["estimatedCostUsd"] < 4) == (3, True)
    assert "for one request" in cli.json("lab", "code", suite, *model, "--dry-run")["budgetWarning"]
    assert (server.calls, cli.json("lab", "runs")) == ([], [])


def test_a_providers_failure_is_an_error_in_no_average_and_can_be_retried(cli, suite, server, model):
    server.script["other"] = lambda call: Reply("no", status=400) if asked(call) == 2 else solve(call, [3])
    report = json.loads(cli("lab", "code", suite, *model, "--json").out)
    assert (statuses(report), report["passAt1"], report["errors"]) == (["passed", "error", "failed"], 0.5, 1)
    server.script["other"], server.calls[:] = solve, []
    report = cli.json("lab", "resume", "--retry", "--yes")
    assert (statuses(report), list(map(asked, server.calls))) == (["passed", "passed", "failed"], [2])


def test_a_sandboxs_failure_is_one_too_and_its_retry_does_not_pay_again(cli, suite, server, model, monkeypatch):
    def broken(*_):
        raise SandboxError("It broke.")

    with monkeypatch.context() as patch:
        patch.setattr(Sandboxes, "lease", broken)
        outcome = cli("lab", "code", suite, *model, "--json", "--fail-under", 1)
    report = json.loads(outcome.out)
    assert (outcome.status != 0, report["passAt1"], report["trials"][0]["error"]) == (True, None, "It broke.")
    assert (cli.json("lab", "resume", "--retry")["passed"], len(server.calls)) == (3, 3)


def test_the_cap_pauses_the_run_before_it_is_passed(cli, tmp_path, server, model, write_settings):
    write_settings(prices=PRICED, judgeBudgets={"perDayUsd": 1000})
    server.script["other"] = lambda call: Reply(solve(call), input_tokens=20)
    outcome = cli("lab", "code", write_suite(tmp_path, 8), *model, "--max-tokens", 100, "--max-cost", 0.6, "--json")
    report = cli.json("lab", "show")
    assert (outcome.status != 0, report["state"], report["errors"]) == (True, "paused", 0)
    assert 0 < report["done"] == len(server.calls) < 8
    assert report["costUsd"] == pytest.approx(0.12 * report["done"])
    assert report["costUsd"] <= 0.6
    report = cli.json("lab", "resume", "--max-cost", 5, "--yes")
    assert (report["passed"], len(server.calls), report["costUsd"]) == (8, 8, pytest.approx(0.96))


def test_after_a_kill_no_trial_is_lost_or_counted_twice(cli, tmp_path, server, model):
    suite, held = write_suite(tmp_path, 10), threading.Event()
    server.script["other"] = lambda call: Reply(solve(call), gate=held if asked(call) > 4 else None)
    order = ["lab", "code", str(suite), *model, "--workers", "2"]
    with subprocess.Popen([*cli.command, *order], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as player:
        wait_for(lambda: len(server.calls) == 6)
        assert cli.json("lab", "runs")[0]["state"] == "running"
        player.kill()
    held.set()
    (killed,) = cli.json("lab", "runs")
    assert (killed["state"], killed["done"]) == ("paused", 4)
    report = cli.json(*order)
    assert (report["id"], report["passed"]) == (killed["id"], 10)
    assert [each["taskId"] for each in report["trials"]] == [f"p{n}" for n in range(1, 11)]
    assert Counter(map(asked, server.calls)) == {n: 2 if n in (5, 6) else 1 for n in range(1, 11)}


def test_a_run_can_be_cancelled_from_elsewhere(cli, tmp_path, server, model):
    held = threading.Event()
    server.script["other"] = lambda call: Reply(solve(call), gate=held if asked(call) > 1 else None)
    order = [*cli.command, "lab", "code", str(write_suite(tmp_path, 6)), *model, "--workers", "1"]
    with subprocess.Popen(order, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as player:
        wait_for(lambda: len(server.calls) == 2)
        assert cli("lab", "cancel").status == 0
    report = cli.json("lab", "show")
    assert (player.returncode != 0, report["state"], report["trials"][0]["passed"]) == (True, "cancelled", True)
    assert len(server.calls) == 2


def test_a_run_deleted_under_its_player_leaves_no_session(cli, tmp_path, server, model):
    held = threading.Event()
    server.script["other"] = lambda call: Reply(solve(call), gate=held)
    order = [*cli.command, "lab", "code", str(write_suite(tmp_path)), *model]
    with subprocess.Popen(order, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        wait_for(lambda: len(server.calls) == 3)
        cli.json("lab", "delete", cli.json("lab", "cancel")["id"])
        held.set()
    assert cli.json("sessions", "--lab") == []


def test_a_trial_is_a_session_outside_the_everyday_list(cli, suite, server, model):
    server.script["other"] = lambda call: Reply("no", status=400) if asked(call) == 3 else solve(call, [2])
    trials = json.loads(cli("lab", "code", suite, *model, "--json").out)["trials"]
    listed = {each["id"]: each for each in cli.json("sessions", "--lab")}
    assert (listed.keys(), cli.sessions()) == ({each["sessionId"] for each in trials}, {})
    outcomes = [cli.json("evaluate", each["sessionId"], "--lab", "--tier", "rules")["outcome"] for each in trials]
    assert [each and each["status"] for each in outcomes] == ["verified", "failing", None]
    assert not any(each["midTurn"] for each in listed.values())
    assert cli("lab", "delete", cli.json("lab", "runs")[0]["id"]).status == 0
    assert (cli.json("sessions", "--lab"), cli.json("lab", "runs")) == ([], [])


def test_a_judge_sees_the_problem_the_answer_and_what_happened(cli, tmp_path, judge):
    suite, answers = write_suite(tmp_path, 1, evaluators=[JUDGE | {"weight": 3}, TESTS]), tmp_path / "mine.json"
    answers.write_text(json.dumps({"p1": "print(6 * 7)  # {{reference_answer}}\ndef plus(x): return x + 1"}))
    judge.script["other"] = {"reasoning": "Fine.", "score": 60}
    (trial,) = cli.json("lab", "code", suite, "--answers", answers, "--yes")["trials"]
    assert (trial["passed"], trial["score"], trial["scores"][1]["justification"]) == (True, 70, "Fine.")
    assert all(each in judge.calls[0].data for each in ("Add 1 to x.", "# {{reference_answer}}", '"stdout": "42'))


@pytest.mark.parametrize("reply", ["I would say 80 out of 100.", {"reasoning": "Great.", "score": 400}])
def test_a_verdict_that_cannot_be_read_is_unscored_and_can_be_asked_for_again(cli, tmp_path, judge, reply):
    judge.script["other"] = InTurn(reply)
    order = (
        "lab",
        "code",
        write_suite(tmp_path, 1, evaluators=[JUDGE]),
        "--answers",
        write_answers(tmp_path, "a", True),
    )
    report = cli.json(*order, "--yes")
    assert (statuses(report), report["score"]) == (["unscored"], None)
    judge.script["other"] = {"reasoning": "Poor.", "score": 10}
    assert statuses(cli.json("lab", "resume", "--retry", "--yes")) == ["failed"]


def test_saved_evaluators_serve_any_suite_with_a_weight(cli, suite, tmp_path):
    path = tmp_path / "style.json"
    path.write_text(json.dumps({"type": "regex", "name": "Documented", "config": {"patterns": ['"""']}}))
    assert cli("lab", "evaluators", "--save", path).status == 0
    path.unlink()
    answers = write_answers(tmp_path, "mine", True, True, True)
    report = cli.json("lab", "code", suite, "--answers", answers, "--evaluator", "documented=3")
    assert (report["passed"], report["score"]) == (3, 25)
    assert cli("lab", "evaluators", "--delete", "Documented").status == 0
    assert (cli.json("lab", "evaluators"), cli.json("lab", "show")["score"]) == ([], 25)


def test_two_runs_are_compared_by_problem(cli, tmp_path):
    suite = write_suite(tmp_path, 4)
    before, after = (
        cli.json("lab", "code", suite, "--answers", write_answers(tmp_path, "a", *right))["id"]
        for right in ((True, False, True), (False, True, True, True))
    )
    changes = {each["taskId"]: each["change"] for each in cli.json("lab", "compare", before, after)["problems"]}
    assert changes == {"p1": "regressed", "p2": "improved", "p3": "unchanged", "p4": "not_compared"}


def test_exports_keep_text_as_text_and_can_be_scored_again(cli, suite, tmp_path):
    answers = write_answers(tmp_path, "=1+1", True, False, True)
    cli.json("lab", "code", suite, "--answers", answers, "--answers", write_answers(tmp_path, "b", False))
    rows = list(csv.DictReader(io.StringIO(cli("lab", "export").out.lstrip("\ufeff"))))
    assert [(each["model"], each["status"]) for each in rows if each["model"] != "b"] == [
        ("'=1+1", it) for it in ("passed", "failed", "passed")
    ]
    assert cli("lab", "export", "--output", tmp_path / "again.jsonl").status == 0
    again = cli.json("lab", "code", suite, "--answers", tmp_path / "again.jsonl")
    assert [(each["name"], each["passed"], each["total"]) for each in again["models"]] == [("=1+1", 2, 3), ("b", 0, 1)]


def test_doctor_reports_the_sandbox(cli, backend):
    assert backend.name in json.dumps(cli.json("doctor")["sandbox"])
