"""Reads a collector's answer, and words what went wrong."""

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
    """By their names in lower case."""
    body: bytes

    @property
    def is_web_page(self) -> bool:
        """Some servers call an empty body HTML, so the body decides."""
        return re.match(rb"(?i)(?:\xef\xbb\xbf)?\s*<[!?a-z]", self.body) is not None

    @property
    def text(self) -> str:
        """What a failure's body says, if that can be quoted."""
        if "protobuf" in self.headers.get("content-type", ""):
            with suppress(DecodeError):
                return str(Status.FromString(self.body).message)
        with suppress(ValueError, RecursionError):
            said = msgspec.json.decode(self.body, type=dict)
            return next((text for key in ("message", "detail", "error") if isinstance(text := said.get(key), str)), "")
        return "" if self.is_web_page else self.body.decode(errors="replace")


class Rejection(msgspec.Struct, rename="camel"):
    """With no spans, its message is only a warning."""

    rejected_spans: int = 0
    error_message: str = ""


class _JsonAnswer(msgspec.Struct, rename="camel"):
    partial_success: Rejection | None = None


def rejection(answer: CollectorResponse) -> Rejection | None:
    """Of an answer that claims success. `None` if it is not a collector's. Some answer in JSON, or in a word."""
    if answer.body.strip().lower() in (b"", b"ok", b"accepted", b"success"):
        return Rejection()
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(answer.body, type=_JsonAnswer, strict=False).partial_success or Rejection()
    with suppress(DecodeError):
        partial = ExportTraceServiceResponse.FromString(answer.body)
        if partial.HasField("partial_success"):
            return Rejection(partial.partial_success.rejected_spans, partial.partial_success.error_message)
    return None


def refusal(answer: CollectorResponse, host: str) -> tuple[str, str, str]:
    """The cause, the server's own words, and the remedy."""
    status = answer.status
    cause = tr("{host} answered {status}", host=host, status=f"{status} {responses.get(status, '')}".strip())
    check = tr("Check that this is the collector's OTLP/HTTP address.")
    if 200 <= status < 300:
        words = tr("{host} answered with a web page") if answer.is_web_page else tr("{host} did not answer in OTLP")
        return words.format(host=host), "", check
    if 300 <= status < 400:
        target = re.split(r"[?#]", answer.headers.get("location", ""))[0]  # a login page's query can hold a token
        return cause, target, tr("A redirect is not followed. Give the collector's own address.")
    if status in (401, 403):
        return cause, answer.text, tr("Check the credentials in {name}.", name=HEADERS)
    if status in (404, 405, 415):
        return cause, answer.text, check
    if status == 413:
        return cause, answer.text, tr("Let it take requests of 1 MB.")
    return cause, answer.text, tr("Try again later.") if status == 429 or status >= 500 else tr("See its log.")


def unreached(error: BaseException, host: str) -> str:
    causes = causes_of(error)

    def has(*kinds: type[BaseException]) -> bool:
        return any(isinstance(each, kinds) for each in causes)

    if has(requests.exceptions.ProxyError):
        words = tr("The proxy could not reach {host}. Check HTTP_PROXY, HTTPS_PROXY and NO_PROXY.")
    elif has(ssl.SSLCertVerificationError):
        words = tr("The certificate of {host} is not trusted. Name its authority's file in REQUESTS_CA_BUNDLE.")
    elif has(ssl.SSLError):
        words = tr("No secure connection could be made to {host}. Check whether it takes http rather than https.")
    elif has(ConnectionRefusedError):
        words = tr("{host} refused the connection. Check that the collector is running, and its port.")
    elif has(socket.gaierror):
        words = tr("{host} was not found. Check the address and the network.")
    elif has(requests.Timeout, TimeoutError):
        words = tr("{host} timed out. Check the address and the network, and try again.")
    elif has(BadStatusLine, RemoteDisconnected, ConnectionResetError, BrokenPipeError):
        words = tr("{host} gave no HTTP answer. Check that this is its OTLP/HTTP port, often 4318, and not gRPC's.")
    else:
        reason = next((each.strerror for each in causes if isinstance(each, OSError) and each.strerror), None)
        words = tr("Could not send to {host} ({reason}). Check the address and the network.")
        return words.format(host=host, reason=reason or type(error).__name__)
    return words.format(host=host)
