"""Escapes untrusted text for Markdown, so that it stays plain text, even on a site such as GitHub."""

import re

from codeagent_eval.core.text.cleaning import one_line

_MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)")
_ENTITIES = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;"})
_WORD = re.compile(r"[\w@#!$:/.+%=?&~-]+", re.ASCII)
# GitHub finds mentions, references, commits, addresses, emoji and formulas after it has read the Markdown, so
# backslashes do not stop it. It leaves code alone.
_AUTOLINKED = re.compile(r"@|[#!]\d|gh-\d|://|www\.|\b[0-9a-f]{7,40}\b|:[a-z+-][\w+-]{0,60}:|\$(?!\d)", re.I | re.ASCII)


def escape(text: str) -> str:
    """Returns the text as one escaped line. A word that GitHub would turn into a link is written as code."""
    line = one_line(text)
    pieces = []
    position = 0
    for word in _WORD.finditer(line):
        if _AUTOLINKED.search(word[0]):
            linked = word[0].rstrip(".:?")
            pieces += [_plain(line[position : word.start()]), code(linked)]
            position = word.start() + len(linked)
    return "".join([*pieces, _plain(line[position:])])


def code(text: str) -> str:
    """Returns a code span. Its delimiter is longer than any run of backticks in the text, which stays as it is."""
    line = one_line(text) or " "
    ticks = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"


def _plain(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text.translate(_ENTITIES))
