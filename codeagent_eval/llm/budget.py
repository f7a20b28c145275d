"""Records what model calls cost, and holds them to a budget for each request and one for each day."""

import threading
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

from codeagent_eval.core.base.clock import now_ms
from codeagent_eval.core.config.settings import Budgets
from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.core.pricing.prices import Charge, PriceBook
from codeagent_eval.core.text.formatting import day_start, dollars
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.pricing import usage_of
from codeagent_eval.store import database, model_calls

# At these shares of a budget, the user is warned, the cheaper model takes over, and calls are refused.
WARN = 0.8
ECONOMISE = 1.0
REFUSE = 1.2


class BudgetShare(NamedTuple):
    """Says what share of the tighter budget would be used, with the message and the fault to report for it."""

    share: float = 0
    phrase: Words = ""
    fault: Fault = Fault.BUDGET

    @property
    def words(self) -> str:
        return str(self.phrase)

    def refusal(self) -> ModelError:
        advice = phrase(mark("It was not sent. Raise the budget in Settings, or choose a cheaper model."))
        return ModelError(sentences(self.phrase, advice), self.fault)


class Account(NamedTuple):
    """Names a set of calls that are added up together, and that may be held to a cap."""

    name: str
    cap_usd: float | None = None


class OverCap(ModelError):
    """Says that a call would take an `Account` over its cap."""


class SpendGuard:
    """Pays for the model calls of one request, and refuses those that would exceed a budget.

    Until a call is answered it counts at its estimate, so concurrent calls cannot overspend.
    """

    def __init__(self, library: Path, budgets: Budgets, prices: PriceBook, account: Account | None = None) -> None:
        self._library = library
        self._budgets = budgets
        self.prices = prices.cautious()
        self._account = account.name if account else None
        self._cap = account.cap_usd if account else None
        self._spent = 0.0
        self._lock = threading.Lock()
        self.usage: list[Usage | None] = []
        """It holds the usage of each answered call, or `None` where the provider did not report it."""

    def charge(self, endpoint: Endpoint, tokens: Tokens) -> Charge:
        return self.prices.charge(usage_of(endpoint, tokens))

    def estimate(self, endpoint: Endpoint, prompt: Prompt) -> float | None:
        return self.charge(endpoint, prompt.estimated_tokens()).usd

    def cost(self, endpoint: Endpoint, tokens: Tokens | None) -> float | None:
        return self.charge(endpoint, tokens).usd if tokens else None

    def budget_share(self, estimates: Sequence[float | None]) -> BudgetShare:
        """Returns how much of the tighter budget would be used if calls with these estimates were made too."""
        with self._lock, database.reading(self._library) as store:
            return self._budget_share(store, sum(estimate or 0 for estimate in estimates))

    def pay(self, endpoint: Endpoint, prompt: Prompt, send: Callable[[], Completion]) -> Completion:
        """Reserves the call's estimate, runs `send`, and records the real cost. Raises `ModelError` if over budget."""
        estimate = self.estimate(endpoint, prompt) or 0
        # It takes one transaction, because the window and the command line share the day's budget.
        with self._lock, database.writing(self._library, durable=False) as store:
            budget = self._budget_share(store, estimate)
            if budget.share >= REFUSE:
                raise budget.refusal()
            self._check_cap(store, estimate)
            call = model_calls.reserve(store, now_ms(), endpoint.model, estimate, self._account)
            self._spent += estimate
        completion = None
        try:
            completion = send()
            return completion
        finally:
            self._settle(call, endpoint, estimate, completion)

    def write_off(self, endpoint: Endpoint, prompt: Prompt) -> None:
        """Counts an unanswered attempt at its estimate. Raises `ModelError` if a retry would be over budget."""
        estimate = self.estimate(endpoint, prompt) or 0
        with self._lock, database.writing(self._library, durable=False) as store:
            model_calls.reserve(store, now_ms(), endpoint.model, estimate, self._account)
            self._spent += estimate
            budget = self._budget_share(store, estimate, is_reserved=True)
        if budget.share >= REFUSE:
            raise budget.refusal()
        if self._cap is not None:
            with database.reading(self._library) as store:
                self._check_cap(store, estimate, is_reserved=True)

    def _check_cap(self, store: database.Store, estimate: float, *, is_reserved: bool = False) -> None:
        if self._account is None or self._cap is None or not estimate:
            return
        spent = sum(cost for _, cost, *_ in model_calls.spent_for(store, self._account))
        if spent + (0 if is_reserved else estimate) > self._cap:
            words = mark("The cap of {cap} leaves no room for another call, which could cost {cost}.")
            raise OverCap(phrase(words, cap=dollars(self._cap), cost=dollars(estimate)), Fault.BUDGET)

    def _settle(self, call: int, endpoint: Endpoint, estimate: float, completion: Completion | None) -> None:
        usage = usage_of(endpoint, completion.tokens) if completion and completion.tokens else None
        cost = self.prices.charge(usage).cost if usage else Cost(estimate if completion else 0)
        with self._lock, database.writing(self._library, durable=False) as store:
            self._spent += (cost.usd or 0) - estimate
            if completion:
                self.usage.append(usage)
                model_calls.settle(store, call, completion.tokens, cost)
            else:
                model_calls.release(store, call)

    def _budget_share(self, store: database.Store, estimate: float, *, is_reserved: bool = False) -> BudgetShare:
        """Returns the use of the tighter budget with this estimate added, unless it is already reserved."""
        if not estimate:  # A local model counts against no budget.
            return BudgetShare()
        extra = 0 if is_reserved else estimate
        shares = []
        if limit := self._budgets.per_request_usd:
            template = mark("This could take {share:.0%} of its budget of {limit}.")
            shares.append(_share_of(limit, self._spent + extra, template, Fault.REQUEST_BUDGET))
        if limit := self._budgets.per_day_usd:
            spent_today = model_calls.spent_since(store, day_start(date.today()))
            template = mark("This could bring today's judging to {share:.0%} of {limit}.")
            shares.append(_share_of(limit, spent_today + extra, template, Fault.BUDGET))
        return max(shares, key=lambda budget: budget.share, default=BudgetShare())


def _share_of(limit: float, spent: float, template: str, fault: Fault) -> BudgetShare:
    share = spent / limit
    return BudgetShare(share, phrase(template, share=share, limit=dollars(limit)), fault)
