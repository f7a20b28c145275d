"""Secrets that show themselves outside any secrets file: in a prompt, in a command, or in our own environment."""

import os
import re
from collections.abc import Iterator

from codeagent_eval.core.own_keys import own_keys
from codeagent_eval.core.redaction import MASK, names_secret, names_secrets_file, redact
from codeagent_eval.core.scrubbing.lines import Setting, Share, env_setting, mask_inline, mask_lines, unquoted
from codeagent_eval.core.scrubbing.values import URL_PASSWORD
from codeagent_eval.core.text import lines_holding, printable

_HINTS = ("PASS", "SECRET", "TOKEN", "KEY", "_PWD")
_ASSIGNED = r"""(?<![\w$-])([A-Z][A-Z0-9_]{2,80})=("[^"\n]+"|'[^'\n]+'|[^\s"';&|\\(),`]++(?![(]))"""
_TOLD = (
    r"(?i)(?:\b(?:password|passphrase|token|secret|api key)(?: is:?|:) |(?:密码|密钥|口令) ?[:：=是为] ?)([!-~]{6,})"
)
_PRINTED = r"\b(?:echo|printf)\b[^\n;|&>]{0,300}?\$\{?(?:env:)?([A-Za-z_]\w*+)(?!:[+0-9])|\bprintenv +(\w+)"
_LISTS_ENVIRONMENT = (
    r"(?im)(?:^|[\s;&|(\"'])(?:printenv|env|export -p|declare -[xp]|env:)[ \t]*+(?:$|[|;&)\"']|2>)|^set *(?:$|\|)"
)
# What the system and toolchains set. Their values are all over any session.
_SYSTEM_VARIABLE = (
    r"_|(?:OLD)?PWD|USER(?:NAME)?|LOGNAME|HOSTNAME|SHLVL|DISPLAY|EDITOR|VISUAL|PAGER|LESS\w*|\w*COLORS?|\w*TERM\w*"
    r"|\w*(?:PATH|HOME|FLAGS|SHELL)|(?:XDG|LC|SSH|CONDA|DBUS|NVM)_\w+|PS\d|LANGUAGE|GPG_KEY|\w+_SHA256"
)
_LONGEST_LINE = 20_000


def in_environment() -> Iterator[Setting]:
    yield from (Setting("api_key", key) for key in own_keys())
    for name, value in os.environ.items():
        if names_secret(name):
            yield Setting(name, value.strip())
        yield from _url_passwords(value)


def in_prompt(text: str) -> Iterator[Setting]:
    """A pasted block of settings counts as a secrets file, and so does one setting where such a file is named."""
    yield from named_secrets(text)
    for told in re.findall(_TOLD, text):
        value = unquoted(told).rstrip(".,;")
        if not re.fullmatch(r"[A-Za-z_.-]+|.*[(\[].*", value):  # "the token is expired"
            yield Setting("password", value)
    if "=" not in text:
        return
    settings = [each for line in printable(text).split("\n") if (each := env_setting(line)) and each.name.isupper()]
    found: list[Setting] = []
    if len(settings) > 1 or names_secrets_file(text):
        mask_lines(text, Share.ENV_LINES, found)
        mask_inline(re.sub(r"[ `](?=[A-Z][A-Z0-9_]+=)", "\n", text).replace("`", "\n"), found)
    yield from (each for each in found if each.name.isupper())


def named_secrets(text: str) -> Iterator[Setting]:
    """Patterns mask these where they are set. Knowing them masks them where they come back without a name."""
    if "=" in text:
        for start, end in lines_holding(text, _HINTS):
            for name, value in re.findall(_ASSIGNED, text[start : min(end, start + _LONGEST_LINE)]):
                if names_secret(name):
                    yield Setting(name, unquoted(printable(value)))
    yield from _url_passwords(text)


def masked_in(text: str) -> Iterator[Setting]:
    """The values that the patterns mask."""
    first, *rest = redact(text).split(MASK)
    start = len(first)
    for kept in rest:
        end = text.find(kept, start + 1) if kept else len(text)
        if end < 0:
            return
        yield Setting("", text[start:end])
        start = end + len(kept)


def printed_secrets(command: str, output: str) -> Iterator[Setting]:
    """What `echo $API_TOKEN` shows, or any variable that is printed after a secrets file was loaded."""
    if "$" not in command and "printenv" not in command:
        return
    names = [a or b for a, b in re.findall(_PRINTED, command[:_LONGEST_LINE])]
    if not (names := names if names and names_secrets_file(command) else list(filter(names_secret, names))):
        return
    words = printable(output[:_LONGEST_LINE]).split()
    if len(words) == 1 and words[0] not in command:
        yield Setting(names[0], words[0].removeprefix(f"{names[0]}="))
    elif len(words) <= 12 * len(names):  # in more, most is another command's
        values = (re.sub(r"^\w+[=:](?=[^=/])", "", word) for word in words)
        yield from (Setting("", each) for each in values if re.search(r"\d", each) and each not in command)


def listed_environment(command: str, output: str) -> Iterator[Setting]:
    """What `env` or `printenv` shows may have come from a secrets file."""
    if named := re.fullmatch(r"printenv +(\w+)\s*", command):
        output = f"{named[1]}={output}"
    elif "=" not in output or not re.search(_LISTS_ENVIRONMENT, command):
        return
    for each in filter(None, map(env_setting, printable(output).split("\n"))):
        if each.name.isupper() and not re.fullmatch(_SYSTEM_VARIABLE, each.name[:80]):
            yield each


def _url_passwords(text: str) -> Iterator[Setting]:
    if "@" in text and "://" in text:
        yield from (Setting("password", each) for each in re.findall(URL_PASSWORD, text))
