"""Splits a message into the sentences that its writer typed and the output that they pasted."""

import string

from msgspec import Struct

from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

# People write before or after what they paste, so the middle of a long message is not read.
_HEAD = 1500
_TAIL = 500
_MAX_SENTENCES = 12
_CLOSING_SENTENCES = 3
_TOKEN_CHARACTERS = string.ascii_letters + string.digits + string.punctuation.replace("`", "")
_OUTPUT_LINE = lazy_pattern(
    r"\s*(?:[>$❯➜│┃|✗✘×✕●⎿+@]\s|[{}<]|[-=]{3}|\d+ +\|"  # prompts, quotations, rules and listings
    r"|\[[\w:. /-]{1,40}\](?!\()|\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d|(?:FAIL|FAILED|ERROR|WARN|INFO|DEBUG|PASS)\b"
    r"|at \S+(?: \(|:\d)|File \"|Traceback \(|E {2}|npm (?:ERR|error|warn)|[\w./\\-]+\.\w+[:(]\d+[:,]"
    r"|[\w.]*(?:Error|Exception|error|warning|fatal|panic)(?:\[\w+\]| \w+\d)?:)"
    r"|\t| {8,}\S"
)
_FAILURE = HintedPattern(
    r"(?:Error|Exception)\b[:(]|\b(?:error|fatal|panic)(?:\[\w+\]| \w+\d)?:|ERR[O!]|FAIL|Traceback \(|Uncaught|[✗✘✕]"
    r"|exit(?:ed with)? (?:code|status) [1-9]|\b[1-9]\d* (?:failed|errors?|problems|issues:)|\"error\":"
    r"|not found|Segmentation fault|[Ff]ailed to |\b[45]\d\d \(?(?:Bad|Forbidden|Not|Internal|Unauthorized)",
    hints=(
        *(
            "rror",
            "Exception",
            "fatal",
            "panic",
            "ERR",
            "FAIL",
            "Traceback",
            "Uncaught",
            "✗",
            "✘",
            "✕",
            "code",
            "status",
        ),
        *("ailed", "problems", "issues:", "not found", "Segmentation", "Bad", "Forbidden", "Not", "Internal", "Unauth"),
    ),
)
_IMAGE = lazy_pattern(r"\[Image\b|\.(?:png|jpe?g|gif|webp)\b")
_NOT_WORDS = lazy_pattern(r"https?://[!-~]+|`[^`\n]{1,200}`|\[Image[^\]\n]{0,200}\]")
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;])\s+|(?<=[。！？；])(?![！？])")


class Message(Struct, gc=False):
    sentences: list[str]
    """These are the writer's own sentences. Of many, only the first and last are kept."""
    pasted: list[str]
    """These are the lines of code, output and quotation."""
    failure: str
    """This is the first line that looks like a program's report of a failure, or ""."""
    has_image: bool


def split_message(text: str) -> Message:
    """Splits a prompt. An empty one stands for an image that was sent with no words."""
    if len(text) > _HEAD + _TAIL:
        text = _without_middle(text)
    sentences: list[str] = []
    pasted = []
    is_fenced = False
    for line in text.splitlines():
        if line.count("```") == 1:
            before_fence = line.partition("```")[0]
            if not is_fenced and before_fence.strip():
                sentences.append(before_fence.strip())
            is_fenced = not is_fenced
        elif is_fenced or (_OUTPUT_LINE.match(line) and not line.startswith("[Image")):
            pasted.append(line)
        else:
            sentences += filter(None, _SENTENCE_END.split(line.strip()))
    if len(sentences) > _MAX_SENTENCES:
        del sentences[_MAX_SENTENCES - _CLOSING_SENTENCES : -_CLOSING_SENTENCES]
    failure = (_FAILURE.first_line_in(text) or "").strip()
    return Message(sentences, pasted, failure, not text or bool(_IMAGE.search(text)))


def is_question(sentence: str) -> bool:
    return sentence.endswith(("?", "？", "吗", "嗎", "ですか", "ますか", "ですか。", "ますか。"))


def cut_at_word(text: str, length: int) -> str:
    """Returns the start of a text without a partial word, since masking might not recognise half of a secret."""
    return text[:length].rstrip(_TOKEN_CHARACTERS).rstrip()


def without_code(sentence: str) -> str:
    """Returns a sentence without its addresses, inline code and image markers."""
    has_marks = "`" in sentence or "://" in sentence or "[Image" in sentence
    return _NOT_WORDS.sub(" ", sentence) if has_marks else sentence


def _without_middle(text: str) -> str:
    """Keeps the start and end of a text, with a fence between them if the middle opened or closed a code block."""
    fence = "\n```\n" if text.count("```", _HEAD, -_TAIL) % 2 else "\n"
    return cut_at_word(text, _HEAD) + fence + text[-_TAIL:].lstrip(_TOKEN_CHARACTERS)
