"""A code suite. The library keeps these, so a field can be added, with a default, but never renamed."""


from msgspec import Struct

from codeagent_eval.lab.evaluators.definitions import Evaluator
from codeagent_eval.lab.evaluators.problem import Problem


class Suite(Struct, frozen=True, kw_only=True, rename="camel"):
    name: str
    description: str = ""
    system_prompt: str = ""
    problems: list[Problem]
    evaluators: list[Evaluator]
    pass_score: float = 60
    """What a trial must reach, where no tests decide."""
    dimensions: dict[str, str] = {}
    """The description of each, by name."""
