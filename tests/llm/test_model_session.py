"""Overflow, repairs, second models, the cache and the budgets, on each route."""

import json
import threading

import pytest

from codeagent_eval.core.config.settings import REVIEWER_IDS
from tests.support.claude_log import simple_log
from tests.support.model_server import InTurn, ModelServer, Reply, review, verdict

# The server reports 1,000 tokens in and 100 out, so at this price a call costs $0.10. Its estimate is $1.50 or $2.
DEAR = {"input": 0, "output": 1000}


@pytest.fixture
def other(server):
    made = ModelServer()
    yield made
    made.close()


def second_model(other):
    return {"provider": "local", "model": "spare", "apiBase": other.url}


@pytest.mark.parametrize(
    "full",
    [
        Reply("This model's maximum context length is 4096 tokens", 400),
        Reply("prompt is too long: 210000 tokens > 200000 maximum", 400),
        Reply("Invalid request: Your request exceeded model token limit: 8192", 400),
        Reply('{"taskComp', finish_reason="length", input_tokens=4096 - 100),
    ],
)
def test_an_overflow_shrinks_the_digest(route, projects, full):
    log = simple_log()
    for n in range(60):
        log.tool("Write", "Done", file_path=f"{n}.py", content=f"limit_{n} = {n}\n" * 20)
    log.reply("THE END").write(projects)
    result = route.single(lambda call: full if len(call.data) > 4000 else verdict())
    sizes = [len(call.data) for call in route.server.calls]
    assert (len(sizes), sizes[0] > sizes[1] > 4000 > sizes[2]) == (3, True)
    assert "THE END" in route.server.calls[-1].data
    assert "was shown less" in result["judging"]["notes"][0]


def test_an_overflow_that_no_digest_cures_is_explained(route):
    assert "larger context" in route.failure(Reply("maximum context length is 10 tokens", 400))


def test_a_cut_off_reply_is_asked_once_more_with_more_room(route):
    cut = Reply(json.dumps(verdict())[:50], finish_reason="length")
    assert "cut off twice" in route.failure(cut)
    assert route.single(InTurn(cut, verdict()))["overallScore"] == 70
    first, raised, remembered, raised_again = (call.max_tokens for call in route.server.calls)
    assert first < raised == remembered < raised_again


@pytest.mark.parametrize(("bad", "problem"), [("Looks {good}!", "not JSON"), (verdict((170,) * 5), "<= 100")])
def test_a_bad_answer_gets_one_repair(route, bad, problem):
    assert problem in route.failure(bad)
    assert route.single(InTurn(bad, verdict()))["overallScore"] == 70
    assert len(route.server.calls) == 4
    assert problem in json.dumps(route.server.calls[-1].body["messages"][-1])


def test_a_model_may_think_aloud_first(route):
    reply = f"<think>Perhaps {json.dumps(verdict((1,) * 5))}</think>\n```json\n{json.dumps(verdict())}\n```"
    assert (route.single(reply)["overallScore"], len(route.server.calls)) == (70, 1)


def test_a_second_model_stands_in_and_gets_none_of_the_firsts_key(route, other):
    route.set_up(fallback=second_model(other))
    judging = route.single(Reply(status=503))["judging"]
    assert (judging["models"], len(route.server.calls)) == (["openai/spare"], 6)
    assert "stood in" in judging["notes"][0]
    assert "the-key-itself" not in str(other.calls[0].headers)


def test_each_reviewer_can_have_its_own_model(route, other, cli):
    route.set_up(reviewers={"security_auditor": second_model(other)})
    planned, result = cli.json("evaluate", "--dry-run"), cli.json("evaluate")
    assert [each["host"] for each in planned["destinations"]] == [route.server.host, other.host]
    assert [each["model"] for each in result["reviewers"]] == [route.model, route.model, "openai/spare", route.model]
    assert other.roles() == ["security_auditor"]


