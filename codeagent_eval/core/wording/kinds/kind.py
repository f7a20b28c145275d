"""What every kind of finding states about itself."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from codeagent_eval.core.model.evaluation import Dimension

Params = Mapping[str, str | int]
Sentence = str | Callable[[Params], str]
"""A `mark`ed template of the parameters, or a function where the sentence depends on them."""


class FindingKind(NamedTuple):
    dimension: Dimension
    title: str
    """A few words for the list, with no parameters."""
    message: Sentence
    suggestion: Sentence
