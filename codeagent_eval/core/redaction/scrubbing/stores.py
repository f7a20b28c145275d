"""Finds the secrets in what a secret store prints, which need have no revealing name or shape."""

import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress

from codeagent_eval.core.redaction.heuristics import is_distinctive, is_place
from codeagent_eval.core.redaction.names import Strength
from codeagent_eval.core.redaction.scan import Span, pattern
from codeagent_eval.core.redaction.secret_values import is_secret_value

_ANY = r"[^\n|;&]{0,200}?"
_PRINTS_A_SECRET = (
    rf"aws\b{_ANY} (?:(?:batch-)?get-secret-value|get-parameters?\b{_ANY}--with-decryption|get-login-password"
    r"|get-random-password|get-authorization-token|generate-db-auth-token|kms decrypt|export-credentials"
    r"|configure get \S*(?:secret|token))",
    r"(?:vault|bao) (?:kv get|read|token create|print token|unwrap|operator init)",
    rf"gcloud\b{_ANY} (?:secrets versions access|print-(?:access|identity)-token|get-key-string)",
    rf"az\b{_ANY} (?:secret show|get-access-token|keys list|credential (?:show|reset)|create-for-rbac)",
    r"op (?:read|item get|get item|signin|document get)",
    r"(?:bw|rbw) (?:get|unlock|generate)|bws secret get|lpass show|keepassxc-cli show",
    r"(?:(?<![^\n])|(?<=[;&|(\"'])|(?<=[;&|] ))(?:go)?pass (?:show |generate |-c |(?=[\w.-]+/)|[\w.-]+ *(?:$|[|;&]))",
    rf"(?:kubectl|oc|k)\b{_ANY} (?:get secrets?\b{_ANY}(?:-o|--output|--template)|create token|view-secret|whoami -t)",
    r"security find-(?:generic|internet)-password|secret-tool (?:lookup|search)|keyring get|kwallet-query",
    r"(?:gh|glab|fly|flyctl|heroku|doctl) auth[ :]token|git credential(?:-\w+)? (?:fill|get)|docker-credential-\w+ get",
    r"heroku config(?: |$)|railway variables|netlify env:list",
    r"doppler secrets|infisical (?:secrets|export)|chamber (?:read|export|env)|credstash get|berglas access",
    rf"sops\b{_ANY} (?:-d|--decrypt|decrypt)\b|ansible-vault (?:view|decrypt)|rails credentials:show"
    r"|systemd-creds (?:cat|decrypt)",
    rf"(?:gpg2?|age)\b{_ANY} (?:-d|--decrypt)\b|Get-(?:AzKeyVault|SEC)?Secret|dotnet user-secrets list|pwgen|diceware",
    rf"(?:config[ :]get|env:get|terraform output|pulumi stack output|redis-cli)\b{_ANY}(?i:pass|secret|token|key\b)",
    r"(?i:select [\w.]{0,40}(?:password|secret|token|api_?key) from)",
)
_STORE = rf"(?m)(?<![\w-])(?:{'|'.join(_PRINTS_A_SECRET)})"
_HINT = (
    r"(?i)secret|pass|token|vault|cred|key|crypt|\b(?:op|bao|r?bw|sops|gpg2?|age|chamber|berglas|pwgen"
    r"|diceware|oc|infisical|heroku|railway|netlify)\b"
)
_FILTERS = r"cd|jq|yq|base64|head|tail|tr|cut|grep|awk|sed|cat|export|set"
# These fields hold what a store says about a secret, and not the secret itself.
_METADATA = (
    r"(?i).*(?:arn|id|name|time|timestamp|date|at|_on|version|stages?|type|kind|namespace|url|href|path"
    r"|duration|expir\w*"
    r"|created|updated|metadata|label|title|vault|category|purpose|reference|tenant|subscription|region|host"
    r"|port|engine"
    r"|user|login|email|level|policies|keychain|class|protocol|by|error|warning|status|manager"
    r"|operation)(?-i:(?<![a-z]at))"
)
_NESTED_FIELD = r"""\\"([\w.-]{1,80})\\": ?\\"((?:(?!\\"[,}\s]).|(?!)){1,4000}+)"""
_JSON_FIELD = r'"([\w. /-]{1,80})": ?"((?:[^"\\\n]|\\.|(?!)){1,8000}+)"'
_ROW = r"[ \t│|-]*+([\w.-]{1,80})(?: ?= ?(?!=|$)|: +|[ \t]*[│|] +|\t| {2,})[ \t]*+(\S.*)"
_GO_MAP_ENTRY = r"(?:map\[|(?<= ))([\w.-]+):([\w+/=]+)"
_ID = r"arn:|\d{4}-\d\d-\d\d"
_MESSAGE = r"(?i)\b(?:error|not|no|denied|failed|unable|invalid|usage|warning|exit code|success\w*|please|cannot)\b"


