"""Turns a prompt, the work before it and the agent's answer to it into named features for the model."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from msgspec import Struct

from codeagent_eval.analysis.changes import ChangeAction, TrackedFile
from codeagent_eval.analysis.lazy_pattern import lazy_pattern
from codeagent_eval.analysis.reactions.concepts import lexicon
from codeagent_eval.analysis.reactions.message import Message, split_message, without_code
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import file_name

_ANSWER_OPENING = 240
_LONGEST_SENTENCE = 400
_LONGEST_REPEAT = 1000
_CHANGES_COMPARED = 20
_LINES_COMPARED = 4000
_SHORTEST_LINE = 12
_APPROVED_PLAN = "Implement the following plan:"
_FILE_NAME = lazy_pattern(r"(?a)\b[\w-]{1,80}\.[a-z]{1,6}\b")
_CODE_LOCATION = lazy_pattern(r"\.[a-z]{1,6}(?::|#L)\d")
_SHOUT = lazy_pattern(r"[!?！？]{2}|\b[A-Z]{2,12} [A-Z]{1,12} [A-Z]{2,12}\b")
_LIST_ITEM = lazy_pattern(r"(?m)^ {0,4}(?:\d[.)、]|[-*•] )")
COMPLAINTS = frozenset(("fails", "wrong", "absent", "blames", "repeats_instruction"))
"""These concepts name a fault outright."""
_FAULTS = COMPLAINTS | {"error", "problem"}
_ADMISSIONS = frozenset(("concedes", "apologises", "names_cause", "fixed"))


class Evidence(Struct, gc=False):
    """Holds the features of one prompt. A feature is a name that is either present or not."""

    prompt: set[str]
    """These are known as soon as the prompt is sent."""
    answer: set[str] | None
    """These come from what the agent did about the prompt. They are `None` until it has answered."""
    sentences: list[tuple[str, set[str]]]
    """It pairs each of the person's own sentences with its features."""
    failure: str
    """This is the first line of a pasted failure, or ""."""


class _EarlierWork:
    """Remembers what the agent did in the requests so far."""

    def __init__(self) -> None:
        self.files: set[TrackedFile] = set()
        self.file_names: set[str] = set()
        self.last_files: set[TrackedFile] = set()
        """These are the files of the latest request that changed any."""
        self.last_lines: set[str] = set()

    def add(self, request: UserRequest) -> None:
        if request.changes:
            self.last_files = {change.file for change in request.changes}
            self.last_lines = _lines([change.new for change in request.changes[-_CHANGES_COMPARED:]])
            self.files |= self.last_files
            self.file_names.update(file_name(file.path) for file in self.last_files)


def gather_evidence(requests: Sequence[UserRequest]) -> Iterator[Evidence | None]:
    """Yields the evidence for each request after the first, or `None` where the person said nothing of their own."""
    work = _EarlierWork()
    before_evidence: Evidence | None = None
    for before, request in pairwise(requests):
        work.add(before)
        text = _typed_text(request)
        evidence = None if text is None else _evidence(text, request, before, work)
        if evidence and before_evidence and "complains" in before_evidence.prompt:
            evidence.prompt.add("before:complaint")
        yield evidence
        before_evidence = evidence


def _typed_text(request: UserRequest) -> str | None:
    """Returns the prompt, or a command's arguments. It is "" for an image alone, and `None` if there are no words."""
    if request.prompt.startswith(_APPROVED_PLAN):  # The agent wrote this text, and the person only approved it.
        return None
    if request.prompt or any(step.kind is StepKind.PROMPT for step in request.steps):
        return request.prompt
    commands = [step.text for step in request.steps if step.kind is StepKind.COMMAND and step.text.startswith("/")]
    return (commands[-1].partition(" ")[2] or None) if commands else None


def _evidence(text: str, request: UserRequest, before: UserRequest, work: _EarlierWork) -> Evidence:
    message = split_message(text)
    sentences = [(sentence, _sentence_features(sentence)) for sentence in message.sentences]
    features = set(_form_features(text, message)).union(*(found for _, found in sentences))
    if sentences:
        opening = lexicon().words(sentences[0][0][:30])[:4]
        features.update(f"opens:{concept}" for concept in lexicon().concepts(opening)[:1])
    features.update(_context_features(text, message, before, work))
    complaints = {name for name in COMPLAINTS if f"says:{name}" in features}
    if complaints or message.failure:
        features.add("complains")
        features.update([f"complains+{name}" for name in features if name.startswith(("before:", "length:"))])
    if len(complaints) > 1:
        features.add("complains:twice")
    answer = set(_answer_features(request, work)) if request.is_answered else None
    if answer and "answer:admits" in answer and "complains" in features:
        answer.add("answer:admits+complains")
    return Evidence(features, answer, sentences, message.failure)


