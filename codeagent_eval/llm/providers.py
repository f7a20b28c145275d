"""Defines the presets for providers, and how flags combine with the judge in the settings."""

import os
import re
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice
from codeagent_eval.core.model.costs import is_installed_agent
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.llm.agent_programs import program_of

LOCAL = "local"
CUSTOM = "custom"


class Provider(NamedTuple):
    id: str
    name: str
    model: str
    variable: str = ""
    api_base: str = ""
    hint: str = ""

    @property
    def is_local(self) -> bool:
        """Returns whether it is a server on this machine, which speaks OpenAI's protocol and needs no key."""
        return self.id.startswith(LOCAL)


_PRESETS = [
    Provider(
        "moonshot",
        "Moonshot Kimi",
        "moonshot/kimi-k2.6",
        "MOONSHOT_API_KEY",
        hint=mark(
            "For an account in mainland China, set the base URL to https://api.moonshot.cn/v1. A Kimi Code key is for "
            "another service, and does not work here."
        ),
    ),
    Provider("anthropic", "Anthropic", "anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"),
    Provider("openai", "OpenAI", "openai/gpt-5.4-mini", "OPENAI_API_KEY"),
    Provider("gemini", "Google Gemini", "gemini/gemini-flash-latest", "GEMINI_API_KEY"),
    Provider("deepseek", "DeepSeek", "deepseek/deepseek-flash", "DEEPSEEK_API_KEY"),
    Provider(
        "zai",
        "Z.ai GLM",
        "zai/glm-5.3",
        "ZAI_API_KEY",
        hint=mark(
            "For an account in mainland China, set the base URL to https://open.bigmodel.cn/api/paas/v4. For a Coding "
            "Plan key, set it to https://api.z.ai/api/coding/paas/v4."
        ),
    ),
    Provider("openrouter", "OpenRouter", "openrouter/moonshotai/kimi-k2.6", "OPENROUTER_API_KEY"),
    Provider(
        f"{LOCAL}_ollama",
        "Ollama",
        "",
        api_base="http://127.0.0.1:11434/v1",
        hint=mark("Start Ollama with OLLAMA_CONTEXT_LENGTH=16384 or more. Its default can be too small for a session."),
    ),
    Provider(
        f"{LOCAL}_lm_studio",
        "LM Studio",
        "",
        api_base="http://127.0.0.1:1234/v1",
        hint=mark("Start LM Studio's server, and load the model with a context length of 16,384 or more."),
    ),
    Provider(
        LOCAL,
        mark("Local server"),
        "openai/local",
        api_base="http://127.0.0.1:8080/v1",
        hint=mark("Any OpenAI-compatible server, such as llama.cpp or vLLM. A key is optional."),
    ),
    Provider(CUSTOM, mark("Other litellm model"), "", hint=mark("Write the model as provider/name.")),
]
PROVIDERS = {provider.id: provider for provider in _PRESETS}
RENAMED_MODELS = {"deepseek/deepseek-v4-flash": "deepseek/deepseek-flash"}
"""The provider has retired these names, which saved settings may still hold."""
# This is where litellm sends each route when it is given no address.
_HOSTS = {
    "moonshot": "api.moonshot.ai",
    "anthropic": "api.anthropic.com",
    "openai": "api.openai.com",
    "gemini": "generativelanguage.googleapis.com",
    "deepseek": "api.deepseek.com",
    "zai": "api.z.ai",
    "openrouter": "openrouter.ai",
}
# litellm sends these routes to localhost when it is given no address.
_LOCAL_ROUTES = ("ollama", "ollama_chat", "llamafile", "lemonade", "docker_model_runner", "langgraph", "langflow")
# A password may hold a slash or a hash, which a URL parser would take for the end of the host.
_CREDENTIALS = re.compile(r"^(?:[^/:]*:.*(?<!/)@|[^/]*@)", re.DOTALL)


def provider_of(judge: JudgeSettings) -> Provider:
    return PROVIDERS.get(judge.provider, PROVIDERS[CUSTOM])


def with_overrides(judge: JudgeSettings, model: str | None, api_base: str | None) -> JudgeSettings:
    """Applies `--model` and `--api-base` to the judge. Another provider's address and key are never carried over."""
    if api_base and not (model or judge.is_set_up):
        raise InputError(tr("--api-base needs a model. Add --model."))
    if model or api_base:  # A user who names one model expects no other to be sent anything.
        judge = structs.replace(judge, reviewers={}, fallback=None, cheaper=None)
    if provider_of(judge).is_local and api_base and not model:
        return structs.replace(judge, api_base=api_base)
    return _with_model(judge, model or judge.model, api_base)


