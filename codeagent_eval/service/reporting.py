"""Exports a result as a report, or a session as ATIF or as a readable transcript."""

from pathlib import Path

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.output_files import write_file
from codeagent_eval.export import reports
from codeagent_eval.export.atif import to_atif
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.library.ref import LibraryRef
from codeagent_eval.library.views import inspection, quoting
from codeagent_eval.service.sessions import Sessions
from codeagent_eval.transcript.quotes import Evidence


def export(
    sessions: Sessions, result: Evaluation, file_format: str, cancel: CancelToken, path: Path | None = None
) -> str:
    """Returns the report, and also writes it to `path` if there is one."""
    app = sessions.app
    app.read_keys()
    return _deliver(app.background.call(cancel, _report, sessions.library_ref, result, file_format), path)


def export_atif(sessions: Sessions, session_id: str, cancel: CancelToken, path: Path | None = None) -> str:
    """Returns the session as ATIF, and also writes it to `path` if there is one."""
    app = sessions.app
    app.read_keys()
    return _deliver(app.background.call(cancel, _atif, sessions.library_ref, session_id), path)


def export_transcript(
    sessions: Sessions, session_id: str, file_format: str, cancel: CancelToken, path: Path | None = None
) -> str:
    """Returns the session's redacted transcript as `md` or `html`, and also writes it to `path` if there is one."""
    app = sessions.app
    app.read_keys()
    return _deliver(app.background.call(cancel, _transcript, sessions.library_ref, session_id, file_format), path)


def _deliver(text: str, path: Path | None) -> str:
    if path:
        write_file(path, text)
    return text


def _report(library_ref: LibraryRef, result: Evaluation, file_format: str) -> str:
    versions = quoting.versions_of(library_ref, result.session_id)
    scrubber = Scrubber(*versions)
    evidence = Evidence() if file_format == "json" else quoting.quote(result, versions, scrubber)
    return reports.render(scrubber.result(result), file_format, evidence)


def _transcript(library_ref: LibraryRef, session_id: str, file_format: str) -> str:
    # No other export needs the Markdown parser.
    from codeagent_eval.export.html.transcript import to_html
    from codeagent_eval.export.transcript_markdown import to_markdown
    from codeagent_eval.transcript.readable import readable

    session, spend = inspection.load(library_ref, session_id)
    scrubber = Scrubber(session)
    rules = scrubber.result(inspection.present_grade(library_ref, session_id, session, spend))
    write = to_html if file_format == "html" else to_markdown
    return write(readable(session, rules.session_title, rules.requests, scrubber))


def _atif(library_ref: LibraryRef, session_id: str) -> str:
    return reports.to_json(to_atif(*inspection.load(library_ref, session_id)))
