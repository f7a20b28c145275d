"""Defines the interface of a rubric, which scores a session on six dimensions."""

import importlib
from collections.abc import Callable, Sequence

from msgspec import Struct

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.core.model.evaluation import Dimension, SubMetric
from codeagent_eval.core.model.findings import Finding, Outcome
from codeagent_eval.core.model.requests import RequestVerdict
from codeagent_eval.core.model.session import Session
from codeagent_eval.core.pricing.prices import Spend
from codeagent_eval.core.text.phrases import Words

# Raise a version whenever a score may change: the list's grades are then worked out again.
RUBRIC_VERSIONS = {"evidence": 2, "classic": 1}
DEFAULT_RUBRIC = "evidence"
STEPS_CITED = 20
WEIGHTS = {
    Dimension.TASK: 0.30,
    Dimension.TOOLS: 0.20,
    Dimension.DIALOG: 0.15,
    Dimension.CODE: 0.15,
    Dimension.PERFORMANCE: 0.10,
    Dimension.SECURITY: 0.10,
}


class Assessment(Struct, frozen=True):
    """Holds a rubric's score for one dimension, with its sub-metrics, reasons and suggestions."""

    score: int | None
    sub_metrics: list[SubMetric]
    reasons: Sequence[Words] = ()
    suggestions: Sequence[Words] = ()


class Appraisal(Struct, frozen=True):
    """Holds all that a rubric says about a session. `rules.result_of` turns it into an `Evaluation`."""

    assessments: dict[Dimension, Assessment]
    suggestions: Sequence[Words]
    """The most important suggestion comes first."""
    findings: list[Finding] = []
    outcome: Outcome | None = None
    requests: list[RequestVerdict] = []


Rubric = Callable[[Session, Spend, Conditions], Appraisal]


def rubric_named(name: str) -> Rubric:
    """Imports a rubric on first use, so that a command that grades nothing does not wait for the detectors."""
    rubric: Rubric = importlib.import_module(f"codeagent_eval.grading.{name}").appraise
    return rubric
