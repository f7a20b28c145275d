"""Keeps the account of what models cost, and holds it to a budget for one request and one for the day."""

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

WARN, ECONOMISE, REFUSE = 0.8, 1.0, 1.2


class BudgetShare(NamedTuple):
    """On the tighter of the two budgets."""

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
    """Calls that are added up together, and that may be held to a cap."""

    name: str
    cap_usd: float | None = None


class OverCap(ModelError):
    pass


class SpendGuard:
    """For one request. Until a call is answered it counts at its estimate, so calls at once cannot overspend."""

    def __init__(self, library: Path, budgets: Budgets, prices: PriceBook, account: Account | None = None) -> None:
        self._library, self._budgets, self.prices = library, budgets, prices.cautious()
        self._account = account.name if account else None
        self._cap = account.cap_usd if account else None
        self._spent = 0.0
        self._lock = threading.Lock()
        self.usage: list[Usage | None] = []
        """Of each answered call. `None` where the provider did not say."""

    def charge(self, endpoint: Endpoint, tokens: Tokens) -> Charge:
        return self.prices.charge(usage_of(endpoint, tokens))

    def estimate(self, endpoint: Endpoint, prompt: Prompt) -> float | None:
        return self.charge(endpoint, prompt.estimated_tokens()).usd

    def cost(self, endpoint: Endpoint, tokens: Tokens | None) -> float | None:
        return self.charge(endpoint, tokens).usd if tokens else None

    def strain(self, estimates: Sequence[float | None]) -> BudgetShare:
        """If these calls were made too."""
        with self._lock, database.reading(self._library) as store:
            return self._strain(store, sum(each or 0 for each in estimates))

    def pay(self, endpoint: Endpoint, prompt: Prompt, send: Callable[[], Completion]) -> Completion:
        estimate = self.estimate(endpoint, prompt) or 0
        # One transaction, since the window and the command line share the day's budget.
        with self._lock, database.writing(self._library, durable=False) as store:
            if (strain := self._strain(store, estimate)).share >= REFUSE:
                raise strain.refusal()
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
        """Counts a try whose answer never came at its estimate. Raises `ModelError` if that leaves none for another."""
        estimate = self.estimate(endpoint, prompt) or 0
        with self._lock, database.writing(self._library, durable=False) as store:
            model_calls.reserve(store, now_ms(), endpoint.model, estimate, self._account)
            self._spent += estimate
            strain = self._strain(store, estimate, is_reserved=True)
        if strain.share >= REFUSE:
            raise strain.refusal()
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

    def _strain(self, store: database.Store, more: float, *, is_reserved: bool = False) -> BudgetShare:
        if not more:  # A local model strains no budget.
            return BudgetShare()
        more = 0 if is_reserved else more
        today = model_calls.spent_since(store, day_start(date.today()))
        budgets = (
            (
                self._budgets.per_request_usd,
                self._spent,
                mark("This could take {share:.0%} of its budget of {limit}."),
                Fault.TOO_DEAR,
            ),
            (
                self._budgets.per_day_usd,
                today,
                mark("This could bring today's judging to {share:.0%} of {limit}."),
                Fault.BUDGET,
            ),
        )
        strains = [
            BudgetShare(share := (spent + more) / limit, phrase(words, share=share, limit=dollars(limit)), fault)
            for limit, spent, words, fault in budgets
            if limit
        ]
        return max(strains, key=lambda each: each.share, default=BudgetShare())
