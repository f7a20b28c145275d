"""Why a test fell short of full success: what became of the first required tool that did not succeed in its place."""

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, in_a_list, phrase
from codeagent_eval.lab.workflow.game import Ending, FailureCause, GameCall, GameHistory
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.terms import WorkflowErrorClass

Diagnosis = tuple[WorkflowErrorClass, Phrase]


def diagnose(task: WorkflowTask, history: GameHistory) -> Diagnosis:
    """Of a test that is no full success."""
    calls, ending = history.calls, history.ending
    done = [each for each in dict.fromkeys(history.successes) if each in task.required]
    place = next(n for n, each in enumerate(task.required) if done[n : n + 1] != [each])
    missed = task.required[place]
    if missed in done:
        return WorkflowErrorClass.SEQUENCE, phrase(
            mark("{later} succeeded before {tool}."), later=done[place], tool=missed
        )
    has_moved_on = len(done) > place
    if not has_moved_on and ending is Ending.FORMAT:
        return WorkflowErrorClass.FORMAT, phrase(
            mark("{n} of its replies held nothing that could be run."), n=history.helps
        )
    if not calls and (history.has_announced or not history.turns):
        return WorkflowErrorClass.FORMAT, phrase(mark("It never called a tool."))
    is_cut_short = ending in (Ending.TURNS, Ending.CONTEXT) and not (has_moved_on or history.has_announced)
    if tries := [each for each in calls if each.tool == missed]:
        if not (is_cut_short and tries[-1].cause is FailureCause.LUCK and not tries[-1].unmet):
            return _of_failure(tries[-1])
    elif strays := [each for each in calls if each.tool not in task.arguments]:
        words = mark("It never called {tool}, and called {other}, which the task has no use for.")
        return WorkflowErrorClass.SELECTION, phrase(words, tool=missed, other=one_line(strays[0].tool))
    elif not has_moved_on and calls and _was_held_up(calls[-1], ending):
        is_early = (
            calls[-1].tool in task.required[place:] and calls[-1].cause is FailureCause.LUCK and not calls[-1].unmet
        )
        if not is_early:
            return _of_failure(calls[-1])
    if is_cut_short:
        words = mark("The turns ran out before {tool} succeeded.")
        if ending is Ending.CONTEXT:
            words = mark("The model's context was full before {tool} succeeded.")
        return WorkflowErrorClass.MAX_TURNS, phrase(words, tool=missed)
    return WorkflowErrorClass.SEQUENCE, phrase(mark("It left out {tool}."), tool=missed)


def _was_held_up(last: GameCall, ending: Ending | None) -> bool:
    return ending is Ending.FAILURES or last.cause is FailureCause.PARAMETERS or bool(last.cause and last.unmet)


def _of_failure(call: GameCall) -> Diagnosis:
    if call.cause is FailureCause.PARAMETERS:
        why = one_line(call.output.partition(": ")[2], 160)
        return WorkflowErrorClass.PARAMETERS, phrase(
            mark("{tool} refused its parameters ({why})."), tool=call.tool, why=why
        )
    if call.unmet:
        words = mark("{tool} failed while {needed}, which it depends on, had not succeeded.")
        return WorkflowErrorClass.DEPENDENCY, phrase(words, tool=call.tool, needed=in_a_list(call.unmet))
    words = mark("{tool} was called correctly, but never got through. Its last error was {code}.")
    return WorkflowErrorClass.TIMEOUT, phrase(words, tool=call.tool, code=call.error)