def settings_for_model(judge: JudgeSettings, choice: ModelChoice) -> JudgeSettings:
    """Returns the settings for a further model. On the judge's provider, the judge's address is its default."""
    model = choice.model.strip()
    if choice.provider == CUSTOM:  # It has no fixed provider, so its key is looked up by its host.
        is_same_route = judge.provider == CUSTOM and route_of(model) == route_of(judge.model)
        api_base = choice.api_base or (judge.api_base if is_same_route else "")
        host = host_of(model, api_base)
        is_judges_host = judge.provider == CUSTOM and host == host_of(judge.model, judge.api_base)
        return structs.replace(judge, provider=CUSTOM if is_judges_host else host, model=model, api_base=api_base)
    if choice.provider == judge.provider:
        return structs.replace(judge, model=model, api_base=choice.api_base or judge.api_base)
    if choice.provider:
        return structs.replace(judge, provider=choice.provider, model=model, api_base=choice.api_base)
    return _with_model(judge, model, choice.api_base or None)


def address_of(judge: JudgeSettings) -> str | None:
    """Returns the base URL, which may come from a variable.

    litellm would obey these variables silently, but the user must be told where text really goes.
    """
    route = route_of(judge.model.strip()).upper().replace("OLLAMA_CHAT", "OLLAMA")
    variables = (os.environ.get(f"{route}_{suffix}", "").strip() for suffix in ("API_BASE", "BASE_URL"))
    return judge.api_base or provider_of(judge).api_base or next(filter(None, variables), None)


def base_for_route(model: str, api_base: str | None) -> str | None:
    """Returns the base URL without a final `/v1` where litellm adds the whole path of the provider's own API."""
    if api_base and route_of(model) in ("anthropic", "ollama", "ollama_chat"):
        return re.sub(r"/v1/*$", "", api_base)
    return api_base


def host_of(model: str, api_base: str | None) -> str:
    if program := program_of(model):
        return program.destination
    if host := urlsplit(api_base or "").netloc.rpartition("@")[2]:
        return host.lower()
    route = route_of(model)
    return _HOSTS.get(route, route)


def is_loopback(host: str) -> bool:
    """Returns whether a host, which may have a port, is this machine."""
    name = re.sub(r":\d*$", "", host).strip("[]").removesuffix(".").lower()
    try:
        address = ip_address(name)
    except ValueError:
        return name == "localhost" or name.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    # Servers print 0.0.0.0 as their address, and a connection to it stays on this machine.
    return address.is_loopback or address.is_unspecified


def is_on_this_machine(model: str, api_base: str | None) -> bool:
    return is_loopback(host_of(model, api_base)) if api_base else route_of(model) in _LOCAL_ROUTES


def _with_model(judge: JudgeSettings, model: str, api_base: str | None) -> JudgeSettings:
    # A local server speaks OpenAI's protocol and names its models freely, so only another provider's name leaves it.
    stays_local = provider_of(judge).is_local and route_of(model) not in _HOSTS.keys() - {"openai"}
    is_same = (stays_local and not is_installed_agent(model)) or route_of(model) == route_of(judge.model)
    if judge.is_set_up and is_same and api_base in (None, judge.api_base):
        return structs.replace(judge, model=model)
    return structs.replace(judge, provider=route_of(model), model=model, api_base=api_base or "")


def without_credentials(api_base: str) -> str:
    """Returns the address without any `user:password@`."""
    if "://" not in api_base:
        return _CREDENTIALS.sub("", api_base)
    scheme, slashes, rest = api_base.partition("://")
    return scheme + slashes + _CREDENTIALS.sub("", rest)


def check_api_base(api_base: str) -> None:
    """Raises `InputError` for a malformed address or one with credentials. The message never quotes it."""
    # Credentials in the URL would replace the header that carries the key, and an address is shown and stored.
    if without_credentials(api_base) != api_base:
        raise InputError(
            tr("The base URL cannot hold a secret. Remove its user name and password, and use the API key instead.")
        )
    try:
        parts = urlsplit(api_base)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if api_base and not valid:
        raise InputError(tr("The base URL is not a web address. Write it like http://127.0.0.1:8080/v1."))


def route_of(model: str) -> str:
    """Returns litellm's name for the model's provider, or the model's own name if that is unknown."""
    if "/" in model:
        return model.partition("/")[0].lower()
    if re.match(r"(?i)(?:gpt|o\d|chatgpt)\b", model):
        return "openai"
    return "anthropic" if model.lower().startswith("claude-") else model
