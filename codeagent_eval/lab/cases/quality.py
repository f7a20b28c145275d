"""Reviews the quality of a case: whether it is as hard as it says, and whether its checks are worth passing."""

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
# Each level has ranges for steps and files. A plan has them for files, changed files and checks.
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
_SHORTEST_REQUEST = 20
_LONGEST_REQUEST = 500
_EXISTENCE = ("file_exists", "file_not_exists", "file_exists_any", "directory_exists")
_SMALL_VALUE = re.compile(r"""(?i)(?:^|[:=])\s*["']?(?:-?\d{1,4}|true|false|yes|no)["']?[,;]?\s*$""")
_COMMAND = re.compile(
    r"(?<![\w-])(?:(?:grep|sed|awk|pkill|kill|rm|ls|find) -\w|chmod [+0-7]|git (?:add|commit|checkout) )"
)


class Concern(NamedTuple):
    kind: str
    words: str


def review(case: Case, files_changed: int | None = None) -> list[Concern]:
    """Returns the concerns about a case.

    `files_changed` counts what its solution changed, if that has been replayed.
    """
    return [
        *_size_concerns(case, files_changed),
        *_solution_concerns(case),
        *_request_concerns(case),
        *_check_concerns(case),
        *_trial_concerns(case),
    ]


def analysis(case: Case, concerns: list[Concern]) -> Document:
    """Returns the case's `quality_analysis`, keeping what its author wrote about clues and rework."""
    written = field(case.document, "quality_analysis")
    kept = written if isinstance(written, dict) else {}
    read = list(
        dict.fromkeys(str(step.input.get("file_path")) for step in case.solution if spelling(step.tool) == "read")
    )
    clues = tr("The solution reads {files}.", files=listed(read)) if read else tr("The solution reads no file.")
    return kept | {
        "issue_type": concerns[0].kind if concerns else "none",
        "reworked": kept.get("reworked", False),
        "file_count": len(case.files),
        "info_distribution": kept.get("info_distribution") or (clues if case.solution else ""),
        "warnings": [concern.words for concern in concerns],
    }


def _size_concerns(case: Case, files_changed: int | None) -> Iterator[Concern]:
    if case.difficulty not in LEVELS:
        if case.difficulty:
            yield Concern(
                "difficulty_mismatch",
                tr(
                    "{level} is not a level. Levels go from D2 to D7, and from Plan-D4 to Plan-D7.",
                    level=case.difficulty,
                ),
            )
        return
    files = (tr("files"), len(case.files))
    steps = (tr("solution steps"), len(case.solution) or None)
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


def _solution_concerns(case: Case) -> Iterator[Concern]:
    if case.solution and case.tool_name and spelling(last := case.solution[-1].tool) != spelling(case.tool_name):
        words = tr(
            "The solution ends with {last}, and not with {tool}, the tool under test.", last=last, tool=case.tool_name
        )
        yield Concern("wrong_last_tool", words)


def _request_concerns(case: Case) -> Iterator[Concern]:
    if not _SHORTEST_REQUEST <= (size := len(case.request.strip())) <= _LONGEST_REQUEST:
        words = trn(
            "The request has {n} character. From 20 to 500 is usual.",
            "The request has {n} characters. From 20 to 500 is usual.",
            size,
        )
        yield Concern("request_length", words)
    if case.difficulty == "D2" or case.difficulty.startswith("Plan"):
        return  # At these levels, a request names the place and the action.
    commands = [str(step.input.get("command", "")).strip() for step in case.solution]
    hints = [command for command in commands if " " in command and command in case.request] + _COMMAND.findall(
        case.request
    )
    hints += [file.path for file in case.files if case.difficulty and "/" in file.path and file.path in case.request]
    if hints:
        yield Concern("request_reveals", tr("The request gives away {hint}.", hint=quoted(hints[0])))


def _check_concerns(case: Case) -> Iterator[Concern]:
    if case.total_checks < 2 and not case.check_files:
        yield Concern("too_few_checks", tr("It has one check. A case needs at least two."))
    leaves = list(_leaves(case.checks))
    if leaves and all(check.name in _EXISTENCE for check in leaves):
        yield Concern("existence_only", tr("Its checks ask only what exists, so an empty file would pass."))
    for check in leaves:
        answer = check.params.get("keyword", check.params.get("expected"))
        if answer is not None and "not" not in check.name and _SMALL_VALUE.search(values.as_written(answer)[-200:]):
            yield Concern(
                "guessable_answer", tr("{answer} could be guessed.", answer=quoted(values.as_written(answer)))
            )


def _trial_concerns(case: Case) -> Iterator[Concern]:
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
    for check in checks:
        yield from _leaves(check.nested) if check.nested else [check]
