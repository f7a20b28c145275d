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
from codeagent_eval.core.text.formatting import in_sequence, with_aside
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.export.otlp import answers
from codeagent_eval.export.otlp.answers import CollectorResponse
from codeagent_eval.export.otlp.payload import TracePayload
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.failures import retry_after
from codeagent_eval.llm.providers import is_loopback

CONNECT_SECONDS, ANSWER_SECONDS, FIRST_WAIT = 5.0, 15.0, 0.5
# A collector that has taken a batch is at the right address, and is worth waiting for while it catches up.
_PATIENCE_AT_FIRST, _PATIENCE_LATER, _LONGEST_WAIT = 1.5, 120.0, 8.0
_BUSY = (429, 502, 503, 504)
_MOST_BYTES_READ, _QUOTED, _SHORTEST_SECRET = 65_536, 160, 4


class Collector:
    def __init__(self, url: str, headers: Mapping[str, str]) -> None:
        self._url, self.host = url, urlsplit(url).netloc.lower()
        self._headers = {
            "user-agent": f"codeagent-eval/{__version__}",
            **headers,
            "content-type": "application/x-protobuf",
        }
        secrets = {part for value in headers.values() for part in (value, *value.split()[-1:])}
        self._secrets = sorted((each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)

    def send(self, payload: TracePayload, on_sent: Callable[[int], object], cancel: CancelToken) -> list[str]:
        """Returns the collector's warnings. Raises `AppError` unless it took every span."""
        sent, rejected, notes = 0, 0, dict[str, None]()
        with _Session() as session:
            session.headers.update(self._headers)
            for batch in payload.batches:
                try:
                    found = self._deliver(session, batch.body, _PATIENCE_LATER if sent else _PATIENCE_AT_FIRST, cancel)
                except AppError as error:
                    so_far = tr("{n:,} of {total:,} spans had been sent.", n=sent, total=payload.spans)
                    raise AppError(in_sequence(str(error), so_far)) if sent else error from None
                sent, rejected = sent + batch.spans, rejected + max(0, found.rejected_spans)
                notes |= {self._quoted(found.error_message): None} if found.error_message else {}
                on_sent(sent)
        if rejected:
            cause = tr("{host} rejected {n:,} of {total:,} spans", host=self.host, n=rejected, total=sent)
            raise AppError(_sentence(cause, next(iter(notes), ""), tr("See its log and its limits.")))
        return [tr("{host} says: {words}", host=self.host, words=each) for each in notes]

    def _deliver(
        self, session: requests.Session, body: bytes, patience: float, cancel: CancelToken
    ) -> answers.Rejection:
        wait = FIRST_WAIT
        while (answer := self._post(session, body, cancel)).status in _BUSY:
            seconds = max(wait, retry_after(answer.headers, time.time()) or 0)
            if (patience := patience - seconds) < 0:
                break
            cancel.sleep(seconds)
            wait = min(2 * wait, _LONGEST_WAIT)
        if 200 <= answer.status < 300 and (found := answers.rejection(answer)) is not None:
            return found
        cause, words, remedy = answers.refusal(answer, self.host)
        raise AppError(_sentence(cause, self._quoted(words), remedy))

    def _post(self, session: requests.Session, body: bytes, cancel: CancelToken) -> CollectorResponse:
        """On a thread of its own, so that neither a cancel nor the deadline waits for the socket."""
        outcome: Future[CollectorResponse | Exception] = Future()

        def settle(value: CollectorResponse | Exception) -> None:
            with suppress(InvalidStateError):
                outcome.set_result(value)

        def post() -> None:
            try:
                settle(self._exchange(session, body))
            except Exception as error:
                settle(error)

        cancel.check()
        deadline = threading.Timer(CONNECT_SECONDS + ANSWER_SECONDS, settle, [TimeoutError()])
        for thread in (threading.Thread(target=post), deadline):
            thread.daemon = True
            thread.start()
        try:
            answer = cancel.result(outcome)
        finally:
            deadline.cancel()
        if isinstance(answer, OSError | HTTPError):
            raise AppError(answers.unreached(answer, self.host))
        if isinstance(answer, Exception):
            raise answer
        return answer

    def _exchange(self, session: requests.Session, body: bytes) -> CollectorResponse:
        with session.post(
            self._url,
            body,
            timeout=(CONNECT_SECONDS, ANSWER_SECONDS),
            auth=lambda request: request,  # or ~/.netrc would replace the user's header
            proxies={"no_proxy": urlsplit(self._url).hostname or ""} if is_loopback(self.host) else None,
            allow_redirects=False,
            stream=True,
        ) as response:
            headers = {name.lower(): value for name, value in response.headers.items()}
            return CollectorResponse(
                response.status_code, headers, response.raw.read(_MOST_BYTES_READ, decode_content=True)
            )

    def _quoted(self, words: str) -> str:
        """A server may repeat the credentials that it turned down."""
        for secret in self._secrets:
            words = words.replace(secret, MASK)
        return excerpt(words, _QUOTED).rstrip(".")


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Even when it follows none, requests reads a redirect's whole body and parses its address."""


def _sentence(cause: str, words: str, remedy: str) -> str:
    return tr("{cause}. {remedy}", cause=with_aside(cause, words) if words else cause, remedy=remedy)
