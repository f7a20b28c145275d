"""One session's text, made fit to leave the machine. See docs/judges.md."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import structs

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.model.session import CallStatus, Replacement, Session, StepKind, ToolCall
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
    worth_knowing,
)
from codeagent_eval.core.redaction.scrubbing.lines import Setting
from codeagent_eval.core.redaction.scrubbing.values import KnownValues
from codeagent_eval.core.text.cleaning import printable, without_surrogates
from codeagent_eval.core.text.phrases import Wording

# An id can look like a key, and is none. The rest are our own words, which a weak password may equal.
_NOT_TEXT = frozenset(
    {"id", "sessionId", "lastStepId", "stepIds", "promptHash", "kind", "dimension", "severity", "status", "band"}
    | {"tier", "source", "rubric", "grade", "cappedBy", "depth", "how", "state", "cause"}
)


class Scrubber:
    """Masks what looks like a secret, and what the session or this process's environment shows to be one.

    It keeps those values and not the session, so it is cheap to pass between processes.
    """

    def __init__(self, *sessions: Session, files: Iterable[str] = ()) -> None:
        """What the patterns mask in the sessions, or in the text of `files`, is then masked wherever it comes back."""
        self._plain: set[int] = set()
        """The hashes of printable texts in which the patterns found nothing, so that none is read twice."""
        self._known = KnownValues(chain(in_environment(), *map(self._settings, sessions), *map(self._found_in, files)))

    def text(self, text: str) -> str:
        return self._masked(text if hash(text) in self._plain else printable(text))

    def verbatim(self, text: str) -> str:
        """Like `text`, but one without a secret keeps its colours and line endings."""
        plain = text if hash(text) in self._plain else printable(text)
        cleaned = self._masked(plain)
        return self._masked(without_surrogates(text)) if cleaned == plain != text else cleaned

    def call(self, call: ToolCall) -> tuple[str, str]:
        """What was asked, and what came back. What a secrets file holds need not look like a secret."""
        shown = masked_call(call, [])
        if is_all_secret(call):
            has_failed = call.status is CallStatus.FAILED or call.status.is_denied
            return f"{self.text(call.target)} (contents withheld)", self.text(shown.output) if has_failed else ""
        changes = [f"replace:\n{change.old}\nwith:\n{change.new}" for change in shown.replacements]
        return self.text("\n".join(filter(None, [shown.target, shown.content, *changes]))), self.text(shown.output)

    def whole_call(self, call: ToolCall) -> ToolCall:
        """A copy with every part scrubbed. A secrets file keeps its names, and loses its values."""
        shown, clean = masked_call(call, []), self.verbatim
        return structs.replace(
            shown,
            arguments=self._argument("", shown.arguments),
            command=shown.command and clean(shown.command),
            paths=tuple(map(clean, shown.paths)),
            content=shown.content and clean(shown.content),
            replacements=tuple(Replacement(clean(r.old), clean(r.new), r.everywhere) for r in shown.replacements),
            output=clean(shown.output),
        )

    def result(self, result: Evaluation) -> Evaluation:
        """A copy with all its text scrubbed, and its ids as they were."""
        # Apart, since a phrase's placeholders may bear any of the names that are not text.
        wordings = [Wording(self.text(each.text), each.phrase.changed(self.text)) for each in result.wordings]
        rest = map_strings(structs.replace(result, wordings=[]), self.text, keep=_NOT_TEXT)
        return structs.replace(rest, wordings=wordings)

    def _masked(self, text: str) -> str:
        found = [] if hash(text) in self._plain else secret_spans(text)
        return without_own_keys(masked(text, found + self._known.spans(text)))

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            # An argument such as `password` is a secret by its name, which its value alone does not show.
            return MASK if is_secret_argument(name, value) else self.verbatim(value)
        if isinstance(value, dict):
            return {self.verbatim(key): self._argument(argument_name(key, value), item) for key, item in value.items()}
        return [self._argument("", item) for item in value] if isinstance(value, list | tuple) else value

    def _settings(self, session: Session) -> Iterator[Setting]:
        for step in session.steps:
            is_typed = step.kind in (StepKind.PROMPT, StepKind.COMMAND)
            yield from self._found_in(step.text, is_typed)
            yield from self._found_in(step.thinking)
            yield from in_prompt(step.text) if is_typed else ()
        for call in chain(session.calls, session.hidden_calls, *(each.calls for each in session.subagents)):
            found: list[Setting] = []
            masked_call(call, found)
            yield from found
            yield from in_arguments(call.arguments)
            if call.command:
                yield from self._found_in(call.command, is_typed="<<" not in call.command)
                yield from printed_secrets(call.command, call.output)
                yield from listed_environment(call.command, call.output)
            for text in texts_of(call):
                yield from self._found_in(text)

    def _found_in(self, text: str, is_typed: bool = False) -> Iterable[Setting]:
        if hash(text) in self._plain:
            return ()
        plain = printable(text)
        if not (spans := secret_spans(plain)):
            self._plain.add(hash(plain))
        return worth_knowing(plain, spans, is_typed)
