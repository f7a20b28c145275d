"""Defines what a kind of finding declares about itself. Each kind is declared beside its detector."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal

from msgspec import Struct

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text.i18n import tr

Params = Mapping[str, str | int]
Sentence = str | Callable[[Params], str]
"""This is a `mark`ed template of a finding's parameters, or a function that words them."""


class Cap(Struct, frozen=True, kw_only=True):
    """Limits the grade of a session that has a finding of some kind."""

    grade: Literal["B", "C", "D"]
    """This is the best grade that the session can get."""
    from_severity: Severity = Severity.MAJOR
    """A less severe finding sets no cap."""
    only_if_final: bool = False
    """If true, the cap applies only to a finding whose `final` parameter says that the session ended on it."""
    priority: int = 100
    """Among caps at one grade, the lowest number is named as the reason."""


class FindingKind(Struct, frozen=True, kw_only=True, eq=False):
    """Declares a kind of finding, with its words and cost.

    Assign one to a module-level name in `analysis/detectors`, where `registry` finds it. Its detector calls `finding`.
    """

    name: str
    """This is stored and printed as JSON, so it must never change."""
    dimension: Dimension
    """This is the score that the finding takes its points from."""
    title: str
    """The title is a few words for the session list, and has no parameters."""
    message: Sentence
    """The message says what happened."""
    suggestion: Sentence
    """The suggestion tells the user what to do about it now."""
    cost: float = 0
    """This is how many points a finding costs. With 0, it costs the usual penalty of its severity."""
    cap: Cap | None = None
    invalidates_passes: bool = False
    """If true, a major finding of this kind means that the request's passing checks prove nothing."""
    subject_can_change: bool = False
    """If true, the subject is some changed file or the prompt. A dismissal then holds when the subject changes."""

    def finding(self, severity: Severity, steps: Sequence[int], cost: float = 0, **params: str | int) -> Finding:
        """Returns a finding at `steps`, which count from 1. `params` fill in its words, and `cost` replaces its own."""
        unique_steps = list(dict.fromkeys(steps))
        return Finding(kind=self.name, severity=severity, steps=unique_steps, params=params, points=cost or self.cost)


def template_by(key: str, **templates: str) -> Sentence:
    """Returns a sentence that uses the template named by the value of the parameter `key`."""
    return lambda params: tr(templates[str(params[key])], **params)


def template_if(key: str, template: str, otherwise: str) -> Sentence:
    """Returns a sentence that uses `template` if the parameter `key` is set, and `otherwise` if it is not."""
    return lambda params: tr(template if params.get(key) else otherwise, **params)
