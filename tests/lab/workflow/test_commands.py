"""`lab workflow`, with the baseline player and with scripted models."""

import csv
import io
import json
import math
import subprocess

import pytest

from codeagent_eval.core.base.confidence import wilson
from tests.support.environment import scratch_environment
from tests.support.lab import PRICED
from tests.support.model_server import Reply
from tests.support.workflow import DONE, answers, call, obey, plan_in, tool, write_tools

BASELINE = ("lab", "workflow", "--baseline")
VARYING = ("id", "createdAt", "durationMs", "sessionId")


def steady(report):
    return {key: list(map(steady, it)) if key == "trials" else it for key, it in report.items() if key not in VARYING}


@pytest.fixture
def order(server):
    return ("lab", "workflow", "--model", "openai/coder", "--api-base", server.url)


def test_the_baseline_agrees_with_the_exact_chance_and_falls_with_reliability(cli):
    report = cli.json(*BASELINE, "--reliability", "0.9,0.7", "--reliability", "50%", "--tests", 400, "--seed", 7)
    cells = list(report["models"][0]["byReliability"].values())
    for each in cells:
        exact = each["baselineChance"]
        assert abs(each["fullSuccessRate"] - exact) < 3 * math.sqrt(exact * (1 - exact) / each["tests"])
        assert exact < each["bestChance"] < exact + 0.06
    assert cells[0]["fullSuccessRate"] > cells[1]["fullSuccessRate"] > cells[2]["fullSuccessRate"]
    assert report["fullSuccess"] + report["partialSuccess"] + report["failure"] == report["tests"] == 1200
    assert report["successRate"] == (report["fullSuccess"] + report["partialSuccess"]) / 1200
    assert report["weightedScore"] == (report["fullSuccess"] + report["partialSuccess"] / 2) / 1200
    assert (report["tasks"], report["intervals"]["successRate"]) == (400, list(wilson(report["successRate"], 400)))


def test_the_exact_chance_holds_under_every_prompt_and_flaw(cli):
    found = cli.json(*BASELINE, "--prompt", "all", "--flaw", "all", "--severity", "light", "--tests", 100)["models"][0]
    for each in (*found["byFlaw"].values(), found["byPrompt"]["cot"]):
        exact = each["baselineChance"]
        assert abs(each["fullSuccessRate"] - exact) <= 3 * math.sqrt(exact * (1 - exact) / 100)
    for rate in ("fullSuccessRate", "weightedScore"):
        assert found["byFlaw"]["missing_step"][rate] < found["byPrompt"]["optimal"][rate]


def test_the_same_seed_gives_identical_results_in_another_process(cli, tmp_path):
    flags = [*BASELINE, "--prompt", "all", "--tests", "14", "--seed", "5"]
    cli.json(*flags)
    environment = scratch_environment(tmp_path) | {"PYTHONHASHSEED": "1"}
    subprocess.run([*cli.command, *flags], env=environment, check=True, capture_output=True)
    other = subprocess.run([*cli.command, "lab", "show", "--json"], env=environment, check=True, capture_output=True)
    first = steady(cli.json("lab", "show"))
    assert first == steady(json.loads(other.stdout))
    cli.json(*flags, "--seed", 6)
    assert first["trials"][0]["calls"] != cli.json("lab", "show")["trials"][0]["calls"]


def test_a_flawed_test_is_always_filed_as_flawed(cli):
    found = cli.json(*BASELINE, "--prompt", "baseline", "--flaw", "Missing-Step", "--tests", 5)["models"][0]
    assert (found["tests"], list(found["byPrompt"]), list(found["byFlaw"])) == (5, ["flawed"], ["missing_step"])
    found = cli.json(*BASELINE, "--prompt", "flawed", "--tests", 14)["models"][0]
    assert [each["tests"] for each in found["byFlaw"].values()] == [2] * 7


def test_a_model_that_obeys_has_the_baselines_luck_whatever_help_it_needs(cli, server, order):
    flags = ("--tests", 5, "--reliability", 0.6)
    cli.json(*BASELINE, *flags)
    expected = cli.json("lab", "show")["trials"]
    server.script["other"] = lambda it: (
        "Let me think." if len(answers(it)) in (0, 2) else f"<think>{DONE}</think>{obey(it)}"
    )
    report = cli.json(*order, *flags)
    for found, same in zip(cli.json("lab", "show")["trials"], expected, strict=True):
        assert (found["calls"], found["successLevel"], found["formatErrorCount"]) == (
            same["calls"],
            same["successLevel"],
            2,
        )
    assert (report["assistanceRate"], report["meanAssistedTurns"], report["assistedTests"]) == (1, 2, 5)
    assert report["assistedSuccessRate"] == report["successRate"]


