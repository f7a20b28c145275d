"""Measures the few figures of a request from which its likelihood of success is estimated.

None of them names a task, a model or a harness.
"""

import math
import re
from collections.abc import Sequence

from msgspec import Struct

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.changes.roles import CODE_ENDINGS
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

CHARACTERS_PER_TOKEN = 4
_FILE = lazy_pattern(r"(?<![\w-])[\w-]++\.(\w{1,6})\b")
_COMMAND_READ = 500
_ENCODED_DOUBTS = [(word, word.encode()) for word in speech.DOUBTS]


class Signals(Struct, kw_only=True, gc=False):
    """Holds the inputs of the likelihood model for one request. The first four are logarithms."""

    effort: float
    """It counts output tokens, reasoning included."""
    search: float
    """It counts the calls before the first that names a code file which the agent went on to change."""
    breadth: float
    """It counts the code files that the calls name."""
    doubt: float
    """It counts the times that the agent voiced doubt."""
    tests: float
    """It is 1 if tests passed after the last change, and -1 if a check fails at the end or was tampered with."""
    unfinished: float
    """It is 1 if the request was cut off, given up, or got no change although it asked for one."""
    has_changes: bool = True

    @property
    def has_failed(self) -> bool:
        return self.tests < 0 or self.unfinished > 0


def signals_of(request: UserRequest, tests: int, *, is_unfinished: bool) -> Signals:
    targets = [step_call.call.target[:_COMMAND_READ] for step_call in request.step_calls]
    changed = Names(file_name(change.file.path) for change in request.code_changes)
    search = next((n for n, target in enumerate(targets) if changed.found_in(target)), 0)
    dotted = [word for word in set(" ".join(targets).replace("/", " ").split()) if "." in word]
    named = {found[0] for found in _FILE.finditer(" ".join(dotted)) if found[1] in CODE_ENDINGS}
    return Signals(
        effort=math.log1p(effort_of(request)),
        search=math.log1p(search),
        breadth=math.log1p(len(named)),
        doubt=math.log1p(sum(times for _, times in doubts_of(request))),
        tests=tests,
        unfinished=is_unfinished,
        has_changes=bool(request.changes),
    )


def effort_of(request: UserRequest) -> int:
    """Returns the output tokens. Where a log records none, they are estimated from what the agent wrote."""
    if request.output_tokens:
        return request.output_tokens
    written = sum(len(step.text) + len(step.thinking) for step in request.steps if step.kind is StepKind.REPLY)
    written += sum(
        len(value)
        for step_call in request.step_calls
        for value in step_call.call.arguments.values()
        if isinstance(value, str)
    )
    return written // CHARACTERS_PER_TOKEN


def doubts_of(request: UserRequest) -> list[tuple[int, int]]:
    """Returns each step that voices doubt, with the number of times that it does."""
    if request.doubts is None:
        request.doubts = _doubts(request)
    return request.doubts


def _doubts(request: UserRequest) -> list[tuple[int, int]]:
    texts = [(n, f"{step.thinking}\n{step.text}") for n, step in request.replies if step.thinking or step.text]
    # Bytes are lower-cased and searched more quickly than a text that is not all ASCII.
    everything = b"".join([text.encode(errors="replace") for _, text in texts]).lower()
    # One byte is found far more quickly than a word, and the first rules out the words of another script.
    words = [word for word, encoded in _ENCODED_DOUBTS if encoded[0] in everything and encoded in everything]
    counts = [(n, len(doubts_in(text, words))) for n, text in texts] if words else []
    return [pair for pair in counts if pair[1]]


def doubts_in(text: str, words: Sequence[str] = speech.DOUBTS) -> list[re.Match[str]]:
    """Returns the words of doubt in a text's lower-cased prose. Those in identifiers and inline code do not count."""
    lowered = speech.prose(text).lower()
    present = [word for word in words if word in lowered]
    if not present:
        return []
    # Code is matched too, so that the search passes over it.
    matches = re.finditer(rf"`[^`\n]*`|({'|'.join(present)})", lowered)
    return [match for match in matches if match[1] and not _is_in_identifier(match)]


def _is_in_identifier(match: re.Match[str]) -> bool:
    before = match.string[max(0, match.start() - 1) : match.start()]
    after = match.string[match.end() : match.end() + 1]
    return match[0].isascii() and bool(re.search("[a-z_/-]", before) or re.search("[a-z_(]", after))
