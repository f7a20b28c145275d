"""Takes the person's words, and the time, out of the text that Cursor sends to the model as a user's message."""

import re

from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import without_leading
from codeagent_eval.sources import harness_text, values

_OPENING = "<user_query>"
_CLOSING = "</user_query>"
_CONTEXT = re.compile(r"\s*<(?!user_query)([a-z]+(?:_[a-z]+)+|timestamp|rules)(?: [^>]*)?>.*?</\1>", re.DOTALL)
_SUMMARY = "[Previous conversation summary]"
# Cursor puts these in the tags of a prompt when a background command or a sub-agent ends.
_FOLLOW_UPS = (
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions in response to",
    "The beginning of the above subagent result is already visible",
)
_TIME = re.compile(
    r"<timestamp>\w+, (?P<month>\w{3})\w* (?P<day>\d\d?), (?P<year>\d{4}), (?P<hour>\d\d?):(?P<minute>\d\d)\s"
    r"(?P<half>[AP])M \(UTC(?:(?P<sign>[+-])(?P<zone_hours>\d\d?)(?::(?P<zone_minutes>\d\d))?)?\)"
)
_MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec"


def user_message(text: str) -> tuple[StepKind, str]:
    """Returns a message's kind, and its text without the context that Cursor added. The text may then be empty."""
    bare = without_leading(_CONTEXT, text)
    if bare.startswith(_SUMMARY):
        return StepKind.COMPACTION, bare.removeprefix(_SUMMARY).lstrip(": \n")
    if _OPENING in bare:
        query = bare.partition(_OPENING)[2]
        bare = (query.rpartition(_CLOSING)[0] if _CLOSING in query else query).strip()
    return StepKind.HARNESS if is_automatic(bare) else StepKind.PROMPT, bare


def is_automatic(text: str) -> bool:
    return text.startswith(_FOLLOW_UPS) or harness_text.is_automatic(text)


def time_sent(text: str) -> int | None:
    """Returns the time, to the minute, that newer versions put before a prompt. It is always in English."""
    found = _TIME.search(text.partition(_OPENING)[0])
    if not found or found["month"] not in _MONTHS:
        return None
    month = _MONTHS.index(found["month"]) // 3 + 1
    hour = int(found["hour"]) % 12 + (12 if found["half"] == "P" else 0)
    zone = f"{found['sign'] or '+'}{found['zone_hours'] or '':0>2}:{found['zone_minutes'] or '00'}"
    return values.moment(f"{found['year']}-{month:02}-{found['day']:0>2}T{hour:02}:{found['minute']}{zone}")