def native(request):
    name, _, arguments = obey(request).removeprefix("<tool_call>").removesuffix("</tool_call>").partition(" ")
    return DONE if name == DONE else Reply("", tool_calls=[(name, arguments)])


@pytest.mark.parametrize(
    ("script", "reliability", "level", "error_class"),
    [
        (obey, 1, "full_success", None),
        (native, 1, "full_success", None),
        ("I would be glad to help with that task.", 1, "failure", "tool_call_format_errors"),
        (
            lambda it: obey(it, lambda plan: [plan[0], "utility_cache {}"]),
            1,
            "partial_success",
            "tool_selection_errors",
        ),
        (lambda it: call(plan_in(it)[0].split()[0]), 1, "failure", "parameter_config_errors"),
        (
            lambda it: obey(it, lambda plan: [plan[1], plan[0], *plan[2:]]),
            1,
            "partial_success",
            "sequence_order_errors",
        ),
        (lambda it: call(plan_in(it)[2]), 0, "failure", "dependency_errors"),
        (obey, 0, "failure", "timeout_errors"),
        ("<tool_search>anything</tool_search>", 1, "failure", "max_turns_errors"),
    ],
)
def test_scripted_models_reach_each_outcome_and_error_class(
    cli, server, order, script, reliability, level, error_class
):
    server.script["other"] = script
    report = cli.json(*order, "--tests", 1, "--task-type", "api_integration", "--reliability", reliability)
    test = cli.json("lab", "show", "--trial", 1)
    assert (test["successLevel"], test["errorClass"], len(server.calls) <= 10) == (level, error_class, True)
    assert [name for name, n in report["errorClasses"].items() if n] == [error_class] * bool(error_class)


def test_provider_errors_use_no_turn_and_are_no_workflow_error(cli, server, order):
    def throttled(request):
        return Reply(status=429, headers={"Retry-After": "0"}) if len(server.calls) % 2 else obey(request)

    cli.json(*BASELINE, "--tests", 1)
    expected = cli.json("lab", "show", "--trial", 1)
    server.script["other"] = throttled
    report, test = cli.json(*order, "--tests", 1), cli.json("lab", "show", "--trial", 1)
    assert all(test[each] == expected[each] for each in ("turns", "calls", "errorClass", "finalScore"))
    assert report["apiIssueCount"] == len(test["apiIssues"]) == test["turns"]


def test_a_test_that_the_provider_ends_is_in_no_figure_and_goes_on_where_it_stopped(cli, server, order):
    server.script["other"] = lambda it: Reply("No.", status=400) if answers(it) else obey(it)
    outcome = cli(*order, "--tests", 1, "--json")
    report = json.loads(outcome.out)
    assert (outcome.status, report["tests"], report["errors"], report["apiIssueCount"]) == (1, 0, 1, 1)
    assert (report["successRate"], sum(report["errorClasses"].values())) == (None, 0)
    assert "is in no figure" in cli("lab", "workflow-stats").out
    server.script["other"], server.calls[:] = obey, []
    (test,) = cli.json("lab", "resume", "--retry")["trials"]
    assert (test["successLevel"], len(server.calls)) == ("full_success", test["turns"] - 1)


def test_statistics_accumulate_count_a_test_once_and_top_up(cli):
    def counts(axis="byFlaw"):
        return {key: it["tests"] for key, it in cli.json("lab", "workflow-stats")[0][axis].items()}

    cli.json(*BASELINE, "--flaw", "tool_misuse", "--tests", 5)
    assert "5 tests were played before" in cli(*BASELINE, "--flaw", "tool_misuse", "--tests", 5).err
    other_seed = cli.json(*BASELINE, "--flaw", "tool_misuse", "--tests", 3, "--seed", 1)["id"]
    assert counts() == {"tool_misuse": 8}
    top_up = (*BASELINE, "--flaw", "tool_misuse,missing_step", "--tests", 10, "--top-up")
    assert (cli.json(*top_up)["tests"], counts()) == (12, {"tool_misuse": 10, "missing_step": 10})
    assert set(counts("byTaskType").values()) == {4}
    assert (cli.json(*top_up)["tests"], len(cli.json("lab", "runs"))) == (0, 4)
    cli.json("lab", "delete", other_seed)
    assert counts() == {"tool_misuse": 7, "missing_step": 10}


