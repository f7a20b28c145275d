"""Tells from its name whether a file or a variable holds a secret."""

import re
from enum import IntEnum

_NAMES = frozenset({".netrc", "_netrc", ".pgpass", ".git-credentials", ".htpasswd", ".vault-token", ".pypirc"})
# Every name that `secrecy` accepts holds one of these, which is quicker to see.
_HINT = re.compile(
    r"env|key|pem|\.p(?:12|fx|pk)|\.jks|id_|\.ssh|cred|secret|pass|token|rc$"
    r"|shadow|sudoers|account|hosts\.|auth\.|config|cnf"
)
_TEMPLATE = (
    r"(?:^|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|dummy|fake|mock|pub|public|enc)"
    r"(?:$|[._-])"
)
_FIXTURE = (
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e|fixtures?|__fixtures__|test[_-]?data|examples?|samples?|__mocks__"
    r"|node_modules|site-packages|locales?|i18n|translations)/|(?:^|[/._-])(?:test|tests|testing|spec|ci)(?:[._-][^/]*)?$"
)
_SOURCE_ENDINGS = (
    ".py .pyi .pyc .ipynb .js .jsx .cjs .mjs .ts .tsx .cts .mts .vue .svelte .go .rs .java .kt .swift .rb .php .cs "
    ".c .h .cc .cpp .hpp .md .rst .htm .html .css .sh .ps1 .lock .svg .png .jpg"
)
_SOURCE = tuple(_SOURCE_ENDINGS.split())
_CERTAIN = (
    r"\.env(?:[.*_-].*)?|id_(?:rsa|dsa|ecdsa|ed25519)[\w*-]*|id_\*|.+\.(?:p12|pfx|ppk|jks)"
    r"|(?:.*[._-])?(?:priv(?:ate)?[_-]?)?key\.pem|(?:private|server|client|master|tls|ssl|ca|rsa|signing|jwt)\.key"
    r"|\.?(?:credentials|secrets?|passwords?)\.(?:json|toml|ini|txt|csv)|client_secret.*\.json|service[_-]?account.*\.json"
)
_CERTAIN_PATHS = (
    r"(?:^|/)\.ssh/(?!known_hosts|config|authorized_keys|allowed_signers)[^/]+$|/\.aws/credentials$|^/etc/g?shadow$"
    r"|^(?:/var)?/run/secrets/.|/\.codex/auth\.json$|/gcloud/[^/]*credentials[^/]*$"
)
_POSSIBLE = (
    r".+\.(?:env|pem|key)|\.(?:envrc|npmrc|my\.cnf)|kubeconfig"
    r"|(?:.*[._-])?(?:credentials|secrets?|passwords?|token)(?:\.\w+)?"
)
_POSSIBLE_PATHS = r"/\.kube/config$|/\.docker/config\.json$|/gh/hosts\.yml$|^/proc/[^/]+/environ$|/\.?secrets/[^/]+$"
_VARIABLE = (
    r"(?:\w*_)?(?:[A-Z]*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY)|PASSPHRASE)(?:_(?:KEY|BASE|VALUE|PROD|LIVE|\d+))*"
    r"|\w+_(?:PASS|PAT)|MYSQL_PWD|(?:\w*_)?(?:API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE|ADMIN|ROLE|APP|AUTH)_KEY"
    r"|(?:OPENAI|ANTHROPIC|STRIPE|AWS|AZURE|SUPABASE|SENDGRID)\w*_KEY"
)
_HARMLESS_VARIABLE = r"(?:^|_)(?:PUBLIC|PUBLISHABLE|ANON|TEST|FAKE|DUMMY|CSRF|PAGE|NEXT|EOS|BOS|PAD|HAS|USE|NUM|MAX)_"


class Secrecy(IntEnum):
    NONE = 0
    POSSIBLE = 1
    """Files of this name hold a secret or not, as `.npmrc` and `.pem` files do. The content decides."""
    CERTAIN = 2


def may_be_secret(path: str) -> bool:
    return not path.endswith(_SOURCE) and bool(_HINT.search(path[-80:].lower()))


def secrecy(path: str) -> Secrecy:
    path = path.replace("\\", "/").lower()
    name = path.rpartition("/")[2]
    if name.endswith(_SOURCE) or is_template(name):
        return Secrecy.NONE
    if name in _NAMES or re.fullmatch(_CERTAIN, name) or re.search(_CERTAIN_PATHS, path):
        return Secrecy.CERTAIN
    return Secrecy.POSSIBLE if re.fullmatch(_POSSIBLE, name) or re.search(_POSSIBLE_PATHS, path) else Secrecy.NONE


def is_template(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return bool(re.search(_TEMPLATE, name)) and not name.startswith("application_default")


def is_fixture(path: str) -> bool:
    return bool(re.search(_FIXTURE, path, re.IGNORECASE))


def is_secret_variable(name: str) -> bool:
    return bool(re.fullmatch(_VARIABLE, name)) and not re.search(_HARMLESS_VARIABLE, name)
