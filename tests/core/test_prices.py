import pytest

from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing.prices import PriceBook


def request(model, *tokens, **fields):
    return Usage(request="r", model=model, tokens=Tokens(*tokens), **fields)


@pytest.mark.parametrize(
    ("usage", "dollars"),
    [
        (request("kimi-k2.5", 10**6, 10**6, 10**6, provider="moonshot"), 0.60 + 3.00 + 0.10),
        (request("Kimi-K2.5", 10**6), 0.60),
        (request("claude-sonnet-4-20250514", 1000, 1000, 1000, 1000), 0.003 + 0.015 + 0.0003 + 0.00375),
        (request("claude-sonnet-4-20250514", 200_001), 200_001 * 6e-6),
        (request("claude-opus-4-1-20250805", 0, 1000), 0.075),
        (request("claude-opus-4-7", 0, 0, 0, 60_120), 0.37575),
        (request("claude-opus-4-7", 0, 0, 0, 60_120, cache_write_1h=60_120), 0.6012),
        (request("anthropic/claude-opus-4-7", 1000), 0.005),
    ],
)
def test_list_prices(usage, dollars):
    assert PriceBook().cost(usage) == pytest.approx(dollars)


def test_an_alias_costs_what_its_model_does():
    assert (
        PriceBook().cost(request("bedrock/claude-opus-latest", 1000))
        == PriceBook().cost(request("global.anthropic.claude-opus-5-5", 1000))
        > 0
    )


def test_one_unpriced_request_leaves_the_known_part_of_the_cost():
    spend = PriceBook().spend([request("claude-opus-4-7", 100), request("in-house-7b", 600, 50, 300)])
    assert (spend.cost_usd, spend.unpriced_models) == (None, ("in-house-7b",))
    assert spend.known_cost_usd == pytest.approx(0.0005)
    assert spend.flat_rate_usd == pytest.approx(1000 * 0.00003 + 50 * 0.00006)


def test_no_usage_is_unknown():
    spend = PriceBook().spend([])
    assert (spend.tokens, spend.cost_usd, spend.flat_rate_usd) == (None, None, None)


def test_overrides_win_and_change_the_version():
    book = PriceBook({"Claude-Opus-4-7": PriceOverride(input=1, output=2)})
    assert book.cost(request("claude-opus-4-7", 10**6, 10**6, 10**6)) == pytest.approx(4)
    assert book.version() != PriceBook().version()
