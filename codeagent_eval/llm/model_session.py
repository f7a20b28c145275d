"""Gets usable answers to the questions of one request, such as an evaluation."""

import hashlib
import math
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass, field
from string import Template
from typing import Any, TypeVar

import msgspec
from msgspec import structs

from codeagent_eval.core.base.errors import Cancelled
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.logs.operations import elapsed_ms
from codeagent_eval.core.model.bus import EventBus
from codeagent_eval.core.model.costs import Basis, cost_notes
from codeagent_eval.core.model.evaluation import Judging
from codeagent_eval.core.model.events import CallWaiting, JudgeNote
from codeagent_eval.core.model.judge_events import CacheHit, JudgeCall, ModelFallback, Retry
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.core.text.cleaning import clip_middle
from codeagent_eval.core.text.i18n import in_english, mark
from codeagent_eval.core.text.phrases import Words, phrase, sentences
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm import thinking, truncation
from codeagent_eval.llm.budget import ECONOMISE, REFUSE, WARN, SpendGuard
from codeagent_eval.llm.cache import AnswerCache
from codeagent_eval.llm.gateway import Gateway
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt, UnusableReply
from codeagent_eval.llm.pricing import is_local
from codeagent_eval.llm.questions import Answer, ModelSet, Question

T = TypeVar("T")
_LONGEST_QUOTED_REPLY = 6000


@dataclass
class _RetryState:
    """Holds how a question has been adjusted after the replies that could not be used."""

    position: int
    """This is the index of the prompt to send. Later prompts are shorter."""
    room: int
    """This many tokens are added to the prompt's limit, for the model to think."""
    was_cut_off: bool = False
    was_truncated: bool = False
    """This is true once the server has dropped part of a prompt."""
    counted_tokens: int = 0
    """This is the server's count of the prompt that `repair_messages` continue."""
    repair_messages: list[dict[str, str]] = field(default_factory=list)

    def prompt(self, question: Question[T], endpoint: Endpoint) -> Prompt:
        prompt = question.prompt_for(endpoint, self.position)
        return structs.replace(prompt, messages=prompt.messages + self.repair_messages)

    def shorten(self, question: Question[T], otherwise: ModelError) -> None:
        """Moves on to the next shorter prompt. Raises `otherwise` if there is none."""
        if self.position + 1 == len(question.prompts):
            raise otherwise
        self.position += 1
        self.counted_tokens = 0

    def request_repair(self, reply: str, problem: ModelError) -> None:
        """Adds messages that ask the model to fix its reply. Raises `UnusableReply` the second time."""
        if self.repair_messages:
            message = phrase(mark("{problem} A second try was no better. Try another model."), problem=problem)
            raise UnusableReply(message) from None
        self.repair_messages = _repair_messages(reply, problem)


