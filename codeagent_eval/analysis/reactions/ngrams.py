"""Turns the opening words of a text into hashed features, for the wording that no concept covers."""

from itertools import pairwise
from zlib import crc32

from codeagent_eval.analysis.reactions.concepts import lexicon

_MAX_CHARACTERS = 400
_PROMPT_WORDS = 70
_ANSWER_WORDS = 30
_BUCKETS = 1 << 22


def prompt_ngrams(text: str) -> set[int]:
    """Returns a number for each word and each pair of neighbours. In Chinese and Japanese a word is a character."""
    return _ngrams(text, _PROMPT_WORDS, first_number=0)


def answer_ngrams(text: str) -> set[int]:
    """Does the same for the agent's answer, with numbers that no prompt has."""
    return _ngrams(text, _ANSWER_WORDS, first_number=_BUCKETS)


def _ngrams(text: str, most_words: int, first_number: int) -> set[int]:
    words = lexicon().words(text[:_MAX_CHARACTERS])[:most_words]
    ngrams = [*words, *map(" ".join, pairwise(["", *words]))]
    return {first_number + checksum % _BUCKETS for checksum in map(crc32, map(str.encode, ngrams))}
