"""Each preset's first call: room to think, refused parameters, true costs, and Test connection."""

import math
import threading
from contextlib import closing

import pytest

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.config.settings import JudgeSettings
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.gateway import timeout_for
from codeagent_eval.llm.keys import KeyStore
from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.providers import PROVIDERS
from codeagent_eval.llm.truncation import fewest_tokens
from codeagent_eval.service import judge_setup
from codeagent_eval.service.app import App
from tests.support.claude_log import simple_log
from tests.support.lab import write_suite
from tests.support.model_server import InTurn, Reply, verdict
from tests.support.provider_behaviour import answer, counted, ollama, refuses, script_all, thinks

HOSTED = [preset.id for preset in PROVIDERS.values() if preset.variable]
FREE_PROMPTS = {"input": 0, "output": 10}


@pytest.fixture
def use(server, projects, write_settings, monkeypatch):
    """Sets up a provider at the scripted server, which is priced and limited as the hosted one is."""
    simple_log().write(projects)
    monkeypatch.setattr("codeagent_eval.llm.pricing.is_loopback", lambda _: False)

    def set_up(provider, script=answer, model=None, judge=None, **settings):
        preset = PROVIDERS[provider]
        if preset.is_local:
            monkeypatch.setattr("codeagent_eval.llm.pricing.is_loopback", lambda _: True)
        else:
            monkeypatch.setenv(preset.variable, "the-key-itself")
        chosen = {"provider": provider, "model": model or preset.model, "apiBase": server.url}
        write_settings(judge=chosen | (judge or {}), **settings)
        script_all(server, script)

    return set_up


def connection_test():
    with closing(App(AppPaths.from_environment())) as app:
        return judge_setup.test_connection(app, app.settings.judge, None, CancelToken())


def effort_of(call):
    thinking = call.parameter("thinkingConfig", "output_config") or {}
    return call.parameter("reasoning_effort") or thinking.get("effort") or thinking.get("thinkingLevel")


@pytest.mark.parametrize("provider", HOSTED)
def test_a_preset_answers_on_its_first_calls_within_the_default_budgets(use, cli, server, provider):
    thinks_first = provider != "openai"
    use(provider, thinks(9000 if thinks_first else 500))
    plan = cli.json("evaluate", "--dry-run")
    result = cli.json("evaluate")
    assert (result["tier"], len(server.calls), plan["budgetWarning"]) == ("panel", 4, None)
    assert {effort_of(call) for call in server.calls} == {"low" if thinks_first else None}
    assert {call.max_tokens for call in server.calls} == {request["maxTokens"] for request in plan["requests"]}
    assert 0 < plan["likelyCostUsd"] < plan["estimatedCostUsd"] > result["judging"]["costUsd"]
    # The usual cost now comes from the replies that the model really gave.
    assert cli.json("evaluate", "--dry-run")["likelyCostUsd"] == pytest.approx(result["judging"]["costUsd"], rel=0.3)


@pytest.mark.parametrize("provider", HOSTED)
def test_no_client_library_repeats_a_call_by_itself(use, cli, server, provider):
    use(provider, Reply("Your balance is spent: insufficient_quota", 429))
    assert "no quota left" in cli.error("evaluate", "--tier", "single", status=1)
    assert len(server.calls) == 1


def test_known_refusals_are_not_sent_at_all(use, cli, server):
    for provider, model in (
        ("gemini", None),
        ("anthropic", "anthropic/claude-sonnet-9"),
        ("moonshot", "moonshot/kimi-k9"),
    ):
        use(provider, model=model)
        cli.json("evaluate", "--tier", "single")
    assert [(call.parameter("temperature"), effort_of(call)) for call in server.calls] == [(None, "low")] * 3
    assert server.calls[1].path == "/v1/messages"
    use("deepseek")
    cli.json("evaluate", "--tier", "single")
    assert (len(server.calls), server.calls[-1].wants_schema) == (4, False)


def test_an_older_claude_is_not_made_to_think(use, cli, server):
    use("anthropic", model="anthropic/claude-haiku-4-5")
    cli.json("evaluate", "--tier", "single")
    assert (server.calls[0].parameter("thinking"), server.calls[0].parameter("temperature")) == (None, 0)


def test_a_cut_off_is_remembered_across_runs(use, cli, server):
    use("zai", thinks(25_000))
    assert [cli.json("evaluate", "--again")["judging"]["calls"] for _ in range(2)] == [8, 4]


def test_a_models_listed_maximum_is_respected_and_not_paid_for_twice(use, cli, server):
    use("openai", thinks(9000), "openai/gpt-4-turbo")
    assert "no more can be allowed" not in cli.error("evaluate", "--tier", "single", status=1)
    assert "cut off at 4,096 tokens" in cli.error("evaluate", "--tier", "single", status=1)
    assert [call.max_tokens for call in server.calls][1:] == [4096, 4096]


def test_the_time_out_grows_with_the_limit_unless_it_was_set_low():
    def seconds(setting, limit):
        return timeout_for(Endpoint(model="m", timeout_seconds=setting), Prompt(messages=[], max_tokens=limit))

    assert [seconds(120, 2000), seconds(120, 16_384), seconds(30, 16_384), seconds(900, 65_536)] == [120, 480, 30, 3600]


