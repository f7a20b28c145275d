"""Masks the parts of a tool call that come from a secrets file or a secret store, or go into such a file."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import structs

from codeagent_eval.core.model.session import FileReport, Replacement, ToolCall, ToolKind
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.redaction.scan import masked
from codeagent_eval.core.redaction.scrubbing.lines import NamedValue, SecretLines, mask_inline, mask_lines
from codeagent_eval.core.redaction.scrubbing.stores import decoded, reads_a_store, stored_secrets
from codeagent_eval.core.redaction.secret_files import is_secrets_file, names_secrets_file
from codeagent_eval.core.text.cleaning import file_name, printable

_PATH_KEY = re.compile(r"(?:path|file|file_?name)s?$|^(?:glob|include)$", re.IGNORECASE)
_CONTENT_KEY = re.compile(r"content|text|str|patch|diff|input|data|body|^old|^new", re.IGNORECASE)
_HEREDOC = r"(?ms)^([^\n]*?<<-? ?\\?['\"]?(\w+)['\"]?[^\n]*+\n?)(.*?)(^[ \t]*+\2\r?$|\Z)"
_WORD = r"""(?:"(?:[^"\\]|\\.|(?!))*+"?|'[^']*'|\d?>&\d|[^\s;|&"'])+|[;|&\n]+"""
_VIEWERS = frozenset(
    {"cat", "head", "tail", "less", "more", "bat", "nl", "tac", "type", "get-content", "gc", "strings", "sort", "uniq"}
    | {"cut", "tr", "base64", "xxd", "od", "diff"}
)
_FILTERS = frozenset({"grep", "egrep", "rg", "sed", "awk", "jq", "yq", "select-string", "findstr"})
_WRAPPERS = frozenset({"docker", "podman", "kubectl", "oc", "ssh", "wsl", "bash", "sh", "zsh"})
_WRITES = r"(?i)>|\btee\b|\b(?:sed|perl) +-\w*i|-Content\b|Out-File|write|append"
_SUBSTITUTED = r"(?<=\bs)([/|#])(?P<old>.{0,300}?)(?<!\\)\1(?P<name>[A-Za-z_]\w{0,80})=(?P<value>.{1,4000}?)(?<!\\)\1"
_ECHOED = r"""(\b(?:echo|printf) +(?:-\w+ +)?)(["']?)([^\s"'$=%]+)\2(?= *>>? *(\S+))"""
_ENV_FILE = r"(?i)\.env|\.dev\.vars|environ$"


def is_all_secret(call: ToolCall) -> bool:
    """Tells whether the call only reads or writes secrets files."""
    return bool(call.paths) and not call.command and all(map(is_secrets_file, call.paths))


def masked_call(call: ToolCall, found: list[NamedValue]) -> ToolCall:
    """Returns the call without the values of any secrets file, and adds those values to `found`."""
    if call.command:
        return _masked_command(_without_stored(call, call.command, found), call.command, found)
    secret = [is_secrets_file(path) for path in call.paths or _named_paths(call.arguments)]
    if not any(secret):
        reads_ordinary_file = call.kind is ToolKind.READ and secret
        return call if reads_ordinary_file else _without_labelled_secrets(call, found)
    share = SecretLines.ALL if all(secret) else SecretLines.ENV_LINES

    def mask(text: str) -> str:
        return mask_lines(text, share, found)

    return structs.replace(
        call,
        arguments=_masked_argument("", call.arguments, share, found),
        content=call.content and mask(call.content),
        replacements=tuple(Replacement(mask(edit.old), mask(edit.new), edit.everywhere) for edit in call.replacements),
        output=mask_lines(call.output, share if call.kind is not ToolKind.EDIT else SecretLines.ENV_LINES, found),
        reports=tuple(_masked_report(report, found) for report in call.reports),
    )


def _masked_report(report: FileReport, found: list[NamedValue]) -> FileReport:
    if not (is_secrets_file(report.path) or is_secrets_file(report.moved_to or "")):
        return report
    return report.with_texts(lambda text: mask_lines(text, SecretLines.ALL, found))


def _without_labelled_secrets(call: ToolCall, found: list[NamedValue]) -> ToolCall:
    """Masks the lines that the output itself labels as a secrets file's, as a search or a diff does."""
    output = mask_lines(call.output, SecretLines.NONE, found)
    return call if output is call.output else structs.replace(call, output=output)


def _without_stored(call: ToolCall, command: str, found: list[NamedValue]) -> ToolCall:
    if not reads_a_store(command):
        return call
    output = printable(call.output)
    spans = stored_secrets(command, output)
    values = [output[start:end] for start, end in spans]
    found += [NamedValue("password", form) for value in values for form in (value, decoded(value)) if form]
    return structs.replace(call, output=masked(output, spans)) if spans else call


def _named_paths(arguments: dict[str, Any]) -> Iterator[str]:
    """Yields the paths in the arguments of a search, or of a tool that the readers do not know."""
    for key, value in arguments.items():
        if _PATH_KEY.search(key):
            paths = value if isinstance(value, list) else [value]
            yield from (path for path in paths if isinstance(path, str))


