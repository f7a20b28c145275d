"""Works out what a question to a judge usually costs, and the most that it is allowed to."""

from msgspec import structs

from codeagent_eval.core.model.session import Tokens
from codeagent_eval.llm import thinking
from codeagent_eval.llm.budget import SpendGuard
from codeagent_eval.llm.messages import Endpoint, Prompt, Quirks

_USUAL_SHARE_OF_LIMIT = 3  # An answer usually takes about a third of the tokens that its question allows.


def usual_cost(spend_guard: SpendGuard, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> float | None:
    """Returns the cost of one call whose reply is as long as the model's recent ones, or else of a usual length."""
    room = thinking.first_room(endpoint, quirks)
    assumed = prompt.max_tokens // _USUAL_SHARE_OF_LIMIT + min(room, thinking.USUAL_THINKING)
    output = min(spend_guard.recent_reply_tokens(endpoint) or assumed, prompt.max_tokens + room)
    return spend_guard.cost(endpoint, Tokens(input=prompt.estimated_tokens().input, output=output))


def highest_cost(spend_guard: SpendGuard, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> float | None:
    """Returns the cost of a call that runs to its limit, and of a second one with more room that does too."""
    room = thinking.first_room(endpoint, quirks)
    calls = [thinking.with_room(prompt, endpoint, each) for each in (room, thinking.more_room(room))]
    costs = [spend_guard.cost(endpoint, call.most_tokens()) for call in calls]
    return None if None in costs else sum(cost or 0 for cost in costs)


def prompt_margin(spend_guard: SpendGuard, endpoint: Endpoint, prompt: Prompt) -> float:
    """Returns how much more than its estimate the prompt could cost, since its tokens are not counted exactly."""
    unanswered = structs.replace(prompt, max_tokens=0)
    most = spend_guard.cost(endpoint, unanswered.most_tokens()) or 0
    return most - (spend_guard.estimate(endpoint, unanswered) or 0)
