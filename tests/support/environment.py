"""An environment in which the app can see none of this machine's logs, keys, keyring or proxies."""

import os
from pathlib import Path

SAMPLES_VARIABLE = "CODEAGENT_EVAL_SAMPLES"
SAMPLES = Path(os.environ.get(SAMPLES_VARIABLE) or Path(__file__).resolve().parents[3] / "shared").resolve()
"""This folder of public sample data is not part of the repository. See docs/reference/samples.md."""
_KEPT = {SAMPLES_VARIABLE, "PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "TMP", "CI", "PYTHONDONTWRITEBYTECODE"}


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
