"""Prepares a run and plays it. Nothing is stored or sent until `start`."""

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
from codeagent_eval.lab.cases.kind import CaseKind, StoredCase
from codeagent_eval.lab.cases.own_commands import commands_of
from codeagent_eval.lab.engine import Engine, Lend
from codeagent_eval.lab.kind import Draft, digest_of
from codeagent_eval.lab.kinds import kind_of
from codeagent_eval.lab.records import Records, progress_of_runs
from codeagent_eval.lab.runs import Run, RunState, TrialStatus, WholeTrial
from codeagent_eval.lab.sandbox.interface import Backend, Mounts, SandboxError
from codeagent_eval.lab.sandbox.pool import Sandboxes
from codeagent_eval.lab.trial_sessions import TrialSessions
from codeagent_eval.llm.messages import Endpoint
from codeagent_eval.llm.providers import settings_for_model
from codeagent_eval.llm.thinking import may_think
from codeagent_eval.service.app import App
from codeagent_eval.service.lab import case_repositories, models, sandboxing
from codeagent_eval.service.lab.estimates import RunPlan, estimate

DEFAULT_MAX_TOKENS = 4096
MAX_TOKENS_WITH_THINKING = 16_384
HIGHEST_MAX_TOKENS = 1_000_000
TEMPERATURE_FOR_REPEATS = 0.8
HIGHEST_TEMPERATURE = 2


class RunOptions(Struct, frozen=True, kw_only=True):
    """Holds the options that apply to a run of any kind."""

    name: str = ""
    judge: ModelChoice | None = None
    temperature: float | None = None
    """The default is 0, or `TEMPERATURE_FOR_REPEATS` if there are repeats, which would otherwise be identical."""
    max_tokens: int | None = None
    """The default is `DEFAULT_MAX_TOKENS`, or `MAX_TOKENS_WITH_THINKING` for all if any contestant may think."""
    sandbox: str = sandboxing.AUTO
    workers: int | None = None
    cap_usd: float | None = None


@dataclass(frozen=True)
class PreparedRun:
    """Holds a run that is ready to play. A front asks the user what it calls for, and then calls `start` and `play`."""

    run: Run
    plan: RunPlan
    endpoints: Mapping[ModelChoice, Endpoint]
    backend: Backend | None
    trials: int
    """This many trials are to be played."""
    draft: Draft | None = None
    """This is `None` if the library already has the run."""
    retry: bool = False

    @property
    def starts_agent(self) -> bool:
        """Returns whether the user must first agree to `agent_warning`."""
        return bool(self.run.commands)

    @property
    def runs_code_unconfined(self) -> bool:
        """Returns whether the user must be warned that code runs with no sandbox. `agent_warning` covers an agent."""
        return not self.starts_agent and self.run.sandbox == sandboxing.UNCONFINED

    @property
    def calls_models(self) -> bool:
        """Returns whether the user must first approve the `plan`."""
        return bool(self.plan.calls)

    def agent_warning(self) -> tuple[list[str], str]:
        """Returns the paragraphs of the warning, and the listing of the cases' own commands that follows them."""
        introduction, listing = sandboxing.case_commands_warning(self.plan.case_commands)
        return [*sandboxing.agent_warning(self.run), introduction], listing


def prepare(app: App, draft: Draft, options: RunOptions) -> PreparedRun:
    """Checks a draft and estimates its cost. Raises `AppError` if the run could not be played here."""
    is_repeated = any(
        whole.trial.repeat > 1 for whole in draft.trials if draft.contestants[whole.trial.contestant].model
    )
    usual_temperature = TEMPERATURE_FOR_REPEATS if is_repeated else 0
    title = options.name or draft.title
    run = Run(
        id=os.urandom(6).hex(),
        kind=draft.kind,
        title=one_line(title, 200) if isinstance(title, str) else title,
        created_at=now_ms(),
        contestants=draft.contestants,
        setup=draft.setup,
        source=draft.source,
        secret_files=draft.secret_files,
        judges=models.judges(app, draft.judges, options.judge),
        temperature=usual_temperature if options.temperature is None else options.temperature,
        max_tokens=options.max_tokens or _default_max_tokens(app, draft),
        sandbox=options.sandbox,
        workers=options.workers,
        cap_usd=options.cap_usd,
    )
    comparable = structs.replace(run, id="", created_at=0, workers=None, cap_usd=None)
    run = structs.replace(run, fingerprint=digest_of((comparable, draft.tasks, draft.trials)))
    tasks = dict(enumerate(task.data for task in draft.tasks))
    return _prepared(app, run, draft.trials, tasks, [task.heading.id for task in draft.tasks], draft=draft)


