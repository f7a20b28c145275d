"""The quality review: whether a case is as hard as it says, and whether its checks are worth passing."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codeagent_eval.core.text.formatting import listed
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lab.cases.case import Case, CaseCheck, Document
from codeagent_eval.lab.cases.forms import field
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import quoted, spelling

Span = tuple[int, int | None]
# Steps and files. For a plan: files, files changed and checks.
LEVELS: dict[str, tuple[Span, ...]] = {
    "D2": ((1, 2), (3, 5)),
    "D3": ((3, 4), (8, 12)),
    "D4": ((5, 6), (12, 15)),
    "D5": ((7, 8), (15, 20)),
    "D6": ((9, 10), (20, 25)),
    "D7": ((11, 15), (25, 35)),
    "Plan-D4": ((6, 10), (2, 3), (3, 4)),
    "Plan-D5": ((10, 15), (4, 6), (4, 6)),
    "Plan-D6": ((15, 20), (6, 10), (6, 8)),
    "Plan-D7": ((20, None), (10, None), (8, None)),
}
_SHORTEST_REQUEST, _LONGEST_REQUEST = 20, 500
_EXISTENCE = ("file_exists", "file_not_exists", "file_exists_any", "directory_exists")
_SMALL_VALUE = re.compile(r"""(?i)(?:^|[:=])\s*["']?(?:-?\d{1,4}|true|false|yes|no)["']?[,;]?\s*$""")
_COMMAND = re.compile(
    r"(?<![\w-])(?:(?:grep|sed|awk|pkill|kill|rm|ls|find) -\w|chmod [+0-7]|git (?:add|commit|checkout) )"
)


class Concern(NamedTuple):
    kind: str
    words: str


def review(case: Case, files_changed: int | None = None) -> list[Concern]:
    """`files_changed` is by the solution, where it has been replayed."""
    return [
        *_of_size(case, files_changed),
        *_of_solution(case),
        *_of_request(case),
        *_of_checks(case),
        *_of_trial(case),
    ]


def analysis(case: Case, concerns: list[Concern]) -> Document:
    """What the author wrote of the clues, and of any rework, stays."""
    written = field(case.document, "quality_analysis")
    kept = written if isinstance(written, dict) else {}
    read = list(
        dict.fromkeys(str(each.input.get("file_path")) for each in case.solution if spelling(each.tool) == "read")
    )
    clues = tr("The solution reads {files}.", files=listed(read)) if read else tr("The solution reads no file.")
    return kept | {
        "issue_type": concerns[0].kind if concerns else "none",
        "reworked": kept.get("reworked", False),
        "file_count": len(case.files),
        "info_distribution": kept.get("info_distribution") or (clues if case.solution else ""),
        "warnings": [each.words for each in concerns],
    }


def _of_size(case: Case, files_changed: int | None) -> Iterator[Concern]:
    if case.difficulty not in LEVELS:
        if case.difficulty:
            yield Concern(
                "difficulty_mismatch",
                tr("{level} is no level. They go from D2 to D7, and from Plan-D4 to Plan-D7.", level=case.difficulty),
            )
        return
    files, steps = (tr("files"), len(case.files)), (tr("solution steps"), len(case.solution) or None)
    plan = (files, (tr("changed files"), files_changed), (tr("checks"), case.total_checks))
    counts = plan if case.difficulty.startswith("Plan") else (steps, files)
    for (what, n), (least, most) in zip(counts, LEVELS[case.difficulty], strict=True):
        if n is not None and not least <= n <= (most or n):
            usual = f"{least}–{most}" if most else f"{least}+"
            words = tr(
                "{level} usually has {usual} {what}, and this has {n}.",
                level=case.difficulty,
                usual=usual,
                what=what,
                n=n,
            )
            yield Concern("difficulty_mismatch", words)


def _of_solution(case: Case) -> Iterator[Concern]:
    if case.solution and case.tool_name and spelling(last := case.solution[-1].tool) != spelling(case.tool_name):
        words = tr(
            "The solution ends with {last}, and not with {tool}, the tool under test.", last=last, tool=case.tool_name
        )
        yield Concern("wrong_last_tool", words)


def _of_request(case: Case) -> Iterator[Concern]:
    if not _SHORTEST_REQUEST <= (size := len(case.request.strip())) <= _LONGEST_REQUEST:
        words = trn(
            "The request has {n} character. From 20 to 500 is usual.",
            "The request has {n} characters. From 20 to 500 is usual.",
            size,
        )
        yield Concern("request_length", words)
    if case.difficulty == "D2" or case.difficulty.startswith("Plan"):
        return  # these name the place and the action
    commands = [str(each.input.get("command", "")).strip() for each in case.solution]
    hints = [each for each in commands if " " in each and each in case.request] + _COMMAND.findall(case.request)
    hints += [each.path for each in case.files if case.difficulty and "/" in each.path and each.path in case.request]
    if hints:
        yield Concern("request_reveals", tr("The request gives away {hint}.", hint=quoted(hints[0])))


def _of_checks(case: Case) -> Iterator[Concern]:
    if case.total_checks < 2:
        yield Concern("too_few_checks", tr("It has one check. A case needs at least two."))
    leaves = list(_leaves(case.checks))
    if leaves and all(each.name in _EXISTENCE for each in leaves):
        yield Concern("existence_only", tr("Its checks ask only what exists, so an empty file would pass."))
    for each in leaves:
        answer = each.params.get("keyword", each.params.get("expected"))
        if answer is not None and "not" not in each.name and _SMALL_VALUE.search(values.as_written(answer)[-200:]):
            yield Concern(
                "guessable_answer", tr("{answer} could be guessed.", answer=quoted(values.as_written(answer)))
            )


def _of_trial(case: Case) -> Iterator[Concern]:
    recorded = field(case.document, "haiku_evaluation")
    if isinstance(recorded, dict) and recorded.get("passed") is True and re.fullmatch("D[3-7]", case.difficulty):
        steps = recorded.get("haiku_steps")
        if isinstance(steps, int) and 2 * steps <= LEVELS[case.difficulty][0][0]:
            words = trn(
                "The recorded model passed in {n} step, so it may be too easy.",
                "The recorded model passed in {n} steps, so it may be too easy.",
                steps,
            )
            yield Concern("too_easy", words)


def _leaves(checks: list[CaseCheck]) -> Iterator[CaseCheck]:
    for each in checks:
        yield from _leaves(each.nested) if each.nested else [each]