class ModelSession:
    """Asks models the questions of one request, and keeps count of what that cost.

    It applies the cache, the budgets and the approved hosts. It repairs replies that cannot be read, and turns to the
    fallback model when another fails. Get one from `Judges.model_session`.
    """

    def __init__(
        self,
        gateway: Gateway,
        model_set: ModelSet,
        approved: Collection[str],
        spend_guard: SpendGuard,
        cache: AnswerCache,
        bus: EventBus,
        subject: str,
        cancel: CancelToken,
        *,
        waits: bool = True,
    ) -> None:
        """Only `approved` hosts are sent anything. Events on the bus name the `subject`.

        Without `waits`, a failure that needs a wait before its retry is reported at once.
        """
        self._waits = waits
        self._thinking_usd = math.inf
        """Each question in flight may spend this much on room to think."""
        self.last_completion: Completion | None = None
        self.model_set = model_set
        self.bus = bus
        self._gateway = gateway
        self._approved = approved
        self._spend_guard = spend_guard
        self._cache = cache
        self._subject = subject
        self._cancel = cancel
        self._asked: Sequence[Question[Any]] = ()
        self._called: list[Endpoint] = []
        self._answered: list[Endpoint] = []
        self._cache_hits: list[Endpoint] = []
        self.notes: list[Words] = []
        self._failures: dict[Endpoint, ModelError] = {}
        self._blocked: dict[Endpoint, ModelError] = {}

    def ask(self, questions: Sequence[Question[T]]) -> Iterator[tuple[int, Answer[T] | ModelError]]:
        """Asks all at once, and yields each outcome with its position. Raises `ModelError` if a budget refuses."""
        self._cancel.check()
        self._asked = questions
        self._blocked = {
            endpoint: error for endpoint, error in self._failures.items() if endpoint not in self._answered
        }
        cached: dict[int, Answer[T]] = {}
        uncached: dict[int, Question[T]] = {}
        for position, question in enumerate(questions):
            if answer := self._from_cache(question, self.model_set.of(question)):
                cached[position] = answer
            else:
                uncached[position] = question
        endpoints = self._choose_endpoints(uncached)
        calls = [(endpoint, uncached[position].prompt_for(endpoint)) for position, endpoint in endpoints.items()]
        self._thinking_usd = self._spend_guard.spare_usd(calls) / (len(calls) or 1)
        yield from cached.items()
        stop = CancelToken()
        with ThreadPoolExecutor(len(uncached) or 1) as pool:
            try:
                started: dict[Future[Answer[T] | ModelError], int] = {}
                for position, question in uncached.items():
                    run = copy_context().run
                    started[pool.submit(run, self._ask_with_fallback, question, endpoints[position], stop)] = position
                for future in self._cancel.as_completed(started):
                    yield started[future], future.result()
            finally:
                stop.cancel()

    def judging_summary(self) -> Judging | None:
        """Returns the models, calls and cost so far, or `None` if nothing was sent or found in the cache."""
        if not (self._called or self._cache_hits):
            return None
        usage = [record for record in self._spend_guard.usage if record]
        is_known = len(usage) == len(self._spend_guard.usage) and bool(usage or self._cache_hits)
        spend = self._spend_guard.prices.spend(usage if is_known else [], recorded=is_known)
        prompts = [question.prompts[0] for question in self._asked]
        instructions = [(prompt.messages[0], prompt.response_format) for prompt in prompts]
        return Judging(
            models=sorted({endpoint.model for endpoint in (self._answered + self._cache_hits or self._called)}),
            prompt_hash=hashlib.sha256(msgspec.json.encode(instructions)).hexdigest()[:12],
            prompt_version=self._asked[0].version,
            calls=len(self._called),
            cached=len(self._cache_hits),
            input_tokens=spend.tokens.prompt if spend.tokens else None,
            output_tokens=spend.tokens.output if spend.tokens else None,
            cost_usd=spend.cost_usd,
            cost_is_estimate=bool(spend.estimates),
            notes=[*dict.fromkeys(map(str, self.notes)), *cost_notes(spend.estimates)],
        )

    def _choose_endpoints(self, questions: dict[int, Question[T]]) -> dict[int, Endpoint]:
        """Returns the endpoint for each question, which is the cheaper model once a budget is spent.

        The budget decides for all questions at once, because half a panel would cost money and be of no use.
        """
        endpoints = {position: self.model_set.of(question) for position, question in questions.items()}
        costs = {
            position: self._spend_guard.estimate(endpoint, questions[position].prompt_for(endpoint))
            for position, endpoint in endpoints.items()
        }
        usual_budget = budget = self._spend_guard.budget_share(list(costs.values()))
        cheaper = self.model_set.cheaper
        if cheaper and usual_budget.share >= ECONOMISE:
            lower_costs = self._lower_costs(questions, costs, cheaper)
            endpoints |= dict.fromkeys(lower_costs, cheaper)
            budget = self._spend_guard.budget_share(list((costs | lower_costs).values()))
        if budget.share >= REFUSE:
            raise budget.refusal()
        for position, endpoint in endpoints.items():
            usual = self.model_set.of(questions[position])
            if endpoint != usual:
                self._publish_fallback(questions[position], usual, endpoint, usual_budget.fault)
        if cheaper and budget != usual_budget:
            self._note(phrase(mark("{strain} So {model} is asked."), strain=usual_budget.phrase, model=cheaper.model))
        elif budget.share >= WARN:
            self._note(budget.phrase)
        return endpoints

    def _lower_costs(
        self, questions: dict[int, Question[T]], costs: dict[int, float | None], cheaper: Endpoint
    ) -> dict[int, float]:
        """Returns the estimated cost on the `cheaper` model, for each question that really costs less there."""
        lower_costs = {}
        for position, question in questions.items():
            charge = self._spend_guard.charge(cheaper, question.prompt_for(cheaper).estimated_tokens())
            # The cautious price only stands in for an unknown one, so it does not show that a model is cheaper.
            is_price_unknown = charge.estimate and charge.estimate.basis == Basis.CAUTIOUS
            cost = charge.usd or 0
            if not is_price_unknown and cost < (costs[position] or 0):
                lower_costs[position] = cost
        return lower_costs

    def _ask_with_fallback(
        self, question: Question[T], endpoint: Endpoint, stop: CancelToken
    ) -> Answer[T] | ModelError:
        second = self.model_set.fallback
        try:
            return self._ask_and_repair(question, endpoint, stop)
        except ModelError as error:
            if second is None or error.is_over_budget or _rules_out(error, endpoint, second):
                return error
            first = error
        self._publish_fallback(question, endpoint, second, first.fault)
        try:
            answer = self._ask_and_repair(question, second, stop)
        except ModelError as error:
            both = phrase(mark("{first} {model} failed too: {second}"), first=first, model=second.model, second=error)
            return ModelError(both, first.fault if error.stops_all else error.fault)
        self._note(
            phrase(mark("{second} stood in for {model}: {why}"), second=second.model, model=endpoint.model, why=first)
        )
        return answer

    def _ask_and_repair(self, question: Question[T], endpoint: Endpoint, stop: CancelToken) -> Answer[T]:
        """Asks one model until its reply can be read, with a shorter prompt, a higher limit or a request to fix it."""
        if endpoint != self.model_set.of(question) and (cached := self._from_cache(question, endpoint)):
            return cached
        state = _RetryState(
            question.first_fitting(endpoint), thinking.first_room(endpoint, self._gateway.quirks.of(endpoint))
        )
        while True:
            outcome = self._attempt(question, endpoint, state, stop)
            if isinstance(outcome, Answer):
                break
            self._publish_retry(question, endpoint, outcome)
        self._note_if_shortened(outcome, endpoint)
        if not state.was_truncated:  # Once the user has enlarged the context, the model should see the whole text.
            self._cache.put(question, endpoint, outcome.value, outcome.position)
        return outcome

    def _attempt(
        self, question: Question[T], endpoint: Endpoint, state: _RetryState, stop: CancelToken
    ) -> Answer[T] | str:
        """Returns the answer, or adjusts `state` and returns the reason to retry. Raises `ModelError` to give up."""
        prompt = self._with_room(state.prompt(question, endpoint), endpoint, state.room)
        try:
            completion = self._call(question, endpoint, prompt, stop)
        except ModelError as error:
            if error.fault is not Fault.OVERFLOW:
                raise
            state.shorten(question, otherwise=error)
            return Fault.OVERFLOW.key
        if truncation.was_cut(prompt, completion, endpoint, state.counted_tokens):
            state.was_truncated = True
            state.shorten(question, otherwise=truncation.cut_error(endpoint))
            return Fault.OVERFLOW.key
        if completion.refused:
            message = phrase(mark("{model} refused the content. Choose another model."), model=endpoint.model)
            raise UnusableReply(message)
        if completion.cut_off and self._had_no_room(prompt, completion, endpoint):
            message = phrase(
                mark("{model} had no room left to answer. Give it a larger context."), model=endpoint.model
            )
            state.shorten(question, otherwise=ModelError(message))
            return Fault.OVERFLOW.key
        if completion.cut_off:
            self._allow_more_room(state, state.prompt(question, endpoint), prompt.max_tokens, endpoint)
            return "cut_off"
        try:
            return Answer(question.read(completion.text), endpoint.model, state.position)
        except ModelError as error:
            state.request_repair(completion.text, error)
            state.counted_tokens = completion.tokens.prompt if completion.tokens else 0
            return "bad_reply"

    def _with_room(self, prompt: Prompt, endpoint: Endpoint, room: int) -> Prompt:
        """Returns the prompt with as much of the room to think as the model and the budgets allow."""
        wanted = thinking.with_room(prompt, endpoint, room)
        limit = self._spend_guard.affordable_limit(endpoint, prompt, wanted.max_tokens, self._thinking_usd)
        return structs.replace(wanted, max_tokens=limit)

    def _had_no_room(self, prompt: Prompt, completion: Completion, endpoint: Endpoint) -> bool:
        """Returns whether it was the context that cut the reply off, so that only a shorter prompt can help."""
        quirks = self._gateway.quirks.of(endpoint)
        sent = structs.replace(prompt, max_tokens=quirks.reply_limit_for(prompt))
        was_lowered_to_fit = quirks.context is not None and prompt.room_in(quirks.context) <= sent.max_tokens
        return was_lowered_to_fit or completion.filled_the_context(sent)

    def _allow_more_room(self, state: _RetryState, prompt: Prompt, cut_at: int, endpoint: Endpoint) -> None:
        """Raises the room to think, for this question and for later runs. Raises `UnusableReply` if that is no use."""
        if state.was_cut_off:
            raise UnusableReply(phrase(mark("The reply was cut off twice. Choose a model that thinks less first.")))
        if cut_at < thinking.with_room(prompt, endpoint, state.room).max_tokens:
            words = mark("The reply was cut off at {limit:,} tokens, which was all that the budget left.")
            raise UnusableReply(phrase(words, limit=cut_at))
        state.was_cut_off = True
        state.room = room = thinking.more_room(state.room)
        quirks = self._gateway.quirks
        quirks.change(endpoint, lambda known: structs.replace(known, thinking_room=max(known.thinking_room, room)))
        raised = quirks.of(endpoint).reply_limit_for(self._with_room(prompt, endpoint, room))
        if raised <= cut_at:
            words = mark("The reply was cut off at {limit:,} tokens, and no more can be allowed. Choose another model.")
            raise UnusableReply(phrase(words, limit=raised))

    def _note_if_shortened(self, answer: Answer[T], endpoint: Endpoint) -> None:
        if answer.position:
            note = phrase(mark("{model} was shown less, to fit its context."), model=endpoint.model)
            self._note(sentences(note, truncation.context_advice()) if is_local(endpoint) else note)

    def _call(self, question: Question[T], endpoint: Endpoint, prompt: Prompt, stop: CancelToken) -> Completion:
        for failed, error in self._blocked.items():
            if _rules_out(error, failed, endpoint):
                raise error
        if endpoint.host not in self._approved:
            message = phrase(
                mark("Sending to {host} has not been approved. Start again to approve it."), host=endpoint.host
            )
            raise ModelError(message, Fault.PERMANENT)
        try:
            completion = self._spend_guard.pay(endpoint, prompt, lambda: self._send(question, endpoint, prompt, stop))
        except ModelError as error:
            if error.blocks_endpoint:
                self._failures[endpoint] = error
            raise
        self._answered.append(endpoint)
        self.last_completion = completion
        return completion

    def _send(self, question: Question[T], endpoint: Endpoint, prompt: Prompt, stop: CancelToken) -> Completion:
        def publish_call(tokens: Tokens | None = None, error: str | None = None) -> None:
            cost = self._spend_guard.cost(endpoint, tokens)
            self.bus.publish(
                JudgeCall(
                    question.role or None, endpoint.model, endpoint.host, elapsed_ms(started), tokens, cost, error
                )
            )

        def publish_wait(cause: str, seconds: float, retry: int) -> None:
            self.bus.publish(CallWaiting(self._subject, question.name, cause, seconds, retry))

        self._called.append(endpoint)
        started = time.monotonic()
        try:
            completion = self._gateway.send(
                endpoint,
                prompt,
                stop,
                on_wait=publish_wait if self._waits else None,
                on_lost=lambda: self._spend_guard.write_off(endpoint, prompt),
                on_retry=lambda fault, seconds: self._publish_retry(question, endpoint, fault.key, seconds),
            )
        except (ModelError, Cancelled) as error:
            publish_call(error=error.fault.key if isinstance(error, ModelError) else "cancelled")
            raise
        publish_call(completion.tokens)
        return completion

    def _from_cache(self, question: Question[T], endpoint: Endpoint) -> Answer[T] | None:
        if answer := self._cache.get(question, endpoint):
            self._cache_hits.append(endpoint)
            self._note_if_shortened(answer, endpoint)
            self.bus.publish(CacheHit(question.role or None, endpoint.model))
        return answer

    def _publish_retry(self, question: Question[T], endpoint: Endpoint, cause: str, seconds: float = 0) -> None:
        self.bus.publish(Retry(question.role or None, endpoint.model, cause, round(seconds * 1000)))

    def _publish_fallback(self, question: Question[T], usual: Endpoint, chosen: Endpoint, fault: Fault) -> None:
        self.bus.publish(ModelFallback(question.role or None, usual.model, chosen.model, fault.key))

    def _note(self, words: Words) -> None:
        if words not in self.notes:
            self.notes.append(words)
            self.bus.publish(JudgeNote(self._subject, str(words)))


def _rules_out(error: ModelError, failed: Endpoint, other: Endpoint) -> bool:
    """Returns whether the error at `failed` means that a call to `other` would fail too."""
    return failed == other or (error.fault is Fault.BAD_KEY and failed.host_and_key == other.host_and_key)


@in_english()
def _repair_messages(reply: str, problem: ModelError) -> list[dict[str, str]]:
    template = Template(resource("prompts", "repair.md").read_text(encoding="utf-8").strip())
    return [
        {
            "role": "assistant",
            "content": clip_middle(reply.strip(), _LONGEST_QUOTED_REPLY) or "…",
        },  # It may not be empty.
        {"role": "user", "content": template.substitute(problem=problem)},
    ]
