"""One request's questions, such as an evaluation's, seen through to answers that can be used."""

import hashlib
import time
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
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
from codeagent_eval.core.text.phrases import Words, phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.budget import ECONOMISE, REFUSE, WARN, SpendGuard
from codeagent_eval.llm.cache import AnswerCache
from codeagent_eval.llm.gateway import Gateway
from codeagent_eval.llm.messages import Completion, Endpoint, Fault, ModelError, Prompt, UnusableReply
from codeagent_eval.llm.pricing import token_limits
from codeagent_eval.llm.questions import Answer, ModelSet, Question

T = TypeVar("T")
_MORE_ROOM = 4  # a model that thinks first needs several times the length of its answer
_REPLY_QUOTED = 6000


class ModelSession:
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
    ) -> None:
        """Only `approved` hosts are sent anything. Events on the bus name the `subject`."""
        self.model_set = model_set
        self._gateway, self._approved, self._spend_guard, self._cache = gateway, approved, spend_guard, cache
        self.bus, self._subject, self._cancel = bus, subject, cancel
        self._asked: Sequence[Question[Any]] = ()
        self._called: list[Endpoint] = []
        self._answered: list[Endpoint] = []
        self._recalled: list[Endpoint] = []
        self.notes: list[Words] = []
        self._failures: dict[Endpoint, ModelError] = {}
        self._barred: dict[Endpoint, ModelError] = {}

    def ask(self, questions: Sequence[Question[T]]) -> Iterator[tuple[int, Answer[T] | ModelError]]:
        """Ask all at once, and yield each outcome with its position. Raises `ModelError` if a budget refuses."""
        self._cancel.check()
        self._asked = questions
        self._barred = {each: error for each, error in self._failures.items() if each not in self._answered}
        known = {
            n: answer for n, each in enumerate(questions) if (answer := self._recall(each, self.model_set.of(each)))
        }
        others = {n: each for n, each in enumerate(questions) if n not in known}
        endpoints = self._admit(others)
        yield from known.items()
        stop = CancelToken()
        with ThreadPoolExecutor(len(others) or 1) as pool:
            try:
                started: dict[Future[Answer[T] | ModelError], int] = {
                    pool.submit(copy_context().run, self._pursue, each, endpoints[n], stop): n
                    for n, each in others.items()
                }
                for future in self._cancel.as_completed(started):
                    yield started[future], future.result()
            finally:
                stop.cancel()

    def account(self) -> Judging | None:
        """`None` if nothing was sent or recalled."""
        if not (self._called or self._recalled):
            return None
        usage = [each for each in self._spend_guard.usage if each]
        is_known = len(usage) == len(self._spend_guard.usage) and bool(usage or self._recalled)
        spend = self._spend_guard.prices.spend(usage if is_known else [], recorded=is_known)
        instructions = [(each.prompts[0].messages[0], each.prompts[0].response_format) for each in self._asked]
        return Judging(
            models=sorted({each.model for each in (self._answered + self._recalled or self._called)}),
            prompt_hash=hashlib.sha256(msgspec.json.encode(instructions)).hexdigest()[:12],
            prompt_version=self._asked[0].version,
            calls=len(self._called),
            cached=len(self._recalled),
            input_tokens=spend.tokens.prompt if spend.tokens else None,
            output_tokens=spend.tokens.output if spend.tokens else None,
            cost_usd=spend.cost_usd,
            cost_is_estimate=bool(spend.estimates),
            notes=[*dict.fromkeys(map(str, self.notes)), *cost_notes(spend.estimates)],
        )

    def _admit(self, questions: dict[int, Question[T]]) -> dict[int, Endpoint]:
        """The budget decides for all at once: half a panel would be paid for, and of no use."""

        def estimate(n: int, endpoint: Endpoint) -> float | None:
            return self._spend_guard.estimate(endpoint, questions[n].prompt_for(endpoint))

        endpoints = {n: self.model_set.of(each) for n, each in questions.items()}
        costs = {n: estimate(n, each) for n, each in endpoints.items()}
        strain = before = self._spend_guard.strain(list(costs.values()))
        if before.share >= ECONOMISE and (cheaper := self.model_set.cheaper):
            offers = {
                n: self._spend_guard.charge(cheaper, it.prompt_for(cheaper).estimated_tokens())
                for n, it in questions.items()
            }
            # The cautious price only stands in for an unknown one, so it does not show that a model is cheaper.
            known = {
                n: it.usd or 0 for n, it in offers.items() if not it.estimate or it.estimate.basis != Basis.CAUTIOUS
            }
            less = {n: cost for n, cost in known.items() if cost < (costs[n] or 0)}
            endpoints |= dict.fromkeys(less, cheaper)
            strain = self._spend_guard.strain(list((costs | less).values()))
        if strain.share >= REFUSE:
            raise strain.refusal()
        for n, endpoint in endpoints.items():
            if endpoint != (usual := self.model_set.of(questions[n])):
                self._tell_fallback(questions[n], usual, endpoint, before.fault)
        if strain != before and self.model_set.cheaper:
            self._note(
                phrase(mark("{strain} So {model} is asked."), strain=before.phrase, model=self.model_set.cheaper.model)
            )
        elif strain.share >= WARN:
            self._note(strain.phrase)
        return endpoints

    def _pursue(self, question: Question[T], endpoint: Endpoint, stop: CancelToken) -> Answer[T] | ModelError:
        second = self.model_set.fallback
        try:
            return self._put(question, endpoint, stop)
        except ModelError as error:
            if second is None or error.is_over_budget or _rules_out(error, endpoint, second):
                return error
            first = error
        self._tell_fallback(question, endpoint, second, first.fault)
        try:
            answer = self._put(question, second, stop)
        except ModelError as error:
            both = phrase(mark("{first} {model} failed too: {second}"), first=first, model=second.model, second=error)
            return ModelError(both, first.fault if error.stops_all else error.fault)
        self._note(
            phrase(mark("{second} stood in for {model}: {why}"), second=second.model, model=endpoint.model, why=first)
        )
        return answer

    def _put(self, question: Question[T], endpoint: Endpoint, stop: CancelToken) -> Answer[T]:
        if endpoint != self.model_set.of(question) and (known := self._recall(question, endpoint)):
            return known
        position, room, repair = question.opening(endpoint), 0, list[dict[str, str]]()
        setback = ""
        while True:
            if setback:
                self._tell_retry(question, endpoint, setback)
            prompt = question.prompt_for(endpoint, position)
            prompt = structs.replace(prompt, messages=prompt.messages + repair, max_tokens=room or prompt.max_tokens)
            try:
                completion = self._call(question, endpoint, prompt, stop)
            except ModelError as error:
                if error.fault is not Fault.OVERFLOW or position + 1 == len(question.prompts):
                    raise
                position, setback = position + 1, Fault.OVERFLOW.key
                continue
            if completion.refused:
                raise UnusableReply(
                    phrase(mark("{model} refused the content. Choose another model."), model=endpoint.model)
                )
            if completion.filled_the_context(prompt):
                if position + 1 == len(question.prompts):
                    raise ModelError(
                        phrase(
                            mark("{model} had no room left to answer. Give it a larger context."), model=endpoint.model
                        )
                    )
                position, setback = position + 1, Fault.OVERFLOW.key
                continue
            if completion.cut_off:
                if room:
                    raise UnusableReply(
                        phrase(mark("The reply was cut off twice. Choose a model that thinks less first."))
                    )
                room = min(_MORE_ROOM * prompt.max_tokens, token_limits(endpoint).reply or 2**31)
                setback = "cut_off"
                continue
            try:
                value = question.read(completion.text)
            except ModelError as error:
                if repair:
                    raise UnusableReply(
                        phrase(mark("{problem} A second try was no better. Try another model."), problem=error)
                    ) from None
                repair, setback = _repair(completion.text, error), "bad_reply"
                continue
            if position:
                self._note(phrase(mark("{model} was shown less, to fit its context."), model=endpoint.model))
            self._cache.keep(question, endpoint, value, position)
            return Answer(value, endpoint.model, position)

    def _call(self, question: Question[T], endpoint: Endpoint, prompt: Prompt, stop: CancelToken) -> Completion:
        for failed, error in self._barred.items():
            if _rules_out(error, failed, endpoint):
                raise error
        if endpoint.host not in self._approved:
            unasked = phrase(
                mark("Sending to {host} has not been approved. Start again to approve it."), host=endpoint.host
            )
            raise ModelError(unasked, Fault.LASTING)
        try:
            completion = self._spend_guard.pay(endpoint, prompt, lambda: self._send(question, endpoint, prompt, stop))
        except ModelError as error:
            if error.fault in (Fault.LASTING, Fault.BAD_KEY):
                self._failures[endpoint] = error
            raise
        self._answered.append(endpoint)
        return completion

    def _send(self, question: Question[T], endpoint: Endpoint, prompt: Prompt, stop: CancelToken) -> Completion:
        def tell(tokens: Tokens | None = None, error: str | None = None) -> None:
            cost = self._spend_guard.cost(endpoint, tokens)
            self.bus.publish(
                JudgeCall(
                    question.role or None, endpoint.model, endpoint.host, elapsed_ms(started), tokens, cost, error
                )
            )

        self._called.append(endpoint)
        started = time.monotonic()
        try:
            completion = self._gateway.send(
                endpoint,
                prompt,
                stop,
                on_wait=lambda *wait: self.bus.publish(CallWaiting(self._subject, question.name, *wait)),
                on_lost=lambda: self._spend_guard.write_off(endpoint, prompt),
                on_retry=lambda fault, seconds: self._tell_retry(question, endpoint, fault.key, seconds),
            )
        except (ModelError, Cancelled) as error:
            tell(error=error.fault.key if isinstance(error, ModelError) else "cancelled")
            raise
        tell(completion.tokens)
        return completion

    def _recall(self, question: Question[T], endpoint: Endpoint) -> Answer[T] | None:
        if answer := self._cache.recall(question, endpoint):
            self._recalled.append(endpoint)
            self.bus.publish(CacheHit(question.role or None, endpoint.model))
        return answer

    def _tell_retry(self, question: Question[T], endpoint: Endpoint, cause: str, seconds: float = 0) -> None:
        self.bus.publish(Retry(question.role or None, endpoint.model, cause, round(seconds * 1000)))

    def _tell_fallback(self, question: Question[T], left: Endpoint, taken: Endpoint, fault: Fault) -> None:
        self.bus.publish(ModelFallback(question.role or None, left.model, taken.model, fault.key))

    def _note(self, words: Words) -> None:
        if words not in self.notes:
            self.notes.append(words)
            self.bus.publish(JudgeNote(self._subject, str(words)))


def _rules_out(error: ModelError, failed: Endpoint, other: Endpoint) -> bool:
    return failed == other or (error.fault is Fault.BAD_KEY and failed.account == other.account)


@in_english()
def _repair(reply: str, problem: ModelError) -> list[dict[str, str]]:
    template = Template(resource("prompts", "repair.md").read_text(encoding="utf-8").strip())
    return [
        {"role": "assistant", "content": clip_middle(reply.strip(), _REPLY_QUOTED) or "…"},  # none may be empty
        {"role": "user", "content": template.substitute(problem=problem)},
    ]
