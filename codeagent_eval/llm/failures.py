"""Words a failed model call so that the user knows what to fix."""

import os
import re
from urllib.parse import urlsplit

from codeagent_eval.core.formatting import number
from codeagent_eval.core.i18n import tr
from codeagent_eval.core.redaction import MASK, excerpt
from codeagent_eval.llm.messages import Endpoint

_PREFIXES = re.compile(r"^(?:(?:litellm\.)?\w*(?:Error|Exception|Timeout)\w*\s*[:-]\s*)+", re.IGNORECASE)
_PROVIDER_MESSAGE = re.compile(r"""["']message["']:\s*["'](.+?)["'][,}]""")
# litellm reports a refused or dropped connection as a 500.
_UNREACHABLE = re.compile(
    r"connection error|cannot connect|connection refused|server disconnected|connect call failed"
    r"|all connection attempts failed|name resolution|service not known",
    re.IGNORECASE,
)
_NO_KEY = re.compile(r"missing .{0,30}(?:api.?key|credentials)|api_key client option must be set", re.IGNORECASE)


def describe(error: Exception, endpoint: Endpoint) -> str:
    kind, status, text = type(error).__name__, getattr(error, "status_code", None), str(error)
    detail = _detail(text, endpoint)
    host = urlsplit(endpoint.api_base or "").netloc.rpartition("@")[2] or endpoint.model.partition("/")[0]
    if "LLM Provider NOT provided" in text:
        return tr("The model {model} names no known provider. Write it as provider/name.", model=endpoint.model)
    if _NO_KEY.search(text):
        return tr("There is no API key for {model}. Add one in Settings or the environment.", model=endpoint.model)
    if kind in ("Timeout", "TimeoutError"):
        seconds = number(endpoint.timeout_seconds)
        return tr("{host} timed out after {seconds} s. Try again, or allow longer.", host=host, seconds=seconds)
    if _UNREACHABLE.search(text):
        return tr("Could not connect to {host}. Check that it is up, and the base URL.", host=host)
    if status in (401, 403):
        advice = tr("{host} rejected the API key ({status}: {detail}). Check the key, or add one.")
    elif status == 404:
        advice = tr("{host} does not know the model or address ({status}: {detail}). Check both.")
    elif status in (402, 429):
        advice = tr("{host} reports a rate limit or no quota ({status}: {detail}). Wait, or check the account.")
    elif isinstance(status, int) and status >= 500:
        advice = tr("{host} failed ({status}: {detail}). Try again later.")
    else:
        advice = tr("{host} refused the request ({status}: {detail}). Check the model and the base URL.")
    return advice.format(host=host, status=status or kind, detail=detail)


def without_keys(text: str, endpoint: Endpoint) -> str:
    """Servers echo keys back, and ours need not have a shape that redaction knows."""
    keys = [endpoint.api_key or "", *(key for name, key in os.environ.items() if name.endswith("_API_KEY"))]
    for key in keys:
        if len(key) >= 8:
            text = text.replace(key, MASK)
    return text


def _detail(text: str, endpoint: Endpoint) -> str:
    text = without_keys(text, endpoint)
    quoted = _PROVIDER_MESSAGE.search(text)
    return excerpt(quoted[1] if quoted else _PREFIXES.sub("", text), 160).rstrip(".")
