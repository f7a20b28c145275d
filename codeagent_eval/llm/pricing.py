"""Decides whether a model that we call is the hosted one of its name, with that one's price and context size."""

import re

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing import model_names, price_table
from codeagent_eval.core.pricing.price_table import Row, TokenLimits
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import is_loopback, route_of

# These prefixes name only the protocol that a server speaks, and not who runs the model.
_PROTOCOL_ROUTES = ("openai", "openai_like", "custom_openai", "hosted_vllm")
_REGIONAL_HOST = re.compile(r"(us|eu)\.api\.openai\.com")


def is_local(endpoint: Endpoint) -> bool:
    """Returns whether the model runs on this machine. A local server that offers Claude, say, is only a gateway."""
    if model_names.runs_locally(endpoint.model, None):
        return not endpoint.api_base or is_loopback(endpoint.host)
    is_any_server = "/" not in endpoint.model or route_of(endpoint.model) in _PROTOCOL_ROUTES
    return is_loopback(endpoint.host) and is_any_server and not model_names.has_closed_weights(endpoint.model)


def pricing_provider(endpoint: Endpoint) -> str | None:
    """Returns the provider to price by. We know the address, so a name that only looks free escapes no budget."""
    if is_local(endpoint):
        return model_names.LOOPBACK
    is_free_on_openrouter = endpoint.host == "openrouter.ai" and endpoint.model.endswith(":free")
    is_misleading = model_names.looks_free(endpoint.model, None) and not is_free_on_openrouter
    return model_names.REMOTE if is_misleading else None


def usage_of(endpoint: Endpoint, tokens: Tokens) -> Usage:
    regional = _REGIONAL_HOST.fullmatch(endpoint.host)
    region = regional[1] if regional else None
    return Usage(request="", model=endpoint.model, provider=pricing_provider(endpoint), region=region, tokens=tokens)


def token_limits(endpoint: Endpoint) -> TokenLimits:
    """Returns the model's limits. A local server's depend on how it was started, so they are unknown."""
    return TokenLimits() if is_local(endpoint) else price_table.load().token_limits(endpoint.model)


def listed_row(endpoint: Endpoint) -> Row:
    """Returns what litellm's table says of the model. It is empty for a local model, or one that is not listed."""
    return {} if is_local(endpoint) else price_table.load().description(endpoint.model)
