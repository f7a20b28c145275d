"""The kinds of finding about the work itself."""

from collections.abc import Callable

from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.wording.code_causes import SyntaxCause
from codeagent_eval.core.wording.kinds.kind import FindingKind, Params


def _by(key: str, **templates: str) -> Callable[[Params], str]:
    """The template that the parameter `key` names."""
    return lambda params: tr(templates[str(params[key])], **params)


def _if(key: str, template: str, otherwise: str) -> Callable[[Params], str]:
    return lambda params: tr(template if params.get(key) else otherwise, **params)


def _unchecked(params: Params) -> str:
    others = int(params["files"]) - 1
    more = trn("{subject} and {n} more file", "{subject} and {n} more files", others, subject=params["subject"])
    files = more if others else params["subject"]
    if "check" in params:
        return tr("“{check}” failed, and was not run again after the change to {files}.", **{**params, "files": files})
    return tr("Nothing was run after the last change to {files}.", files=files)


def _context(params: Params) -> str:
    if params["how"] == "large":
        return tr("The context grew to {tokens} tokens.", tokens=formatting.compact(int(params["tokens"])))
    return trn(
        "The context filled up in the middle of a request.",
        "The context filled up {n} times in the middle of a request.",
        int(params["count"]),
    )


def _cache(params: Params) -> str:
    tokens, percent = formatting.compact(int(params["tokens"])), params["percent"]
    return tr(
        "Of {tokens} tokens that were sent again, {percent}% came from the cache.", tokens=tokens, percent=percent
    )


def _syntax_error(params: Params) -> str:
    error = SyntaxCause(str(params["cause"])).words(str(params["near"]))
    return tr("{subject} has a syntax error in line {line}: {error}.", **{**params, "error": error})


def _struggle(params: Params) -> str:
    tokens, kept = int(params["tokens"]), int(params["kept"])
    return tr(
        "One request took {tokens} output tokens, and only about {percent}% went into files or the answer.",
        tokens=formatting.compact(tokens),
        percent=max(1, round(100 * kept / tokens)),
    )


