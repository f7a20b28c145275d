"""Works out when a message's request ran, and how it failed."""

from codeagent_eval.core.model.session import RequestFailure
from codeagent_eval.sources.opencode.records import Json, Message, error_text
from codeagent_eval.sources.requests import Failures, http_status, with_code
from codeagent_eval.sources.values import integer, mapping, moment, text

_ABORTS = ("MessageAbortedError", "aborted")
_VAGUE_NAMES = ("APIError", "UnknownError")


def is_abort(error: object) -> bool:
    return (mapping(error).get("name") or mapping(error).get("type")) in _ABORTS


def model_of(message: Message) -> str | None:
    return text(message.data.get("modelID") or mapping(message.data.get("model")).get("id")) or None


def times_of(message: Message) -> tuple[int | None, int | None]:
    """Returns when the request started and ended.

    `completed` can be later, since it includes the tools and any wait for permission.
    """
    times = mapping(message.data.get("time"))
    retries = _retries(message)
    started = (retries and _retried_at(retries[-1])) or message.created
    if streamed := moment(times.get("streamed")):
        return started, streamed
    kinds = [part.get("type") for part in message.parts]
    if "tool" not in kinds:
        return started, moment(times.get("completed"))
    if kinds.count("step-start") > 1:  # early versions put a whole run in one message
        return started, None
    return started, max(map(_written_at, message.parts)) or None


def failures_of(message: Message, step_id: str | None) -> list[RequestFailure]:
    error = message.data.get("error")
    retries = _retries(message)
    if not error and not retries:
        return []
    failures = Failures()
    ended = moment(mapping(message.data.get("time")).get("completed"))
    for retry in retries:
        attempt = _attempt(message, retry.get("error"), _retried_at(retry), step_id)
        failures.retrying(attempt, integer(retry.get("attempt")))
    if error and not is_abort(error):
        failures.gave_up(_attempt(message, error, ended, step_id))
    elif (ended and not error) or any(part.get("type") in ("text", "tool") for part in message.parts):
        failures.answered()
    return failures.records


def _retries(message: Message) -> list[Json]:
    """Returns a message's retries. Version 1.x has a part for each, and 2.x keeps only the latest."""
    latest = mapping(message.data.get("retry"))
    return [latest] if latest else [part for part in message.parts if part.get("type") == "retry"]


def _retried_at(retry: Json) -> int | None:
    return moment(retry.get("at") or mapping(retry.get("time")).get("created"))


def _written_at(part: Json) -> int:
    if part.get("type") != "tool":
        return moment(mapping(part.get("time")).get("end")) or 0
    times = mapping(mapping(part.get("state")).get("time") or part.get("time"))
    return moment(times.get("start") or times.get("ran")) or 0


def _attempt(message: Message, error: object, at: int | None, step_id: str | None) -> RequestFailure:
    fields = mapping(error)
    code = fields.get("name") or fields.get("type")
    return RequestFailure(
        text=with_code(None if code in _VAGUE_NAMES else code, error_text(error)),
        timestamp=at or message.created,
        status=http_status(fields.get("status") or mapping(fields.get("data")).get("statusCode")),
        model=model_of(message),
        step_id=step_id,
    )
