"""Which price a model gets, however it is spelt, served or estimated."""

import random
import string
from datetime import UTC, datetime

import pytest

from codeagent_eval.core.config.settings import PriceOverride
from codeagent_eval.core.model.costs import Basis, Cost, PriceEstimate
from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing import model_names
from codeagent_eval.core.pricing.prices import PriceBook

TOKENS = Tokens(100_000, 10_000)


def charge(model, tokens=TOKENS, book=None, **fields):
    return (book or PriceBook()).charge(Usage(request="r", model=model, tokens=tokens, **fields))


@pytest.mark.parametrize(
    ("model", "provider", "usd"),
    [
        ("claude-sonnet-4-5@20250929", "google-vertex-anthropic", 0.45),
        ("claude-haiku-4-5@20251001", None, 0.15),
        ("anthropic/claude-opus-4.7", "openrouter", 0.75),
        ("claude-sonnet-4.6", "github-copilot", 0.45),
        ("claude-4.5-sonnet", None, 0.45),
        ("claude-opus-4-7[1m]", None, 0.75),
        ("claude-opus-4-0", None, 2.25),
        ("claude-3-5-haiku-latest", None, 0.12),
        ("arn:aws:bedrock:us-east-1:1:inference-profile/us.anthropic.claude-opus-4-7", None, 0.825),
        ("databricks-claude-haiku-4.5", "gateway", 0.15),
        ("models/gemini-2.5-flash", None, 0.055),
        ("MiniMax-M3", None, 0.042),
        ("qwen3-coder-plus", None, 0.27),
    ],
)
def test_a_spelling_of_a_listed_model_has_its_price_and_is_no_estimate(model, provider, usd):
    found = charge(model, provider=provider)
    assert found.estimate is None
    assert found.usd == pytest.approx(usd, rel=1e-3)


@pytest.mark.parametrize(
    ("model", "nearest"),
    [
        ("claude-opus-4-99", "claude-opus-4-8"),
        ("claude-sonnet-4.99-20290101", "claude-sonnet-4-6"),
        ("us.anthropic.claude-haiku-4-99-v1:0", "us.anthropic.claude-haiku-4-5-20251001-v1:0"),
        ("gpt-5.6-codex", "gpt-5.6"),
        ("gpt-5.6-codex-max", "gpt-5.6"),
        ("gpt-5.3-codex-spark", "gpt-5.3-codex"),
        ("gpt-4.9-mini", "gpt-4.1-mini"),
        ("gemini-2.9-flash-lite", "gemini-2.5-flash-lite"),
        ("glm-4.99-air", "zai/glm-4.5-air"),
        ("MiniMax-M2.99", "minimax/minimax-m2.5"),
    ],
)
def test_an_unlisted_model_is_estimated_at_the_nearest_earlier_one_of_its_size(model, nearest):
    found = charge(model)
    assert found.estimate == PriceEstimate(model, Basis.SIMILAR_MODEL, nearest)
    assert found.usd == charge(nearest).usd > 0


@pytest.mark.parametrize(
    "model", ["codex-auto-review", "claude-newsize-99", "opus", "gpt-99-newsize", "kimi-for-coding", "deepseek-v99"]
)
def test_a_name_that_gives_only_the_family_is_still_estimated(model):
    found = charge(model)
    assert found.usd > 0
    assert model_names.parse(found.estimate.priced_as).family == model_names.parse(model).family


def test_a_model_that_only_resellers_list_is_estimated_at_their_commonest_price():
    found = charge("MiniMax-M2.7")
    assert (found.usd, found.estimate.basis) == (pytest.approx(0.042), Basis.SIMILAR_MODEL)


@pytest.mark.parametrize("model", ["in-house-7b", "my-model", "auto", "default", "42", "/", None])
def test_a_model_of_no_known_family_has_no_price(model):
    assert charge(model).usd is None


def test_any_name_is_priced_or_left_unpriced_without_an_error():
    chance, book = random.Random(1), PriceBook()
    parts = [
        "claude",
        "gpt",
        "opus",
        "4",
        "5.5",
        "[1m]",
        "@",
        "/",
        ".",
        "-",
        ":",
        "v1:0",
        "9" * 5000,
        "é",
        *string.punctuation,
    ]
    for _ in range(150):
        usd = charge("".join(chance.choices(parts, k=chance.randint(1, 7))), book=book).usd
        assert usd is None or 0 <= usd < 50


