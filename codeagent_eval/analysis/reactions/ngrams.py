"""Turns the opening words of a text into hashed features, for the wording that no concept covers."""

from itertools import pairwise
from zlib import crc32

from codeagent_eval.analysis.reactions.concepts import lexicon

PROMPT_NGRAMS = "prompt_ngram"
ANSWER_NGRAMS = "answer_ngram"
NGRAM_KINDS = (PROMPT_NGRAMS, ANSWER_NGRAMS)

_MAX_CHARACTERS = 400
_MAX_WORDS = {PROMPT_NGRAMS: 70, ANSWER_NGRAMS: 30}
_BUCKETS = 1 << 22


def ngram_features(kind: str, text: str) -> set[str]:
    """Returns a feature for each word and each pair of neighbours. In Chinese and Japanese a word is a character."""
    words = lexicon().words(text[:_MAX_CHARACTERS])[: _MAX_WORDS[kind]]
    ngrams = {*words, *map(" ".join, pairwise(["", *words]))}
    return {f"{kind}:{crc32(ngram.encode()) % _BUCKETS}" for ngram in ngrams}