def test_a_cell_of_one_task_type_is_not_full(cli):
    cli.json(*BASELINE, "--tests", 10, "--task-type", "simple_task")
    found = cli.json(*BASELINE, "--tests", 10, "--top-up")["models"][0]["byTaskType"]
    assert ("simple_task" in found, [each["tests"] for each in found.values()]) == (False, [2] * 4)


def test_a_tool_may_share_its_name_with_a_tag(cli, tmp_path):
    path = write_tools(tmp_path, [tool("tool_search"), tool("tool_info")])
    assert cli.json(*BASELINE, "--tools", path, "--tests", 5)["fullSuccess"] == 5


def test_other_tools_or_turns_are_kept_apart_and_a_run_outlives_its_file(cli, tmp_path):
    path = write_tools(tmp_path, [tool(name) for name in ("get_a", "put_b", "mix_c", "mix_d")], name="=mine")
    for flags in ((), ("--turns", 4), ("--tools", path)):
        cli.json(*BASELINE, "--tests", 10, *flags)
    path.unlink()
    found = cli.json("lab", "workflow-stats")
    assert [(it["world"]["tools"], it["world"]["turns"], it["tests"]) for it in found] == [
        (30, 10, 10),
        (30, 4, 10),
        (4, 10, 10),
    ]
    assert [each["toolCoverage"] for each in found[::2]] == [found[0]["toolsUsed"] / 30, 1]
    assert found[0]["toolCoverage"] == pytest.approx(found[0]["intervals"]["toolCoverage"][0], abs=1e-6)
    assert "get_a" in cli("lab", "show", "--trial", 1).out
    cli.json("lab", "workflow-stats", "--output", tmp_path / "out.csv")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))
    last = [each for each in rows if each["by"] == "overall"][-1]
    assert (last["tools"], float(last["successRateLow"])) == ("'=mine", found[2]["intervals"]["successRate"][0])


def test_a_run_is_exported_compared_gated_and_traced(cli):
    sound = cli.json(*BASELINE, "--tests", 5)["id"]
    assert (
        "full success is 0%, under 50%"
        in cli(*BASELINE, "--tests", 5, "--flaw", "parameter_error", "--fail-under", 50).err
    )
    rows = list(csv.DictReader(io.StringIO(cli("lab", "export").out.lstrip("\ufeff"))))
    assert {(each["prompt"], each["errorClass"]) for each in rows} == {("flawed", "parameter_config_errors")}
    names = [each["name"] for each in cli.json("trace", rows[0]["sessionId"])["spans"] if each["kind"] == "tool"]
    assert names[:-1] == [each["tool"] for each in cli.json("lab", "show", "--trial", 1)["calls"]]
    assert cli.json("lab", "compare", sound, cli.json(*BASELINE, "--tests", 5)["id"])["unchanged"] == 5


def test_a_dry_run_sends_nothing_and_the_cost_stays_under_its_estimate(cli, server, order, write_settings):
    write_settings(prices={name: {"input": 1, "output": 1} for name in PRICED})
    server.script["other"] = obey
    plan = cli.json(*order, "--tests", 2, "--dry-run")
    assert (server.calls, plan["calls"], cli.json("lab", "runs")) == ([], 38, [])
    assert 0 < cli.json(*order, "--tests", 2)["costUsd"] < plan["estimatedCostUsd"]
    assert plan["requests"][0]["messages"] in [each.body["messages"] for each in server.calls]


def test_the_bundled_tools_can_be_copied_and_are_then_the_same_world(cli, tmp_path):
    path = tmp_path / "mine.json"
    cli.json("lab", "workflow-tools", "--output", path)
    assert "exists" in cli.error("lab", "workflow-tools", "--output", path)
    assert cli.json("lab", "workflow-tools", path) == cli.json("lab", "workflow-tools")
    assert cli.json(*BASELINE, "--tests", 1, "--tools", path)["world"] == cli.json(*BASELINE, "--tests", 1)["world"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--model", "openai/x"), "Give one of --baseline and --model"),
        (("--reliability", "1.5"), "is not a valid reliability"),
        (("--reliability", "nan"), "is not a valid reliability"),
        (("--reliability", "0,8"), "with a point"),
        (("--flaw", "missing"), "is not one of sequence_disorder"),
        (("--severity", "light"), "needs a flaw"),
        (("--tests", 0), "--tests"),
        (("--tests", 100_000, "--flaw", "all"), "700,000 trials"),
        (("--tools", "nowhere.json"), "does not exist"),
    ],
)
def test_a_bad_order_names_the_cause_and_stores_nothing(cli, flags, cause):
    assert cause in cli.error(*BASELINE, *flags)
    assert cli.json("lab", "runs") == []
