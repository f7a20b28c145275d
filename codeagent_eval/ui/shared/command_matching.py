"""Ranks commands against what was typed into the palette, by the starts of their words and by their initials."""

import re
from collections.abc import Callable, Sequence

from codeagent_eval.ui.state.commands import Command

_CHINESE = "\u3400-\u9fff"
_WORD = re.compile(rf"[{_CHINESE}]+|[^\W_{_CHINESE}]+")
_SHORTEST_TYPO = 4


def matching(query: str, commands: Sequence[Command]) -> list[Command]:
    """Returns the commands that match every typed word, the best first. Ties keep their order."""
    return _ranked(query, commands, _score)


def matching_despite_typos(query: str, commands: Sequence[Command]) -> list[Command]:
    """Works like `matching`, but a word may have one letter wrong, missing, extra or out of place."""
    return _ranked(query, commands, lambda typed, title, more: _score(typed, title, more) or _typo(typed, title, more))


def _ranked(
    query: str, commands: Sequence[Command], score: Callable[[str, list[str], list[str]], int]
) -> list[Command]:
    typed_words = _words(query)
    if not typed_words:
        return [] if query.strip() else list(commands)
    scored = []
    for command in commands:
        title = _words(command.title)
        keywords = _words(f"{command.keywords} {command.id}")
        scores = [score(typed, title, keywords) for typed in typed_words]
        if all(scores):
            scored.append((sum(scores) + (title == typed_words), command))
    return [command for _, command in sorted(scored, key=lambda pair: -pair[0])]


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def _score(typed: str, title: list[str], keywords: list[str]) -> int:
    """Scores one typed word, or returns 0. The title counts for more than the keywords, and its start for most."""
    if title and title[0].startswith(typed):
        return 5
    if _begins_a_word(typed, title):
        return 4
    if _begins_a_word(typed, keywords):
        return 2
    if _is_chinese(typed):  # A title may have more between the words, as 导出 HTML 报告 has.
        return int(all(typed[at : at + 2] in "".join(title) for at in range(0, len(typed), 2)))
    return int("".join(word[0] for word in title).startswith(typed))


def _begins_a_word(typed: str, words: list[str]) -> bool:
    """Tells whether a word starts so. Chinese has no spaces, so a word can start anywhere in it."""
    return any(typed in word if _is_chinese(typed) else word.startswith(typed) for word in words)


def _is_chinese(word: str) -> bool:
    return re.match(f"[{_CHINESE}]", word) is not None


def _typo(typed: str, title: list[str], keywords: list[str]) -> int:
    """Scores a word that equals one of the command's once each has lost at most one letter."""
    if len(typed) < _SHORTEST_TYPO:
        return 0
    for points, words in ((2, title), (1, keywords)):
        if any(word[0] == typed[0] and _less_a_letter(word) & _less_a_letter(typed) for word in words):
            return points
    return 0


def _less_a_letter(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(len(word) + 1)}