def _sentence_features(sentence: str) -> set[str]:
    """Returns a sentence's concepts, the pairs of them that stand close together, and its words."""
    words = lexicon().words(without_code(sentence[:_LONGEST_SENTENCE]))
    concepts = lexicon().concepts(words)
    if sentence.endswith(("?", "？")):
        concepts.append("question")
    features = {f"says:{concept}" for concept in concepts}
    features.update(f"word:{word}" for word in words if word.isascii())
    for start in range(len(concepts) - 1):
        for pair in combinations(sorted(set(concepts[start : start + 3])), 2):
            features.add(f"pair:{pair[0]}+{pair[1]}")
    return features


def _form_features(text: str, message: Message) -> Iterator[str]:
    """Yields what shows in any language: the length, the layout and what was pasted."""
    own = "\n".join(message.sentences)
    size = len(own.encode())  # Bytes even out the scripts: a Chinese character says about as much as three letters.
    yield f"length:{sum(size > limit for limit in (0, 30, 120, 500))}"
    if message.pasted:
        yield "form:pasted"
    if message.failure:
        yield "form:failure"
    if message.has_image or not text:
        yield "form:image"
    if _CODE_LOCATION.search(own):
        yield "form:code_location"
    if _SHOUT.search(own):
        yield "form:shout"
    if _LIST_ITEM.search(own):
        yield "form:list"
    if "://" in own:
        yield "form:address"


def _context_features(text: str, message: Message, before: UserRequest, work: _EarlierWork) -> Iterator[str]:
    if before.changes:
        yield "before:changed"
    elif not work.files:
        yield "before:never_changed"
    if before.ends_interrupted:
        yield "before:interrupted"
    closing = before.final_message[-_ANSWER_OPENING:].rstrip()
    if closing.endswith(("?", "？")):
        yield "before:asked"
    if not _ADMISSIONS.isdisjoint(_concepts_in(before.final_message[:_ANSWER_OPENING])):
        yield "before:claimed_fix"
    if not work.file_names.isdisjoint(_FILE_NAME.findall("\n".join(message.sentences + message.pasted))):
        yield "form:failure_in_changed_file" if message.failure else "form:names_changed_file"
    if _repeats(text, before.prompt):
        yield "before:same_prompt"


def _repeats(text: str, earlier: str) -> bool:
    """Tells whether two prompts of some length share most of their words."""
    if max(len(text), len(earlier)) > min(_LONGEST_REPEAT, 2 * len(text), 2 * len(earlier)):
        return False
    words = set(lexicon().words(text))
    earlier_words = set(lexicon().words(earlier))
    return len(words) > 3 and len(words & earlier_words) > 0.7 * len(words | earlier_words)


def _answer_features(request: UserRequest, work: _EarlierWork) -> Iterator[str]:
    replies = [step for step in request.steps if step.kind is StepKind.REPLY]
    texts = [step.text for step in replies if step.text and not step.text.isspace()]
    opening = _concepts_in(texts[0].lstrip()[:_ANSWER_OPENING]) if texts else set()
    later = _concepts_in("\n".join(text[:_ANSWER_OPENING] for text in texts[1:2] + texts[2:][-1:]))
    thinking = _concepts_in(next((step.thinking[:_ANSWER_OPENING] for step in replies[:2] if step.thinking), ""))
    yield from (f"answer:{concept}" for concept in opening)
    yield from (f"later:{concept}" for concept in later & (_ADMISSIONS | _FAULTS | {"elsewhere"}))
    yield from (f"thinks:{concept}" for concept in thinking & (_ADMISSIONS | _FAULTS))
    if opening & _ADMISSIONS:
        yield "answer:admits"
    if (opening | thinking) & _FAULTS:
        yield "answer:names_fault"
    yield from _rework_features(request, work)


def _rework_features(request: UserRequest, work: _EarlierWork) -> Iterator[str]:
    """Yields whether the agent went back to what it had already changed."""
    if not request.changes:
        yield "rework:no_change"
        return
    changes = request.changes[:_CHANGES_COMPARED]
    if changes[0].file in work.last_files:
        yield "rework:same_file_first"
    if all(change.file in work.files for change in changes):
        yield "rework:only_earlier_files"
    if not any(change.file in work.files for change in changes):
        yield "rework:only_other_files"
    if any(change.action is ChangeAction.REVERT for change in changes):
        yield "rework:revert"
    again = [change for change in changes if change.file in work.last_files]
    removed = _lines([change.old for change in again]) - _lines([change.new for change in again])
    if not removed.isdisjoint(work.last_lines):
        yield "rework:same_lines"


def _concepts_in(text: str) -> set[str]:
    return set(lexicon().concepts(lexicon().words(text))) if text else set()


def _lines(texts: list[str]) -> set[str]:
    """Returns the lines that are long enough to be recognised again."""
    return {line for text in texts for line in text[:_LINES_COMPARED].split("\n") if len(line) >= _SHORTEST_LINE}
