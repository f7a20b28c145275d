"""Masks the values in text that is, or may hold, a secrets file, and notes what they were."""

import re
from enum import IntEnum
from typing import NamedTuple

from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.redaction.heuristics import is_distinctive, is_strong, mentions_secret
from codeagent_eval.core.redaction.secret_files import LABEL_HINTS, is_plainly_secrets_file, names_secrets_file
from codeagent_eval.core.text import patches
from codeagent_eval.core.text.cleaning import lines_containing, printable


class NamedValue(NamedTuple):
    """Holds a value that may be a secret, with the name under which it was found."""

    name: str
    value: str


class SecretLines(IntEnum):
    """Says which lines of a text may come from a secrets file."""

    NONE = 0
    ENV_LINES = 1
    """Any line of the form `NAME=value` may come from one."""
    SETTINGS = 2
    """A line of JSON, YAML or INI, or a lone token, may come from one too."""
    ALL = 3


# Tools put this before a file's line: its number, or a diff's sign.
_GUTTER = r"\ufeff?(?: *(?:L|Line )?\d+(?:[→\t]|[:|] ?|-(?=[A-Za-z#]))|[-+](?!-)|[<>] )?\ufeff?"
_DECLARED = r"(?:# ?)?(?:export +|set +|declare -x +|\$env:)?"
_ENV_LINE = (
    rf"(?P<prefix>{_GUTTER}(?: ?|\s*(?=export |[A-Z][A-Z0-9_]+=)){_DECLARED}"
    r"(?P<name>[A-Za-z_][\w.]*(?==)|[A-Z][A-Z0-9_]+(?= += *[^\s()\[\]{}]+$)) *=(?!=) *)(?P<value>\S.*)"
)
_ANY_SETTING = (
    rf"(?P<prefix>{_GUTTER}\s*+(?:- )?{_DECLARED}[\"']?(?P<name>[\w.@/-]{{1,80}}(?::_\w+)?)[\"']?"
    r"(?: *=(?!=|$)|:(?= |$)|(?<=\"):) *)(?P<value>.*)"
)
_LONE_TOKEN = rf"{_GUTTER}(?:(?=\S*\d)(?=\S*[A-Za-z])[\w+/=-]{{16,}}|[\w.*-]+:[\d*]+:[^:\s]+:[^:\s]+:\S+)"
_IN_QUOTES = (
    r"(?P<prefix>(?:(?P<opener>[\"'])|\\n|(?P<bare>\becho +(?:-\w+ +)?|^))(?:export )?(?P<name>[A-Z][A-Z0-9_]+)=)"
    r"(?P<value>\\\".*?\\\"|(?(opener)(?!(?P=opener)))(?:\"[^\"\n]+\"|'[^'\n]+')"
    r"|(?(bare)[^\s\"';|&>]+|(?:(?!\\[nr])(?(opener)(?!(?P=opener)).|[^\"'\n]))+))"
)
_HEADER = (
    rf"(?:diff --git \S+ |{patches.ENVELOPE_FILE_HEADING}|\+\+\+ |Index: |File: )(?P<path>\S+)(?:\t.*)?"
    r"|(?:==>|-{3,}(?= \S*[./])|={3,}(?= \S*[./])) (?P<framed>\S+) (?:<==|-{3,}|={3,})|(?P<listed>\S*/[^\s:=]+):"
)
_MATCH = r"(?P<path>(?:[A-Za-z]:)?[^\s:=]{1,300}?)(?::(?:\d+:){0,2}(?! \S)|-\d+-)"
# These lines are a tool's own messages, or a file's structure.
_NOT_CONTENT = (
    r"\s*\d*[\W_]*|\s*\[[\w .-]+\]|</?[\w-]+>|@@ .*|\*\*\* .*|(?:index|new file mode|deleted file mode) [\da-f. ]+"
    r"|total \d+|[-dls][-rwx]{9}[@+.]? .*|--- /dev/null|\\ No newline.*|\(End of file.*|Exit code:? \d+"
    r"|Found \d+ match.*|\(?[Nn]o (?:output|match).*"
    r"|[^=]*(?:No such file|[Pp]ermission denied|not (?:exist|found|been read)|Is a directory|doesn't want to)[^=]*"
)
_PAIR = r"\"([\w.-]{1,80})\": ?\"((?:[^\"\\]|\\.)+)\""
_TRIVIAL_VALUE = r"""[{\[01]?|""|''|(?i:true|false)|<[a-z _-]+>"""
_MAX_LINES_IN_A_VALUE = 200  # A quote that is never closed must not take all that follows.


def mask_lines(text: str, share: SecretLines, found: list[NamedValue]) -> str:
    """Returns the text with the values of secrets files masked, and adds those values to `found`.

    `share` applies until the text names its files itself, as diffs, `grep` and `head` do.
    """
    if not text or not (share or _labels_a_secrets_file(text)):
        return text
    plain = printable(text)
    lines = plain.split("\n")
    in_file = share
    at = 0
    while at < len(lines):
        line = lines[at]
        if (path := _heading(line)) and (share is not SecretLines.ALL or is_plainly_secrets_file(path)):
            in_file = SecretLines.ALL if is_plainly_secrets_file(path) else _after_other_file(share, line)
            at += 1
            continue
        match = re.match(_MATCH, line)
        label = match[0] if match and is_plainly_secrets_file(match["path"]) else ""
        in_line = SecretLines.ALL if label else in_file
        lines[at] = line[len(label) :]
        taken = _mask_from(lines, at, in_line, found) if in_line else 1
        lines[at] = label + lines[at]
        at += taken
    masked = "\n".join(lines)
    return text if masked == plain else masked


