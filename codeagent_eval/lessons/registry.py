"""Lists the miner of each kind of lesson."""

from codeagent_eval.core.model.lessons import LessonKind
from codeagent_eval.lessons import commands, costly_context, instructions, recurring_findings
from codeagent_eval.lessons.miner import Miner

MINERS: dict[LessonKind, Miner] = {
    LessonKind.COMMAND: commands.MINER,
    LessonKind.INSTRUCTION: instructions.MINER,
    LessonKind.FINDING: recurring_findings.MINER,
    LessonKind.CONTEXT: costly_context.MINER,
}
