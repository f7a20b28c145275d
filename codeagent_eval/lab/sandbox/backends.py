"""Chooses a backend, and reports on them all."""

import sys

from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.sandbox.bubblewrap import Bubblewrap
from codeagent_eval.lab.sandbox.cloud import E2B
from codeagent_eval.lab.sandbox.interface import Backend, Health, SandboxError
from codeagent_eval.lab.sandbox.local import LocalBackend, Unconfined
from codeagent_eval.lab.sandbox.seatbelt import Seatbelt

__all__ = ["NAMES", "Backend", "choose", "survey"]

NAMES = ("auto", "bubblewrap", "seatbelt", "e2b", "unconfined")
_LOCAL: dict[str, type[LocalBackend]] = {backend.name: backend for backend in (Bubblewrap, Seatbelt, Unconfined)}
_NATIVE = {"linux": Bubblewrap.name, "darwin": Seatbelt.name}


def choose(name: str = "auto", e2b_key: str | None = None) -> Backend:
    """Returns a backend that is ready. `auto` gives only this system's own, and only if it passes its self-check."""
    if name not in NAMES:
        raise SandboxError(tr("There is no sandbox {name}. Choose from {names}.", name=name, names=listed(NAMES)))
    if name == "auto" and sys.platform not in _NATIVE:
        raise SandboxError(
            tr("This system has no sandbox of its own. Choose e2b, or run the app in WSL 2 with bubblewrap.")
        )
    backend = _named(_NATIVE[sys.platform] if name == "auto" else name, e2b_key)
    if problem := backend.problem():
        raise SandboxError(tr("No sandbox is ready. {problem}", problem=problem) if name == "auto" else problem)
    return backend


def survey(e2b_key: str | None = None) -> list[Health]:
    """Returns the health of each backend that this system could have, its own first."""
    names = filter(None, (_NATIVE.get(sys.platform), E2B.name, Unconfined.name))
    return [_named(name, e2b_key).health() for name in names]


def _named(name: str, e2b_key: str | None) -> LocalBackend | E2B:
    return E2B(e2b_key) if name == E2B.name else _LOCAL[name]()