def mask_inline(text: str, found: list[NamedValue]) -> str:
    """Masks the settings inside a string, as in `echo "A=b"` or in JSON."""

    def mask(match: re.Match[str]) -> str:
        if match["value"].startswith(("$", MASK)) or re.fullmatch(_TRIVIAL_VALUE, match["value"]):
            return match[0]
        found.append(NamedValue(match["name"], unquoted(match["value"].replace('\\"', '"'))))
        return match["prefix"] + MASK

    return re.sub(_IN_QUOTES, mask, text, flags=re.MULTILINE)


def env_setting(line: str) -> NamedValue | None:
    match = re.match(_ENV_LINE, line)
    return NamedValue(match["name"], unquoted(match["value"])) if match else None


def unquoted(value: str) -> str:
    if quoted := re.match(r"\"((?:[^\"\\]|\\.)*)\"|'([^']*)'|`([^`]*)`", value):
        return quoted[quoted.lastindex or 0]
    return value.partition(" #")[0].strip().lstrip("\"'")


def _labels_a_secrets_file(text: str) -> bool:
    for start, end in lines_containing(text, LABEL_HINTS):
        line = printable(text[start : min(end, start + 400)])
        path = _heading(line) or ((match := re.match(_MATCH, line)) and match["path"])
        if path and is_plainly_secrets_file(path):
            return True
    return False


def _heading(line: str) -> str | None:
    match = re.fullmatch(_HEADER, line) if len(line) < 400 else None
    path = match and (match["path"] or match["framed"] or match["listed"])
    return None if path == "/dev/null" else path


def _after_other_file(usual: SecretLines, heading: str) -> SecretLines:
    """Returns which lines may be secret after the heading of an ordinary file.

    A later command may print a secrets file with no heading, but a patch and `head` never do.
    """
    return (
        SecretLines.NONE
        if heading.startswith((patches.ENVELOPE_LINE_START, "==> "))
        else min(usual, SecretLines.ENV_LINES)
    )


def _mask_from(lines: list[str], at: int, share: SecretLines, found: list[NamedValue]) -> int:
    """Masks the line at `at` and any further lines of its value, and returns how many lines that was."""
    line = lines[at]
    match = re.match(_ENV_LINE, line) or (share >= SecretLines.SETTINGS and re.match(_ANY_SETTING, line))
    if share is SecretLines.ALL and not (match and "=" in match["prefix"]) and _is_message(line):
        return 1
    if share >= SecretLines.SETTINGS:
        found += [NamedValue(*pair) for pair in re.findall(_PAIR, line)]
    if not match:
        if share is SecretLines.ALL or (share is SecretLines.SETTINGS and re.fullmatch(_LONE_TOKEN, line)):
            lines[at] = _mask_whole(line, "", found)
        elif "=" in line:
            lines[at] = mask_inline(line, found)
        return 1
    name = match["name"]
    value = match["value"].rstrip()
    is_printed_record = share is SecretLines.ENV_LINES and name.islower() and re.match(r"\d+ \w+=", value)
    if is_printed_record or re.fullmatch(_TRIVIAL_VALUE, value):
        return 1
    mask_inline(value, found)
    found.append(NamedValue(name, unquoted(value)))
    lines[at] = match["prefix"] + MASK
    more = _continued(lines, at, value)
    for row in range(at + 1, at + 1 + more):
        lines[row] = _mask_whole(lines[row], name, found)
    return 1 + more


def _is_message(line: str) -> bool:
    is_about_the_file = " " in line and not re.match(rf"{_GUTTER}\s*#", line) and names_secrets_file(line)
    is_number = bool(re.fullmatch(r"\d{4,}", line))
    return is_about_the_file or (not is_number and bool(re.fullmatch(_NOT_CONTENT, line[:400])))


def _continued(lines: list[str], at: int, value: str) -> int:
    """Returns how many further lines a value in quotes takes."""
    quote = value[0]
    if quote not in "\"'`" or (value.count(quote) > 1 and value != quote * 3):
        return 0
    following = lines[at + 1 : at + _MAX_LINES_IN_A_VALUE]
    return next((n for n, line in enumerate(following, 1) if line.rstrip().endswith(quote)), 0)


def _is_plain_comment(comment: str) -> bool:
    """Tells whether a comment is only a few ordinary words, and so holds no old value."""
    words = comment.split()
    is_plain = len(words) > 1 and re.fullmatch(r"[\w ,.()/-]+", comment) and not any(map(is_distinctive, words))
    return bool(is_plain) and not mentions_secret(comment) and not re.search(r"\d{4}", comment)


def _mask_whole(line: str, name: str, found: list[NamedValue]) -> str:
    prefix = next(re.finditer(rf"{_GUTTER}\s*(?:#+ *)?", line))[0]
    value = line[len(prefix) :].strip().strip("\"',")
    if value.startswith("-----"):  # The pattern for a private key needs its markers.
        return line
    if "#" in prefix and _is_plain_comment(value):
        return line
    mask_inline(value, found)
    if " " not in value and "#" not in prefix:
        found.append(NamedValue(name, value))
    found += [NamedValue("password", cell) for cell in re.split(r"[\s,;\"]+", value) if is_strong(cell)]
    password = re.search(r"(?:\bpassword +|^[^:\s]+:[\d*]+:[^:]+:[^:]+:)(\S+)$", value)  # .netrc and .pgpass
    if password and "#" not in prefix:
        found.append(NamedValue("password", password[1]))
    return prefix + MASK
