"""One session's text, made fit to leave the machine. See docs/judges.md."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from msgspec import structs

from codeagent_eval.core.evaluation import Evaluation
from codeagent_eval.core.phrases import Wording
from codeagent_eval.core.redaction import MASK, map_strings, names_secret, redact
from codeagent_eval.core.scrubbing.calls import is_all_secret, masked_call
from codeagent_eval.core.scrubbing.lines import Setting
from codeagent_eval.core.scrubbing.sightings import (
    in_environment,
    in_prompt,
    listed_environment,
    masked_in,
    named_secrets,
    printed_secrets,
)
from codeagent_eval.core.scrubbing.values import KnownValues
from codeagent_eval.core.session import CallStatus, Replacement, Session, StepKind, ToolCall
from codeagent_eval.core.text import printable, without_surrogates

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
        """What the patterns mask in the text of `files` is then masked wherever it comes back."""
        self._known = KnownValues(chain(in_environment(), *map(_settings, sessions), *map(masked_in, files)))

    def text(self, text: str) -> str:
        return redact(self._known.mask(printable(text)))

    def verbatim(self, text: str) -> str:
        """Like `text`, but one without a secret keeps its colours and line endings."""
        plain = printable(text)
        cleaned = redact(self._known.mask(plain))
        return redact(self._known.mask(without_surrogates(text))) if cleaned == plain != text else cleaned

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

    def _argument(self, name: str, value: Any) -> Any:
        if isinstance(value, str):
            # An argument such as `password` is a secret by its name, which its value alone does not show.
            return MASK if value and names_secret(name) else self.verbatim(value)
        if isinstance(value, dict):
            return {self.verbatim(key): self._argument(key, item) for key, item in value.items()}
        return [self._argument("", item) for item in value] if isinstance(value, list | tuple) else value


def _settings(session: Session) -> Iterator[Setting]:
    for step in session.steps:
        is_typed = step.kind in (StepKind.PROMPT, StepKind.COMMAND)
        yield from in_prompt(step.text) if is_typed else named_secrets(step.text)
    for call in chain(session.calls, session.hidden_calls, *(each.calls for each in session.subagents)):
        found: list[Setting] = []
        masked_call(call, found)
        yield from found
        if call.command:
            yield from named_secrets(call.command)
            yield from named_secrets(call.output)
            yield from printed_secrets(call.command, call.output)
            yield from listed_environment(call.command, call.output)