def prepare_rest(app: App, run_id: str, *, retry: bool = False, **changes: float | None) -> PreparedRun:
    """Prepares the trials that have not run and, with `retry`, those that can be tried again.

    `changes` replace fields of the stored run.
    """
    records = Records(app.paths.library, run_id)
    results = records.results()
    remaining = [
        trial.number
        for trial in results.trials
        if trial.status is TrialStatus.PENDING or (retry and trial.outcome.can_retry)
    ]
    trials, tasks = records.whole(remaining)
    run = structs.replace(results.run, **changes)
    prepared = _prepared(app, run, trials, tasks, [heading.id for heading in results.headings], retry=retry)
    if new_hosts := set(prepared.run.hosts) - set(run.hosts):
        message = tr(
            "The settings would now send this run to {host}. Put them back, or start a new run.", host=min(new_hosts)
        )
        raise InputError(message)
    return prepared


def find_interrupted_run(app: App, run: Run) -> str | None:
    """Returns the id of the latest run with the same fingerprint, if that run is paused."""
    identical = (
        progress for progress in progress_of_runs(app.paths.library) if progress.run.fingerprint == run.fingerprint
    )
    latest = next(identical, None)
    return latest.run.id if latest and latest.state is RunState.PAUSED else None


def start(app: App, prepared: PreparedRun) -> Records:
    """Stores the run and queues its trials. Call it only once the user has seen the plan."""
    run = prepared.run
    draft = prepared.draft
    records = Records(app.paths.library, run.id)
    if draft:
        records.create(run, draft.tasks, draft.trials)
    records.enqueue(retry=prepared.retry, workers=run.workers, cap_usd=run.cap_usd)
    return records


def play(app: App, prepared: PreparedRun, cancel: CancelToken) -> None:
    """Plays a run after `start`, and publishes its progress on the bus.

    Raises `Paused` or `Cancelled`, after which the run can be resumed.
    """
    app.closing.pass_on_to(cancel)
    run = prepared.run
    library = app.paths.library
    caller = Caller(
        run,
        prepared.endpoints,
        app.gateway,
        library,
        app.settings.judge_budgets,
        app.price_book(),
        app.bus,
        prepared.plan.estimated_cost_usd,
    )
    # Agents share this machine's ports, so two trials' servers could collide.
    workers = run.workers or (1 if run.commands else _cores())
    calls_at_once = sum({endpoint.host: endpoint.concurrency for endpoint in prepared.endpoints.values()}.values())
    with operation(app.bus, "lab run", library), _sandbox_leases(prepared.backend, workers) as lend:
        # Use the run as stored. Otherwise a later attempt could word a prompt differently, and pay for it again.
        records = Records(library, run.id)
        kind = kind_of(records.run())
        # Play one trial more than there are sandboxes, so that none is idle while a result is stored.
        at_once = calls_at_once or (IN_BATCHES if kind.is_quick else workers + 1)
        engine = Engine(records, kind, caller, lend, TrialSessions(app.paths.trials, run.id))
        engine.play(at_once, lambda done, total: app.bus.publish(LabProgress(run.id, done, total)), cancel)


def _default_max_tokens(app: App, draft: Draft) -> int:
    choices = [contestant.model for contestant in draft.contestants if contestant.model]
    endpoints = (app.keys.endpoint(settings_for_model(app.settings.judge, choice)) for choice in choices)
    return MAX_TOKENS_WITH_THINKING if any(map(may_think, endpoints)) else DEFAULT_MAX_TOKENS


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
    if run.kind == CaseKind.name:
        case_repositories.require_approval(app, (StoredCase.of(task).case() for task in tasks.values()))
    if languages := kind_of(run).languages(list(tasks.values())):
        name = run.sandbox or sandboxing.AUTO
        if run.commands:
            backend = sandboxing.backend_for_agents(app, name, run.secret_files)
        else:
            backend = sandboxing.backend_named(app, name)
        if missing := sorted(language for language in languages if not backend.runs(language)):
            message = tr("The sandbox cannot run {language}. Install Python 3 and Node.js, or choose other problems.")
            raise SandboxError(message.format(language=missing[0].value))
    endpoints = models.endpoints(app, run)
    plan = estimate(app, run, endpoints, trials, tasks, names)
    if run.commands:
        commands = [command for task in tasks.values() for command in commands_of(StoredCase.of(task).case())]
        plan = structs.replace(plan, case_commands=commands)
    hosts = sorted({endpoint.host for endpoint in endpoints.values()})
    run = structs.replace(run, hosts=hosts, sandbox=backend.name if backend else None)
    return PreparedRun(run, plan, endpoints, backend, len(trials), draft, retry)


@contextmanager
def _sandbox_leases(backend: Backend | None, at_once: int) -> Iterator[Lend]:
    if backend is None:
        yield _no_sandbox
        return
    with closing(Sandboxes(backend, at_once)) as sandboxes:
        yield sandboxes.lease


def _no_sandbox(_cancel: CancelToken, _mounts: Mounts) -> NoReturn:
    raise SandboxError(tr("This run has no sandbox."))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
