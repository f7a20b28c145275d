"""Chooses the text by which a session is found: what was said, run and printed, and what findings quote."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.findings import Finding
from codeagent_eval.core.model.session import CallStatus, Session, ToolCall, ToolKind
from codeagent_eval.core.redaction import secret_spans, without_own_keys
from codeagent_eval.core.redaction.scan import masked
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.redaction.scrubbing.calls import masked_call
from codeagent_eval.core.redaction.scrubbing.discovery import listed_environment, printed_secrets
from codeagent_eval.core.redaction.scrubbing.lines import NamedValue
from codeagent_eval.core.redaction.scrubbing.values import KnownValues
from codeagent_eval.core.text.cleaning import lines_containing, one_line, printable
from codeagent_eval.grading.evidence import detected_findings

KEPT_AT_EACH_END = 2000
"""This many characters are kept from each end of what a command printed, unless it failed."""
_LONGEST_QUOTE = 200
_SIGNS_OF_AN_ERROR = ("rror", "ERR", "fail", "Fail", "FAIL", "fatal", "panic", "xception")
# The other tools return the project's files, web pages, a sub-agent's report, or an echo of the edit.
_PRINTING_TOOLS = (ToolKind.SHELL, ToolKind.OTHER)


def text_of(
    session: Session | None,
    last: Sequence[str | None],
    findings: list[Finding] | None = None,
    *,
    redacted: bool = False,
) -> str:
    """Returns one line for each distinct text, in the session's order, and then the texts in `last`.

    What tools printed is always redacted. With `redacted`, so are the messages and the commands.
    `findings` saves running the detectors, if the caller has what `detected_findings` would return.
    """
    texts: Iterable[str | None] = _SessionTexts(session, findings) if session else ()
    if session and redacted:
        scrubber = Scrubber(session)
        texts = [scrubber.text(text) for text in texts if text]
    lines = (" ".join(text.replace("\0", "").split()) for text in dict.fromkeys(chain(texts, last)) if text)
    return without_own_keys("\n".join(filter(None, lines)))


class _SessionTexts:
    """Yields the searchable texts of one session."""

    def __init__(self, session: Session, findings: list[Finding] | None) -> None:
        self._session = session
        self._findings = detected_findings(session) if findings is None else findings
        subagent_calls = [call for subagent in session.subagents for call in subagent.calls]
        self._other_calls = [*subagent_calls, *session.hidden_calls]
        secrets: list[NamedValue] = []
        self._masked_calls = {id(call): _masked(call, secrets) for call in [*session.calls, *self._other_calls]}
        self._secrets = KnownValues(secrets)
        self._seen_outputs: set[str] = set()
        self._seen_lines: set[str] = set()

    def __iter__(self) -> Iterator[str | None]:
        for step in self._session.steps:
            yield step.text
            for call in step.calls:
                yield from self._of_call(call)
        for call in self._other_calls:
            yield from self._of_call(call)
        yield from (self._redacted(failure.text) for failure in self._session.failures)
        yield from self._quoted_by_findings()

    def _quoted_by_findings(self) -> Iterator[str]:
        """Yields what the findings quote, which may be a tidied command, a line of code or the agent's thinking."""
        for finding in self._findings:
            words = f"{kinds.message(finding)} {kinds.suggestion(finding)}"
            quotes = (value for value in finding.params.values() if isinstance(value, str) and value in words)
            yield from (one_line(self._redacted(quote), _LONGEST_QUOTE) for quote in quotes)

    def _of_call(self, call: ToolCall) -> Iterator[str | None]:
        yield call.command
        yield from call.paths
        if call.kind in (ToolKind.SEARCH, ToolKind.WEB):
            yield from (value for value in call.arguments.values() if isinstance(value, str))
        shown = self._masked_calls[id(call)]
        if call.status is CallStatus.FAILED or call.status.is_denied:
            yield self._redacted(shown.output)
        elif call.kind in _PRINTING_TOOLS and shown.output not in self._seen_outputs:
            self._seen_outputs.add(shown.output)
            # It is redacted first, because a secret that is cut in two may no longer be recognised.
            for part in _ends_and_errors(self._redacted(shown.output)):
                yield from self._new_passages(part)

    def _redacted(self, text: str) -> str:
        plain = printable(text.replace("\r", "\n"))
        return masked(plain, secret_spans(plain) + self._secrets.spans(plain))

    def _new_passages(self, text: str) -> list[str]:
        """Returns the runs of lines that no earlier text had, since agents print much the same again and again."""
        lines = [line for line in map(str.strip, text.split("\n")) if line]
        passages = [" ".join(run) for is_seen, run in groupby(lines, self._is_seen) if not is_seen]
        self._seen_lines.update(lines)
        return passages

    def _is_seen(self, line: str) -> bool:
        return line in self._seen_lines


def _masked(call: ToolCall, secrets: list[NamedValue]) -> ToolCall:
    """Returns the call without the values of any secrets file, and adds the secrets that it shows to `secrets`."""
    if call.command:
        secrets += chain(printed_secrets(call.command, call.output), listed_environment(call.command, call.output))
    return masked_call(call, secrets)


def _ends_and_errors(output: str) -> list[str]:
    """Returns a long output's two ends, and the lines between that name an error, since a pipe hides a failure."""
    start = output.find("\n", KEPT_AT_EACH_END, 2 * KEPT_AT_EACH_END)
    start = KEPT_AT_EACH_END if start < 0 else start
    end = len(output) - KEPT_AT_EACH_END
    if end <= start:
        return [output]
    end = output.rfind("\n", max(start, end - KEPT_AT_EACH_END), end) + 1 or end
    middle = output[start:end]
    errors = [middle[first:last] for first, last in lines_containing(middle, _SIGNS_OF_AN_ERROR)]
    return [output[:start], *errors, output[end:]]
