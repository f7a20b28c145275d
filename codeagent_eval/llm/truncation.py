"""Notices that a server dropped part of a prompt and answered anyway, as Ollama and LM Studio can."""

import re

from msgspec import structs

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase, sentences
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt

# Tokenizers split text into such pieces first, so a text has at least about this many tokens. A count of bytes would
# be far too high for indentation and rules, and too low for digits.
_PIECE = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]{1,2}|[^\W\d_\u3040-\u9fff\uac00-\ud7af]+|\d{1,3}|(?:[^\w\s]|_){2,}")
_SHARE_OF_PIECES = 0.8
_SHARE_OF_ESTIMATE = 0.9
_SMALLEST_CUT = 1020
"""Ollama keeps half of its context, which was never below 2,048 by default. Lower counts omit cached tokens."""
_KEPT_AT_THE_START = 4


def was_cut(prompt: Prompt, completion: Completion, endpoint: Endpoint, at_least: int = 0) -> bool:
    """Returns whether the server counted too few tokens, cached ones included, to have read the whole prompt.

    `at_least` is its count for an earlier prompt that this one continues. Without a count, a cut cannot be seen.
    """
    counted = completion.tokens.prompt if completion.tokens else 0
    if not counted:
        return False
    if counted < at_least and at_least >= _SMALLEST_CUT:  # Ollama drops whole messages before it cuts one.
        return True
    text = "\n".join(message["content"] for message in prompt.messages)
    if endpoint.api_base and _is_size_of_a_context(counted):
        return counted < _SHARE_OF_ESTIMATE * structs.replace(prompt, response_format=None).estimated_tokens().input
    return _SMALLEST_CUT <= counted < _SHARE_OF_PIECES * fewest_tokens(text)


def fewest_tokens(text: str) -> int:
    return sum(1 for _ in _PIECE.finditer(text))


def shows_cuts(completion: Completion) -> bool:
    """Returns whether the server's count of a long prompt is one by which a cut could be noticed."""
    return completion.tokens is not None and completion.tokens.prompt >= _SMALLEST_CUT


def cut_error(endpoint: Endpoint) -> ModelError:
    cause = phrase(mark("{host} dropped part of the text, so its answer was not used."), host=endpoint.host)
    return ModelError(sentences(cause, context_advice()), Fault.OVERFLOW)


def context_advice() -> Phrase:
    return phrase(
        mark(
            "Give the model a context of 16,384 tokens or more: set OLLAMA_CONTEXT_LENGTH for Ollama, or the context "
            "length in LM Studio."
        )
    )


def _is_size_of_a_context(count: int) -> bool:
    """Returns whether the count is within a few tokens of a power of two, where a server's cut ends."""
    return any(-1 <= count - 2**power <= _KEPT_AT_THE_START for power in range(8, 19))
