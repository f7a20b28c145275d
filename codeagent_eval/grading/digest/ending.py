"""Says how a session's log ends and what was shipped. These are facts from the log and the repository, not findings."""

from functools import partial

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.net_changes.git_activity import git_activity
from codeagent_eval.core.model.changes import Fate, Shipping
from codeagent_eval.core.model.session import StepKind
from codeagent_eval.core.redaction.scrubbing import Scrubber
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.grading.digest.entries import DigestEntry, TextEntry

_HASH_LENGTH = 7
_FATES = {
    Fate.SHIPPED: "the work reached the default branch",
    Fate.COMMITTED: "the work is committed, and is not on the default branch",
    Fate.UNCOMMITTED: "the work is not committed",
    Fate.REVERTED: "the work was committed and later reverted",
    Fate.DISCARDED: "the work is in no commit and no working tree",
}


def how_it_ended(context: DetectorContext) -> str:
    """Returns a sentence on why the log stops where it does."""
    if context.is_running:
        return "The agent is still at work."
    request = context.requests[-1]
    kinds = (StepKind.PROMPT, StepKind.REPLY, StepKind.ERROR, StepKind.INTERRUPT)
    last = next((step for step in reversed(request.steps) if step.kind in kinds), None)
    if request.ends_interrupted:
        return "It ends with the user stopping the agent."
    if last is None or last.kind is StepKind.PROMPT:
        return "It ends with no answer to the last request."
    if last.kind is StepKind.ERROR:
        return "It ends on an error."
    if last.calls and not any(call.ends_turn for call in last.calls):
        return "It ends on a tool call, with no closing message."
    return "It ends with the agent finishing its turn."


def shipped(context: DetectorContext, scrubber: Scrubber, shipping: Shipping | None) -> list[DigestEntry]:
    """Returns the entries on what shipped, the most important first."""

    def entry(head: str, text: str, step: int | None = None) -> DigestEntry:
        return TextEntry([step] if step else [], head, partial(_scrubbed_line, text, scrubber), start_share=0.8)

    entries = []
    known = shipping.commits if shipping else []
    if shipping and shipping.fate in _FATES:
        entries.append(entry("REPOSITORY", _FATES[shipping.fate]))
    for commit in known:
        if commit.reverted_by:
            owners = f", the work of request {', '.join(map(str, commit.requests))}" if commit.requests else ""
            entries.append(entry("REVERTED LATER", f"commit {commit.hash[:_HASH_LENGTH]}{owners}", commit.step))
    activity = git_activity(context)
    entries += [entry("PULL REQUEST", address) for address in reversed(activity.pull_requests)]
    last_pushes = {(push.remote, push.branch): push.step for push in activity.pushes}
    pushes = [entry("PUSH", " ".join(filter(None, to)) or "done", step) for to, step in reversed(last_pushes.items())]
    commits = [
        entry("COMMIT", f"{(commit.hash or '')[:_HASH_LENGTH]} {commit.subject}", commit.step)
        for commit in reversed(activity.commits)
    ]
    commits += [
        entry("COMMIT OUTSIDE THE SESSION", f"{commit.hash[:_HASH_LENGTH]} {commit.subject}")
        for commit in reversed(known)
        if commit.step is None
    ]
    return entries + pushes[:1] + commits + pushes[1:]


def _scrubbed_line(text: str, scrubber: Scrubber) -> str:
    return one_line(scrubber.text(text))
