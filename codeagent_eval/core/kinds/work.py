"""The kinds of finding about the work itself."""

from codeagent_eval.core.evaluation import Dimension
from codeagent_eval.core.i18n import mark
from codeagent_eval.core.kinds.kind import Kind

WORK_KINDS = {
    "cut_off": Kind(
        Dimension.TASK,
        mark("Cut off"),
        mark("The session stops in the middle of the work, at “{subject}”."),
        mark("Resume the session, and check the state in which “{subject}” left the project."),
    ),
    "syntax_error": Kind(
        Dimension.CODE,
        mark("Syntax error"),
        mark("{subject} has a syntax error in line {line}: {error}."),
        mark("Fix line {line} of {subject}."),
    ),
}
