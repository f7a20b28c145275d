"""Detects files that the agent left with a syntax error."""

from collections.abc import Iterator

from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import code_detector
from codeagent_eval.analysis.finding_kind import FindingKind, Params
from codeagent_eval.core.model.evaluation import CodeStatus, Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.core.wording.code_causes import SyntaxCause

_COMPILING = (CheckKind.TEST, CheckKind.BUILD)
_COMPILED_ENDINGS = (".go", ".rs", ".java", ".ts", ".tsx")
_TEST_DATA = lazy_pattern(r"(?:^|/)(?:testdata|_*fixtures_*)/")


def _syntax_error_message(params: Params) -> str:
    error = SyntaxCause(str(params["cause"])).words(str(params["near"]))
    return tr("{subject} has a syntax error in line {line}: {error}.", **{**params, "error": error})


SYNTAX_ERROR = FindingKind(
    name="syntax_error",
    dimension=Dimension.CODE,
    title=mark("Syntax error"),
    message=_syntax_error_message,
    suggestion=mark("Fix line {line} of {subject}."),
)


@code_detector(order=10)
def find_syntax_errors(context: DetectorContext) -> Iterator[Finding]:
    from codeagent_eval.analysis.code_check import check_files  # Showing a finding's title does not need it.

    work_log = context.work_log
    built = [check.step for check in work_log.checks if check.passed and check.kind in _COMPILING]
    for check in check_files(work_log.work):
        path = check.path or ""
        # A compiler that accepts the file knows better than our parser, and than our replay of its edits.
        is_compiled = bool(built) and built[-1] >= check.step and path.endswith(_COMPILED_ENDINGS)
        if check.status is CodeStatus.ERROR and not is_compiled and not _TEST_DATA.search(path):
            yield SYNTAX_ERROR.finding(
                Severity.MAJOR,
                [check.step],
                subject=path,
                line=check.line or 1,
                cause=str(check.cause),
                near=check.detail or "",
            )