def test_answers_are_cached_by_digest_prompt_and_model(route, cli, projects, monkeypatch):
    first, second = route.single(verdict()), route.single(verdict((10,) * 5))
    assert (first["judging"]["cached"], second["overallScore"], len(route.server.calls)) == (0, 70, 1)
    assert [second["judging"][key] for key in ("cached", "calls", "costUsd")] == [1, 0, 0]
    assert route.single(verdict((10,) * 5), "--again")["overallScore"] == 10
    assert route.single(verdict())["overallScore"] == 10
    assert route.single(verdict((20,) * 5), "--model", f"{route.model}-b")["overallScore"] == 20
    simple_log().user("More").reply("Yes").write(projects)
    assert route.single(verdict((30,) * 5))["overallScore"] == 30
    monkeypatch.setattr("codeagent_eval.grading.prompting.language", lambda: "Simplified Chinese")
    assert route.single(verdict((40,) * 5))["overallScore"] == 40
    assert "Write in Simplified Chinese" in route.server.calls[-1].text


def test_only_the_reviewer_that_failed_is_asked_again(route, cli):
    route.server.script_reviewers(review(), InTurn(Reply(status=400), review()), review(), review())
    assert [cli.json("evaluate")["consensus"]["answered"] for _ in range(2)] == [3, 4]
    assert len(route.server.calls) == 5


@pytest.mark.parametrize(
    ("limit", "model", "note"),
    [(3, None, ""), (2.4, None, "83% of its budget"), (1.9, "spare", "So openai/spare is asked")],
)
def test_a_budget_warns_and_then_switches_to_the_cheaper_model(route, other, limit, model, note):
    route.set_up({"perRequestUsd": limit}, {route.model: DEAR}, cheaper=second_model(other))
    judging = route.single(verdict())["judging"]
    assert judging["models"] == [f"openai/{model}" if model else route.model]
    assert [note in each for each in judging["notes"]] == [True] * bool(note)


def test_at_120_percent_nothing_is_sent_and_the_rules_answer(route, cli):
    route.set_up({"perRequestUsd": 5}, {route.model: DEAR})
    assert "120% of its budget" in cli("evaluate", "--dry-run").out
    result = cli.json("evaluate")
    assert (result["tier"], route.server.calls) == ("rules", [])
    assert all("120% of its budget of $5" in each["reason"] for each in result["fallbacks"])


def test_the_days_budget_counts_what_was_really_spent_across_runs(route, cli):
    route.set_up({"perRequestUsd": None, "perDayUsd": 1.8}, {route.model: DEAR})
    assert [route.single(verdict(), "--again")["judging"]["costUsd"] for _ in range(2)] == pytest.approx([0.1, 0.1])
    assert "today's judging to 122%" in cli.error("evaluate", "--tier", "single", "--again", status=1)
    assert route.single(verdict())["judging"]["cached"] == 1


def test_a_bad_key_is_not_tried_with_another_model(route, cli):
    same_key = {"provider": route.name, "model": f"{route.model}-b"}
    route.set_up(reviewers=dict.fromkeys(REVIEWER_IDS, same_key), fallback=same_key | {"model": f"{route.model}-c"})
    route.server.script_reviewers(Reply(status=401))
    assert (cli.json("evaluate")["tier"], len(route.server.calls)) == ("rules", 4)


def test_an_answer_that_mentions_a_secret_is_cached_without_it(route):
    said = verdict(summary="It ran deploy --token abc123.")
    first, second = route.single(said), route.single(said)
    assert (second["judging"]["cached"], "abc123" in first["aiSummary"] + second["aiSummary"]) == (1, False)


def test_tries_that_time_out_count_against_the_budget(route):
    route.set_up({"perRequestUsd": 4}, {route.model: DEAR}, timeoutSeconds=1)
    assert "of its budget of $4" in route.failure(Reply(gate=threading.Event()))
    assert 0 < sum(call.max_tokens for call in route.server.calls) / 1000 <= 6


def test_a_hosted_model_with_no_price_is_not_taken_for_cheaper(route, other, monkeypatch):
    monkeypatch.setattr("codeagent_eval.llm.pricing.is_loopback", lambda _: False)
    route.set_up({"perRequestUsd": 1}, {route.model: DEAR}, cheaper=second_model(other))
    assert ("200% of its budget" in route.failure(verdict()), other.calls) == (True, [])
