"""Checks the collector's address, and reads the headers that authenticate with it."""

import os
import re
from urllib.parse import unquote, urlsplit, urlunsplit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr

EXAMPLE = "http://localhost:4318"
HEADERS = "OTEL_EXPORTER_OTLP_HEADERS"
_TRACES_HEADERS = "OTEL_EXPORTER_OTLP_TRACES_HEADERS"
_PATH = "/v1/traces"


def traces_url(address: str) -> str:
    """Returns the URL to post to, from a base URL or one that ends in `/v1/traces`. Raises `InputError`."""
    address = address.strip()
    try:
        parts = urlsplit(address)
        host = (parts.hostname or "").encode("idna")
        is_valid = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not address.isprintable() or " " in address:
        raise InputError(tr("The collector's address must be an http or https URL, such as {url}.", url=EXAMPLE))
    if "@" in parts.netloc or parts.query or parts.fragment:  # The address is shown and saved.
        raise InputError(tr("The address cannot hold a password or a query. Put credentials in {name}.", name=HEADERS))
    return urlunsplit((parts.scheme, parts.netloc, parts.path.rstrip("/").removesuffix(_PATH) + _PATH, "", ""))


def headers_variable() -> str | None:
    """Returns the name of the headers variable that is set. The one for traces takes priority, as in any exporter."""
    return next((name for name in (_TRACES_HEADERS, HEADERS) if os.environ.get(name, "").strip()), None)


def headers() -> dict[str, str]:
    """Parses the headers variable, or raises `InputError`. The SDK would skip a bad entry, and log its secret."""
    variable = headers_variable()
    if not variable:
        return {}
    parsed = {}
    for position, entry in enumerate(os.environ[variable].split(","), 1):
        name, sign, value = (unquote(part).strip() for part in entry.partition("="))
        if sign and re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) and re.fullmatch(r"[\t -~]*", value):
            parsed[name.lower()] = value
        elif entry.strip():
            message = tr("Entry {n} of {name} is not a header. Write it as name=value, in ASCII.")
            raise InputError(message.format(n=position, name=variable))
    return parsed