def reads_a_store(command: str) -> bool:
    return bool(pattern(_HINT).search(command) and pattern(_STORE).search(command))


def stored_secrets(command: str, output: str) -> list[Span]:
    """Returns where the output of such a command holds secrets.

    If other programs print too, a value must look like a secret.
    """
    others = pattern(r"[\n;|]|&&").split(pattern(r"""'[^']*'|"[^"]*"|\\\n""").sub("", command))
    is_alone = sum(bool(part.strip()) and not pattern(rf"\s*(?:{_FILTERS})\b").match(part) for part in others) <= 1
    is_alone &= "$(" not in command
    lines = [line.span() for line in pattern(r"[^\r\n]+").finditer(output)]
    return [span for start, end in lines for span in _in_line(output, start, end, is_alone, len(lines) == 1)]


def _in_line(text: str, start: int, end: int, is_alone: bool, is_whole: bool) -> Iterator[Span]:
    """Yields a line's secrets. `is_alone` says that only the store printed, and `is_whole` that this is all of it."""
    if fields := list(pattern(_JSON_FIELD).finditer(text, start, end)):
        for field in fields:
            nested = list(pattern(_NESTED_FIELD).finditer(text, *field.span(2)))
            yield from _named_values(nested or [field], text, is_alone)
        return
    line = text[start:end].strip()
    is_one_word = " " not in line and "\t" not in line
    if is_alone and line.count("\t") > 1:  # `--output text` prints every field on one line.
        cells = pattern(r"[^\t]+").finditer(text, start, end)
        yield from (cell.span() for cell in cells if is_distinctive(cell[0]) and not pattern(_ID).match(cell[0]))
        return
    row = pattern(_ROW).fullmatch(text, start, end)
    if row and (not is_one_word or (not is_whole and pattern("[A-Z_]+|[a-z_]+").fullmatch(row[1]))):
        yield from _named_value(row[1], text, _trimmed(text, *row.span(2)), is_alone)
        return
    if "map[" in line and (pairs := list(pattern(_GO_MAP_ENTRY).finditer(text, start, end))):
        yield from _named_values(pairs, text, is_alone)
        return
    span = _trimmed(text, start, end)
    value = text[slice(*span)]
    is_answer = is_alone and is_whole and not pattern(_MESSAGE).search(line) and "\t" not in line
    looks_secret = is_distinctive(value) and (is_one_word or is_alone)
    if looks_secret or (is_answer and is_secret_value(value, Strength.PASSWORD)):
        yield span


def _named_values(pairs: list[re.Match[str]], text: str, is_alone: bool) -> Iterator[Span]:
    for pair in pairs:
        yield from _named_value(pair[1], text, pair.span(2), is_alone)


def _named_value(name: str, text: str, span: Span, is_alone: bool) -> Iterator[Span]:
    value = text[slice(*span)]
    if pattern(_METADATA).fullmatch(name) or is_place(value) or value.startswith("{"):
        return
    is_the_value = is_alone and name.lower() in ("value", "secretstring", "plaintext") and value != "Value"
    if (
        is_distinctive(value)
        or (is_the_value and is_secret_value(value, Strength.PASSWORD))
        or (is_alone and decoded(value))
    ):
        yield span


def _trimmed(text: str, start: int, end: int) -> Span:
    line = text[start:end]
    value = line.strip(" \t│|").removesuffix(",")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    start += line.find(value)
    return start, start + len(value)


def decoded(value: str) -> str:
    """Returns the text that a base64 value stands for, as in a Kubernetes secret, or nothing."""
    if re.fullmatch(r"[A-Za-z0-9+/]{6,400}={0,2}", value):
        with suppress(ValueError):
            text = b64decode(value, validate=True).decode("ascii").strip()
            return text if text.isprintable() else ""
    return ""
