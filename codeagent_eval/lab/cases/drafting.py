"""Expands cases into trials: repeat × case × contestant."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

from msgspec import structs

from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.model.comparison import free_name
from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.phrases import phrase
from codeagent_eval.lab.cases import own_agent
from codeagent_eval.lab.cases.case import Case, CaseCheck
from codeagent_eval.lab.cases.kind import CaseKind, CaseRunSetup, Mode, StoredCase
from codeagent_eval.lab.kind import Draft, check_size, digest_of, packed, with_free_names
from codeagent_eval.lab.runs import SOLUTION_PLAYER, UNTOUCHED_PLAYER, Contestant, Task, TaskHeading, Trial, WholeTrial

_TITLE_LENGTH = 120


def agent_contestant(command: str) -> Contestant:
    name, command = own_agent.checked(command)
    return Contestant(name, command=command)


def draft(
    cases: Sequence[tuple[Path, Case]], setup: CaseRunSetup, players: Sequence[Contestant], repeats: int = 1
) -> Draft:
    """Returns a run of the cases. `players` are the models or the agents, in the modes that have them."""
    names = {Mode.REPLAY: SOLUTION_PLAYER, Mode.UNTOUCHED: UNTOUCHED_PLAYER}
    contestants = [Contestant(names[setup.mode])] if setup.mode in names else with_free_names(players)
    check_size(len(cases) * len(contestants) * repeats)
    files = [without_surrogates(str(absolute(path))) for path, _ in cases]
    tasks = dict[str, Task]()
    for file, (_, case) in zip(files, cases, strict=True):
        name = free_name(case.id, tasks)
        digest = digest_of(_what_is_asked(case))
        heading = TaskHeading(name, one_line(case.request[: 4 * _TITLE_LENGTH], _TITLE_LENGTH), case.difficulty, digest)
        tasks[name] = Task(heading, packed(StoredCase(case.id, file, case.document)))
    places = product(range(1, repeats + 1), range(len(tasks)), range(len(contestants)))
    return Draft(
        kind=CaseKind.name,
        title=cases[0][1].id if len(cases) == 1 else phrase(CaseKind.vocabulary.tasks, n=len(cases)),
        source=files[0],
        setup=packed(setup),
        contestants=contestants,
        tasks=list(tasks.values()),
        trials=[
            WholeTrial(Trial(number=n, contestant=contestant, task=task, repeat=repeat))
            for n, (repeat, task, contestant) in enumerate(places, 1)
        ],
        secret_files=files if setup.mode is Mode.AGENT else [],
        warnings=[f"{case.id}: {warning}" for _, case in cases for warning in case.warnings],
    )


def _what_is_asked(case: Case) -> tuple[object, ...]:
    """Returns the parts that decide whether two runs of a case can be compared."""
    asked = (case.request, case.files, case.init_commands, _as_written(case.checks), case.required_calls)
    start = case.repository and structs.replace(case.repository, path="")
    return (*asked, start, case.check_files) if start or case.check_files else asked


def _as_written(checks: Sequence[CaseCheck]) -> list[CaseCheck]:
    """Returns the checks without their `flaw`, which is translated and so must not affect the digest."""
    return [structs.replace(check, flaw="", nested=_as_written(check.nested)) for check in checks]
