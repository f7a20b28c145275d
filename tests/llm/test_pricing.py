"""What the models that we call are counted at."""

import pytest

from codeagent_eval.core.config.settings import Budgets
from codeagent_eval.core.model.costs import Basis
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.llm.budget import SpendGuard
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.pricing import token_limits
from tests.support.claude_log import simple_log

HERE, ELSEWHERE = "http://127.0.0.1:8080/v1", "https://models.example/v1"


@pytest.mark.parametrize(
    ("model", "address", "usd", "basis"),
    [
        ("openai/mystery", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("openai/mystery:8b", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("ollama/mystery", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("ollama/llama3", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("vllm/mystery", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("openai/mystery-free", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("openai/mystery:free", ELSEWHERE, 1.5, Basis.CAUTIOUS),
        ("openrouter/maker/mystery:free", None, 0, None),
        ("ollama/mystery", None, 0, None),
        ("ollama/claude-haiku-4-5", HERE, 0.15, None),
        ("moonshot/mystery", HERE, 1.5, Basis.CAUTIOUS),
        ("anthropic/claude-haiku-4-99", None, 0.15, Basis.SIMILAR_MODEL),
        ("openai/claude-haiku-4-5", HERE, 0.15, None),
        ("openai/gpt-5.6", "https://eu.api.openai.com/v1", 0.88, None),
        ("openai/deepseek-r1", HERE, None, None),
        ("openai/gpt-oss-120b", HERE, None, None),
        ("ollama_chat/glm-4.7", "http://localhost:11434", 0, None),
    ],
)
def test_only_a_local_model_goes_uncounted(tmp_path, model, address, usd, basis):
    spend_guard = SpendGuard(tmp_path / "library.db", Budgets(), PriceBook())
    found = spend_guard.charge(Endpoint(model=model, api_base=address), Tokens(100_000, 10_000))
    assert (found.usd, found.estimate and found.estimate.basis) == (pytest.approx(usd), basis)


def test_a_local_model_does_not_get_the_hosted_context_size():
    assert token_limits(Endpoint(model="openai/deepseek-r1", api_base=ELSEWHERE)).context
    assert token_limits(Endpoint(model="openai/deepseek-r1", api_base=HERE)).context is None


def test_a_judge_with_no_price_is_counted_at_a_stated_one_and_meets_the_days_budget(
    cli, judge, projects, write_settings
):
    simple_log().write(projects / "p")
    settings = {"judge": {"provider": "custom", "model": "moonshot/mystery", "apiBase": judge.url}}
    write_settings(**settings)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MOONSHOT_API_KEY", "key")
        assert "$10.00 in and $50.00 out" in "".join(cli("evaluate", "--tier", "single", "--dry-run")[1:])
        judging = cli.json("evaluate", "--tier", "single")["judging"]
        assert judging["costUsd"] == pytest.approx((10 * judging["inputTokens"] + 50 * judging["outputTokens"]) / 1e6)
        assert (judging["costIsEstimate"], len(judge.calls)) == (True, 1)
        write_settings(**settings, judgeBudgets={"perDayUsd": 0.01})
        assert "budget" in cli("evaluate", "--tier", "single", "--again").err
        assert len(judge.calls) == 1


def test_a_cap_holds_a_lab_model_with_no_price(cli, server, monkeypatch):
    monkeypatch.setenv("MOONSHOT_API_KEY", "key")
    model = ("--model", "moonshot/mystery", "--api-base", server.url)
    arguments = ("lab", "workflow", *model, "--tests", "1")
    plan = cli.json(*arguments, "--dry-run")
    assert (plan["unpricedModels"], plan["estimatedCostUsd"] > 0) == (["moonshot/mystery"], True)
    outcome = cli(*arguments, "--max-cost", "0.01", "--yes")
    assert ("leaves no room" in outcome.out + outcome.err, server.calls) == (True, [])
