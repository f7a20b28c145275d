"""Expands a code suite into trials: contestant × problem × repeat."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from msgspec import Raw, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import absolute
from codeagent_eval.core.text.cleaning import one_line, without_surrogates
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.code.kind import CodeDetail, CodeKind
from codeagent_eval.lab.evaluators.definitions import Evaluator, PromptEvaluator
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.kind import Draft, check_size, digest_of, packed, with_free_names
from codeagent_eval.lab.runs import NO_DETAIL, Contestant, Task, TaskHeading, Trial, WholeTrial
from codeagent_eval.lab.suites.answers import load_answers
from codeagent_eval.lab.suites.suite import Suite

_TITLE_LENGTH = 120
_Entries = Mapping[str, Sequence[Raw]]
"""It holds the detail that each of a contestant's trials starts with, by problem."""


def with_evaluators(suite: Suite, added: Sequence[Evaluator]) -> Suite:
    """Returns the suite with these evaluators added. One replaces the suite's own of the same name."""
    by_name = {label_key(evaluator.name): evaluator for evaluator in (*suite.evaluators, *added)}
    return structs.replace(suite, evaluators=list(by_name.values()))


def draft(
    suite: Suite,
    source: Path,
    models: Sequence[Contestant],
    answer_files: Sequence[Path],
    repeats: int = 1,
    limit: int | None = None,
) -> Draft:
    """Returns a run of the suite for these models and files of answers. Raises `InputError`."""
    if not suite.evaluators:
        raise InputError(tr("{name} has no tests and no evaluators. Add an evaluator to the run.", name=suite.name))
    if not (models or answer_files):
        raise InputError(tr("Nothing would answer the problems. Add a model, or a file of answers."))
    problems = suite.problems[:limit]
    warnings = []
    check_size(len(problems) * len(models) * repeats)
    entries: list[_Entries] = [{problem.id: [NO_DETAIL] * repeats for problem in problems} for _ in models]
    given = []
    for path in answer_files:
        by_model = load_answers(path, suite)
        for model, answers in by_model.items():
            given.append(Contestant(model if model and len(by_model) > 1 else _name_of(path)))
            entries.append(
                {problem.id: [packed(CodeDetail(text)) for text in answers.get(problem.id, ())] for problem in problems}
            )
            warnings += _unanswered(
                path, [problem.id for problem in problems if problem.id not in answers], len(problems)
            )
    return Draft(
        kind=CodeKind.name,
        title=suite.name,
        source=without_surrogates(str(absolute(source))),
        setup=packed(structs.replace(suite, problems=[])),
        contestants=with_free_names([*models, *given]),
        tasks=list(map(_task, problems)),
        trials=_trials(problems, entries),
        judges=sorted({evaluator.model for evaluator in suite.evaluators if isinstance(evaluator, PromptEvaluator)}),
        warnings=warnings,
    )


def _trials(problems: Sequence[Problem], entries: Sequence[_Entries]) -> list[WholeTrial]:
    """Orders trials by repeat, task and contestant, so that a run that stops early is still fair."""
    check_size(sum(len(details) for entry in entries for details in entry.values()))
    places = sorted(
        (repeat, task, contestant, detail)
        for contestant, entry in enumerate(entries)
        for task, problem in enumerate(problems)
        for repeat, detail in enumerate(entry[problem.id], 1)
    )
    return [
        WholeTrial(Trial(number=n, contestant=contestant, task=task, repeat=repeat), detail=detail)
        for n, (repeat, task, contestant, detail) in enumerate(places, 1)
    ]


def _task(problem: Problem) -> Task:
    title = problem.entry_point or one_line(problem.prompt[: 4 * _TITLE_LENGTH], _TITLE_LENGTH)
    digest = digest_of((problem.prompt, problem.entry_point, problem.test, problem.test_cases))
    return Task(TaskHeading(problem.id, title, problem.dimension, digest), packed(problem))


def _unanswered(path: Path, ids: Sequence[str], total: int) -> list[str]:
    if len(ids) == total:
        raise InputError(tr("{path} answers none of these problems. Run more of the suite.", path=path))
    if not ids:
        return []
    return [
        trn(
            "{name} has no answer to {first}, which is left out.",
            "{name} has no answer to {n} problems, such as {first}. They are left out.",
            len(ids),
            name=path.name,
            first=ids[0],
        )
    ]


def _name_of(path: Path) -> str:
    return without_surrogates(Path(path.name.removesuffix(".gz")).stem)