def test_room_to_think_shrinks_to_fit_the_budget(use, cli, server):
    use("openai", thinks(5000), "openai/gpt-9", prices={"openai/gpt-9": {"input": 10, "output": 75}})
    result = cli.json("evaluate")
    assert (result["tier"], len(server.calls)) == ("panel", 4)
    assert 2 < sum(call.max_tokens for call in server.calls) * 75e-6 < 2.4


@pytest.mark.parametrize("budget", [2, None])
@pytest.mark.parametrize("finish_reason", ["length", "stop"])
def test_the_highest_cost_bounds_retries_fallbacks_and_tiers(use, cli, server, budget, finish_reason):
    def wasteful(call):
        tokens = {"input_tokens": round(1.9 * counted(call)), "output_tokens": call.max_tokens}
        spent.append(tokens["input_tokens"] * 2e-6 + tokens["output_tokens"] * 10e-6)
        return Reply("Hmm", finish_reason=finish_reason, **tokens)

    spent = []
    prices = {model: {"input": 2, "output": 10} for model in ("zai/glm-5.3", "zai/glm-9")}
    fallback = {"fallback": {"provider": "zai", "model": "zai/glm-9"}}
    use("zai", wasteful, judge=fallback, prices=prices, judgeBudgets={"perRequestUsd": budget})
    highest = cli.json("evaluate", "--dry-run")["estimatedCostUsd"]
    assert cli.json("evaluate")["tier"] == "rules"
    assert highest / 2 < sum(spent) <= highest


def test_calls_that_time_out_stop_at_the_highest_cost(use, cli, server):
    hangs = Reply(gate=threading.Event())
    use("zai", hangs, judge={"timeoutSeconds": 0.5}, prices={"zai/glm-5.3": FREE_PROMPTS})
    highest = cli.json("evaluate", "--tier", "single", "--dry-run")["estimatedCostUsd"]
    assert "that was estimated" in cli.error("evaluate", "--tier", "single", status=1)
    assert 0 < sum(call.max_tokens for call in server.calls) * 10e-6 <= highest


def test_a_lab_run_stops_at_its_highest_cost(use, cli, server, tmp_path, backend):
    use("zai", Reply(gate=threading.Event()), judge={"timeoutSeconds": 0.5}, prices={"zai/glm-5.3": FREE_PROMPTS})
    order = "lab", "code", str(write_suite(tmp_path)), "--model", "zai/glm-5.3", "--yes"
    highest = cli.json(*order, "--dry-run")["estimatedCostUsd"]
    assert "that was estimated" in cli(*order).err
    assert 0 < sum(call.max_tokens for call in server.calls) * 10e-6 <= highest + 1e-9


def test_contestants_get_room_to_think_unless_a_limit_is_given(use, cli):
    def limits(*flags):
        plan = cli.json("lab", "workflow", "--tests", 1, "--dry-run", "--model", "openai/gpt-5.4-mini", *flags)
        return {request["maxTokens"] for request in plan["requests"]}

    use("openai")
    thinker = "--model", "openai/gpt-9"
    assert [limits(), limits(*thinker), limits(*thinker, "--max-tokens", 4096)] == [{4096}, {16_384}, {4096}]


def test_the_lab_says_where_the_temperature_has_no_effect(use, cli):
    order = "lab", "workflow", "--tests", 1, "--temperature", 0.7, "--dry-run", "--model"
    use("anthropic")
    assert "temperature has no effect on anthropic/claude-sonnet-5-5" in cli(*order, "anthropic/claude-sonnet-5-5").out
    assert "has no effect" not in cli(*order, "anthropic/claude-haiku-4-5").out


def sends(name):
    return lambda call: name in call.body


def asks_over(limit):
    return lambda call: call.max_tokens > limit


