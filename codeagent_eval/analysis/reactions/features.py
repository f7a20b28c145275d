"""Turns a prompt, the work before it and the agent's answer to it into named features for the model."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct

from codeagent_eval.analysis.changes import Change, TrackedFile
from codeagent_eval.analysis.reactions.concepts import lexicon
from codeagent_eval.analysis.reactions.message import Message, is_question, split_message, without_code
from codeagent_eval.analysis.reactions.ngrams import answer_ngrams, prompt_ngrams
from codeagent_eval.analysis.reactions.wording import COMPLAINTS, FAULTS, sentence_features
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

ADMISSIONS = frozenset(("concedes", "confirms_fault", "apologises", "names_cause", "fixed"))
"""With these concepts, the agent accepts that something was wrong."""

_ADMISSIONS_AND_FAULTS = ADMISSIONS | FAULTS
_ENDINGS = _ADMISSIONS_AND_FAULTS | {"now"}
_STATED_COMPLAINTS = frozenset(f"states:{concept}" for concept in COMPLAINTS)
# None of these objects outright, but a message with none of them seldom describes a fault.
_HINTS = frozenset(
    f"says:{concept}"
    for concept in (
        *("severity", "review", "consequence", "should", "error", "problem"),
        *("not", "but", "still", "unneeded", "fix", "observes"),
    )
)
# With these concepts, the agent hands over work, which the person or a reviewer can then try.
_DELIVERIES = frozenset(("ships", "check", "now", "fixed", "approves", "adds"))
_SHORTEST_REVIEW = 150
_REPLY_OPENING = 240
_LONGEST_REPEAT = 1000
_FEWEST_REPEATED_WORDS = 4
_REPEATED_SHARE = 0.7
# These bound the work for each request, however much the agent wrote.
_CHANGES_COMPARED = 20
_CHARACTERS_COMPARED = 4000
_WRITTEN_REMEMBERED = 40_000
_NAMES_COMPARED = 8
_SHORTEST_LINE = 12
_SMALL_CHANGE = 2000
_MANY_CHANGES = 10
# Lengths are in UTF-8 bytes, which evens out the scripts: a Chinese character says about as much as three letters.
_LENGTH_STEPS = (0, 40, 120, 500)
_APPROVED_PLAN = "Implement the following plan:"
_FILE_NAME = lazy_pattern(r"(?a)[\w-]{1,80}\.[a-z]{1,6}\b")
_IDENTIFIER = lazy_pattern(r"(?a)\b[A-Za-z][a-z]{0,40}(?:(?<=[a-z])[A-Z]|_)\w{3,60}")
# Chinese and Japanese leave pronouns out, so their absence there tells nothing.
_PERSONAL = lazy_pattern(r"\b(?:I|i|we|you|let's)\b|[\u3040-\u9fff]")
_SHOUT = lazy_pattern(r"[!?！？]{2}|\b[A-Z]{2,12} [A-Z]{1,12} [A-Z]{2,12}\b")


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
    prompt_ngrams: set[int] = set()
    answer_ngrams: set[int] = set()


class _OpeningConcepts(dict[str, set[str]]):
    """Maps a reply to the concepts at its start. A request's last reply is asked for again by the next request."""

    def __missing__(self, text: str) -> set[str]:
        self[text] = set(lexicon().concepts(lexicon().words(text)))
        return self[text]

    def of(self, text: str) -> set[str]:
        return self[text[:_REPLY_OPENING]]


class _EarlierWork:
    """Remembers what the agent changed in the requests so far."""

    def __init__(self) -> None:
        self.files: set[TrackedFile] = set()
        self.file_names: set[str] = set()
        self.written = ""
        """This is the text that it wrote most recently."""

    def add(self, changes: list[Change]) -> None:
        if not changes:
            return
        new_files = {change.file for change in changes} - self.files
        self.files |= new_files
        self.file_names.update(file_name(file.path) for file in new_files)
        texts = [change.new[:_CHARACTERS_COMPARED] for change in changes[-_CHANGES_COMPARED:]]
        self.written = "\n".join([self.written, *texts])[-_WRITTEN_REMEMBERED:]


def gather_evidence(requests: Sequence[UserRequest]) -> Iterator[Evidence | None]:
    """Yields the evidence for each request after the first, or `None` where the person said nothing of their own."""
    work = _EarlierWork()
    openings = _OpeningConcepts()
    follows_complaint = False
    for before, request in pairwise(requests):
        work.add(before.changes)
        text = _typed_text(request)
        evidence = None if text is None else _evidence(text, request, before, work, openings)
        if evidence and follows_complaint:
            evidence.prompt.add("before:complaint")
        follows_complaint = evidence is not None and "complains" in evidence.prompt
        yield evidence


def _typed_text(request: UserRequest) -> str | None:
    """Returns the prompt, or a command's arguments. It is "" for an image alone, and `None` if there are no words."""
    if request.prompt.startswith(_APPROVED_PLAN):  # The agent wrote this text, and the person only approved it.
        return None
    if request.prompt or any(step.kind is StepKind.PROMPT for step in request.steps):
        return request.prompt
    commands = [step.text for step in request.steps if step.kind is StepKind.COMMAND and step.text.startswith("/")]
    arguments = commands[-1].partition(" ")[2] if commands else ""
    return arguments or None


