"""Reads from a provider's error which parameter it refused, and works out what to send instead."""

import re

from msgspec import structs

from codeagent_eval.core.text.provider_errors import says
from codeagent_eval.llm.messages import SHORTEST_REPLY, Prompt, Quirks

_LIMIT_NAMES = ("max_tokens", "max_completion_tokens")
_LIMIT = r"max[ _]?(?:completion[ _]|output[ _]?|new[ _])?tokens"
_TOO_LARGE = r"too (?:large|high|big)|at most|maximum|range|less than|exceed|>|<=|between|范围"
_UNSUPPORTED = (
    r"unsupported|not supported|n[o']t support|unrecogni[sz]ed|unknown|unexpected|not (?:permitted|allowed)|deprecated"
)
_SCHEMA = r"response[ _]?(?:format|schema)|json[ _]?schema|output_(?:format|config)|tool[ _]?(?:choice|use)"
# The first that an error names is dropped. An error about the temperature often mentions thinking too.
_OPTIONAL = {
    "temperature": r"temperature",
    "reasoning_effort": r"reasoning|effort|\bthink",
    "response_format": _SCHEMA,
    "cache_control": r"cache_control",
}
_NAMED = re.compile(
    r"(?:unsupported|unknown|unrecogni[sz]ed|unexpected) (?:request |keyword )?(?:parameter|argument|field|name)"
    r"(?: supplied)?\W+([a-z_]{3,40})\b|\b([a-z_]{3,40}): extra inputs",
    re.IGNORECASE,
)
_ESSENTIAL = ("model", "messages", "tools", "system", "input", "contents", *_LIMIT_NAMES)
_CONTEXT = re.compile(
    r"(?:context (?:length|window|size)(?: is| of)?|token limit|\bLimit|\d >|must be <=)[ :(]+(\d{4,})", re.IGNORECASE
)
_AFFORDABLE = re.compile(r"can only afford (\d+)")
_COMMON_REPLY_LIMIT = 4096


def adjusted(quirks: Quirks, prompt: Prompt, status: int, message: str) -> Quirks | None:
    """Returns the quirks with which the call may succeed, or `None` if the error names nothing that can be changed."""
    limit = quirks.reply_limit_for(prompt)
    if status == 402:  # OpenRouter wants credit for the whole limit, however little of it is used.
        affordable = _AFFORDABLE.search(message)
        is_enough = affordable and _COMMON_REPLY_LIMIT <= int(affordable[1]) < limit
        return structs.replace(quirks, affordable_reply=int(affordable[1])) if affordable and is_enough else None
    if status in (400, 413, 422, 429) and (context := _CONTEXT.search(message)):
        return _with_context(quirks, prompt, int(context[1]), message)
    if status not in (400, 422, 501) and not (status == 500 and "response_format" in message):
        return None
    if says(_LIMIT, message) and (changed := _with_other_limit(quirks, limit, message)):
        return changed
    name = _refused_name(quirks, prompt, message)
    return structs.replace(quirks, refused=quirks.refused | {name}) if name else None


def _with_context(quirks: Quirks, prompt: Prompt, context: int, message: str) -> Quirks | None:
    """Notes the context's size, if it was the reply limit and not the prompt that went past it."""
    limit = quirks.reply_limit_for(prompt)
    with_prompt = limit + 2 * prompt.estimated_tokens().input
    was_limit_counted = any(limit <= number <= with_prompt and number != context for number in _numbers(message))
    changed = structs.replace(quirks, context=context)
    return changed if was_limit_counted and SHORTEST_REPLY < changed.reply_limit_for(prompt) < limit else None


def _with_other_limit(quirks: Quirks, limit: int, message: str) -> Quirks | None:
    """Respells the limit on the reply, or lowers it to the maximum that the message gives."""
    named = re.search("|".join(_LIMIT_NAMES), message)
    if named and says(_UNSUPPORTED, message) and not quirks.limit_name and not says(_TOO_LARGE, message):
        other = next(name for name in _LIMIT_NAMES if name != named[0])
        return structs.replace(quirks, limit_name=other)
    if not says(_TOO_LARGE, message):
        return None
    lower = [number for number in _numbers(message) if 1000 <= number < limit]
    longest = max(lower) - ("exclusive" in message) if lower else _COMMON_REPLY_LIMIT
    return structs.replace(quirks, longest_reply=longest) if longest < limit else None


def _refused_name(quirks: Quirks, prompt: Prompt, message: str) -> str | None:
    is_sent = {
        "temperature": True,
        "reasoning_effort": bool(prompt.reasoning_effort),
        "response_format": bool(prompt.response_format),
        "cache_control": prompt.is_conversation,
    }
    names = [name for name, pattern in _OPTIONAL.items() if is_sent[name] and says(pattern, message)]
    names += [found[1] or found[2] for found in _NAMED.finditer(message)]
    return next((name for name in names if name not in quirks.refused and name not in _ESSENTIAL), None)


def _numbers(message: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"(?<![\w.-])\d{1,9}(?![\w-])", message)]
