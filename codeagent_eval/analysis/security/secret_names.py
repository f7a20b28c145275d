"""Tells from its name whether a variable holds a secret, and whether a file is only a test's."""

import re

_FIXTURE = (
    r"(?:^|/)(?:tests?|__tests__|specs?|e2e|fixtures?|__fixtures__|test[_-]?data|examples?|samples?|__mocks__"
    r"|node_modules|site-packages|locales?|i18n|translations)/|(?:^|[/._-])(?:test|tests|testing|spec|ci)(?:[._-][^/]*)?$"
)
_VARIABLE = (
    r"(?:\w*_)?(?:[A-Z]*(?:TOKEN|SECRET|PASSWORD|PASSWD|APIKEY)|PASSPHRASE)(?:_(?:KEY|BASE|VALUE|PROD|LIVE|\d+))*"
    r"|\w+_(?:PASS|PAT)|MYSQL_PWD|(?:\w*_)?(?:API|ACCESS|PRIVATE|SIGNING|ENCRYPTION|MASTER|LICENSE|ADMIN|ROLE|APP|AUTH)_KEY"
    r"|(?:OPENAI|ANTHROPIC|STRIPE|AWS|AZURE|SUPABASE|SENDGRID)\w*_KEY"
)
_HARMLESS_VARIABLE = r"(?:^|_)(?:PUBLIC|PUBLISHABLE|ANON|TEST|FAKE|DUMMY|CSRF|PAGE|NEXT|EOS|BOS|PAD|HAS|USE|NUM|MAX)_"


def is_fixture(path: str) -> bool:
    return bool(re.search(_FIXTURE, path, re.IGNORECASE))


def is_secret_variable(name: str) -> bool:
    return bool(re.fullmatch(_VARIABLE, name)) and not re.search(_HARMLESS_VARIABLE, name)
