"""Gives a judge room to think before it answers, and asks it to think briefly.

Providers count thinking against the limit on the reply. A question's own limit covers only its answer.
"""

from msgspec import UNSET, structs

from codeagent_eval.core.pricing import model_names
from codeagent_eval.llm.messages import Endpoint, Prompt, Quirks
from codeagent_eval.llm.pricing import listed_row, token_limits

FIRST_ROOM = 16_000
LARGEST_ROOM = 64_000
USUAL_THINKING = 1000
"""A model at low effort is assumed to think for this many tokens, until the library has calls to it."""


def may_think(endpoint: Endpoint) -> bool:
    """Returns whether the model may think unasked. Any model that is local or not listed may."""
    row = listed_row(endpoint)
    if not row:
        return True
    if model_names.parse(endpoint.model).family == "claude":  # Asking an older one for an effort turns thinking on.
        return bool(row.get("thinking_always_on")) or row.get("supports_sampling_params") is False
    return bool(row.get("supports_reasoning")) and row.get("default_reasoning_effort") != "none"


def first_room(endpoint: Endpoint, quirks: Quirks) -> int:
    """Returns the tokens that a first call allows for thinking."""
    return max(quirks.thinking_room, FIRST_ROOM if may_think(endpoint) else 0)


def more_room(room: int) -> int:
    """Returns the room to allow after a reply was cut off."""
    return min(LARGEST_ROOM, max(FIRST_ROOM, 2 * room))


def with_room(prompt: Prompt, endpoint: Endpoint, room: int) -> Prompt:
    """Returns the prompt with a low effort, and as much of the room as the model's listed limits leave."""
    limits = token_limits(endpoint)
    limit = prompt.max_tokens + room
    if limits.context:
        limit = max(prompt.max_tokens, min(limit, prompt.room_in(limits.context)))
    effort = "low" if may_think(endpoint) else UNSET
    return structs.replace(prompt, max_tokens=min(limit, limits.reply or limit), reasoning_effort=effort)