REFUSALS = {
    "temperature": ("openai/gpt-9", sends("temperature"), "Unsupported value: 'temperature' does not support 0"),
    "max_tokens": (
        "openai/gpt-9",
        sends("max_tokens"),
        "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ),
    "max_completion_tokens": (
        "openai/gpt-5-gateway",
        sends("max_completion_tokens"),
        "Unrecognized request argument supplied: max_completion_tokens",
    ),
    "effort": ("zai/glm-9", sends("reasoning_effort"), "Invalid value for reasoning_effort: low"),
    "thinking": ("openai/llama3", sends("reasoning_effort"), '"llama3" does not support thinking'),
    "schema": ("zai/glm-9", sends("response_format"), "This response_format type is unavailable now"),
    "forced tool": (
        "anthropic/claude-3-haiku-20240307",
        sends("tool_choice"),
        'tool_choice: type "tool" and "any" are not supported for this model.',
    ),
    "maximum": ("openai/gpt-9", asks_over(8192), "max_tokens is too large. This model supports at most 8192 tokens."),
    "range": ("deepseek/deepseek-v9", asks_over(8192), "Invalid max_tokens value, the valid range is [1, 8192]"),
    "another": ("deepseek/deepseek-flash", sends("thinking"), "Unknown parameter: 'thinking'."),
}


@pytest.mark.parametrize(("model", "is_refused", "message"), REFUSALS.values(), ids=REFUSALS)
def test_a_refused_parameter_is_changed_once_and_remembered(use, cli, server, model, is_refused, message):
    use(model.partition("/")[0], refuses(is_refused, message), model)
    assert "judged an invented session" in connection_test()
    assert cli.json("evaluate")["consensus"]["answered"] == 4
    assert [is_refused(call) for call in server.calls] == [True] + [False] * 5
    assert all(call.max_tokens >= 1500 for call in server.calls)


def test_four_reviewers_share_what_one_of_them_was_refused(use, cli, server):
    def picky(call):
        refused = (message for _, is_refused, message in list(REFUSALS.values())[:2] if is_refused(call))
        return next((Reply(message, 400) for message in refused), None) or answer(call)

    use("openai", picky, "openai/gpt-9")
    assert cli.json("evaluate")["consensus"]["answered"] == 4
    assert len(server.calls) < 12  # It is 6 unless the machine is busy, and 12 if each reviewer learns alone.


def test_a_refusal_is_remembered_only_for_its_model_and_only_if_the_change_helped(use, cli, server):
    use("openai", Reply("temperature is not the problem", 400), "openai/gpt-9")
    assert "refused the request" in cli.error("evaluate", "--tier", "single", status=1)
    use("openai", refuses(*REFUSALS["temperature"][1:]), "openai/gpt-9")
    cli.json("evaluate", "--tier", "single")
    cli.json("evaluate", "--tier", "single", "--model", "openai/gpt-10")
    assert ["temperature" in call.body for call in server.calls] == [True, False] * 3


def test_a_limit_that_a_small_context_refuses_is_lowered_to_fit(use, cli, server):
    def vllm(call):
        if (total := counted(call) + call.max_tokens) <= 8192:
            return answer(call)
        parts = f"({counted(call)} in the messages, {call.max_tokens} in the completion)"
        return Reply(f"This model's maximum context length is 8192 tokens. You requested {total} tokens {parts}.", 400)

    use("local", vllm)
    assert [cli.json("evaluate", "--tier", "single", "--again")["judging"]["notes"] for _ in range(2)] == [[], []]
    assert [4000 < call.max_tokens < 8192 for call in server.calls] == [False, True, True]


def test_low_credit_lowers_the_limit_for_that_call_only(use, cli, server):
    message = (
        "This request requires more credits, or fewer max_tokens. You requested up to 18000, but can only afford 9000."
    )
    use("openrouter", InTurn(Reply(message, 402), Reply(verdict())))
    for _ in range(2):
        cli.json("evaluate", "--tier", "single", "--again")
    assert [call.max_tokens == 9000 for call in server.calls] == [False, True, False]


def test_a_retired_name_in_the_settings_still_works():
    saved = JudgeSettings(provider="deepseek", model="deepseek/deepseek-v4-flash")
    assert KeyStore().endpoint(saved, "key").model == PROVIDERS["deepseek"].model == "deepseek/deepseek-flash"


def test_the_connection_test_is_a_real_evaluation_and_says_its_cost(use, cli, server):
    use("zai", thinks(9000), prices={"zai/glm-5.3": FREE_PROMPTS})
    assert "cost $0.09" in connection_test()
    assert cli.json("evaluate", "--dry-run")["destinations"][0]["approved"] is False
    cli.json("evaluate", "--tier", "single")
    tested, real = server.calls
    assert tested.body | {"messages": None} == real.body | {"messages": None}
    assert 4096 < fewest_tokens("".join(message["content"] for message in tested.body["messages"])) < 7000


@pytest.mark.parametrize(
    ("provider", "script", "advice"),
    [
        ("zai", thinks(math.inf), "cut off twice. .* cost \\$"),
        ("zai", Reply("OK", input_tokens=7000), "second try was no better"),
        ("zai", Reply("Weekly/Monthly Limit Exhausted", 429), "no quota left"),
        ("zai", Reply(status=429), "rate limit"),
        ("deepseek", Reply("Model Not Exist", 400), "does not know the model"),
        ("local", ollama(4096), "dropped part of the text.*OLLAMA_CONTEXT_LENGTH"),
        ("local", lambda call: answer(call, overrides={"usage": None}), "could not repeat"),
    ],
)
def test_the_connection_test_fails_where_an_evaluation_would(use, server, provider, script, advice):
    use(provider, script)
    with pytest.raises(AppError, match=advice):
        connection_test()
    assert len(server.calls) <= 2


def test_a_server_that_reports_no_usage_passes_by_repeating_the_code_words(use, server):
    use("local", lambda call: answer(call, overrides={"usage": None}))
    server.script["other"] = server.script["single"] = InTurn(
        Reply(verdict(), overrides={"usage": None}), Reply("Heron, walnut", overrides={"usage": None})
    )
    assert "judged an invented session" in connection_test()
