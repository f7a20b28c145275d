"""Tells whether an instructions file already says what a rule says, perhaps in other words."""

import re
from functools import lru_cache
from typing import NamedTuple

from codeagent_eval.instructions.markdown import CODE_SPAN, without_comments

_SHARE_OF_WORDS = 0.7
_PASSAGE_START = re.compile(r"\n\s*\n|\n(?=[ \t]*(?:[-*+|#]|\d+[.)]|```))")
_CLAUSE_END = re.compile(r"[.;!?](?:\s|$)|[。；！？，]|, |\n| - | — |\(|\)|\bbut\b")
_NEGATION = re.compile(
    r"\b(?:not|never|no|avoid|without|stop|dont|instead of|rather than|in place of)\b|n['’]t\b"
    "|不要|不用|不得|禁止|别|勿"
)
_BAN = re.compile(r"(?:never|do not|don't) (?:run|use|pass) `", re.IGNORECASE)
_SEQUENCE = re.compile(r"\b(?:before|after|first|then|pre-commit|requires?)\b|&&|[前后先]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z`])(?=(?:[^`]*`[^`]*`)*[^`]*$)")
_EXAMPLE = re.compile(r",? (?:as in|such as) `[^`]*`")
_LIST_OF_SPANS = re.compile(r"`[^`]+`(?:(?:,? or |,? and |, )`[^`]+`)*")
_ONLY_NAMES_A_COMMAND = re.compile(r"\b(?:run|use|with) `[^`]+`(?:[,.;]|$| directly| instead| for)", re.IGNORECASE)
_TOKEN = re.compile(r"[\u3400-\u9fff]|(?:[^\W\u3400-\u9fff]|[@$-]|[/=:.+](?=[\w@$-]))+")
_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_ENDING = re.compile(r"(?<=\w{3})(?:(?<=(\w))\1)?(?:ing|ed)$|(?<=\w{3})(?:es|e|s)$")
_FILLER_WORDS = """a all always an and any are as at be by can do does don dont each every for from has have here i if
in is it its make me must my never no not of on or our please project repo repository should so sure t that the them
then there these this to use uses using we when will with you your avoid"""
_FILLER = frozenset(_FILLER_WORDS.split())


class _Statement(NamedTuple):
    """Holds a rule, or one paragraph or list item of a file."""

    advised: str
    forbidden: str
    """This and `advised` hold the tokens on each side of a negation, with a space around each token."""
    stems: frozenset[str]
    is_sequence: bool
    """This is true if it says that one thing comes before another."""


def already_says(text: str, rule: str, *, is_command: bool) -> bool:
    """Tells whether one passage of the text has the meaning of the rule's first sentence, as far as words show.

    If the rule `is_command`, which means that it teaches how to run something, advising that command is enough.
    """
    passages = _passages(text)
    sentence = _EXAMPLE.sub("", _SENTENCE_END.split(rule)[0])
    statement = _statement(sentence)
    advised, forbidden = _commands(sentence, statement)
    if forbidden and not advised and _BAN.match(sentence):
        return any(_names_all(passage.forbidden, forbidden) for passage in passages)
    if is_command and advised and _SEQUENCE.search(CODE_SPAN.sub("", sentence.lower())):
        return any(passage.is_sequence and _names_all(passage.advised, advised[:1]) for passage in passages)
    if is_command and (len(advised) > 1 or (advised and _ONLY_NAMES_A_COMMAND.search(sentence))):
        return any(_names_all(passage.advised, advised) for passage in passages)
    return any(_agrees(passage, statement) and _names_all(passage.advised, advised) for passage in passages)


def _commands(sentence: str, statement: _Statement) -> tuple[list[list[str]], list[list[str]]]:
    """Returns the commands that the sentence advises, and those that it forbids. Each is a list of alternatives."""
    advised: list[list[str]] = []
    forbidden: list[list[str]] = []
    for listed in _LIST_OF_SPANS.findall(sentence.lower()):
        if spans := [spaced for span in CODE_SPAN.findall(listed) if (spaced := _spaced(span)).strip()]:
            (advised if spans[0] in statement.advised else forbidden).append(spans)
    return advised, forbidden


def _names_all(tokens: str, commands: list[list[str]]) -> bool:
    return all(any(command in tokens for command in alternatives) for alternatives in commands)


def _agrees(passage: _Statement, rule: _Statement) -> bool:
    """Tells whether the passage has most of the rule's words, and does not turn them round."""
    if not rule.stems or len(rule.stems & passage.stems) < _SHARE_OF_WORDS * len(rule.stems):
        return False
    rule_advises, rule_forbids = _sides(rule)
    passage_advises, passage_forbids = _sides(passage)
    contradictions = len(rule_advises & passage_forbids) + len(rule_forbids & passage_advises)
    return 2 * contradictions < len(rule.stems & passage.stems)


def _sides(statement: _Statement) -> tuple[frozenset[str], frozenset[str]]:
    """Returns the stems that are only advised, and those that are only forbidden."""
    advised, forbidden = _stems(statement.advised), _stems(statement.forbidden)
    return advised - forbidden, forbidden - advised


@lru_cache(maxsize=256)
def _passages(text: str) -> list[_Statement]:
    return [_statement(passage) for passage in _PASSAGE_START.split(without_comments(text)) if passage.strip()]


def _statement(text: str) -> _Statement:
    text = text.lower()
    # A command's own words and punctuation, as in `--no-verify`, neither negate nor end a clause.
    masked = CODE_SPAN.sub(lambda span: "x" * len(span[0]), text).replace("-no", "-xx")
    advised, forbidden = [], []
    start = 0
    for end in [*(found.end() for found in _CLAUSE_END.finditer(masked)), len(text)]:
        negation = _NEGATION.search(masked, start, end)
        split = negation.start() if negation else end
        advised.append(text[start:split])
        forbidden.append(text[split:end])
        start = end
    return _Statement(
        _spaced(" ".join(advised)), _spaced(" ".join(forbidden)), _stems(text), bool(_SEQUENCE.search(text))
    )


def _spaced(text: str) -> str:
    """Returns the tokens between spaces. `npm run test` and `npm test` come out the same."""
    tokens = [token for token in _TOKEN.findall(text) if token != "run"]
    return f" {' '.join(tokens)} "


def _stems(text: str) -> frozenset[str]:
    return frozenset(_ENDING.sub("", word) for word in _WORD.findall(text) if word not in _FILLER)
