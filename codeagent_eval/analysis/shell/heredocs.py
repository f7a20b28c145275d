"""Takes here-documents out of a script. The grammar misreads many, and they are most of a script's length."""

import re
from typing import NamedTuple

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

MARKER = "__heredoc_"
_IN_CODE = lazy_pattern(
    r"""\\.|\$'(?:[^'\\]|\\.|(?!))*+'?|'[^']*+'?|\(\([^\n()]{0,200}\)\)|"|\(|\)|\n|#(?<![^\s;&|(]#)[^\n]*|<<<"""
    r"""|<<(?P<tabs>-?)[ \t]*(?P<word>(?:'[^'\n]*'|"[^"\n]*"|[^\s;&|<>()'"])+)""",
    re.DOTALL,
)
_IN_QUOTES = lazy_pattern(r'\\.|"|\$\(', re.DOTALL)
_EXPANSION = lazy_pattern(r"\$(?<!\\\$)(?:\w+|\{[^{}\n]{1,200}\})")
_UNQUOTE = str.maketrans("", "", "'\"\\")


class Heredoc(NamedTuple):
    text: str
    expands: bool

    @property
    def variables(self) -> list[str]:
        return _EXPANSION.findall(self.text) if self.expands else []

    @property
    def runs_commands(self) -> bool:
        return self.expands and "$(" in self.text


def cut_heredocs(script: str) -> tuple[str, dict[str, Heredoc]]:
    """Returns the script with `<marker` for each here-document, and the documents by their markers."""
    kept: list[str] = []
    documents: dict[str, Heredoc] = {}
    waiting: list[tuple[str, re.Match[str]]] = []
    quoted = [False]  # of each open bracket or double quote, which of the two it is
    copied = position = 0
    last_opener = script.rfind("<<")
    while waiting or position <= last_opener:
        if not (found := (_IN_QUOTES if quoted[-1] else _IN_CODE).search(script, position)):
            break
        token = found[0]
        position = found.end()
        if token in ('"', ")") and quoted[-1] == (token == '"') and len(quoted) > 1:
            quoted.pop()
        elif token in ('"', "(", "$("):
            quoted.append(token == '"')
        elif found.lastgroup == "word":
            marker = f"{MARKER}{len(documents)}"
            documents[marker] = Heredoc("", False)
            waiting.append((marker, found))
            kept += [script[copied : found.start()], f"<{marker}"]
            copied = position
        elif token == "\n" and waiting:
            kept.append(script[copied:position])
            for marker, opener in waiting:
                documents[marker], position = _document(script, position, opener)
            copied = position
            waiting = []
    return "".join(kept) + script[copied:], documents


def _document(script: str, start: int, opener: re.Match[str]) -> tuple[Heredoc, int]:
    """Returns a here-document and where the script goes on. An unclosed one runs to the end, as in the shell."""
    word = opener["word"].translate(_UNQUOTE)
    expands = word == opener["word"]
    at = start
    while at < len(script) and (at := script.find(word, at)) >= 0:
        first = script.rfind("\n", 0, at) + 1
        last = script.find("\n", at) % (len(script) + 1)
        line = script[first:last].lstrip("\t" if opener["tabs"] else "")
        if line == word:
            return Heredoc(script[start:first], expands), last + 1
        if line.startswith(f"{word})") and "$(" in script[: opener.start()]:  # bash lets it close a substitution too
            return Heredoc(script[start:first], expands), at + len(word)
        at = last + 1
    return Heredoc(script[start:], expands), len(script)
