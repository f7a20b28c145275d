"""Chooses a sandbox that works on this machine, and runs snippets in it."""

from collections.abc import Sequence
from contextlib import closing

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.redaction.own_keys import remember_keys
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.cases.own_commands import CaseCommand, listing
from codeagent_eval.lab.runs import Run
from codeagent_eval.lab.sandbox import backends
from codeagent_eval.lab.sandbox.cloud import KEY_VARIABLE
from codeagent_eval.lab.sandbox.hidden_answers import HiddenAnswersBackend
from codeagent_eval.lab.sandbox.interface import Backend, Execution, Health, Program
from codeagent_eval.lab.sandbox.pool import Sandboxes
from codeagent_eval.service.app import App

AUTO = "auto"
E2B = "e2b"
UNCONFINED = "unconfined"


def backend_named(app: App, name: str) -> Backend:
    """Returns the backend with this name. Raises `SandboxError`, which says what to install."""
    return backends.choose(name, _e2b_key(app) if name == E2B else None)


def backend_for_agents(app: App, name: str, case_files: Sequence[str]) -> Backend:
    """Returns a backend that confines nothing but, where it can, hides the cases and the library from the agent."""
    if name == E2B:
        raise InputError(tr("Your own agent runs on this machine, so it cannot use E2B. Choose another sandbox."))
    hiding = HiddenAnswersBackend(case_files, app.paths.data)
    return backends.choose(UNCONFINED) if name == UNCONFINED or hiding.problem() else hiding


def health(app: App) -> list[Health]:
    return backends.survey(_e2b_key(app))


def run_snippet(app: App, backend: str, program: Program, cancel: CancelToken) -> Execution:
    app.closing.pass_on_to(cancel)
    with closing(Sandboxes(backend_named(app, backend), 1)) as sandboxes, sandboxes.lease(cancel) as sandbox:
        return sandbox.execute(program, cancel)


def _e2b_key(app: App) -> str | None:
    key, _ = app.keys.find_named(E2B, KEY_VARIABLE)
    remember_keys([key])
    return key


def agent_warning(run: Run) -> list[str]:
    """Returns what the user must agree to before their own agent is started."""
    hidden = tr("The cases' files and the Lab's library are hidden from it. Other copies of a case are not.")
    shown = tr("It is not told where the cases are, but nothing keeps it from finding their checks and solutions.")
    return [
        *run.commands,
        tr(
            "This runs as you, with your login, your environment and your network. It can read, change and send "
            "all that you can, and no cap of ours limits what it spends."
        ),
        hidden if run.sandbox == HiddenAnswersBackend.name else shown,
    ]


def case_commands_warning(commands: Sequence[CaseCommand]) -> tuple[str, str]:
    """Returns a sentence about what the cases themselves would run, and the listing that follows it."""
    if not commands:
        return tr("The cases run no commands of their own."), ""
    return tr("The cases run these, which are not confined either. Go on only if you trust them."), listing(commands)
