"""An estimate, and a sum that lacks some requests, are marked by every command that shows a cost."""

import pytest

from tests.support.claude_log import ClaudeLog, usage


@pytest.fixture(autouse=True)
def logs(projects):
    def log(name, model):
        return ClaudeLog(name).user("Explain it").reply("Done", model=model, tokens=usage(100_000, 10_000))

    log("guess", "claude-opus-4-99").write(projects / "p")
    log("part", "claude-opus-4-7").reply("And", model="in-house-7b", tokens=usage(100, 10)).write(projects / "p")


def test_the_json_has_the_known_part_and_the_flags(cli):
    keys = ("knownCostUsd", "costIsEstimate", "costEstimates", "unpricedModels")
    estimate = {"model": "claude-opus-4-99", "basis": "similar_model", "pricedAs": "claude-opus-4-8"}
    expected = {"guess": [0.75, 0.75, True, [estimate], []], "part": [None, 0.75, False, [], ["in-house-7b"]]}
    for name, figures in expected.items():
        analysed, statistics = cli.json("analyze", name), cli.json("evaluate", name, "--tier", "rules")["statistics"]
        for found in (analysed["session"], analysed["metrics"]["tokens"]):
            assert [found[key] for key in ("costUsd", *keys)] == figures
        assert [statistics[key] for key in ("totalCost", *keys)] == figures
    totals = cli.json("usage")["totals"]
    assert [totals[key] for key in ("costUsd", "costIsEstimate", "estimatedCostUsd")] == [1.5, True, 0.75]
    assert any(each["costIsEstimate"] for each in cli.json("trace", "guess")["spans"])
    samples = {each["name"]: each["value"] for each in cli.json("metrics")}
    assert samples["agent_estimated_cost_dollars_total"] == 0.75


@pytest.mark.parametrize(
    ("name", "figure", "reason"), [("guess", "~$0.75", "opus-4-8"), ("part", "$0.75+", "in-house")]
)
def test_tables_and_reports_mark_the_figure_and_give_the_reason(cli, name, figure, reason):
    result = cli.json("evaluate", name, "--tier", "rules")["id"]
    reports = [cli("export", result, "--format", each).out.replace("\\", "") for each in ("md", "html")]
    for text in (cli("analyze", name).out, *reports):
        assert figure in text
        assert reason in text
        assert "flat" not in text
    assert figure in cli("sessions").out
    assert figure in cli("diff", "guess", "part").out


def test_totals_and_traces_are_marked(cli):
    assert "~$1.50+" in cli("usage").out
    assert "~$0.75" in cli("trace", "guess").out
