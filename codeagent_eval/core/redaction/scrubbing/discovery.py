"""Discovers secrets outside any secrets file: in a prompt, in a command, or in our own environment."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from codeagent_eval.core.redaction import names_secret
from codeagent_eval.core.redaction.heuristics import is_distinctive, is_mixed
from codeagent_eval.core.redaction.names import Strength, strength_of
from codeagent_eval.core.redaction.own_keys import own_keys
from codeagent_eval.core.redaction.scan import Span
from codeagent_eval.core.redaction.scrubbing.lines import NamedValue, SecretLines, env_setting, mask_inline, mask_lines
from codeagent_eval.core.redaction.scrubbing.values import URL_PASSWORD
from codeagent_eval.core.redaction.secret_files import names_secrets_file
from codeagent_eval.core.redaction.secret_values import is_secret_value
from codeagent_eval.core.text.cleaning import printable

_NAMES_A_PASSWORD = r"(?i:passw|pwd|密码|://)|[A-Z]="
_TYPED_FIELDS = ("value", "text")
_PRINTED = r"\b(?:echo|printf)\b[^\n;|&>]{0,300}?\$\{?(?:env:)?([A-Za-z_]\w*+)(?!:[+0-9])|\bprintenv +(\w+)"
_LISTS_ENVIRONMENT = (
    r"(?im)(?:^|[\s;&|(\"'])(?:printenv|env|export -p|declare -[xp]|env:)[ \t]*+(?:$|[|;&)\"']|2>)|^set *(?:$|\|)"
)
# The system and toolchains set these variables, and their values occur all over any session.
_SYSTEM_VARIABLE = (
    r"_|(?:OLD)?PWD|USER(?:NAME)?|LOGNAME|HOSTNAME|SHLVL|DISPLAY|EDITOR|VISUAL|PAGER|LESS\w*|\w*COLORS?|\w*TERM\w*"
    r"|\w*(?:PATH|HOME|FLAGS|SHELL)|(?:XDG|LC|SSH|CONDA|DBUS|NVM)_\w+|PS\d|LANGUAGE|GPG_KEY|\w+_SHA256"
)
_LONGEST_LINE = 20_000


def in_environment() -> Iterator[NamedValue]:
    """Yields the secrets of this process: its API keys, and its variables that are named as secrets."""
    yield from (NamedValue("api_key", key) for key in own_keys())
    for name, value in os.environ.items():
        if names_secret(name):
            yield NamedValue(name, value.strip())
        yield from _url_passwords(value)


def in_prompt(text: str) -> Iterator[NamedValue]:
    """Yields the values of a pasted block of settings, or of one setting if the prompt names a secrets file."""
    if "=" not in text:
        return
    settings = filter(None, map(env_setting, printable(text).split("\n")))
    is_block = sum(setting.name.isupper() for setting in settings) > 1
    found: list[NamedValue] = []
    if is_block or names_secrets_file(text):
        mask_lines(text, SecretLines.ENV_LINES, found)
        mask_inline(re.sub(r"[ `](?=[A-Z][A-Z0-9_]+=)", "\n", text).replace("`", "\n"), found)
    yield from (setting for setting in found if setting.name.isupper())


def values_to_remember(text: str, spans: Iterable[Span], is_typed: bool) -> Iterator[NamedValue]:
    """Yields those of the secrets in a text that should also be masked where they come back without a name.

    A plain word may be in everyday use, so it counts only if it was typed or is clearly a password.
    """
    for start, end in spans:
        value = text[start:end]
        if "\n" in value:
            continue
        is_unusual = is_distinctive(value) or (len(value) >= 12 and not re.fullmatch(r"[A-Za-z_. -]+", value))
        if is_typed or is_unusual or re.search(_NAMES_A_PASSWORD, text[max(0, start - 40) : start]):
            yield NamedValue("password", value)
        if " " in value:
            yield from (NamedValue("password", word) for word in value.split() if is_distinctive(word))


def in_arguments(arguments: Any, name: str = "") -> Iterator[NamedValue]:
    """Yields a tool's arguments that are named as secrets, and what a browser tool types into a password field."""
    if isinstance(arguments, str):
        if is_secret_argument(name, arguments):
            yield NamedValue("password", arguments)
    elif isinstance(arguments, list | tuple):
        for item in arguments:
            yield from in_arguments(item)
    elif isinstance(arguments, dict):
        for key, item in arguments.items():
            yield from in_arguments(item, argument_name(key, arguments))


def argument_name(key: str, arguments: dict[str, Any]) -> str:
    """Returns an argument's name. A `value` or a `text` takes the name of the field, element or selector beside it."""
    if key.lower() not in _TYPED_FIELDS:
        return key
    labels = (item for other, item in arguments.items() if other != key and isinstance(item, str) and len(item) < 80)
    names = (word for label in labels if not re.search(r"/|\.\w{1,4}$", label) for word in re.findall(r"[\w-]+", label))
    return next((word for word in names if strength_of(word) >= Strength.TOKEN), key)


def is_secret_argument(name: str, value: str) -> bool:
    strength = Strength.TOKEN if name.lower() in ("authorization", "cookie") else strength_of(name)
    return strength > Strength.NONE and (is_secret_value(value, strength) or (names_secret(name) and is_mixed(value)))


def printed_secrets(command: str, output: str) -> Iterator[NamedValue]:
    """Yields what `echo $API_TOKEN` shows, or any variable that is printed after a secrets file was loaded."""
    if "$" not in command and "printenv" not in command:
        return
    names = [echoed or printed for echoed, printed in re.findall(_PRINTED, command[:_LONGEST_LINE])]
    if names and not names_secrets_file(command):
        names = list(filter(names_secret, names))
    if not names:
        return
    words = printable(output[:_LONGEST_LINE]).split()
    if len(words) == 1 and words[0] not in command:
        yield NamedValue(names[0], words[0].removeprefix(f"{names[0]}="))
    elif len(words) <= 12 * len(names):  # Longer output mostly comes from another command.
        for word in words:
            for name, value in re.findall(r"^(?:(\w+)(?:=(?!=)|:(?!/)))?(.+)", word):
                if re.search(r"\d", value) and value not in command:
                    yield NamedValue(name, value)


def listed_environment(command: str, output: str) -> Iterator[NamedValue]:
    """Yields the variables that `env` or `printenv` shows, since they may have come from a secrets file."""
    if named := re.fullmatch(r"printenv +(\w+)\s*", command):
        output = f"{named[1]}={output}"
    elif "=" not in output or not re.search(_LISTS_ENVIRONMENT, command):
        return
    for setting in filter(None, map(env_setting, printable(output).split("\n"))):
        if setting.name.isupper() and not re.fullmatch(_SYSTEM_VARIABLE, setting.name[:80]):
            yield setting


def _url_passwords(text: str) -> Iterator[NamedValue]:
    if "@" in text and "://" in text:
        yield from (NamedValue("password", password) for password in re.findall(URL_PASSWORD, text))
