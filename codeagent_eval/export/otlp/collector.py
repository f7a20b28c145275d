"""Posts a trace's batches to the one address that the user gave."""

import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from urllib.parse import urlsplit

import requests
from urllib3.exceptions import HTTPError

from codeagent_eval import __version__
from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.redaction import MASK, excerpt
from codeagent_eval.core.text.formatting import join_sentences, with_parenthetical
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.otlp import responses
from codeagent_eval.export.otlp.payload import TracePayload
from codeagent_eval.export.otlp.responses import CollectorResponse
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.failures import retry_after
from codeagent_eval.llm.providers import is_loopback

CONNECT_SECONDS = 5.0
ANSWER_SECONDS = 15.0
FIRST_WAIT = 0.5
# A collector that has taken a batch is at the right address, and is worth waiting for while it catches up.
_MAX_WAIT_AT_FIRST = 1.5
_MAX_WAIT_LATER = 120.0
_MAX_RETRY_DELAY = 8.0
_BUSY = (429, 502, 503, 504)
_MAX_BYTES_READ = 65_536
_QUOTE_LENGTH = 160
_SHORTEST_SECRET = 4


class Collector:
    """Sends traces to one OTLP/HTTP address, and retries while the collector is busy."""

    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url = url
        self.host = urlsplit(url).netloc.lower()
        self._headers = {
            "user-agent": f"codeagent-eval/{__version__}",
            **headers,
            "content-type": "application/x-protobuf",
        }
        secrets = {part for value in headers.values() for part in (value, *value.split()[-1:])}
        self._secrets = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)

    def send(self, payload: TracePayload, on_sent: Callable[[int], object], cancel: CancelToken) -> list[str]:
        """Returns the collector's warnings. Raises `AppError` unless it took every span."""
        sent = 0
        rejected = 0
        warnings = list[str]()
        with _Session() as session:
            session.headers.update(self._headers)
            for batch in payload.batches:
                try:
                    rejection = self._deliver(
                        session, batch.body, _MAX_WAIT_LATER if sent else _MAX_WAIT_AT_FIRST, cancel
                    )
                except AppError as error:
                    if not sent:
                        raise
                    so_far = tr("{n:,} of {total:,} spans had been sent.", n=sent, total=payload.spans)
                    raise AppError(join_sentences(str(error), so_far)) from None
                sent += batch.spans
                rejected += max(0, rejection.rejected_spans)
                if rejection.error_message:
                    warnings.append(self._quoted(rejection.error_message))
                on_sent(sent)
        if rejected:
            cause = tr("{host} rejected {n:,} of {total:,} spans", host=self.host, n=rejected, total=sent)
            raise AppError(_sentence(cause, next(iter(warnings), ""), tr("See its log and its limits.")))
        return [tr("{host} says: {words}", host=self.host, words=warning) for warning in dict.fromkeys(warnings)]

    def _deliver(
        self, session: requests.Session, body: bytes, max_wait: float, cancel: CancelToken
    ) -> responses.Rejection:
        """Posts one batch, and waits up to `max_wait` seconds in all while the collector is busy."""
        wait = FIRST_WAIT
        while (answer := self._post(session, body, cancel)).status in _BUSY:
            seconds = max(wait, retry_after(answer.headers, time.time()) or 0)
            max_wait -= seconds
            if max_wait < 0:
                break
            cancel.sleep(seconds)
            wait = min(2 * wait, _MAX_RETRY_DELAY)
        if 200 <= answer.status < 300 and (rejection := responses.read_rejection(answer)) is not None:
            return rejection
        cause, words, remedy = responses.describe_failure(answer, self.host)
        raise AppError(_sentence(cause, self._quoted(words), remedy))

    def _post(self, session: requests.Session, body: bytes, cancel: CancelToken) -> CollectorResponse:
        """Posts on a thread of its own, so that neither a cancel nor the deadline has to wait for the socket."""
        outcome: Future[CollectorResponse | Exception] = Future()

        def finish(value: CollectorResponse | Exception) -> None:
            with suppress(InvalidStateError):
                outcome.set_result(value)

        def post() -> None:
            try:
                finish(self._exchange(session, body))
            except Exception as error:
                finish(error)

        cancel.check()
        deadline = threading.Timer(CONNECT_SECONDS + ANSWER_SECONDS, finish, [TimeoutError()])
        for thread in (threading.Thread(target=post), deadline):
            thread.daemon = True
            thread.start()
        try:
            answer = cancel.result(outcome)
        finally:
            deadline.cancel()
        if isinstance(answer, OSError | HTTPError):
            raise AppError(responses.describe_connection_error(answer, self.host))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _exchange(self, session: requests.Session, body: bytes) -> CollectorResponse:
        with session.post(
            self._url,
            body,
            timeout=(CONNECT_SECONDS, ANSWER_SECONDS),
            auth=lambda request: request,  # Otherwise ~/.netrc would replace the user's header.
            proxies={"no_proxy": urlsplit(self._url).hostname or ""} if is_loopback(self.host) else None,
            allow_redirects=False,
            stream=True,
        ) as response:
            headers = {name.lower(): value for name, value in response.headers.items()}
            return CollectorResponse(
                response.status_code, headers, response.raw.read(_MAX_BYTES_READ, decode_content=True)
            )

    def _quoted(self, words: str) -> str:
        """Returns an excerpt of a server's message, with any credentials that it repeats masked."""
        for secret in self._secrets:
            words = words.replace(secret, MASK)
        return excerpt(words, _QUOTE_LENGTH).rstrip(".")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Reports no redirect. Otherwise requests reads a redirect's whole body, even when it does not follow it."""


def _sentence(cause: str, words: str, remedy: str) -> str:
    return tr("{cause}. {remedy}", cause=with_parenthetical(cause, words) if words else cause, remedy=remedy)
