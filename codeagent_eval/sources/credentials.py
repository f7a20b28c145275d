"""Tells from its name whether a file may hold credentials. No scan opens such a file."""

import os
import re

_NAMES = re.compile(
    r"\.?(?:(?:.*[-_.])?(?:credentials?|creds|secrets?|passwords?|api[-_]?keys?|cookies|keychain|keyring)"
    r"|(?:mcp[-_])?(?:auth|config|settings)(?:\.local)?|.*oauth[-_]tokens?|oauth2?|(?:access[-_]|refresh[-_])?tokens?"
    r"|keys?|key[34]|logins|mcp|claude|opencode|kilo|providers|(?:google_)?accounts?|adc|client_secret.*"
    r"|service[-_]?account.*)\.json"
    r"|\.?(?:credentials?|creds|secrets?|auth|(?:access[-_])?tokens?|keys?|key[34]|cookies)\.(?:db|sqlite3?|ndjson|jsonl)"
)


def may_hold_credentials(path: str) -> bool:
    """Only whole names and their endings count, since a log may be named after its task: `fix-auth-bug.json`."""
    return _NAMES.fullmatch(os.path.basename(path).lower()) is not None