def _masked_argument(key: str, value: Any, share: SecretLines, found: list[NamedValue]) -> Any:
    if isinstance(value, str):
        return mask_lines(value, share, found) if _CONTENT_KEY.search(key) else value
    if isinstance(value, list):
        return [_masked_argument(key, item, share, found) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "changes":  # as Codex reports a patch
        shares = {path: SecretLines.ALL if is_secrets_file(path) else SecretLines.NONE for path in value}
        return {path: _masked_argument("diff", item, shares[path], found) for path, item in value.items()}
    return {name: _masked_argument(name, item, share, found) for name, item in value.items()}


def _masked_command(call: ToolCall, command: str, found: list[NamedValue]) -> ToolCall:
    if not names_secrets_file(command):
        return _without_labelled_secrets(call, found)
    script = _masked_script(command, found)
    arguments = call.arguments
    if script != command:
        arguments = {key: _with_script(value, command, script) for key, value in arguments.items()}
    output = mask_lines(call.output, _share_of_output(command), found)
    return structs.replace(call, arguments=arguments, command=script, output=output)


def _with_script(value: Any, script: str, cleaned: str) -> Any:
    if isinstance(value, list):
        return [_with_script(item, script, cleaned) for item in value]
    if value == script:
        return cleaned
    return _masked_script(value, []) if isinstance(value, str) else value


def _masked_script(script: str, found: list[NamedValue]) -> str:
    def heredoc(match: re.Match[str]) -> str:
        opener, _, body, end = match.groups()
        targets = re.findall(r"(?:>|\btee(?: +-a)? ) *[\"']?([^\s\"';|&<>]+)", opener)
        return (
            opener
            + mask_lines(body, SecretLines.ALL if any(map(is_secrets_file, targets)) else SecretLines.NONE, found)
            + end
        )

    def substitution(match: re.Match[str]) -> str:
        old = match["old"].partition("=")[2]
        found.extend(NamedValue(match["name"], value) for value in (match["value"], old) if value and "*" not in value)
        return f"{match[1]}{match['name']}={MASK}{match[1]}{match['name']}={MASK}{match[1]}"

    def echoed(match: re.Match[str]) -> str:
        if not is_secrets_file(match[4].strip("\"';")):
            return match[0]
        found.append(NamedValue("", match[3]))
        return match[1] + MASK

    script = mask_lines(re.sub(_HEREDOC, heredoc, script) if "<<" in script else script, SecretLines.NONE, found)
    if not any(
        names_secrets_file(line) and re.search(_WRITES, _without_null_redirects(line)) for line in script.split("\n")
    ):
        return script
    return re.sub(_ECHOED, echoed, mask_inline(re.sub(_SUBSTITUTED, substitution, script), found))


def _without_null_redirects(script: str) -> str:
    return re.sub(r"\d?> ?(?:/dev/null|&\d)", "", script)


def _share_of_output(script: str) -> SecretLines:
    """Returns which lines of the script's output may come from a secrets file."""
    shown: list[str] = []
    runs_more = False
    for program, *operands in _commands(re.sub(_HEREDOC, r"\1", script) if "<<" in script else script):
        program, *operands = _unwrapped(program, operands)
        if program in _FILTERS:
            shown += operands[1:]
        elif program in _VIEWERS:
            if program not in ("cut", "tr") or any(map(is_secrets_file, operands)):
                shown += operands
        else:
            runs_more |= program != "cd"
    secret = list(filter(is_secrets_file, shown))
    if secret and secret == shown and not runs_more:
        return SecretLines.ALL
    return (
        SecretLines.ENV_LINES if all(re.search(_ENV_FILE, file_name(path)) for path in secret) else SecretLines.SETTINGS
    )


def _unwrapped(program: str, operands: list[str]) -> list[str]:
    """Returns the viewer and its operands, where a wrapper runs one in a container or on another machine."""
    words = " ".join(operands).split() if program in _WRAPPERS else []
    at = next((n for n, word in enumerate(words) if word in _VIEWERS or word in _FILTERS), None)
    return [program, *operands] if at is None else words[at:]


def _commands(script: str) -> Iterator[list[str]]:
    """Yields each program with its operands.

    It splits roughly, since a real parser would cost more than all the rest.
    """
    words: list[str] = []
    for word in [*re.findall(_WORD, _without_null_redirects(script)), ";"]:
        if word[0] in ";|&\n":
            if words:
                yield [file_name(words[0]).lower(), *words[1:]]
            words = []
        elif not (word[0] == "-" or word.isdigit() or word in ("sudo", "<")):
            words.append(word.strip("\"'<"))


def texts_of(call: ToolCall) -> set[str]:
    """Returns every distinct text that the call holds."""
    changes = (text for edit in call.replacements for text in (edit.old, edit.new))
    return {call.command or "", call.content or "", call.output, *changes, *_strings(call.arguments)}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        items = value.values() if isinstance(value, dict) else value
        for item in items:
            yield from _strings(item)
