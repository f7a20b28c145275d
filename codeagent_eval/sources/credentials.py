"""Tells from its path whether a file may hold credentials. No scan opens such a file."""

import os

from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_NAMES = lazy_pattern(
    r"\.?(?:(?:.*[-_.])?(?:credentials?|creds|secrets?|passwords?|api[-_]?keys|(?:api)?key|token|cookies|keychain|keyring)"
    r"|(?:mcp[-_])?(?:auth|config|settings)(?:\.local)?|.*oauth[-_]tokens?.*|oauth2?|(?:access[-_]|refresh[-_])?tokens?"
    r"|keys?|logins|mcp|claude|providers|models|(?:google_)?accounts?|adc|client_secret.*|service[-_]?account.*"
    r"|.*_mcp_settings|globalstate|appsettings.*|secure[-_]storage|hosts|chatlanguagemodels|mcp[-_](?:cache|approvals)"
    r"|(?:cli|lsp|permissions|agent-host|claude_desktop|cowork)[-_](?:config|settings))\.(?:nd)?json"
    r"|\.?(?:credentials?|creds|secrets?|auth|(?:access[-_])?tokens?|keys?|key[34]|cookies)\.(?:db|sqlite3?)"
)
_FOLDER_ENDINGS = ("credentials", "secrets", "oauth", "oauth-config", ".ssh", ".aws", ".gnupg")
# These names are settings only in the agent's own folder.
_SETTINGS_BY_FOLDER = {
    "opencode": ("opencode.json",),
    "kilo": ("kilo.json", "opencode.json"),
    "github-copilot": ("apps.json",),
    "cursor": ("argv.json", "hooks.json"),
    "cline": ("endpoints.json",),
    "globalstorage": ("storage.json",),
}


def may_hold_credentials(path: str) -> bool:
    """Only whole names and their endings count, since a log may be named after its task: `fix-auth-bug.json`."""
    folder, _, name = path.lower().rpartition(os.sep)
    if name.endswith(".jsonl"):
        return False
    folder = folder.rpartition(os.sep)[2]
    is_agents_settings = name in _SETTINGS_BY_FOLDER.get(folder.lstrip("."), ())
    return folder.endswith(_FOLDER_ENDINGS) or is_agents_settings or _NAMES.fullmatch(name) is not None
