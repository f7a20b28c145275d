"""Records what model calls cost, and holds them to a budget for each request and one for each day."""

import math
import threading
from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from msgspec import structs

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
_RECENT_CALLS = 20
_FEWEST_RECENT_CALLS = 4
_ROUNDING = 1e-9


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


class Allowance:
    """Holds calls to the highest cost that the user was shown. The sessions of a bulk run share one."""

    def __init__(self, usd: float | None = None) -> None:
        """A plan with no cost, or an unknown one, sets no limit."""
        self._usd = self.left = usd or math.inf
        self._lock = threading.Lock()

    def take(self, usd: float) -> None:
        """Sets the amount aside. Raises `ModelError` if less is left."""
        with self._lock:
            if usd and usd > self.left + _ROUNDING:
                words = mark(
                    "Another call could take the cost past the {cost} that was estimated. Start again to go on."
                )
                raise ModelError(phrase(words, cost=dollars(self._usd)), Fault.BUDGET)
            self.left -= usd

    def give_back(self, usd: float) -> None:
        with self._lock:
            self.left += usd


class SpendGuard:
    """Pays for the model calls of one request, and refuses those that would exceed a budget.

    Until a call is answered it counts at its estimate, so concurrent calls cannot overspend.
    """

    def __init__(
        self,
        library: Path,
        budgets: Budgets,
        prices: PriceBook,
        account: Account | None = None,
        allowance: Allowance | None = None,
    ) -> None:
        self._allowance = allowance or Allowance()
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

    def recent_reply_tokens(self, endpoint: Endpoint) -> int | None:
        """Returns the mean length of the model's latest replies as a judge, if there have been a few."""
        with database.reading(self._library) as store:
            outputs = model_calls.recent_outputs(store, endpoint.model, _RECENT_CALLS)
        return round(fmean(outputs)) if len(outputs) >= _FEWEST_RECENT_CALLS else None

    def spare_usd(self, calls: Sequence[tuple[Endpoint, Prompt]]) -> float:
        """Returns what the budgets, the cap and the allowance would have left if these calls ran to their limits."""
        estimate = sum(self.estimate(endpoint, prompt) or 0 for endpoint, prompt in calls)
        spare = [self._allowance.left - sum(self.most_cost(endpoint, prompt) for endpoint, prompt in calls)]
        with self._lock, database.reading(self._library) as store:
            if limit := self._budgets.per_request_usd:
                spare.append(REFUSE * limit - self._spent - estimate)
            if limit := self._budgets.per_day_usd:
                spare.append(REFUSE * limit - model_calls.spent_since(store, day_start(date.today())) - estimate)
            if self._account and self._cap is not None:  # A call waits for those in flight, so they do not count.
                rows = model_calls.spent_for(store, self._account)
                spare.append(self._cap - sum(cost for is_reported, cost, *_ in rows if is_reported) - estimate)
        return max(0, min(spare))

    def affordable_limit(self, endpoint: Endpoint, prompt: Prompt, wanted: int, share_usd: float) -> int:
        """Returns the highest limit on the reply, up to `wanted`, that adds at most `share_usd` and fits the budgets.

        Room to think therefore shrinks to fit a budget, and is never the reason that a call is refused.
        """
        with_room = self.estimate(endpoint, structs.replace(prompt, max_tokens=wanted)) or 0
        extra = with_room - (self.estimate(endpoint, prompt) or 0)
        if extra <= 0:
            return wanted
        spare = min(share_usd, self.spare_usd([(endpoint, prompt)]))
        if spare > extra + _ROUNDING:
            return wanted
        return prompt.max_tokens + max(0, int((wanted - prompt.max_tokens) * spare / extra) - 1)

    def budget_share(self, estimates: Sequence[float | None]) -> BudgetShare:
        """Returns how much of the tighter budget would be used if calls with these estimates were made too."""
        with self._lock, database.reading(self._library) as store:
            return self._budget_share(store, sum(estimate or 0 for estimate in estimates))

    def pay(self, endpoint: Endpoint, prompt: Prompt, send: Callable[[], Completion]) -> Completion:
        """Reserves the call's estimate, runs `send`, and records the real cost. Raises `ModelError` if over budget."""
        estimate = self.estimate(endpoint, prompt) or 0
        most = self.most_cost(endpoint, prompt)
        # It takes one transaction, because the window and the command line share the day's budget.
        with self._lock, database.writing(self._library, durable=False) as store:
            budget = self._budget_share(store, estimate)
            if budget.share >= REFUSE:
                raise budget.refusal()
            self._check_cap(store, estimate)
            self._allowance.take(most)
            call = model_calls.reserve(store, now_ms(), endpoint.model, estimate, self._account)
            self._spent += estimate
        completion = None
        is_lost = False
        try:
            completion = send()
            return completion
        except ModelError as error:
            is_lost = error.is_over_budget  # Only a time-out, which may be billed, ends a sent call in that way.
            raise
        finally:
            cost = self._settle(call, endpoint, estimate, completion)
            self._allowance.give_back(0 if is_lost else most - cost)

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
        self._allowance.take(self.most_cost(endpoint, prompt))

    def most_cost(self, endpoint: Endpoint, prompt: Prompt) -> float:
        return self.cost(endpoint, prompt.most_tokens()) or 0

    def _check_cap(self, store: database.Store, estimate: float, *, is_reserved: bool = False) -> None:
        if self._account is None or self._cap is None or not estimate:
            return
        spent = sum(cost for _, cost, *_ in model_calls.spent_for(store, self._account))
        if spent + (0 if is_reserved else estimate) > self._cap:
            words = mark("The cap of {cap} leaves no room for another call, which could cost {cost}.")
            raise ModelError(phrase(words, cap=dollars(self._cap), cost=dollars(estimate)), Fault.BUDGET)

    def _settle(self, call: int, endpoint: Endpoint, estimate: float, completion: Completion | None) -> float:
        """Replaces the call's estimate with its cost, and returns that."""
        usage = usage_of(endpoint, completion.tokens) if completion and completion.tokens else None
        cost = self.prices.charge(usage).cost if usage else Cost(estimate if completion else 0)
        with self._lock, database.writing(self._library, durable=False) as store:
            self._spent += (cost.usd or 0) - estimate
            if completion:
                self.usage.append(usage)
                model_calls.settle(store, call, completion.tokens, cost)
            else:
                model_calls.release(store, call)
        return cost.usd or 0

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
