"""What `doctor` reports: where the app looked, and which of its parts can work on this machine."""

import sys

from msgspec import Struct

from codeagent_eval import __version__
from codeagent_eval.core.base.desktop import has_display
from codeagent_eval.core.redaction import redact
from codeagent_eval.core.text.formatting import labelled
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.sandbox.interface import Health, SandboxError
from codeagent_eval.library.index.refresh import Refresh
from codeagent_eval.llm.keys import KeyPlace
from codeagent_eval.llm.providers import without_credentials
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import sandboxing
from codeagent_eval.service.sessions import Sessions


class SourceStatus(Struct, rename="camel"):
    path: str
    agent: str | None
    found: bool
    sessions: int


class Capability(Struct):
    available: bool | None
    detail: str


class JudgeStatus(Struct, rename="camel"):
    configured: bool
    model: str | None = None
    api_base: str | None = None
    key: KeyPlace | None = None


class SandboxStatus(Capability):
    backend: str | None
    """The one that the Lab uses unless told otherwise."""
    backends: list[Health]


class Diagnosis(Struct, kw_only=True, rename="camel"):
    version: str
    library: str
    settings: str
    log: str
    sources: list[SourceStatus]
    problems: list[str]
    keyring: Capability
    tray: Capability
    sandbox: SandboxStatus
    judge: JudgeStatus


def diagnose(sessions: Sessions, scanned: Refresh) -> Diagnosis:
    """Calls no model."""
    app, summaries = sessions.app, sessions.overview(include_all=True).sessions
    backend, judge = app.keys.backend(), app.settings.judge
    no_keyring = tr("none; keys come from the provider's environment variable, or last until the app closes")
    status = JudgeStatus(configured=False)
    if judge.is_set_up:
        status = JudgeStatus(
            True, judge.model, redact(without_credentials(judge.api_base)) or None, app.keys.find(judge)[1]
        )
    return Diagnosis(
        version=__version__,
        library=str(sessions.library_ref.path),
        settings=str(app.paths.settings),
        log=str(app.paths.log),
        sources=[
            SourceStatus(each.path, each.agent, each in scanned.found, sum(each.holds(s.path) for s in summaries))
            for each in scanned.locations
        ],
        problems=[*scanned.problems.values(), *(f"{s.id}: {text}" for s in summaries for text in s.warnings)],
        keyring=Capability(backend is not None, backend or no_keyring),
        tray=_tray(),
        sandbox=_sandbox(app),
        judge=status,
    )


def _sandbox(app: App) -> SandboxStatus:
    every = sandboxing.health(app)
    try:
        name = sandboxing.backend_named(app, sandboxing.AUTO).name
    except SandboxError as error:
        return SandboxStatus(False, str(error), None, every)
    ready = next(each for each in every if each.backend == name)
    return SandboxStatus(True, labelled(ready.name, ready.detail), name, every)


def _tray() -> Capability:
    """Only Qt can tell for sure, and the command line never loads it."""
    if sys.platform in ("darwin", "win32"):
        return Capability(True, tr("part of this system"))
    if not has_display():
        return Capability(False, tr("no display, so neither the window nor the tray can open"))
    return Capability(None, tr("up to the desktop; without one, closing the window quits"))