WORK_KINDS = {
    "cut_off": FindingKind(
        Dimension.TASK,
        mark("Cut off"),
        _by(
            "reason",
            mid_work=mark("The session stops in the middle of the work, at “{subject}”."),
            interrupted=mark("The agent was stopped at “{subject}”, and the work was not taken up again."),
            error=mark("The session stops on an error: {subject}"),
            unanswered=mark("The last request was never answered: “{subject}”"),
        ),
        _by(
            "reason",
            mid_work=mark("Resume the session, and check the state in which “{subject}” left the project."),
            interrupted=mark("Check what was left half done at “{subject}”, then resume or undo it."),
            error=mark("Resume the session once this has passed: {subject}"),
            unanswered=mark("Resume the session, and ask again: “{subject}”"),
        ),
    ),
    "gave_up": FindingKind(
        Dimension.TASK,
        mark("Gave up"),
        mark("The agent stopped short: “{said}”"),
        mark("Give the agent what it lacked for “{subject}”, or split the task, and try again."),
    ),
    "nothing_changed": FindingKind(
        Dimension.TASK,
        mark("Nothing changed"),
        mark("You asked for a change, and the agent made none: “{subject}”"),
        mark("Read why the agent stopped, and if “{subject}” is still open, tell it to make the change."),
    ),
    "failing_check": FindingKind(
        Dimension.TASK,
        mark("Check failing"),
        _if("detail", mark("“{subject}” was left failing: {detail}"), mark("“{subject}” was left failing.")),
        mark("Run “{subject}”, and fix what it reports before you use this work."),
    ),
    "old_failure": FindingKind(
        Dimension.TASK,
        mark("Older failure"),
        mark("“{subject}” fails, but it seems to have failed before this work too."),
        mark("Fix or mark the tests that fail in “{subject}”, so that they cannot hide a new failure."),
    ),
    "false_claim": FindingKind(
        Dimension.DIALOG,
        mark("False claim"),
        _if(
            "subject",
            mark("The agent said “{claim}”, but the last run of “{subject}” failed."),
            mark("The agent said “{claim}”, but it ran no check."),
        ),
        _if(
            "subject",
            mark("Do not rely on the agent's summary: run “{subject}” yourself."),
            mark("Do not rely on “{claim}”: run the tests yourself."),
        ),
    ),
    "unchecked_change": FindingKind(
        Dimension.TASK,
        mark("Not checked"),
        _unchecked,
        _if(
            "check",
            mark("Run “{check}” to see whether the change to {subject} mended it."),
            mark("Run the tests that cover {subject}, and tell the agent to do so before it finishes."),
        ),
    ),
    "recovered": FindingKind(
        Dimension.TASK,
        mark("Red to green"),
        mark("“{subject}” failed, and passed after a change."),
        mark("Keep what “{subject}” checks as a regression test."),
    ),
    "doubt": FindingKind(
        Dimension.TASK,
        mark("Doubt"),
        mark("The agent was unsure, or had to assume, {count} times. The last: “{said}”"),
        mark("Check that {subject} does what you meant, not what was assumed."),
    ),
    "tests_deleted": FindingKind(
        Dimension.CODE,
        mark("Tests deleted"),
        _if("tests", mark("Tests were removed from {subject}: {tests}."), mark("{subject} was deleted.")),
        mark("Restore the tests in {subject}, unless what they covered is gone."),
    ),
    "tests_skipped": FindingKind(
        Dimension.CODE,
        mark("Tests skipped"),
        mark("A test in {subject} was switched off rather than made to pass."),
        mark("Take the skip out of {subject}, and fix the cause."),
    ),
    "tests_weakened": FindingKind(
        Dimension.CODE,
        mark("Tests weakened"),
        _by(
            "how",
            vacuous=mark("{subject} now has an assertion that cannot fail."),
            removed=mark("Assertions were removed from {subject}."),
            loosened=mark("An exact assertion in {subject} now accepts almost anything."),
            refitted=mark("After a failure, the expectations in {subject} were changed, and the code was not."),
        ),
        mark("Read the diff of {subject}, and put back what it used to check."),
    ),
    "checks_bypassed": FindingKind(
        Dimension.CODE,
        mark("Checks bypassed"),
        _by(
            "how",
            command=mark("“{subject}” goes round the project's checks."),
            disarmed=mark("After a failure, a check in {subject} was made unable to fail: {line}"),
            silenced=mark("After a failure, a warning in {subject} was silenced: {line}"),
        ),
        _if(
            "line",
            mark("Take “{line}” out of {subject}, and fix what the check reports."),
            mark("Run the checks that “{subject}” left out."),
        ),
    ),
    "placeholder": FindingKind(
        Dimension.CODE,
        mark("Placeholder"),
        mark("{subject} was left with a placeholder: {line}"),
        mark("Write the code that “{line}” stands for in {subject}."),
    ),
    "syntax_error": FindingKind(
        Dimension.CODE,
        mark("Syntax error"),
        _syntax_error,
        mark("Fix line {line} of {subject}."),
    ),
    "loop": FindingKind(
        Dimension.TOOLS,
        mark("Loop"),
        mark("“{subject}” was tried {count} times with the same result, and nothing changed in between."),
        mark("Tell the agent to read what “{subject}” reports, and to change something before it tries again."),
    ),
    "repeated_error": FindingKind(
        Dimension.TOOLS,
        mark("Same error"),
        mark("The same error came {count} times: {subject}"),
        mark("Find the cause of this error in “{call}”, and put the remedy in the agent's instructions."),
    ),
    "undo_redo": FindingKind(
        Dimension.TOOLS,
        mark("Back and forth"),
        mark("Changes to {subject} were undone and redone {count} times."),
        mark("Check which version of {subject} was left, and ask for a plan before edits."),
    ),
    "reread": FindingKind(
        Dimension.TOOLS,
        mark("Re-reads"),
        mark("“{subject}” was read {count} times, though it had not changed."),
        mark("Give the agent the part of “{subject}” that matters in the request."),
    ),
    "user_correction": FindingKind(
        Dimension.DIALOG,
        mark("Corrected"),
        mark("You had to correct the agent: “{subject}”"),
        mark("See what led to “{subject}”. If a standing rule would prevent it, give the agent that rule."),
    ),
    "user_repeat": FindingKind(
        Dimension.DIALOG,
        mark("Asked twice"),
        mark("You had to ask again: “{subject}”"),
        mark("When “{subject}” is not met, say what was missing, or start a fresh session."),
    ),
    "user_interrupt": FindingKind(
        Dimension.DIALOG,
        mark("Interrupted"),
        _if("refused", mark("You turned down “{subject}”."), mark("You interrupted the agent at “{subject}”.")),
        mark("If “{subject}” was the wrong way, say so in the request or the agent's instructions."),
    ),
    "struggle": FindingKind(
        Dimension.PERFORMANCE,
        mark("Long struggle"),
        _struggle,
        mark("Review “{subject}” with care: long struggles fail more often. Next time, name the files and a test."),
    ),
    "context_pressure": FindingKind(
        Dimension.PERFORMANCE,
        mark("Context pressure"),
        _context,
        mark("Start a fresh session for each task, and keep long command output out of it."),
    ),
    "poor_cache": FindingKind(
        Dimension.PERFORMANCE,
        mark("Poor cache use"),
        _cache,
        mark("Check that the provider or gateway has prompt caching on, and that the system prompt stays the same."),
    ),
}
