"""Recognises model providers' errors by their text, both in our own calls and in the agents' logs."""

import re

NO_KEY = r"missing .{0,30}(?:api.?key|credentials)|api_key client option must be set"
OVERFLOW = (
    r"context.(?:length|window|size|limit)|maximum context|contextoverflow|上下文.{0,8}超"
    r"|model token limit|(?:prompt|input|message) (?:is )?too long"
    r"|too many (?:input )?tokens|request[ _]too[ _]large|input token count|exceeds (?:the )?max(?:imum)? length"
)
REFUSAL = r"content[ _-]?(?:policy|filter|management)|high risk|safety system|usage polic|sensitive content"
_QUOTA = (
    r"insufficient[ _](?:quota|balance|credits?|funds)|exceeded[ _](?:your )?current[ _]quota|credit balance"
    r"|billing[ _](?:hard[ _]limit|error|not[ _]active)|usage[ _]limits?|quota (?:is |has been )?exhausted|余额不足"
    r"|credits are depleted|limit exhausted|spending cap|(?:package|plan) has expired|套餐已到期|使用上限"
)
# Gemini advises a retry in seconds even when the day's quota is spent. Only the quota's id tells them apart.
_DAILY_LIMIT = r"per.?day|\b[TR]PD\b"
_BRIEF_LIMIT = r"retry in \d|per.?minute|per.?second"  # Gemini words its rate limit as a quota


def says(pattern: str, text: str) -> bool:
    """Tells whether an error's text matches. The pattern is compiled on first use, since most runs meet no error."""
    return re.search(pattern, text, re.IGNORECASE) is not None


def is_daily_limit(text: str) -> bool:
    return says(_DAILY_LIMIT, text) and says(r"quota|limit", text)


def is_brief_limit(text: str) -> bool:
    return says(_BRIEF_LIMIT, text) and not is_daily_limit(text)


def is_out_of_quota(text: str) -> bool:
    """Tells whether the quota is used up. That is a 429 like any other, so only its text sets it apart."""
    return is_daily_limit(text) or (says(_QUOTA, text) and not is_brief_limit(text))