def _evidence(
    text: str, request: UserRequest, before: UserRequest, work: _EarlierWork, openings: _OpeningConcepts
) -> Evidence:
    message = split_message(text)
    sentences = [
        (sentence, sentence_features(sentence, is_first=position == 0))
        for position, sentence in enumerate(message.sentences)
    ]
    setting = {_length(message), *_before_features(text, before, work, openings)}
    features = setting.union(_form_features(message, work), *(found for _, found in sentences))
    if message.failure or not _STATED_COMPLAINTS.isdisjoint(features):
        # A bare "it fails" after a change is about that change. In a long message it may begin a new task.
        features.update(["complains", *(f"complains+{feature}" for feature in setting)])
    if _HINTS.isdisjoint(features):
        features.add("no_hint")
    ngrams = prompt_ngrams(without_code(" ".join(message.sentences)))
    evidence = Evidence(features, None, sentences, message.failure, ngrams)
    if request.is_answered:
        texts = [step.text for _, step in request.replies if step.text and not step.text.isspace()]
        thought = next((step.thinking for _, step in request.replies[:2] if step.thinking), "")
        evidence.answer = {*_reply_features(texts, thought, openings), *_rework_features(request.changes, work)}
        evidence.answer_ngrams = answer_ngrams(texts[0]) if texts else set()
    return evidence


def _length(message: Message) -> str:
    size = sum(len(sentence.encode(errors="replace")) for sentence in message.sentences)
    return f"length:{sum(size > step for step in _LENGTH_STEPS)}"


def _form_features(message: Message, work: _EarlierWork) -> Iterator[str]:
    """Yields what shows in any language: what was pasted, and whether it names what the agent touched."""
    own = "\n".join(message.sentences)
    whole = "\n".join([own, *message.pasted])
    identifiers = _IDENTIFIER.findall(whole)[:_NAMES_COMPARED]
    names_changed_file = work.file_names and "." in whole and not work.file_names.isdisjoint(_FILE_NAME.findall(whole))
    is_long = len(own) > _SHORTEST_REVIEW
    present = {
        "pasted": message.pasted,
        "failure": message.failure,
        "failure_in_changed_file": message.failure and names_changed_file,
        "names_changed_file": names_changed_file,
        "identifiers": len(identifiers) > 2,
        "names_written_code": any(identifier in work.written for identifier in identifiers),
        "image": message.has_image,
        "shout": _SHOUT.search(own),
        "impersonal_review": is_long and identifiers and not _PERSONAL.search(own) and _IDENTIFIER.search(own),
        "address": "://" in own,
    }
    return (f"form:{name}" for name, value in present.items() if value)


def _before_features(text: str, before: UserRequest, work: _EarlierWork, openings: _OpeningConcepts) -> Iterator[str]:
    if before.changes:
        yield "before:changed"
    elif not work.files:
        yield "before:never_changed"
    if before.ends_interrupted:
        yield "before:interrupted"
    closing = before.final_message
    if is_question(closing[-_REPLY_OPENING:].rstrip()):
        yield "before:asked"
    concepts = openings.of(closing)
    yield from (f"before:said_{concept}" for concept in concepts & _DELIVERIES)
    if not ADMISSIONS.isdisjoint(concepts):
        yield "before:claimed_fix"
    if _repeats(text, before.prompt):
        yield "before:same_prompt"


def _repeats(text: str, earlier: str) -> bool:
    """Tells whether two prompts of similar length share most of their words."""
    if max(len(text), len(earlier)) > min(_LONGEST_REPEAT, 2 * len(text), 2 * len(earlier)):
        return False
    words = set(lexicon().words(text))
    earlier_words = set(lexicon().words(earlier))
    shared = len(words & earlier_words)
    return shared >= _FEWEST_REPEATED_WORDS and shared > _REPEATED_SHARE * len(words | earlier_words)


def _reply_features(texts: list[str], thought: str, openings: _OpeningConcepts) -> list[str]:
    """Returns what the agent said of the prompt, in its first thoughts and in its first, second and last replies."""
    opening = openings.of(texts[0] if texts else "")
    second = openings.of(texts[1] if len(texts) > 2 else "")
    last = openings.of(texts[-1] if len(texts) > 1 else "")
    thinking = openings.of(thought)
    features = [f"answer:{concept}" for concept in opening]
    features += [f"thinks:{concept}" for concept in thinking & _ADMISSIONS_AND_FAULTS]
    features += [f"ends:{concept}" for concept in last & _ENDINGS]
    features += [f"anywhere:{concept}" for concept in (opening | second | last) & ADMISSIONS]
    if opening & ADMISSIONS:
        features.append("answer:admits")
    if (opening | thinking) & FAULTS:
        features.append("answer:names_fault")
    return features


def _rework_features(changes: list[Change], work: _EarlierWork) -> Iterator[str]:
    """Yields whether the agent went back to what it had already changed, and how much it changed."""
    if not changes:
        yield "rework:no_change"
        return
    if len(changes) > _MANY_CHANGES:
        yield "rework:many"
    elif sum(len(change.new) for change in changes) < _SMALL_CHANGE:
        yield "rework:small"
    again = [change for change in changes if change.file in work.files]
    if len(again) == len(changes):
        yield "rework:only_earlier_files"
    if not again:
        yield "rework:only_other_files"
    elif (line := _first_removed_line(again[0])) and line in work.written:
        yield "rework:same_lines"


def _first_removed_line(change: Change) -> str:
    """Returns the first line that a change takes out and that is long enough to be recognised, or ""."""
    kept = set(change.new[:_CHARACTERS_COMPARED].split("\n"))
    old_lines = change.old[:_CHARACTERS_COMPARED].split("\n")
    return next((line for line in old_lines if len(line) >= _SHORTEST_LINE and line not in kept), "")
