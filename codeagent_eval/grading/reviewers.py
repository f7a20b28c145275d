"""Defines the panel's reviewers, and the scores that each gives."""

from typing import NamedTuple

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES


class Reviewer(NamedTuple):
    """Describes one reviewer. Its `id` also names its instructions in `resources/prompts`."""

    id: str
    speciality: Dimension
    """This is the dimension under which its findings are shown."""

    @property
    def name(self) -> str:
        """Returns the English name, to be passed to `tr`."""
        return REVIEWER_NAMES[self.id]


TASK_ANALYST = Reviewer("task_analyst", Dimension.TASK)
"""This reviewer also reads each request."""
REVIEWERS = (
    TASK_ANALYST,
    Reviewer("code_reviewer", Dimension.CODE),
    Reviewer("security_auditor", Dimension.SECURITY),
    Reviewer("ux_expert", Dimension.DIALOG),
)
# This maps each score that a reviewer gives to its dimension and weight.
SCORES = {
    "taskCompletion": (Dimension.TASK, 0.30),
    "responseQuality": (Dimension.DIALOG, 0.20),
    "codeQuality": (Dimension.CODE, 0.20),
    "efficiency": (Dimension.TOOLS, 0.15),
    "safety": (Dimension.SECURITY, 0.15),
}
