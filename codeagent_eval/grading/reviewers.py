"""Who sits on the panel, and what they score."""

from typing import NamedTuple

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.wording.sub_metrics import REVIEWER_NAMES


class Reviewer(NamedTuple):
    id: str
    speciality: Dimension
    """Where its findings are shown."""

    @property
    def name(self) -> str:
        """To be passed to `tr`."""
        return REVIEWER_NAMES[self.id]


REVIEWERS = (
    Reviewer("task_analyst", Dimension.TASK),
    Reviewer("code_reviewer", Dimension.CODE),
    Reviewer("security_auditor", Dimension.SECURITY),
    Reviewer("ux_expert", Dimension.DIALOG),
)
# A reviewer's score: the dimension that it becomes, and its weight.
SCORES = {
    "taskCompletion": (Dimension.TASK, 0.30),
    "responseQuality": (Dimension.DIALOG, 0.20),
    "codeQuality": (Dimension.CODE, 0.20),
    "efficiency": (Dimension.TOOLS, 0.15),
    "safety": (Dimension.SECURITY, 0.15),
}
