"""Parses the simple scripts that are most of what agents run, several times quicker than the grammar does.

A simple script is a list of commands with quotes, variables, redirects and `$(…)`, but no groups, branches or loops.
Its quoted pieces are taken out, what is left is split at operators and blanks, and the pieces are put back.
"""

from collections.abc import Iterator

from codeagent_eval.analysis.shell.chain import CommandChain
from codeagent_eval.analysis.shell.command import ShellCommand
from codeagent_eval.analysis.shell.heredocs import Heredoc
from codeagent_eval.analysis.shell.quoting import unescaped_in_quotes
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_GAP = "\0"
"""This stands where a piece was taken out."""
_VARIABLE = r"\$(?:[A-Za-z_]\w*+(?![^\0-\x7f])|\?|\{[A-Za-z_]\w*+\})"
_SUBSTITUTION = r"""\$\((?!\s*\))(?:[^()'"`\\#]++|'[^']*+'|"(?:[^"`\\$]++|\$(?!\()|(?!))*+"|(?!))++\)"""
_DOUBLE_QUOTED = rf'"(?:[^"$`\\]++|\\.|{_VARIABLE}|{_SUBSTITUTION}|(?!))*+"'
_COMMENT_OR_CONTINUATION = r"#(?<!\S#)[^\n]*+\n|\\(?<= \\)\n"
# Any other quote, expansion or escape takes all the rest, so that the search does not fail again and again.
_UNKNOWN = r'".*|\$.*|\\.*'
_PIECE = lazy_pattern(
    rf"(?as)('[^']*+'|{_DOUBLE_QUOTED}|{_VARIABLE}|{_SUBSTITUTION}|{_COMMENT_OR_CONTINUATION}|{_UNKNOWN})"
)
_EXPANDED = lazy_pattern(rf"(?as)\\.|{_VARIABLE}|{_SUBSTITUTION}")

_WORD = r"[\w./:,+*?@%~^\0-][\w./:,=+*?@%~^\0-]*+"
_REDIRECT = rf"[12]?>&[12]|(?:[12&]?>>?|<) *+{_WORD}"
_COMMAND = rf"{_WORD}(?:[ \t]++{_WORD}(?![<>])|(?!))*+(?:[ \t]++(?:{_REDIRECT})|(?!))*+[ \t]*+"
_SCRIPT = lazy_pattern(rf"[ \t\n]*+(?:{_COMMAND}(?:(?:&&|\|\|?)[ \t\n]*+(?!\Z)|[;\n][ \t\n]*+|\Z)|(?!))*+")
_MORE_THAN_WORDS = lazy_pattern(r"[^\w \t./:,=+*?@%~|;&-]")
_OPERATOR = lazy_pattern(r"(&&|\|\|?|;|\n)")
_REDIRECTS = lazy_pattern(r"[ \t]([12&]?)(>[>&]?|<) *+(\S+)")
_KEYWORDS = frozenset({"if", "for", "while", "until", "case", "select", "function"})


class _NeedsGrammarError(Exception):
    """Says that the script is not simple after all."""


def simple_commands(code: str, folder: str | None, heredocs: dict[str, Heredoc]) -> list[ShellCommand] | None:
    """Returns the commands of a simple script, as `Walk` would, or `None` for any other script."""
    try:
        return _SimpleScript(folder, heredocs).read(code)
    except _NeedsGrammarError:
        return None


class _SimpleScript(CommandChain):
    """Collects the commands of one simple script. Call `read` to get them."""

    _pieces: Iterator[str]

    def read(self, code: str) -> list[ShellCommand]:
        # Many scripts have only plain words, once these two redirects that change no file are dropped.
        bare = f"{code} ".replace(" 2>&1 ", " ").replace(" 2>/dev/null ", " ")
        if _MORE_THAN_WORDS.search(bare) or "&" in bare.replace("&&", ""):
            bare = self._without_pieces(code)
        for number, part in enumerate(_OPERATOR.split(bare)):
            if number % 2 == 0:
                self._command(part)
            elif part != "\n":
                self.operator = part
        return self.commands

    def _without_pieces(self, code: str) -> str:
        """Returns the script with a gap for each quoted piece or expansion, and without its comments."""
        parts = _PIECE.split(f"{code}\n\n".encode(errors="replace").decode())
        if _GAP in code or not parts[-1]:
            raise _NeedsGrammarError
        pieces = []
        for at in range(1, len(parts), 2):
            piece = parts[at]
            if piece[0] == "#":
                parts[at] = "\n"
            elif piece[0] == "\\":
                parts[at] = ""
            else:
                parts[at] = _GAP
                pieces.append(piece)
        bare = "".join(parts)
        if not _SCRIPT.fullmatch(bare):
            raise _NeedsGrammarError
        self._pieces = iter(pieces)
        return bare

    def _command(self, text: str) -> None:
        redirects = []
        if ">" in text or "<" in text:
            text, *redirects = _REDIRECTS.split(text)
        words = text.split()
        if not words:
            return
        if words[0] in _KEYWORDS:
            raise _NeedsGrammarError
        command = self._add_filled(words) if _GAP in text else self.add(words)
        for at in range(0, len(redirects), 4):
            self._redirect(command, *redirects[at : at + 3])

    def _add_filled(self, words: list[str]) -> ShellCommand:
        expansions: list[str] = []
        inner: list[ShellCommand] = []
        tildes = []
        for at, word in enumerate(words):
            if _GAP in word:
                words[at] = self._filled(word, expansions, inner)
                if word[0] == _GAP and words[at].startswith("~"):
                    tildes.append(words[at])
        self.commands += inner
        command = self.add(words)
        command.expansions = expansions
        command.substitutions = inner
        command.quoted_tildes = tildes
        return command

    def _filled(self, word: str, expansions: list[str], inner: list[ShellCommand]) -> str:
        """Returns the word with its pieces unquoted, and adds the variables and commands in them to the lists."""
        filled, *rest = word.split(_GAP)
        for after in rest:
            piece = next(self._pieces)
            if piece[0] == "'":
                filled += piece[1:-1] + after
                continue
            filled += (unescaped_in_quotes(piece[1:-1]) if piece[0] == '"' else piece) + after
            for found in _EXPANDED.findall(piece) if "$" in piece else ():
                if found.startswith("$("):
                    inner += self._captured(found[2:-1])
                elif found[0] == "$":
                    expansions.append(found)
        return filled

    def _captured(self, code: str) -> list[ShellCommand]:
        commands = _SimpleScript(self._folder, self._heredocs).read(code)
        for command in commands:
            command.is_captured = True
        return commands

    def _redirect(self, command: ShellCommand, stream: str, sign: str, target: str) -> None:
        inner: list[ShellCommand] = []
        if _GAP in target:
            target = self._filled(target, command.expansions, inner)
        if inner or (target in self._heredocs and self._heredocs[target].runs_commands):
            raise _NeedsGrammarError
        self.redirect(command, sign, target, is_stderr=stream == "2")
