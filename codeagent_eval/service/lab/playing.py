"""Getting a run ready, and playing it. Nothing is stored or sent until `start`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import NoReturn

from msgspec import Raw, Struct, structs

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import ModelChoice
from codeagent_eval.core.logs.operations import operation
from codeagent_eval.core.model.events import LabProgress
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.jobs.queue import IN_BATCHES
from codeagent_eval.lab.calling import Caller
from codeagent_eval.lab.cases.kind import StoredCase
from codeagent_eval.lab.cases.own_commands import commands_of
from codeagent_eval.lab.engine import Engine, Lend
from codeagent_eval.lab.kind import Draft, digest_of
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.records import Records, standings
from codeagent_eval.lab.runs import Run, RunState, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Backend, SandboxError
from codeagent_eval.lab.sandbox.pool import Sandboxes
from codeagent_eval.lab.trial_sessions import TrialSessions
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import models, sandboxing
from codeagent_eval.service.lab.estimates import RunPlan, estimate

MAX_TOKENS, TEMPERATURE_FOR_REPEATS = 4096, 0.8


class RunOptions(Struct, frozen=True, kw_only=True):
    """What a run of any kind may be ordered with."""

    name: str = ""
    judge: ModelChoice | None = None
    temperature: float | None = None
    """Left out, it is 0, unless there are repeats, which would then all be alike."""
    max_tokens: int = MAX_TOKENS
    sandbox: str = sandboxing.AUTO
    workers: int | None = None
    cap_usd: float | None = None


@dataclass(frozen=True)
class PreparedRun:
    run: Run
    plan: RunPlan
    endpoints: Mapping[ModelChoice, Endpoint]
    backend: Backend | None
    trials: int
    """How many are to be played."""
    draft: Draft | None = None
    """`None` if the library has the run already."""
    retry: bool = False


def prepare(app: App, draft: Draft, terms: RunOptions) -> PreparedRun:
    """Raises `AppError` if the run could not be played here."""
    is_repeated = any(each.trial.repeat > 1 for each in draft.trials if draft.contestants[each.trial.contestant].model)
    usual_temperature = TEMPERATURE_FOR_REPEATS if is_repeated else 0
    run = Run(
        id=os.urandom(6).hex(),
        kind=draft.kind,
        title=one_line(title, 200) if isinstance(title := terms.name or draft.title, str) else title,
        created_at=now_ms(),
        contestants=draft.contestants,
        setup=draft.setup,
        source=draft.source,
        secret_files=draft.secret_files,
        judges=models.judges(app, draft.judges, terms.judge),
        temperature=usual_temperature if terms.temperature is None else terms.temperature,
        max_tokens=terms.max_tokens,
        sandbox=terms.sandbox,
        workers=terms.workers,
        cap_usd=terms.cap_usd,
    )
    ordered = structs.replace(run, id="", created_at=0, workers=None, cap_usd=None)
    run = structs.replace(run, fingerprint=digest_of((ordered, draft.tasks, draft.trials)))
    tasks = dict(enumerate(each.data for each in draft.tasks))
    return _prepared(app, run, draft.trials, tasks, [each.heading.id for each in draft.tasks], draft=draft)


def prepare_rest(app: App, run_id: str, *, retry: bool = False, **changes: float | None) -> PreparedRun:
    """For the trials not yet run and, with `retry`, those that can be tried again. `changes` are to the run's terms."""
    records = Records(app.paths.library, run_id)
    results = records.results()
    left = [
        each.number
        for each in results.trials
        if each.status is TrialStatus.PENDING or (retry and each.outcome.can_retry)
    ]
    trials, tasks = records.whole(left)
    run = structs.replace(results.run, **changes)
    prepared = _prepared(app, run, trials, tasks, [each.id for each in results.headings], retry=retry)
    if moved := set(prepared.run.hosts) - set(run.hosts):
        words = tr(
            "The settings would now send this run to {host}. Put them back, or start a new run.", host=min(moved)
        )
        raise InputError(words)
    return prepared


def interrupted_twin(app: App, run: Run) -> str | None:
    """The id of the latest run that was ordered alike, if that stopped halfway."""
    alike = (each for each in standings(app.paths.library) if each.run.fingerprint == run.fingerprint)
    latest = next(alike, None)
    return latest.run.id if latest and latest.state is RunState.PAUSED else None


def start(app: App, prepared: PreparedRun) -> Records:
    """The user has seen the plan."""
    run, draft = prepared.run, prepared.draft
    records = Records(app.paths.library, run.id)
    if draft:
        records.create(run, draft.tasks, draft.trials)
    records.enqueue(retry=prepared.retry, workers=run.workers, cap_usd=run.cap_usd)
    return records


def play(app: App, prepared: PreparedRun, cancel: CancelToken) -> None:
    """After `start`. Progress goes to the bus. Raises `Paused` or `Cancelled`, and the run can then go on later."""
    app.closing.pass_on_to(cancel)
    run, library = prepared.run, app.paths.library
    caller = Caller(
        run, prepared.endpoints, app.gateway, library, app.settings.judge_budgets, app.price_book(), app.bus
    )
    # Agents share this machine's ports, so two trials' servers could collide.
    workers = run.workers or (1 if run.commands else _cores())
    calls_at_once = sum({each.host: each.concurrency for each in prepared.endpoints.values()}.values())
    with operation(app.bus, "lab run", library), _lending(prepared.backend, workers) as lend:
        # From the run as stored, or a later attempt could word the same prompt otherwise, and pay for it again.
        records = Records(library, run.id)
        kind = kind_of(records.run())
        # A trial more than there are sandboxes, so that none stands idle while a result is stored.
        at_once = calls_at_once or (IN_BATCHES if kind.is_quick else workers + 1)
        engine = Engine(records, kind, caller, lend, TrialSessions(app.paths.trials, run.id))
        engine.play(at_once, lambda done, total: app.bus.publish(LabProgress(run.id, done, total)), cancel)


def _prepared(
    app: App,
    run: Run,
    trials: Sequence[WholeTrial],
    tasks: Mapping[int, Raw],
    names: Sequence[str],
    draft: Draft | None = None,
    retry: bool = False,
) -> PreparedRun:
    backend = None
    if languages := kind_of(run).languages(list(tasks.values())):
        name = run.sandbox or sandboxing.AUTO
        if run.commands:
            backend = sandboxing.backend_for_agents(app, name, run.secret_files)
        else:
            backend = sandboxing.backend_named(app, name)
        if missing := sorted(each for each in languages if not backend.runs(each)):
            words = tr("The sandbox cannot run {language}. Install Python 3 and Node.js, or choose other problems.")
            raise SandboxError(words.format(language=missing[0].value))
    endpoints = models.endpoints(app, run)
    plan = estimate(app, run, endpoints, trials, tasks, names)
    if run.commands:
        commands = [each for task in tasks.values() for each in commands_of(StoredCase.of(task).case())]
        plan = structs.replace(plan, case_commands=commands)
    hosts = sorted({each.host for each in endpoints.values()})
    run = structs.replace(run, hosts=hosts, sandbox=backend.name if backend else None)
    return PreparedRun(run, plan, endpoints, backend, len(trials), draft, retry)


@contextmanager
def _lending(backend: Backend | None, at_once: int) -> Iterator[Lend]:
    if backend is None:
        yield _no_sandbox
        return
    with closing(Sandboxes(backend, at_once)) as sandboxes:
        yield sandboxes.lease


def _no_sandbox(_: CancelToken) -> NoReturn:
    raise SandboxError(tr("This run has no sandbox."))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
