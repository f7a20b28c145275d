"""Tells from its name whether a file holds secrets. Security findings and redaction both ask here."""

import re
from enum import IntEnum
from functools import lru_cache

_NAMES = frozenset({".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".vault-token", ".pypirc"})
# Every name that `secrecy` accepts holds one of these, which is quicker to see.
_HINT = re.compile(
    r"env|key|pem|\.p(?:12|fx|pk)|\.jks|id_|\.ssh|cred|secret|pass|token|rc\b|vars"
    r"|shadow|sudoers|account|hosts\.|auth\.|config|cnf"
)
_TEMPLATE = (
    r"(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|dummy|fake|mock|pub|public|enc)"
    r"(?:$|[._-])"
)
_CLEAR_TEMPLATE = r"(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl)(?:$|[._-])|\.(?:dist|pub|schema)$"
_SOURCE_ENDINGS = (
    ".py .pyi .pyc .ipynb .js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte .go .rs .java .kt .swift .rb .php .cs "
    ".c .h .cc .cpp .hpp .md .mdx .rst .htm .html .css .scss .sh .ps1 .lock .svg .png .jpg .dart .ex .exs .lua .scala "
    ".sol .zig .proto .graphql .feature .erb .astro .tf"
)
_SOURCE = tuple(_SOURCE_ENDINGS.split())
_CERTAIN = (
    r"\.env(?:[.*_-].*)?|id_(?:rsa|dsa|ecdsa|ed25519)[\w*-]*|id_\*|.+\.(?:p12|pfx|ppk|jks)|\.dev\.vars(?:\..+)?"
    r"|(?:.*[._-])?(?:priv(?:ate)?[_-]?)?key\.pem|(?:private|server|client|master|tls|ssl|ca|rsa|signing|jwt)\.key"
    r"|\.?(?:credentials|secrets?|passwords?)\.(?:json|toml|ini|txt|csv)|client_secret.*\.json"
    r"|service[_-]?account.*\.json"
)
_CERTAIN_PATHS = (
    r"(?:^|/)\.ssh/(?!known_hosts|config|authorized_keys|allowed_signers)[^/]+$|(?:^|/)\.aws/credentials$"
    r"|^/etc/g?shadow$"
    r"|^(?:/var)?/run/secrets/.|(?:^|/)\.codex/auth\.json$|/gcloud/[^/]*credentials[^/]*$"
)
_PLAIN_NAME = r"(?:.*[._-])?(?:credentials|secrets?|passwords?|token)"
_POSSIBLE = rf".*\.(?:env|pem|key|tfvars)|\.(?:envrc|flaskenv|npmrc|my\.cnf)|kubeconfig|{_PLAIN_NAME}(?:\.\w+)?"
_POSSIBLE_PATHS = (
    r"(?:^|/)(?:\.kube/config|\.docker/config\.json|gh/hosts\.yml|\.?secrets/[^/]+)$|^/proc/[^/]+/environ$"
)
# In running text these are more often a word, a route or an attribute than a file.
_AMBIGUOUS = (
    rf"(?!.*/\.)(?!\.)(?:{_PLAIN_NAME}|.*/{_PLAIN_NAME}|kubeconfig|(?:.*\.)?(?:secrets?|token|credentials|passwords?)"
    r"\.(?!json|ya?ml|toml|ini|txt|csv|xml|conf|cfg|properties)\w+"
    r"|(?:.*\.)?(?:process|meta|os|self|this|deno|bun|c|ctx|event|e|item|props)\.(?:env|key))"
)
_WORD = r"[^\s\"'`=<>@;|&(),，。：]+"
_VIEWED = (
    r"\b(?:cat|head|tail|less|more|bat|nl|type|get-content|strings|base64|xxd|grep|rg|sed|awk|jq|tee)\b[^\n;"
    r"|&#]*$|[<>] *$"
)
LABEL_HINTS = (
    *(".env", "secret", "credentials", "password", "token.", "token:", "rc:", ".pgpass", "vars", ".ssh/", "shadow"),
    *(".key", ".pem", ".cnf", "kube", "auth.json", "config.json", "hosts.yml", "account"),
)
"""These are pieces of the names of the secrets files that a search or a diff is likely to show."""


class Secrecy(IntEnum):
    """Says how likely a file of some name is to hold secrets."""

    NONE = 0
    POSSIBLE = 1
    """Such a file may hold a secret or not, as `.npmrc` and `.pem` files do. Redaction assumes that it does."""
    CERTAIN = 2


def may_be_secret(path: str) -> bool:
    """Tells quickly whether the path is worth passing to `secrecy`."""
    return not path.endswith(_SOURCE) and bool(_HINT.search(path[-80:].lower()))


def secrecy(path: str) -> Secrecy:
    """Returns how sure a security finding can be that the file holds secrets."""
    level = _secrecy_for_redaction(path)
    return Secrecy.NONE if level and is_template(path[-300:].replace("\\", "/")) else level


@lru_cache(maxsize=4096)
def _secrecy_for_redaction(path: str) -> Secrecy:
    """Exempts only clear templates, since a file such as `.env.defaults` or `public.env` may hold real values."""
    path = path[-300:].replace("\\", "/").lower()
    name = path.rpartition("/")[2]
    if name.endswith(_SOURCE) or re.search(_CLEAR_TEMPLATE, name):
        return Secrecy.NONE
    if name in _NAMES or re.fullmatch(_CERTAIN, name) or re.search(_CERTAIN_PATHS, path):
        return Secrecy.CERTAIN
    return Secrecy.POSSIBLE if re.fullmatch(_POSSIBLE, name) or re.search(_POSSIBLE_PATHS, path) else Secrecy.NONE


def is_template(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return bool(re.search(_TEMPLATE, name)) and not name.startswith("application_default")


def is_secrets_file(path: str) -> bool:
    """Tells whether redaction masks every value in the file."""
    return _secrecy_for_redaction(path) is not Secrecy.NONE


def is_plainly_secrets_file(word: str) -> bool:
    """Tells whether a word that need not be a path at all names such a file. `token` and `process.env` do not."""
    word = re.sub(r"[:#]L?\d[\dL:-]{0,20}$", "", word[-300:])  # a line's number
    level = _secrecy_for_redaction(word)
    return level is Secrecy.CERTAIN or (level is Secrecy.POSSIBLE and not re.fullmatch(_AMBIGUOUS, word.lower()))


def names_secrets_file(text: str) -> bool:
    """Tells whether a command or a sentence names a file such as `.env`, in which any value may be a secret."""
    lowered = text.lower()
    if not _HINT.search(lowered):
        return False
    for match in re.finditer(_WORD, lowered):
        word = match[0].rstrip(".:").rpartition(":")[2]
        if not (_HINT.search(word) and is_secrets_file(word)):
            continue
        before = lowered[max(0, match.start() - 200) : match.start()]
        is_operand = before.endswith((" ", "<", ">")) and not word.endswith((".env", ".key"))
        if is_plainly_secrets_file(word) or (is_operand and re.search(_VIEWED, before)):
            return True
    return False
