"""Removes the secrets from one session's text, so that it can leave the machine. See docs/judges.md."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import structs

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.session import CallStatus, FileReport, Replacement, Session, StepKind, ToolCall
from codeagent_eval.core.redaction import MASK, map_strings, secret_spans, without_own_keys
from codeagent_eval.core.redaction.scan import masked
from codeagent_eval.core.redaction.scrubbing.calls import is_all_secret, masked_call, texts_of
from codeagent_eval.core.redaction.scrubbing.discovery import (
    argument_name,
    in_arguments,
    in_environment,
    in_prompt,
    is_secret_argument,
    listed_environment,
    printed_secrets,
    values_to_remember,
)
from codeagent_eval.core.redaction.scrubbing.lines import NamedValue
from codeagent_eval.core.redaction.scrubbing.values import KnownValues
from codeagent_eval.core.text.cleaning import printable, without_surrogates
from codeagent_eval.core.text.phrases import Wording

# An id can look like a key, and is none. The rest are our own words, which a weak password may equal.
_NOT_TEXT = frozenset(
    {"id", "sessionId", "lastStepId", "stepIds", "promptHash", "kind", "dimension", "severity", "status", "band"}
    | {"tier", "source", "rubric", "grade", "cappedBy", "depth", "how", "state", "cause"}
    | {"stepId", "aboutStepId", "verdict", "reaction"}
)


class Scrubber:
    """Masks what looks like a secret, and what the session or this process's environment shows to be one.

    It keeps those values and not the session, so it is cheap to pass between processes.
    """

    def __init__(self, *sessions: Session, files: Iterable[str] = ()) -> None:
        """Learns the secrets in the sessions and in the text of `files`, to mask them wherever they come back."""
        self._secret_free: set[int] = set()
        """These are the hashes of printable texts in which the patterns found nothing, so that none is read twice."""
        self._known = KnownValues(
            chain(in_environment(), *map(self._secrets_of, sessions), *map(self._found_in, files))
        )

    def text(self, text: str) -> str:
        """Returns the text without its secrets or control characters."""
        return self._masked(text if hash(text) in self._secret_free else printable(text))

    def verbatim(self, text: str) -> str:
        """Works like `text`, but a text without a secret keeps its colours and line endings."""
        plain = text if hash(text) in self._secret_free else printable(text)
        cleaned = self._masked(plain)
        return self._masked(without_surrogates(text)) if cleaned == plain != text else cleaned

    def call(self, call: ToolCall) -> tuple[str, str]:
        """Returns the call's input and its output, scrubbed. The contents of a secrets file are withheld."""
        shown = masked_call(call, [])
        if is_all_secret(call):
            has_failed = call.status is CallStatus.FAILED or call.status.is_denied
            return f"{self.text(call.target)} (contents withheld)", self.text(shown.output) if has_failed else ""
        changes = [f"replace:\n{change.old}\nwith:\n{change.new}" for change in shown.replacements]
        return self.text("\n".join(filter(None, [shown.target, shown.content, *changes]))), self.text(shown.output)

    def whole_call(self, call: ToolCall, *, with_reports: bool = False) -> ToolCall:
        """Returns a copy with every part scrubbed. A secrets file keeps its names, and loses its values.

        The reports of edits hold whole files, and are dropped unless they are asked for.
        """
        shown = masked_call(call, [])
        clean = self.verbatim
        return structs.replace(
            shown,
            arguments=self._argument("", shown.arguments),
            command=shown.command and clean(shown.command),
            paths=tuple(map(clean, shown.paths)),
            content=shown.content and clean(shown.content),
            replacements=tuple(
                Replacement(clean(edit.old), clean(edit.new), edit.everywhere) for edit in shown.replacements
            ),
            output=clean(shown.output),
            reports=tuple(map(self._report, shown.reports)) if with_reports else (),
            folder=shown.folder and clean(shown.folder),
            branch=shown.branch and clean(shown.branch),
        )

    def result(self, result: Evaluation) -> Evaluation:
        """Returns a copy with all its text scrubbed, and its ids as they were."""
        # Wordings are scrubbed separately, since a phrase's placeholder may have one of the names in `_NOT_TEXT`.
        wordings = [Wording(self.text(wording.text), wording.phrase.changed(self.text)) for wording in result.wordings]
        rest = map_strings(structs.replace(result, wordings=[]), self.text, keep=_NOT_TEXT)
        return structs.replace(rest, wordings=wordings)

    def _report(self, report: FileReport) -> FileReport:
        clean = self.verbatim
        moved_to = report.moved_to and clean(report.moved_to)
        return structs.replace(report.with_texts(clean), path=clean(report.path), moved_to=moved_to)

    def _masked(self, text: str) -> str:
        found = [] if hash(text) in self._secret_free else secret_spans(text)
        return without_own_keys(masked(text, found + self._known.spans(text)))

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            # An argument such as `password` is a secret by its name, which its value alone does not show.
            return MASK if is_secret_argument(name, value) else self.verbatim(value)
        if isinstance(value, dict):
            return {self.verbatim(key): self._argument(argument_name(key, value), item) for key, item in value.items()}
        return [self._argument("", item) for item in value] if isinstance(value, list | tuple) else value

    def _secrets_of(self, session: Session) -> Iterator[NamedValue]:
        for step in session.steps:
            is_typed = step.kind in (StepKind.PROMPT, StepKind.COMMAND)
            yield from self._found_in(step.text, is_typed)
            yield from self._found_in(step.thinking)
            if is_typed:
                yield from in_prompt(step.text)
        subagents = (*session.subagents, *session.relayed_subagents)
        for call in chain(session.calls, session.hidden_calls, *(subagent.calls for subagent in subagents)):
            found: list[NamedValue] = []
            masked_call(call, found)
            yield from found
            yield from in_arguments(call.arguments)
            if call.command:
                yield from self._found_in(call.command, is_typed="<<" not in call.command)
                yield from printed_secrets(call.command, call.output)
                yield from listed_environment(call.command, call.output)
            for text in texts_of(call):
                yield from self._found_in(text)

    def _found_in(self, text: str, is_typed: bool = False) -> Iterable[NamedValue]:
        if hash(text) in self._secret_free:
            return ()
        plain = printable(text)
        if not (spans := secret_spans(plain)):
            self._secret_free.add(hash(plain))
        return values_to_remember(plain, spans, is_typed)
