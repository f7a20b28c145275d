"""Lists the miner of each kind of lesson."""

from codeagent_eval.core.model.lessons import LessonKind
from codeagent_eval.lessons import costly_context, instructions, recurring_findings
from codeagent_eval.lessons.miner import Miner

MINERS: dict[LessonKind, Miner] = {
    LessonKind.INSTRUCTION: instructions.MINER,
    LessonKind.FINDING: recurring_findings.MINER,
    LessonKind.CONTEXT: costly_context.MINER,
}
