"""Collects what `doctor` reports: where the app looked, and which of its parts can work on this machine."""

import sys
from bisect import bisect_left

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
    """It is `None` if that cannot be known from the command line."""
    detail: str


class JudgeStatus(Struct, rename="camel"):
    configured: bool
    model: str | None = None
    api_base: str | None = None
    key: KeyPlace | None = None


class SandboxStatus(Capability):
    backend: str | None
    """The Lab uses this backend unless told otherwise."""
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
    """Inspects the sources and the app's parts. It calls no model."""
    app = sessions.app
    summaries = sessions.listing(include_all=True).sessions
    sources = []
    paths = sorted(summary.path for summary in summaries)
    for location in scanned.locations:
        nearby = paths[bisect_left(paths, location.path) : bisect_left(paths, location.path + chr(sys.maxunicode))]
        count = sum(map(location.holds, nearby))
        sources.append(SourceStatus(location.path, location.agent, location in scanned.found, count))
    warnings = [f"{summary.id}: {text}" for summary in summaries for text in summary.warnings]
    return Diagnosis(
        version=__version__,
        library=str(sessions.library_ref.path),
        settings=str(app.paths.settings),
        log=str(app.paths.log),
        sources=sources,
        problems=[*scanned.problems.values(), *warnings],
        keyring=_keyring(app),
        tray=_tray(),
        sandbox=_sandbox(app),
        judge=_judge(app),
    )


def _keyring(app: App) -> Capability:
    backend = app.keys.backend()
    no_keyring = tr("none; keys come from the provider's environment variable, or last until the app closes")
    return Capability(backend is not None, backend or no_keyring)


def _judge(app: App) -> JudgeStatus:
    judge = app.settings.judge
    if not judge.is_set_up:
        return JudgeStatus(configured=False)
    _, key_place = app.keys.find(judge)
    api_base = redact(without_credentials(judge.api_base)) or None
    return JudgeStatus(configured=True, model=judge.model, api_base=api_base, key=key_place)


def _sandbox(app: App) -> SandboxStatus:
    backends = sandboxing.health(app)
    try:
        name = sandboxing.backend_named(app, sandboxing.AUTO).name
    except SandboxError as error:
        return SandboxStatus(False, str(error), None, backends)
    ready = next(backend for backend in backends if backend.backend == name)
    return SandboxStatus(True, labelled(ready.name, ready.detail), name, backends)


def _tray() -> Capability:
    """Guesses whether there is a tray. Only Qt can tell for sure, and the command line never loads it."""
    if sys.platform in ("darwin", "win32"):
        return Capability(True, tr("part of this system"))
    if not has_display():
        return Capability(False, tr("no display, so neither the window nor the tray can open"))
    return Capability(None, tr("depends on the desktop; without one, closing the window quits"))
