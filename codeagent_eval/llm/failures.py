"""Classifies the failure of a model call, and describes it so that the user knows what to fix."""

import math
import re
import socket
import ssl
import time
from collections.abc import Mapping
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import partial

from codeagent_eval.core.base.errors import causes_of
from codeagent_eval.core.redaction import excerpt, without_own_keys
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase
from codeagent_eval.core.text.provider_errors import NO_KEY, OVERFLOW, REFUSAL, is_daily_limit, is_out_of_quota, says
from codeagent_eval.llm import refusals
from codeagent_eval.llm.messages import Endpoint, Fault, ModelError, Prompt, Quirks

_ignoring_case = partial(re.compile, flags=re.IGNORECASE)
_PREFIXES = _ignoring_case(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\w*\s*[:-]\s*)+")
_PROVIDER_MESSAGE = re.compile(r"""["']message["']:\s*["'](.+?)["'][,}]""")
_ERROR_CODE = re.compile(r"""code["']?: ?["']?\d+""")
_RETRY_DELAY = re.compile(r"(?:retryDelay\W+|retry in )(\d{1,9}(?:\.\d+)?)s")
# These providers answer 400 where others answer 401, 403 or 404.
_BAD_KEY = r"api.?key (?:has )?(?:expired|not valid)|API_KEY_INVALID"
_BAD_LOCATION = r"location is not supported|not available in your (?:country|region)"
_UNKNOWN_MODEL = (
    r"model not exist|unknown model|not a valid model|invalid model\b|supported API model names|model_not_found"
    r"|模型不存在"
)
_WEB_PAGE = _ignoring_case(
    r"(?:invalid response from LLM endpoint\. Received|Original Response): \W{0,9}(?:doctype )?html"
)
_NEVER_CONNECTED = ("ClientConnectorError", "ConnectError", "ProxyError")
_DROPPED = ("ServerDisconnectedError", "ClientPayloadError", "RemoteProtocolError", "ReadError", "ConnectionError")


def classify(error: Exception, endpoint: Endpoint, prompt: Prompt, quirks: Quirks) -> ModelError:
    """Turns an exception from litellm into a `ModelError` whose message holds no secret."""
    text = without_own_keys(str(error))
    if found := _without_answer(error, text, endpoint):
        return found
    status = getattr(error, "status_code", None)
    status = status if isinstance(status, int) else 0
    # The OpenAI client keeps an error's type and code out of its message.
    bodies = " ".join(str(getattr(cause, "body", None) or "") for cause in causes_of(error))
    whole = f"{type(error).__name__} {text} {bodies}"
    fault, template, remedy = _by_answer(status, whole)
    quoted = _PROVIDER_MESSAGE.search(text)
    detail = excerpt(quoted[1] if quoted else _PREFIXES.sub("", text), 160).rstrip(".")
    cause = phrase(template, host=endpoint.host, model=endpoint.model)
    wait = retry_after(getattr(error, "litellm_response_headers", None) or {}, time.time())
    if wait is None and (delay := _RETRY_DELAY.search(whole)):
        wait = float(delay[1])
    response = f"{status or type(error).__name__}: {detail}"
    failure = ModelError(
        _with_remedy(phrase(mark("{text} ({aside})"), text=cause, aside=response), remedy), fault, cause, wait
    )
    if status == 402 or not failure.blocks_endpoint:
        # A model's name or an error's code could be taken for a parameter or a limit.
        message = _ERROR_CODE.sub("", text.replace(endpoint.model.rpartition("/")[2], ""))
        failure.quirks = refusals.adjusted(quirks, prompt, status, message)
    if failure.quirks:
        failure.fault = (
            Fault.NO_SCHEMA if "response_format" in failure.quirks.refused - quirks.refused else Fault.PARAMETER
        )
    return failure


def interrupted(endpoint: Endpoint, finish_reason: str) -> ModelError:
    """Describes a reply that came with status 200, but that the provider broke off."""
    cause = phrase(mark("{host} failed"), host=endpoint.host)
    described = phrase(mark("{text} ({aside})"), text=cause, aside=finish_reason)
    return ModelError(_with_remedy(described, mark("Try again later.")), Fault.TRANSIENT, cause)


def retry_after(headers: Mapping[str, str], now: float) -> float | None:
    """Returns the seconds that a server's headers ask the client to wait, if they do."""
    given = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 1000), ("retry-after", 1)):
        try:
            seconds = float(given.get(name, "")) / unit
        except ValueError:
            continue
        if math.isfinite(seconds) and seconds >= 0:
            return seconds
    until = _timestamp(given.get("retry-after", ""))
    return None if until is None else max(0.0, until - now)


