"""Words the notes in which a draft tells its user what to check."""

import re
from collections.abc import Iterator

from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lab.cases.checks.rule import listed
from codeagent_eval.lab.cases.from_session.events import Events
from codeagent_eval.lab.cases.from_session.recovery import Recovery
from codeagent_eval.lab.loading.fields import quoted

WORKED = mark("The session worked, so its edits are the solution.")
UNPROVEN = mark(
    "Nothing shows that the session's edits were right. They are used as the solution, so check them, or mark the "
    "session as failed."
)
WENT_WRONG = mark("The session went wrong, so its edits are the bad solution, which must fail.")
WENT_WRONG_UNEDITED = mark("The session went wrong, and edited no file of the project.")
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
_CAUSE = re.compile(r"Error\b.*:|not found|No module|No such file|ENOENT|its limit")


def about(template: str, command: str, found: str) -> str:
    lines = found.strip().split("\n")
    if "ENOTCACHED" in found:
        lines = [tr("it needs a package that is not installed, and there is no network.")]
    return tr(template, command=quoted(command), why=one_line(next(filter(_CAUSE.search, lines), lines[-1]), 160))


def losses(events: Events, recovery: Recovery, request: str) -> Iterator[str]:
    """Yields a note for each part of the session that the draft could not recover."""
    masked = [path for path, text in recovery.files.items() if MASK in text]
    if MASK in request:
        masked.append(tr("the request"))
    if MASK in repr(recovery.moves):
        masked.append(tr("the steps"))
    unseen = sorted(events.overwritten - recovery.files.keys())
    left_out = [one_line(command, 50) for command in events.left_out]
    for names, words in (
        (recovery.partial, mark("The log shows only parts of {names}. The rest is missing.")),
        (unseen, mark("The agent overwrote {names} without reading, so the original text is missing.")),
        ([*recovery.unmatched_edits, *events.unfollowed], mark("Some edits to {names} could not be replayed.")),
        (list(events.outside), mark("Edits outside the project are left out: {names}.")),
        (left_out, mark("What these commands fetched or made is missing: {names}.")),
        (masked, mark("Secrets were redacted in {names}.")),
    ):
        if names:
            yield tr(words, names=listed(list(dict.fromkeys(names))))
    yield tr(
        "Files that the agent never opened are not in the log, even those that it overwrote, and so not in the case."
    )