@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("glm-4.7", "lmstudio"),
        ("gpt-oss:20b", "ollama"),
        ("ollama_chat/deepseek-r1", None),
        ("glm-4.7:free", None),
        ("qwen3:0.6b", "custom"),
        ("gpt-oss:latest", None),
        ("gpt2", "ollama"),
        ("claude-opus-distill:8b", None),
        ("unsloth/GLM-4.7-GGUF", None),
    ],
)
def test_a_local_or_free_model_costs_nothing(model, provider):
    assert charge(model, provider=provider, logged_cost=3, searches=2).cost == Cost(0)


@pytest.mark.parametrize(
    ("model", "provider", "listed"),
    [
        ("claude-sonnet-4-5:latest", None, "claude-sonnet-4-5"),
        ("anthropic/claude-opus-4.5:latest", None, "claude-opus-4-5"),
        ("local/claude-opus-4-5", None, "claude-opus-4-5"),
        ("oss/gpt-5", None, "gpt-5"),
        ("gpt-5", "lmstudio", "gpt-5"),
    ],
)
def test_a_model_with_closed_weights_is_priced_however_local_it_looks(model, provider, listed):
    assert charge(model, provider=provider).usd == charge(listed).usd > 0


@pytest.mark.parametrize(
    ("model", "fields", "factor"),
    [
        ("claude-opus-5", {"tier": "fast"}, 2),
        ("claude-opus-4-6", {"tier": "fast"}, 6),
        ("claude-opus-5", {"tier": "batch"}, 0.5),
        ("claude-opus-5", {"region": "us"}, 1.1),
        ("claude-opus-5", {"tier": "fast", "region": "us"}, 2.2),
        ("claude-haiku-4-5", {"region": "us"}, 1),
        ("gpt-5.6", {"tier": "priority"}, 2),
        ("gpt-5.6", {"tier": "fast"}, 2),
        ("gpt-5.6", {"tier": "flex"}, 0.5),
        ("gpt-5.6", {"region": "eu"}, 1.1),
    ],
)
@pytest.mark.parametrize("tokens", [Tokens(1000, 200, 30_000, 4000), Tokens(400_000, 200, 30_000, 4000)])
def test_a_tier_or_a_region_scales_every_kind_of_token(model, fields, factor, tokens):
    found, standard = (charge(model, tokens, cache_write_1h=1000, **each) for each in (fields, {}))
    assert (found.usd, found.estimate) == (pytest.approx(factor * standard.usd), None)


def test_a_tier_with_no_listed_price_is_estimated():
    found = charge("claude-haiku-4-5", tier="fast")
    assert (found.usd, found.estimate.basis) == (pytest.approx(0.3), Basis.USUAL_TIER)


def test_a_users_price_is_scaled_by_the_tier_too():
    book = PriceBook({"claude-opus-5": PriceOverride(input=1, output=10)})
    assert charge("claude-opus-5[1m]", book=book, tier="fast", searches=3).cost == Cost(pytest.approx(0.43))


@pytest.mark.parametrize(("day", "hour", "factor"), [(14, 2, 1), (14, 12, 0.5), (14, 23, 0.5), (19, 2, 0.5)])
def test_off_peak_hours_and_weekends(day, hour, factor):
    at = int(datetime(2026, 9, day, hour, tzinfo=UTC).timestamp() * 1000)  # The 14th is a Monday.
    assert charge("deepseek-v4-pro", timestamp=at).usd == pytest.approx(factor * charge("deepseek-v4-pro").usd)


def test_a_logged_cost_comes_after_a_listed_price_and_before_the_nearest_model():
    assert charge("claude-opus-5", logged_cost=9).cost == Cost(pytest.approx(0.75))
    for model in ("claude-opus-99", "in-house-7b"):
        found = charge(model, logged_cost=9, searches=2)
        assert (found.usd, found.estimate) == (pytest.approx(9.02), PriceEstimate(model, Basis.LOGGED))


@pytest.mark.parametrize(
    ("parts", "text"),
    [
        ([Cost(1), Cost(2)], "$3.00"),
        ([Cost(1), Cost(2, is_estimate=True)], "~$3.00"),
        ([Cost(6.91), Cost(None)], "$6.91+"),
        ([Cost(1, is_estimate=True), Cost(2, is_partial=True)], "~$3.00+"),
        ([Cost(0), Cost(None)], "unpriced"),
    ],
)
def test_a_sum_keeps_the_marks_of_its_parts(parts, text):
    assert Cost.sum(parts).text == text
