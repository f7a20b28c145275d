"""Explains why a test was not a full success, from the first required tool that did not succeed in its turn."""

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, in_a_list, phrase
from codeagent_eval.lab.workflow.game import Ending, FailureCause, GameCall, GameHistory
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.terms import WorkflowErrorClass

Diagnosis = tuple[WorkflowErrorClass, Phrase]


def diagnose(task: WorkflowTask, history: GameHistory) -> Diagnosis:
    """Returns the error class and an explanation. The test must not be a full success."""
    done = [name for name in dict.fromkeys(history.successes) if name in task.required]
    position = next(n for n, name in enumerate(task.required) if done[n : n + 1] != [name])
    missed = task.required[position]
    if missed in done:
        message = mark("{later} succeeded before {tool}.")
        return WorkflowErrorClass.SEQUENCE, phrase(message, later=done[position], tool=missed)
    has_moved_on = len(done) > position
    if not has_moved_on and history.ending is Ending.FORMAT:
        message = mark("{n} of its replies held nothing that could be run.")
        return WorkflowErrorClass.FORMAT, phrase(message, n=history.helps)
    if not history.calls and (history.has_announced or not history.turns):
        return WorkflowErrorClass.FORMAT, phrase(mark("It never called a tool."))
    is_cut_short = history.ending in (Ending.TURNS, Ending.CONTEXT) and not (has_moved_on or history.has_announced)
    if diagnosis := _blame_a_call(task, history, position, has_moved_on=has_moved_on, is_cut_short=is_cut_short):
        return diagnosis
    if not is_cut_short:
        return WorkflowErrorClass.SEQUENCE, phrase(mark("It left out {tool}."), tool=missed)
    if history.ending is Ending.CONTEXT:
        message = mark("The model's context was full before {tool} succeeded.")
    else:
        message = mark("The turns ran out before {tool} succeeded.")
    return WorkflowErrorClass.MAX_TURNS, phrase(message, tool=missed)


def _blame_a_call(
    task: WorkflowTask, history: GameHistory, position: int, *, has_moved_on: bool, is_cut_short: bool
) -> Diagnosis | None:
    """Returns a diagnosis if some call explains why the required tool at `position` did not succeed."""
    calls = history.calls
    missed = task.required[position]
    if attempts := [call for call in calls if call.tool == missed]:
        return None if is_cut_short and _failed_by_chance(attempts[-1]) else _of_failure(attempts[-1])
    if unneeded := [call for call in calls if call.tool not in task.arguments]:
        message = mark("It never called {tool}, and called {other}, which the task has no use for.")
        return WorkflowErrorClass.SELECTION, phrase(message, tool=missed, other=one_line(unneeded[0].tool))
    if has_moved_on or not calls or not _was_held_up(calls[-1], history.ending):
        return None
    was_called_early = calls[-1].tool in task.required[position:] and _failed_by_chance(calls[-1])
    return None if was_called_early else _of_failure(calls[-1])


def _failed_by_chance(call: GameCall) -> bool:
    return call.cause is FailureCause.LUCK and not call.unmet


def _was_held_up(last: GameCall, ending: Ending | None) -> bool:
    return ending is Ending.FAILURES or last.cause is FailureCause.PARAMETERS or bool(last.cause and last.unmet)


def _of_failure(call: GameCall) -> Diagnosis:
    if call.cause is FailureCause.PARAMETERS:
        why = one_line(call.output.partition(": ")[2], 160)
        return WorkflowErrorClass.PARAMETERS, phrase(
            mark("{tool} refused its parameters ({why})."), tool=call.tool, why=why
        )
    if call.unmet:
        message = mark("{tool} failed while {needed}, which it depends on, had not succeeded.")
        return WorkflowErrorClass.DEPENDENCY, phrase(message, tool=call.tool, needed=in_a_list(call.unmet))
    message = mark("{tool} was called correctly, but never got through. Its last error was {code}.")
    return WorkflowErrorClass.TIMEOUT, phrase(message, tool=call.tool, code=call.error)
