"""An environment in which the app can see none of this machine's logs, keys, keyring or proxies."""

import os

_KEPT = {"PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP", "CI", "PYTHONDONTWRITEBYTECODE"}


def scratch_environment(home, keep=()):
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: value for name, value in os.environ.items() if name in _KEPT or name in keep}
    return kept | {
        "HOME": str(home),
        "USERPROFILE": str(home),
        "CODEAGENT_EVAL_HOME": str(home / "app"),
        "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        "LANG": "C.UTF-8",
        "TZ": "UTC",
    }
