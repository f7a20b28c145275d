"""Words the notes in which a draft tells its user what to check."""

import re
from collections.abc import Iterator

from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.cases.case import Case
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.from_session.events import Events
from codeagent_eval.lab.cases.from_session.recovery import Recovery
from codeagent_eval.lab.cases.from_session.starting_point import StartingPoint
from codeagent_eval.lab.loading.fields import quoted

SHIPPED = mark("The solution is what shipped for the request, in {commits}.")
ONLY_COMMITTED = mark("The request has not shipped. The solution is what was committed for it, in {commits}.")
WITH_FIXES = mark("It includes the fixes from these requests: {numbers}.")
NOT_SHIPPED = mark("The request did not ship: no commit holds its work. The edits and the checks come from the log.")
REVERTED = mark("The request's work was committed and then reverted. The edits and the checks come from the log.")
NO_TESTS = mark("The request has no test files of its own, so the checks come from its edits and from the log.")
TESTS_PASS_UNTOUCHED = mark(
    "The request's tests pass with nothing done, so the checks come from its edits and from the log."
)
HIDDEN_TESTS = mark("These files are put in place only when the checks run: {names}.")
NO_TEST_COMMAND = mark("The log shows no test command, so the project's usual one is used.")
UNLOGGED_WORK = mark(
    "The tests need more than the log shows being written, so the solution has the rest of its commits."
)
WHOLE_COMMITS = mark("The tests fail with the request's own part of its commits, so the solution holds all of them.")
AT_PARENT = mark(
    "The tests need work that was committed after the request began, so the case starts just before its first commit, "
    "and the solution holds all of its commits."
)
FIRST_TRY_FAILS = mark("The agent's first try needed a fix and fails the tests, so it is the bad solution.")
UNASKED_NAMES = mark("The tests use names that the request does not give: {names}. Add them to the request.")
NOT_TEXT = mark("The solution leaves out files that are not text: {names}.")
WORKED = mark("The request worked, so its edits are the solution.")
UNPROVEN = mark(
    "Nothing shows that the request's edits were right. They are used as the solution, so check them, or mark the "
    "request as failed."
)
WENT_WRONG = mark("The request went wrong, so its edits are the bad solution, which must fail.")
WENT_WRONG_UNEDITED = mark("The request went wrong, and edited no file of the project.")
UNCHECKED = mark(
    "No check can see these findings in the files: {names}. To see whether one comes again, open a trial's session."
)
NO_EFFECT = mark("Its edits change nothing in the files as they were recovered.")
QUOTED = mark("The checks quote the session's own lines, which another right answer may not share. Loosen them.")
NO_RIGHT_RESULT = mark(
    "The log does not show what a right result is, so the first check asks only for a different one. Replace it."
)
NO_PROOF = mark("{command} passed in the session but not in the sandbox, so it is not used as a check: {why}")
PASSES_HERE = mark("{command} failed in the session, but passes in the sandbox.")
FAILS_OTHERWISE = mark(
    "{command} may fail here for another reason, so make sure that a right answer can pass it: {why}"
)
OWN_SCRIPT = mark("{command} is the agent's own script, and an empty one would pass. Check what it should do.")
KEPT_FAILING = mark("{command} kept failing, but is not known to be a test. Make it a check if it should pass.")
UNASKED = mark("The checks name {names}, which the agent made up. Name that in the request, or loosen them.")
NEVER_OPENED = mark(
    "Files that the agent never opened are not in the log, even those that it overwrote, and so not in the case."
)
_CAUSE = re.compile(r"Error\b.*:|not found|No module|No such file|ENOENT|its limit")


def about(template: str, command: str, found: str) -> str:
    lines = found.strip().split("\n")
    if "ENOTCACHED" in found:
        lines = [tr("it needs a package that is not installed, and there is no network.")]
    return tr(template, command=quoted(command), why=one_line(next(filter(_CAUSE.search, lines), lines[-1]), 160))


def about_start(start: StartingPoint) -> Iterator[str]:
    commit = start.commit[:10]
    if start.changed:
        message = tr("It starts at commit {commit}, with the session's earlier edits to {names}.")
        yield message.format(commit=commit, names=listed(list(start.changed)))
    else:
        yield tr("It starts at commit {commit}.", commit=commit)
    if start.unfollowed:
        yield tr("Some earlier edits to {names} could not be replayed.", names=listed(start.unfollowed))
    if start.misfits:
        yield tr("Some of the request's edits do not fit there, so the files may have been otherwise when it began.")


def about_redaction(case: Case) -> Iterator[str]:
    masked = [file.path for file in case.files if MASK in file.content]
    masked += [file.path for file in case.check_files if MASK in file.content]
    if MASK in case.request:
        masked.append(tr("the request"))
    if MASK in repr((case.solution, case.bad_solution)):
        masked.append(tr("the steps"))
    if masked:
        yield tr("Secrets were redacted in {names}.", names=listed(masked))


def losses(events: Events, recovery: Recovery, case: Case) -> Iterator[str]:
    """Yields a note for each part of the session that the draft could not recover."""
    unseen = [] if case.repository else sorted(events.overwritten - recovery.files.keys())
    left_out = [one_line(command, 50) for command in events.left_out]
    for names, words in (
        (recovery.partial, mark("The log shows only parts of {names}. The rest is missing.")),
        (unseen, mark("The agent overwrote {names} without reading, so the original text is missing.")),
        ([*recovery.unmatched_edits, *events.unfollowed], mark("Some edits to {names} could not be replayed.")),
        (list(events.outside), mark("Edits outside the project are left out: {names}.")),
        (left_out, mark("What these commands fetched or made is missing: {names}.")),
    ):
        if names:
            yield tr(words, names=listed(list(dict.fromkeys(names))))
    yield from about_redaction(case)
    if case.repository is None:
        yield tr(NEVER_OPENED)
