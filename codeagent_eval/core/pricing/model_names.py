"""Reads a model's name in the many ways that makers, gateways and clouds spell it."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

MAKERS = {
    "claude": ("anthropic",),
    "gpt": ("openai",),
    "o": ("openai",),
    "gemini": ("gemini", "vertex_ai"),
    "gemma": ("gemini",),
    "grok": ("xai",),
    "kimi": ("moonshot",),
    "moonshot": ("moonshot",),
    "glm": ("zai",),
    "deepseek": ("deepseek",),
    "minimax": ("minimax",),
    "qwen": ("dashscope",),
    "mimo": ("xiaomi_mimo",),
    "llama": ("meta_llama",),
    **dict.fromkeys(("mistral", "codestral", "devstral", "magistral", "ministral"), ("mistral",)),
}
"""For each family, these are the prefixes under which litellm lists its maker's own prices."""
LOOPBACK = "loopback"
"""This is the provider of a model that we call on this machine, whose server may or may not pass the call on."""
REMOTE = "remote"
"""This is the provider of a model that we call on another machine, although its name suggests a local or free one."""

_LOCAL_PROVIDERS = {"ollama", "ollama_chat", "lmstudio", "lm_studio", "llamacpp", "llama_cpp", "llamafile", "oss"}
_LOCAL_PROVIDERS |= {"local", "localai", "jan", "mlx", "vllm", "docker_model_runner"}
# This maps the names that agents give to providers to litellm's names.
_PROVIDERS = {
    "amazon_bedrock": "bedrock",
    "google": "gemini",
    "google_vertex": "vertex_ai",
    "google_vertex_anthropic": "vertex_ai",
    "moonshotai": "moonshot",
    "togetherai": "together_ai",
    "alibaba": "dashscope",
    "zhipuai": "zai",
}
_CLAUDE_SIZES = {"opus", "sonnet", "haiku", "fable", "mythos"}
_SIZES = _CLAUDE_SIZES | {"mini", "nano", "pro", "flash", "lite", "air", "turbo", "plus", "max", "ultra", "oss"}
_SIZES |= {"astra", "sol", "terra", "luna", "small", "medium", "large"}
_STAGES = {"preview", "latest", "exp", "experimental", "beta", "instruct", "it"}
_SHORT_NAMES = {"codex": "gpt", "k": "kimi"}
_LONGEST_NAME = 200

_CONTEXT_SUFFIX = lazy_pattern(r"\[\w+\]$")
_CLOUD_PREFIX = lazy_pattern(r"(?:[a-z][a-z-]*\.)+(?=[a-z])|databricks-|")
_REVISION = lazy_pattern(r"@\w+$|-v\d+:\d+$|(?<=\d)-v1$")
_DATE = lazy_pattern(r"-(?:\d{8}|\d{4}-\d\d-\d\d)$|[-:]latest$")
_ANY_DATE = lazy_pattern(r"-(?:\d{4}-\d\d-\d\d|\d\d-\d{4}|0\d-\d\d|\d{3,})(?![a-z\d])")
_LOCAL_FILE = lazy_pattern(r":(?:latest$|e?\d{1,4}(?:\.\d)?b\b)|gguf\b|\bmlx\b|\bi?q\d_[k01]")
# Some open models borrow a closed family's name. Only open models state their size or their file format.
_OPEN_WEIGHTS = lazy_pattern(r"\boss\b|(?<![a-z\d])\d+b\b|gguf\b|\bmlx\b|\bi?q\d_[k01]|^gpt-?(?:2|j|neox?|4all)\b")
_PARAMETER_COUNT = lazy_pattern(r"(?:\d+x)?\d+b")
_TOKEN = lazy_pattern(r"(?:a|\d+x)?\d+(?:\.\d+)?[bk](?![a-z])|[a-z]+|\d+")


class ModelName(NamedTuple):
    """Holds the parts of a model's name. Two spellings of one model have equal parts."""

    family: str
    version: tuple[int, int] | None
    sizes: frozenset[str]
    """These are words such as `opus`, `mini` or `70b`, which decide the price more than the version does."""
    variants: frozenset[str]
    """These are the other words, such as `codex`."""
    stages: frozenset[str]
    """These are words such as `preview`, which rarely change the price."""


def provider_name(provider: str | None) -> str:
    """Returns litellm's name for a provider."""
    name = re.sub(r"[-. ]", "_", (provider or "").lower())
    return _PROVIDERS.get(name, name)


