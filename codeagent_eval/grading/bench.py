"""Where judges sit: sends their prompts, and keeps the account of one evaluation."""

from collections.abc import Iterator
from concurrent.futures import Future

from codeagent_eval.core.evaluation import Judging
from codeagent_eval.core.prices import PriceBook
from codeagent_eval.core.session import Usage
from codeagent_eval.grading.judging import prompt_hash
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.llm.gateway import Gateway
from codeagent_eval.llm.messages import Completion, Endpoint, Prompt


class Bench:
    def __init__(self, gateway: Gateway, endpoint: Endpoint, prices: PriceBook, cancel: CancelToken) -> None:
        self.model = endpoint.model
        self._gateway, self._endpoint, self._prices, self._cancel = gateway, endpoint, prices, cancel
        self._calls = 0
        self._last_prompts: list[Prompt] = []
        self._answers: list[Completion] = []

    def ask(self, prompts: list[Prompt]) -> Iterator[tuple[int, Future[Completion]]]:
        """Send all at once, and yield each finished call with its position."""
        self._cancel.check()
        self._calls += len(prompts)
        self._last_prompts = prompts
        positions = {self._gateway.submit(self._endpoint, prompt): n for n, prompt in enumerate(prompts)}
        for future in self._cancel.as_completed(positions):
            if future.exception() is None:
                self._answers.append(future.result())
            yield positions[future], future

    def account(self) -> Judging | None:
        if not self._calls:
            return None
        usage = [Usage(request="", tokens=each.tokens, model=self.model) for each in self._answers if each.tokens]
        spend = self._prices.spend(usage if len(usage) == len(self._answers) else [])
        return Judging(
            models=[self.model],
            prompt_hash=prompt_hash(self._last_prompts),
            calls=self._calls,
            input_tokens=spend.tokens.prompt if spend.tokens else None,
            output_tokens=spend.tokens.output if spend.tokens else None,
            cost_usd=spend.cost_usd,
        )
