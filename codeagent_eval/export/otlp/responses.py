"""Reads a collector's response, and describes what went wrong."""

import re
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from http.client import BadStatusLine, RemoteDisconnected, responses
from typing import NamedTuple

import msgspec
import requests
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from google.rpc.status_pb2 import Status  # type: ignore[import-untyped]
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from codeagent_eval.core.base.errors import causes_of
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.otlp.address import HEADERS


class CollectorResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    """The names are in lower case."""
    body: bytes

    @property
    def is_web_page(self) -> bool:
        """Tells whether the body is HTML. The content type is ignored, since some servers call an empty body HTML."""
        return re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*<[!?a-z]", self.body) is not None

    @property
    def text(self) -> str:
        """Returns the error message in the body, or "" if there is none to quote."""
        if "protobuf" in self.headers.get("content-type", ""):
            with suppress(DecodeError):
                return str(Status.FromString(self.body).message)
        with suppress(ValueError, RecursionError):
            fields = msgspec.json.decode(self.body, type=dict)
            messages = map(fields.get, ("message", "detail", "error"))
            return next((message for message in messages if isinstance(message, str)), "")
        return "" if self.is_web_page else self.body.decode(errors="replace")


class Rejection(msgspec.Struct, rename="camel"):
    """Holds how many spans a collector rejected, and why. If it rejected none, the message is only a warning."""

    rejected_spans: int = 0
    error_message: str = ""


class _JsonResponse(msgspec.Struct, rename="camel"):
    partial_success: Rejection | None = None


def read_rejection(response: CollectorResponse) -> Rejection | None:
    """Reads a successful response, which may be protobuf, JSON or one word. Returns `None` for any other."""
    if response.body.strip().lower() in (b"", b"ok", b"accepted", b"success"):
        return Rejection()
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(response.body, type=_JsonResponse, strict=False).partial_success or Rejection()
    with suppress(DecodeError):
        partial = ExportTraceServiceResponse.FromString(response.body)
        if partial.HasField("partial_success"):
            return Rejection(partial.partial_success.rejected_spans, partial.partial_success.error_message)
    return None


def describe_failure(response: CollectorResponse, host: str) -> tuple[str, str, str]:
    """Returns the cause of a failed request, the server's own message, and the remedy."""
    status = response.status
    cause = tr("{host} answered {status}", host=host, status=f"{status} {responses.get(status, '')}".strip())
    check = tr("Check that this is the collector's OTLP/HTTP address.")
    if 200 <= status < 300:
        message = tr("{host} answered with a web page") if response.is_web_page else tr("{host} did not answer in OTLP")
        return message.format(host=host), "", check
    if 300 <= status < 400:
        target = re.split(r"[?#]", response.headers.get("location", ""))[0]  # A login page's query can hold a token.
        return cause, target, tr("A redirect is not followed. Give the collector's own address.")
    if status in (401, 403):
        return cause, response.text, tr("Check the credentials in {name}.", name=HEADERS)
    if status in (404, 405, 415):
        return cause, response.text, check
    if status == 413:
        return cause, response.text, tr("Set the collector to accept requests of 1 MB.")
    if status == 429 or status >= 500:
        return cause, response.text, tr("Try again later.")
    return cause, response.text, tr("See its log.")


def describe_connection_error(error: BaseException, host: str) -> str:
    """Returns the message for a request that got no response."""
    causes = causes_of(error)

    def has(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    if has(requests.exceptions.ProxyError):
        message = tr("The proxy could not reach {host}. Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY.")
    elif has(ssl.SSLCertVerificationError):
        message = tr("The certificate of {host} is not trusted. Set REQUESTS_CA_BUNDLE to its authority's file.")
    elif has(ssl.SSLError):
        message = tr("No secure connection could be made to {host}. Check whether it takes http rather than https.")
    elif has(ConnectionRefusedError):
        message = tr("{host} refused the connection. Check that the collector is running, and its port.")
    elif has(socket.gaierror):
        message = tr("{host} was not found. Check the address and the network.")
    elif has(requests.Timeout, TimeoutError):
        message = tr("{host} timed out. Check the address and the network, and try again.")
    elif has(BadStatusLine, RemoteDisconnected, ConnectionResetError, BrokenPipeError):
        message = tr("{host} gave no HTTP answer. Check that this is its OTLP/HTTP port, often 4318, and not gRPC's.")
    else:
        reason = next((cause.strerror for cause in causes if isinstance(cause, OSError) and cause.strerror), None)
        message = tr("Could not send to {host} ({reason}). Check the address and the network.")
        return message.format(host=host, reason=reason or type(error).__name__)
    return message.format(host=host)
