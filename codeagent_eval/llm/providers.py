"""Provider presets, and how flags combine with the judge in the settings."""

from typing import NamedTuple
from urllib.parse import urlsplit

from msgspec import structs

from codeagent_eval.core.errors import InputError
from codeagent_eval.core.i18n import mark, tr
from codeagent_eval.core.settings import JudgeSettings

LOCAL, CUSTOM = "local", "custom"


class Provider(NamedTuple):
    id: str
    name: str
    model: str
    variable: str = ""
    api_base: str = ""
    hint: str = ""


_PRESETS = [
    Provider(
        "moonshot",
        "Moonshot Kimi",
        "moonshot/kimi-k2.6",
        "MOONSHOT_API_KEY",
        hint=mark("For an account in mainland China, set the base URL to https://api.moonshot.cn/v1."),
    ),
    Provider("anthropic", "Anthropic", "anthropic/claude-sonnet-5-5", "ANTHROPIC_API_KEY"),
    Provider("openai", "OpenAI", "openai/gpt-5.4-mini", "OPENAI_API_KEY"),
    Provider("gemini", "Google Gemini", "gemini/gemini-flash-latest", "GEMINI_API_KEY"),
    Provider("deepseek", "DeepSeek", "deepseek/deepseek-v4-flash", "DEEPSEEK_API_KEY"),
    Provider("zai", "Z.ai GLM", "zai/glm-5.3", "ZAI_API_KEY"),
    Provider("openrouter", "OpenRouter", "openrouter/moonshotai/kimi-k2.6", "OPENROUTER_API_KEY"),
    Provider(
        LOCAL,
        mark("Local server"),
        "openai/local",
        api_base="http://127.0.0.1:8080/v1",
        hint=mark("Any OpenAI-compatible server, such as llama.cpp, Ollama or LM Studio. A key is optional."),
    ),
    Provider(CUSTOM, mark("Other litellm model"), "", hint=mark("Write the model as provider/name.")),
]
PROVIDERS = {provider.id: provider for provider in _PRESETS}


def provider_of(judge: JudgeSettings) -> Provider:
    return PROVIDERS.get(judge.provider, PROVIDERS[CUSTOM])


def overridden(judge: JudgeSettings, model: str | None, api_base: str | None) -> JudgeSettings:
    """The judge after `--model` and `--api-base`. Another provider's address and key are never carried over."""
    if api_base and not (model or judge.is_set_up):
        raise InputError(tr("--api-base needs a model. Add --model."))
    model = model or judge.model
    if judge.is_set_up and _route(model) == _route(judge.model) and api_base in (None, judge.api_base):
        return structs.replace(judge, model=model)
    return structs.replace(judge, provider=_route(model), model=model, api_base=api_base or "")


def check_api_base(api_base: str) -> None:
    try:
        parts = urlsplit(api_base)
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if api_base and not valid:
        raise InputError(tr("The base URL is not a web address. Write it like http://127.0.0.1:8080/v1."))


def _route(model: str) -> str:
    if "/" in model:
        return model.partition("/")[0].lower()
    return {"gpt": "openai", "claude": "anthropic"}.get(model.partition("-")[0].lower(), model)