def runs_locally(model: str, provider: str | None) -> bool:
    """Tells whether the user's own machine runs the model. Ollama also passes calls on to its cloud."""
    route = model.partition("/")[0] if "/" in model else None
    is_local = not _LOCAL_PROVIDERS.isdisjoint((provider_name(provider), provider_name(route)))
    return is_local and not model.endswith(("-cloud", ":cloud")) and not has_closed_weights(model)


def names_a_local_file(model: str, provider: str | None) -> bool:
    """Tells whether the name is an Ollama tag such as `qwen3:8b`, or a quantised file's. Few logs name the server."""
    is_hosted = "cloud" in f"{provider} {model}".lower() or has_closed_weights(model)
    return _LOCAL_FILE.search(model.lower()) is not None and not is_hosted


def is_free_offer(model: str) -> bool:
    """Tells whether it is a gateway's free copy of a model, such as OpenRouter's `:free` ones."""
    return model.endswith((":free", "-free"))


def looks_free(model: str, provider: str | None) -> bool:
    """Tells whether the name alone suggests that the model costs nothing."""
    return names_a_local_file(model, provider) or runs_locally(model, provider) or is_free_offer(model)


def has_date(model: str) -> bool:
    return _ANY_DATE.search(model) is not None


def has_closed_weights(model: str) -> bool:
    """Tells whether only its maker can run the model, so that a local server can only be a gateway to it."""
    name = parse(model)
    if name.family not in ("claude", "gpt", "o", "gemini", "grok"):
        return False
    return not _OPEN_WEIGHTS.search(model.lower().rpartition("/")[2])


def spellings(model: str, provider: str | None) -> Iterator[str]:
    """Yields the keys that a model may be listed under, the most exact first."""
    model = _CONTEXT_SUFFIX.sub("", model.lower())
    provider = provider_name(provider)
    bare = model.rpartition("/")[2]
    makers = MAKERS.get(parse(model).family, ())
    for name in dict.fromkeys((model, bare, _DATE.sub("", _REVISION.sub("", bare)))):
        if provider:
            yield f"{provider}/{name}"
        yield name
        yield from (f"{maker}/{name}" for maker in makers)


def seller_of(model: str) -> str:
    """Returns what comes before the model's own name, such as `openrouter/anthropic/` or `us.anthropic.`."""
    path, slash, bare = model.lower().rpartition("/")
    cloud = _CLOUD_PREFIX.match(bare)
    return path + slash + (cloud[0] if cloud else "")


@lru_cache(maxsize=4096)
def parse(model: str) -> ModelName:
    bare = model.lower()[len(seller_of(model)) :][:_LONGEST_NAME]
    bare = _ANY_DATE.sub("", _REVISION.sub("", _CONTEXT_SUFFIX.sub("", bare)))
    bare = re.sub(r"(?<=\d)p(?=\d)", ".", bare)  # Fireworks writes 4.6 as 4p6.
    tokens = _TOKEN.findall(bare)
    numbers = [int(token) for token in tokens if token.isdigit()]
    family, *words = [token for token in tokens if not token.isdigit() and token != "v"] or [""]
    if family in _CLAUDE_SIZES:
        words.insert(0, family)
        family = "claude"
    elif family in _SHORT_NAMES and (numbers or family == "codex"):
        words.insert(0, family)
        family = _SHORT_NAMES[family]
    sizes = {word for word in words if word in _SIZES or _PARAMETER_COUNT.fullmatch(word)}
    if "codex" in words:
        sizes.discard("max")  # Codex Max costs what its base model does.
    major, minor = [*numbers, 0, 0][:2]
    if family == "grok" and minor == 20:  # It is a decimal, and came before 4.3.
        minor = 2
    return ModelName(
        family,
        (major, minor) if numbers else None,
        frozenset(sizes),
        frozenset(words) - sizes - _STAGES,
        frozenset(words) & _STAGES,
    )


def distance(wanted: ModelName, listed: ModelName, is_resold: bool) -> tuple[int, ...]:
    """Says how badly a listed model of the same family stands in for the wanted one. Less is better."""
    version = listed.version or (0, 0)
    target = wanted.version or (1000, 0)
    is_later = version > target
    # A size that we have never heard of must not match a model from before the family had sizes.
    is_ancient = not wanted.sizes and wanted.version is not None and target[0] - version[0] > 2
    return (
        is_ancient,
        len(wanted.sizes ^ listed.sizes),
        is_resold and listed.version != wanted.version,
        # The letters of `k2` and `r1` are no variant, and a name with no version has none of them.
        sum(len(variant) > 1 for variant in listed.variants - wanted.variants),
        listed.version is None and wanted.version is not None,
        is_later,
        *(part if is_later else -part for part in version),
        len(wanted.variants ^ listed.variants),
    )
