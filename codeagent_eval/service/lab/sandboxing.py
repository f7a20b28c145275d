"""Which sandbox the Lab can use here, and running a snippet in it."""

from contextlib import closing

from codeagent_eval.core.own_keys import remember_keys
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox import backends
from codeagent_eval.lab.sandbox.interface import Backend, Execution, Health, Program
from codeagent_eval.lab.sandbox.pool import Sandboxes
from codeagent_eval.service.app import App

AUTO, E2B, UNCONFINED = "auto", "e2b", "unconfined"


def backend_named(app: App, name: str) -> Backend:
    """Raises `SandboxError`, which says what to install."""
    return backends.choose(name, _e2b_key(app) if name == E2B else None)


def health(app: App) -> list[Health]:
    return backends.survey(_e2b_key(app))


def run_snippet(app: App, backend: str, program: Program, cancel: CancelToken) -> Execution:
    with closing(Sandboxes(backend_named(app, backend), 1)) as sandboxes, sandboxes.lease(cancel) as sandbox:
        return sandbox.execute(program, cancel)


def _e2b_key(app: App) -> str | None:
    key, _ = app.keys.find_named(E2B, "E2B_API_KEY")
    remember_keys([key])
    return key
