"""Lists the miner of each kind of lesson."""

from codeagent_eval.core.model.lessons import LessonKind
from codeagent_eval.lessons.miner import Miner

MINERS: dict[LessonKind, Miner] = {}