def _without_answer(error: Exception, text: str, endpoint: Endpoint) -> ModelError | None:
    """Classifies a failure that has no real HTTP status. litellm reports a failed connection as a 500."""
    host = endpoint.host
    causes = causes_of(error)
    kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    if "LLM Provider NOT provided" in text:
        advice = phrase(
            mark("The model {model} names no known provider. Write it as provider/name."), model=endpoint.model
        )
        return ModelError(advice, Fault.PERMANENT)
    if says(NO_KEY, text):
        advice = phrase(
            mark("There is no API key for {model}. Add one in Settings or the environment."), model=endpoint.model
        )
        return ModelError(advice, Fault.PERMANENT)
    if _WEB_PAGE.search(text):
        return ModelError(
            phrase(mark("{host} answered with a web page. Check the base URL."), host=host), Fault.PERMANENT
        )
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        advice = phrase(
            mark(
                "The certificate of {host} is not trusted. Check the base URL. Behind a company's proxy, set "
                "SSL_CERT_FILE to a file that holds its certificate."
            ),
            host=host,
        )
        return ModelError(advice, Fault.PERMANENT)
    if type(error).__name__ in ("Timeout", "TimeoutError") and not kinds & {"HTTPStatusError"}:
        cause = phrase(mark("{host} timed out after {seconds} s"), host=host, seconds=number(endpoint.timeout_seconds))
        return ModelError(_with_remedy(cause, mark("Try again, or allow longer in Settings.")), Fault.TIMED_OUT, cause)
    if kinds.intersection(_NEVER_CONNECTED) or any(
        isinstance(cause, ConnectionRefusedError | socket.gaierror) for cause in causes
    ):
        advice = phrase(mark("Could not connect to {host}. Check that it is up, and the base URL."), host=host)
        return ModelError(advice, Fault.PERMANENT)
    if kinds.intersection(_DROPPED):
        cause = phrase(mark("{host} dropped the connection"), host=host)
        return ModelError(_with_remedy(cause, mark("Try again later.")), Fault.TRANSIENT, cause)
    return None


def _by_answer(status: int, text: str) -> tuple[Fault, str, str]:
    """Returns the fault, and templates for its cause and remedy. litellm's classes miss most providers' wordings."""
    is_client_error = 400 <= status < 500
    if status == 429 and is_daily_limit(text):
        return (
            Fault.PERMANENT,
            mark("The account at {host} has spent today's quota"),
            mark("Try again tomorrow, or choose another model."),
        )
    if status == 402 or (is_client_error and is_out_of_quota(text)):
        return (
            Fault.PERMANENT,
            mark("The account at {host} has no quota left"),
            mark("Top it up, or choose another model."),
        )
    if is_client_error and status not in (401, 429) and says(REFUSAL, text):
        return Fault.REJECTED, mark("{host} refused the content"), mark("Choose another model for this one.")
    if status == 401 or (status == 400 and says(_BAD_KEY, text)):
        return Fault.BAD_KEY, mark("{host} rejected the API key"), mark("Check the key, or add one.")
    if is_client_error and says(_BAD_LOCATION, text):
        return Fault.PERMANENT, mark("{host} does not serve your location"), mark("Choose another provider.")
    if status == 403:
        return Fault.PERMANENT, mark("{host} denied access"), mark("Check the API key, and that it may use this model.")
    if status == 404 or (is_client_error and says(_UNKNOWN_MODEL, text)):
        return Fault.PERMANENT, mark("{host} does not know the model or address"), mark("Check both.")
    if status == 413 or (status != 429 and says(OVERFLOW, text)) or "request too large for" in text.lower():
        fault = Fault.SHARED_CONTEXT_FULL if "Context size has been exceeded" in text else Fault.OVERFLOW
        return fault, mark("The text is too long for {model}"), mark("Choose a model with a larger context.")
    if status == 429:
        return (
            Fault.TRANSIENT,
            mark("{host} reports a rate limit"),
            mark("Try again later, or send fewer calls at once."),
        )
    if status in (503, 529) or (status >= 500 and "overloaded" in text.lower()):
        return Fault.TRANSIENT, mark("{host} is overloaded"), mark("Try again later.")
    if status == 408 or status >= 500:
        return Fault.TRANSIENT, mark("{host} failed"), mark("Try again later.")
    return Fault.REJECTED, mark("{host} refused the request"), mark("Check the model and the base URL.")


def _with_remedy(cause: Phrase, remedy: str) -> Phrase:
    return phrase(mark("{cause}. {remedy}"), cause=cause, remedy=phrase(remedy))


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
