"""Secrets that show themselves outside any secrets file: in a prompt, in a command, or in our own environment."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from codeagent_eval.core.redaction import names_secret
from codeagent_eval.core.redaction.looks import is_distinctive, is_mixed
from codeagent_eval.core.redaction.names import Strength, strength_of
from codeagent_eval.core.redaction.own_keys import own_keys
from codeagent_eval.core.redaction.scan import Span
from codeagent_eval.core.redaction.scrubbing.lines import Setting, Share, env_setting, mask_inline, mask_lines
from codeagent_eval.core.redaction.scrubbing.values import URL_PASSWORD
from codeagent_eval.core.redaction.secret_files import names_secrets_file
from codeagent_eval.core.redaction.verdicts import is_secret_value
from codeagent_eval.core.text.cleaning import printable

_NAMES_A_PASSWORD = r"(?i:passw|pwd|密码|://)|[A-Z]="
_TYPED_FIELDS = ("value", "text")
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
    if "=" not in text:
        return
    settings = [each for line in printable(text).split("\n") if (each := env_setting(line)) and each.name.isupper()]
    found: list[Setting] = []
    if len(settings) > 1 or names_secrets_file(text):
        mask_lines(text, Share.ENV_LINES, found)
        mask_inline(re.sub(r"[ `](?=[A-Z][A-Z0-9_]+=)", "\n", text).replace("`", "\n"), found)
    yield from (each for each in found if each.name.isupper())


def worth_knowing(text: str, spans: Iterable[Span], is_typed: bool) -> Iterator[Setting]:
    """Yields those of the secrets in a text that should also be masked where they come back without a name.

    A plain word may be in everyday use, so it counts only if it was typed or is clearly a password.
    """
    for start, end in spans:
        value = text[start:end]
        if "\n" in value:
            continue
        is_unusual = is_distinctive(value) or (len(value) >= 12 and not re.fullmatch(r"[A-Za-z_. -]+", value))
        if is_typed or is_unusual or re.search(_NAMES_A_PASSWORD, text[max(0, start - 40) : start]):
            yield Setting("password", value)
        if " " in value:
            yield from (Setting("password", word) for word in value.split() if is_distinctive(word))


def in_arguments(arguments: Any, name: str = "") -> Iterator[Setting]:
    """Yields a tool's arguments that are named as secrets, and what a browser tool types into a password field."""
    if isinstance(arguments, str):
        if is_secret_argument(name, arguments):
            yield Setting("password", arguments)
    elif isinstance(arguments, list | tuple):
        for item in arguments:
            yield from in_arguments(item)
    elif isinstance(arguments, dict):
        for key, item in arguments.items():
            yield from in_arguments(item, argument_name(key, arguments))


def argument_name(key: str, arguments: dict[str, Any]) -> str:
    """A `value` or a `text` takes its name from the field, the element or the selector beside it."""
    if key.lower() not in _TYPED_FIELDS:
        return key
    labels = (each for other, each in arguments.items() if other != key and isinstance(each, str) and len(each) < 80)
    names = (word for label in labels if not re.search(r"/|\.\w{1,4}$", label) for word in re.findall(r"[\w-]+", label))
    return next((each for each in names if strength_of(each) >= Strength.TOKEN), key)


def is_secret_argument(name: str, value: str) -> bool:
    strength = Strength.TOKEN if name.lower() in ("authorization", "cookie") else strength_of(name)
    return strength > Strength.NONE and (is_secret_value(value, strength) or (names_secret(name) and is_mixed(value)))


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
        shown = (Setting(*each) for word in words for each in re.findall(r"^(?:(\w+)(?:=(?!=)|:(?!/)))?(.+)", word))
        yield from (each for each in shown if re.search(r"\d", each.value) and each.value not in command)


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
