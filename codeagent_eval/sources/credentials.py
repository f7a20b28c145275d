"""Tells from its path whether a file may hold credentials. No scan opens such a file."""

import os

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_NAMES = lazy_pattern(
    r"\.?(?:(?:.*[-_.])?(?:credentials?|creds|secrets?|passwords?|api[-_]?keys|(?:api)?key|token|cookies|keychain|keyring)"
    r"|(?:mcp[-_])?(?:auth|config|settings)(?:\.local)?|.*oauth[-_]tokens?.*|oauth2?|(?:access[-_]|refresh[-_])?tokens?"
    r"|keys?|logins|mcp|claude|providers|models|(?:google_)?accounts?|adc|client_secret.*|service[-_]?account.*"
    r"|.*_mcp_settings|globalstate|appsettings.*)\.(?:nd)?json"
    r"|\.?(?:credentials?|creds|secrets?|auth|(?:access[-_])?tokens?|keys?|key[34]|cookies)\.(?:db|sqlite3?)"
)
_FOLDER_ENDINGS = ("credentials", "secrets", "oauth", "oauth-config", ".ssh", ".aws", ".gnupg")


def may_hold_credentials(path: str) -> bool:
    """Only whole names and their endings count, since a log may be named after its task: `fix-auth-bug.json`."""
    folder, _, name = path.lower().rpartition(os.sep)
    if name.endswith(".jsonl"):
        return False
    folder = folder.rpartition(os.sep)[2]
    is_agents_settings = name in ("opencode.json", "kilo.json") and folder.lstrip(".") == name.removesuffix(".json")
    return folder.endswith(_FOLDER_ENDINGS) or is_agents_settings or _NAMES.fullmatch(name) is not None
