"""Checks that a case is sound: doing nothing fails it, and its solution passes it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from msgspec import Struct, structs

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.cases import quality
from codeagent_eval.lab.cases.case import Case, CaseStep, Document
from codeagent_eval.lab.cases.detail import CaseDetail
from codeagent_eval.lab.cases.kind import brief_of, unchecked
from codeagent_eval.lab.cases.trial import CaseTrial, replaying
from codeagent_eval.lab.cases.workspace import Workspace

Bench = Callable[[Case], AbstractContextManager[Workspace]]
"""It gives an empty workspace for the case each time that it is called."""


class Soundness(Struct, frozen=True):
    """Holds the results of grading a case untouched, after its solution, and after its bad solution."""

    untouched: CaseDetail
    solved: CaseDetail | None
    """It is `None` if the case has no solution."""
    after_bad_solution: CaseDetail | None
    """This is the result after the `bad_solution`, if the case has one."""
    warnings: list[str]
    analysis: Document
    remedy: str = ""
    """This says what to do if a check lacks a tool."""

    @property
    def faults(self) -> list[str]:
        found = []
        if self.untouched.passed:
            found.append(tr("It passes with nothing done."))
        if self.after_bad_solution and self.after_bad_solution.passed:
            found.append(tr("Its bad solution passes."))
        if self.solved and not self.solved.passed and not self.solved.lacked:
            found.append(tr("Its solution does not pass. {why}", why=one_line(str(brief_of(self.solved)), 240)))
        return found

    @property
    def error(self) -> str:
        """Says why the case could not be checked, if a check lacked a tool."""
        details = (self.solved, self.untouched, self.after_bad_solution)
        return next((str(unchecked(detail)) for detail in details if detail and detail.lacked), "")

    @property
    def is_sound(self) -> bool | None:
        """Says whether the case is sound. Returns `None` if it has no fault, but lacks a solution or a tool."""
        if self.faults:
            return False
        return True if self.solved and not self.error else None

    @property
    def title(self) -> str:
        if self.error and not self.faults:
            return tr("Cannot be checked")
        return {True: tr("Sound"), False: tr("Not sound"), None: tr("Needs a solution")}[self.is_sound]

    @property
    def summary(self) -> str:
        if self.faults or self.error:
            return join_sentences(*self.faults, self.error, self.remedy if self.error else "")
        fails = (
            tr("It fails untouched and after its bad solution") if self.after_bad_solution else tr("It fails untouched")
        )
        words = (
            tr("{fails}, and passes after its solution.")
            if self.solved
            else tr("{fails}. Write a solution, or take one from a trial that passes.")
        )
        return words.format(fails=fails)


def rehearse(case: Case, steps: list[CaseStep], bench: Bench) -> CaseTrial:
    """Replays the steps in a new workspace, and grades the result."""
    with bench(case) as workspace:
        trial = CaseTrial(case, workspace)
        trial.play(replaying(steps))
        return trial


def rehearse_both(case: Case, steps: list[CaseStep], bench: Bench) -> tuple[CaseDetail, CaseDetail]:
    """Returns the results untouched and after the steps. The two run at once, so the sandbox must confine them."""
    with ThreadPoolExecutor(1) as beside:
        untouched = beside.submit(rehearse, case, [], bench)
        done = rehearse(case, steps, bench)
        return untouched.result().work, done.work


def check(case: Case, bench: Bench) -> Soundness:
    untouched = rehearse(case, [], bench).work
    solved = rehearse(case, case.solution, bench).work if case.solution else None
    badly_solved = rehearse(case, case.bad_solution, bench).work if case.bad_solution else None
    return soundness_of(case, untouched, solved, badly_solved)


def soundness_of(
    case: Case, untouched: CaseDetail, solved: CaseDetail | None, badly_solved: CaseDetail | None
) -> Soundness:
    concerns = quality.review(case, len(solved.changes) if solved else None)
    warnings = [*case.warnings, *(solved or untouched).warnings, *(concern.words for concern in concerns)]
    found = Soundness(untouched, solved, badly_solved, warnings, {}, _remedy(case))
    faults = [quality.Concern("unsound", fault) for fault in found.faults]
    faults += [quality.Concern("missing_tool", found.error)] if found.error else []
    return structs.replace(found, analysis=quality.analysis(case, faults + concerns))


def _remedy(case: Case) -> str:
    if case.repository is None:
        return ""
    if case.repository.lends_dependencies:
        return tr("If it is a dependency, install it in the project and check again.")
    return tr("Lend the project's installed dependencies, in the window or with --lend-dependencies.")
