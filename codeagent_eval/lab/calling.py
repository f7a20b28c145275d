"""Makes a run's calls to models: within its cap, only to its hosts, and never again to a model that is down."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.config.settings import Budgets, ModelChoice
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.events import CallWaiting
from codeagent_eval.core.model.judge_events import JudgeCall
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.runs import Reply, Run, Trial, session_id_of
from codeagent_eval.llm import truncation
from codeagent_eval.llm.budget import Account, Allowance, SpendGuard
from codeagent_eval.llm.cache import AnswerCache
from codeagent_eval.llm.gateway import Gateway
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.model_session import ModelSession
from codeagent_eval.llm.pricing import pricing_provider
from codeagent_eval.llm.questions import Answer, ModelSet, Question

MAX_FAILURES_IN_A_ROW = 8
_ROLE = "lab"
_CANCEL_POLL = 0.05


@dataclass
class _CallCounts:
    changed: threading.Condition = field(default_factory=threading.Condition)
    in_flight: int = 0
    settled: int = 0


class _WaitingSpendGuard(SpendGuard):
    """Makes a call that does not fit the cap or the day's budget wait for those in flight, which count in full."""

    calls: _CallCounts
    cancel: CancelToken

    def most_cost(self, endpoint: Endpoint, prompt: Prompt) -> float:
        """Returns the plain estimate, since a run's highest cost and its cases' limits allow the prompt no margin."""
        return self.estimate(endpoint, prompt) or 0

    def pay(self, endpoint: Endpoint, prompt: Prompt, send: Callable[[], Completion]) -> Completion:
        calls = self.calls
        while True:
            with calls.changed:
                calls.in_flight = calls.in_flight + 1
                seen = calls.settled
            refusal = None
            try:
                return super().pay(endpoint, prompt, send)
            except ModelError as error:
                if error.fault is not Fault.BUDGET:
                    raise
                refusal = error
            finally:
                with calls.changed:
                    calls.in_flight -= 1
                    calls.settled += refusal is None
                    calls.changed.notify_all()
            with calls.changed:
                while calls.settled == seen:
                    if not calls.in_flight:
                        raise refusal
                    calls.changed.wait(_CANCEL_POLL)
                    self.cancel.check()


class Caller:
    """Sends one run's prompts to contestants and judges. All of the run's trials share it."""

    def __init__(
        self,
        run: Run,
        endpoints: Mapping[ModelChoice, Endpoint],
        gateway: Gateway,
        library: Path,
        budgets: Budgets,
        prices: PriceBook,
        bus: EventBus,
        highest_usd: float | None,
    ) -> None:
        self._allowance = Allowance(highest_usd)
        self._run = run
        self._endpoints = endpoints
        self._gateway = gateway
        self._library = library
        self._bus = bus
        self._budgets = budgets
        self.prices = prices
        self._calls = _CallCounts()
        self._failures = Counter[Endpoint]()
        self._blocked: dict[Endpoint, str] = {}

    def endpoint_of(self, choice: ModelChoice) -> Endpoint:
        return self._endpoints[choice]

    def spend_guard(self, cancel: CancelToken) -> SpendGuard:
        """Returns a spend guard for one trial."""
        spend_guard = _WaitingSpendGuard(
            self._library, self._budgets, self.prices, Account(self._run.id, self._run.cap_usd), self._allowance
        )
        spend_guard.calls = self._calls
        spend_guard.cancel = cancel
        return spend_guard

    def ask(
        self,
        choice: ModelChoice,
        prompt: Prompt,
        digest: str,
        spend_guard: SpendGuard,
        cancel: CancelToken,
        issues: list[str],
    ) -> Reply:
        """Returns a new reply, never a cached one, since repeats must be able to differ.

        Each failed try is added to `issues`.
        """
        endpoint = self._endpoints[choice]
        started = now_ms()
        earlier = len(issues)

        def on_wait(cause: str, seconds: float, retry: int) -> None:
            issues.append(cause)
            self._bus.publish(CallWaiting(self._run.id, choice.model, cause, seconds, retry))

        def send() -> Completion:
            return self._gateway.send(
                endpoint, prompt, cancel, on_wait, lambda: spend_guard.write_off(endpoint, prompt)
            )

        with self._circuit_breaker(endpoint):
            try:
                completion = spend_guard.pay(endpoint, prompt, send)
            except ModelError as error:
                failure = JudgeCall(_ROLE, endpoint.model, endpoint.host, now_ms() - started, error=error.fault.key)
                self._bus.publish(failure)
                if not error.is_over_budget and error.fault is not Fault.OVERFLOW:
                    issues.append(str(error))
                raise
        ended = now_ms()
        cost = spend_guard.charge(endpoint, completion.tokens).cost if completion.tokens else Cost(None)
        self._bus.publish(JudgeCall(_ROLE, endpoint.model, endpoint.host, ended - started, completion.tokens, cost.usd))
        if truncation.was_cut(prompt, completion, endpoint):
            raise truncation.cut_error(endpoint)
        return Reply(
            prompt_digest=digest,
            completion=completion,
            started_at=started,
            ended_at=ended,
            cost_usd=cost.usd,
            cost_is_estimate=cost.is_estimate,
            provider=pricing_provider(endpoint),
            api_issues=issues[earlier:],
        )

    def judge(
        self, choice: ModelChoice, question: Question[Any], trial: Trial, spend_guard: SpendGuard, cancel: CancelToken
    ) -> Answer[Any]:
        run = self._run
        endpoint = self._endpoints[choice]
        cache = AnswerCache(self._library, [session_id_of(run, trial)], bypass=False)
        model_session = ModelSession(
            self._gateway, ModelSet(main=endpoint), run.hosts, spend_guard, cache, self._bus, run.id, cancel
        )
        with self._circuit_breaker(endpoint):
            ((_, answer),) = model_session.ask([question])
            if isinstance(answer, ModelError):
                raise answer
        return answer

    @contextmanager
    def _circuit_breaker(self, endpoint: Endpoint) -> Iterator[None]:
        """Counts failures, and blocks a dead endpoint, whose retries would hold up the other models."""
        if endpoint in self._blocked:
            raise ModelError(self._blocked[endpoint], Fault.PERMANENT)
        try:
            yield
        except ModelError as error:
            self._failures[endpoint] += error.is_transient or error.fault is Fault.CRASH
            if error.blocks_endpoint:
                self._blocked[endpoint] = str(error)
            elif self._failures[endpoint] >= MAX_FAILURES_IN_A_ROW:
                words = tr("Not sent, since {n} calls in a row failed. {why}", n=MAX_FAILURES_IN_A_ROW, why=error)
                self._blocked.setdefault(endpoint, words)
            raise
        self._failures[endpoint] = 0
