"""Sends a session's trace to the user's own OpenTelemetry collector."""

from collections.abc import Callable

from msgspec import Struct

from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.evaluation import Evaluation, Tier
from codeagent_eval.core.redaction import names_secret
from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.export.otlp import address
from codeagent_eval.export.otlp.collector import Collector
from codeagent_eval.export.otlp.content import SpanContent
from codeagent_eval.export.otlp.encoding import encode
from codeagent_eval.export.otlp.payload import TracePayload
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library import history
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection, tracing
from codeagent_eval.library.views.tracing import Trace
from codeagent_eval.service.sessions import Sessions


class SentTrace(Struct, frozen=True, kw_only=True, rename="camel"):
    """Describes a trace that was sent. Its JSON is a public contract."""

    url: str
    trace_id: str
    spans: int
    content: bool
    warnings: list[str]

    def words(self) -> str:
        what = tr("with redacted content") if self.content else tr("without content")
        return trn(
            "Sent {n} span to {url}, {what}.", "Sent {n} spans to {url}, {what}.", self.spans, url=self.url, what=what
        )


def send(
    sessions: Sessions,
    session_id: str,
    url: str,
    with_content: bool,
    on_progress: Callable[[int, int], object],
    cancel: CancelToken,
    trace: Trace | None = None,
) -> SentTrace:
    """Sends the `trace`, which it reads if not given.

    Raises `InputError` for a bad address, and `AppError` on failure.
    """
    app = sessions.app
    library_ref = sessions.library_ref
    url = address.traces_url(url)
    headers = address.headers()
    with operation(app.bus, "otlp", session_id=session_id):
        if with_content:  # The agent may have seen the same keys.
            app.read_keys()
            remember_keys(value.rpartition(" ")[2] for name, value in headers.items() if _is_credential(name))
        saved = history.of_session(library_ref, session_id, app.bus)
        payload, warnings = app.background.call(cancel, _encode, library_ref, session_id, trace, saved, with_content)
        on_progress(0, payload.spans)
        warnings += Collector(url, headers).send(payload, lambda sent: on_progress(sent, payload.spans), cancel)
    return SentTrace(url=url, trace_id=payload.trace_id, spans=payload.spans, content=with_content, warnings=warnings)


def _is_credential(header: str) -> bool:
    return names_secret(header.replace("-", "_")) or any(word in header for word in ("auth", "key", "token", "team"))


def _encode(
    library_ref: LibraryRef, session_id: str, trace: Trace | None, saved: list[Evaluation], with_content: bool
) -> tuple[TracePayload, list[str]]:
    trace = trace or tracing.load(library_ref, session_id)
    content = None
    if with_content:
        others = {span.session_id for span in trace.spans} - {session_id}
        content = SpanContent(
            Scrubber(trace.session, *(inspection.load(library_ref, other_id)[0] for other_id in others))
        )
    by_models = (result for result in saved if result.tier in (Tier.PANEL, Tier.SINGLE))
    judged = next((result for result in by_models if not history.change_since(result, trace.rules)), None)
    return encode(trace.session, trace.spans, trace.rules, judged, content), list(trace.warnings)
