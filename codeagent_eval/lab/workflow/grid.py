"""Expands a grid of settings into trials, one for each test, cell and player."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count, islice, product
from typing import NamedTuple

from msgspec import Struct, structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.core.text.phrases import Phrase, phrase
from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab import runs
from codeagent_eval.lab.kind import Draft, check_size, digest_of, packed, with_free_names
from codeagent_eval.lab.runs import BASELINE_PLAYER, Contestant, TaskHeading, Trial, WholeTrial
from codeagent_eval.lab.workflow import chances, detail
from codeagent_eval.lab.workflow.detail import ToolSetInfo, WorkflowRunSetup
from codeagent_eval.lab.workflow.problems import build_problem
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.tasks import TaskGenerator, WorkflowTask
from codeagent_eval.lab.workflow.terms import Difficulty, Flaw, FlawSeverity, PromptType, TaskType, WorkflowSetting
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox

BASELINE = Contestant(BASELINE_PLAYER)
MAX_TURNS = 50
LARGEST_SEED = 2**53 - 1


class GridCell(NamedTuple):
    """Holds one combination of a grid's axes. Its tests cycle through the task types, and through its `flaws`."""

    prompt: PromptType
    flaws: Sequence[Flaw | None]
    severity: FlawSeverity | None
    difficulty: Difficulty
    reliability: float


class WorkflowGrid(Struct, frozen=True, kw_only=True):
    """Describes a run of the benchmark: the values to test on each axis, and how many tests each cell gets."""

    guidances: Sequence[PromptType | Flaw] = (PromptType.OPTIMAL,)
    """`FLAWED` gives one cell that mixes all the flaws."""
    severities: Sequence[FlawSeverity] = (FlawSeverity.SEVERE,)
    difficulties: Sequence[Difficulty] = (Difficulty.EASY,)
    reliabilities: Sequence[float] = (0.8,)
    task_types: Sequence[TaskType] = tuple(TaskType)
    tests: int = 100
    """Each cell has this many tests."""
    seed: int = 0
    turns: int = 10
    tops_up: bool = False
    """If this is true, only the tests that earlier runs have not covered are played."""

    def cells(self) -> list[GridCell]:
        cells = []
        for guidance in dict.fromkeys(self.guidances):
            flaws: Sequence[Flaw | None]
            if isinstance(guidance, Flaw):
                prompt = PromptType.FLAWED
                flaws = [guidance]
            else:
                prompt = guidance
                flaws = list(Flaw) if guidance is PromptType.FLAWED else [None]
            severities: Sequence[FlawSeverity | None] = self.severities if prompt is PromptType.FLAWED else [None]
            combinations = dict.fromkeys(product(severities, self.difficulties, self.reliabilities))
            cells += [GridCell(prompt, flaws, *combination) for combination in combinations]
        return cells

    def groups(self, cell: GridCell) -> list[tuple[WorkflowSetting, int]]:
        """Returns, for each pair of task type and flaw in the cell, its first test and how many tests it gets."""
        rounds, extra = divmod(self.tests, self._period(cell))
        return [(self.setting(cell, n), rounds + (n < extra)) for n in range(self._period(cell))]

    def positions(self, cell: GridCell, group: int) -> Iterator[int]:
        """Yields the positions in the cell that belong to one of its `groups`, without end."""
        return count(group, self._period(cell))

    def setting(self, cell: GridCell, position: int) -> WorkflowSetting:
        """Returns the cell's test at this position. A task is the same in every cell, whichever types are chosen."""
        types = [task_type for task_type in TaskType if task_type in self.task_types]
        return WorkflowSetting(
            seed=self.seed,
            task_type=types[position % len(types)],
            index=position // len(types) + 1,
            prompt=cell.prompt,
            flaw=cell.flaws[position % len(cell.flaws)],
            severity=cell.severity,
            difficulty=cell.difficulty,
            reliability=cell.reliability,
        )

    def _period(self, cell: GridCell) -> int:
        return math.lcm(len(set(self.task_types)), len(cell.flaws))


def guidances_of(prompts: Sequence[PromptType], flaws: Sequence[Flaw]) -> list[PromptType | Flaw]:
    """Returns the prompts with `flaws` in place of `FLAWED`. If that is not among them, the flaws replace them all."""
    if not flaws:
        return list(prompts)
    others = [prompt for prompt in prompts if prompt is not PromptType.FLAWED] if PromptType.FLAWED in prompts else []
    return [*others, *flaws]


def reliabilities_in(written: Sequence[str]) -> list[float]:
    """Parses lists of reliabilities, such as `0.9, 80%`. Raises `InputError`."""
    reliabilities = []
    for text in written:
        if re.search(r"(?<![\d.])0,\d+(?![\d.%])", text):
            raise InputError(tr("Write the reliability “{text}” with a point, as in 0.8.", text=one_line(text, 40)))
        for word in re.split(r"[\s,;]+", re.sub(r"\s%", "%", text.strip(", ;"))):
            parts = re.fullmatch(r"(\d{1,9}\.?\d{0,20}|\.\d{1,20})(%?)", word)
            if not parts or (value := float(parts[1]) / (100 if parts[2] else 1)) > 1:
                raise InputError(
                    tr("“{text}” is not a valid reliability. Give 0 to 1, as in 0.8 or 80%.", text=one_line(word, 40))
                )
            reliabilities.append(round(value, 4))
    return reliabilities


def tool_set_for(toolbox: WorkflowToolbox, turns: int) -> ToolSetInfo:
    registry = toolbox.registry
    digest = digest_of((detail.RULES, registry.tools, registry.chains, turns))
    return ToolSetInfo(digest, registry.name, len(registry.tools), turns)


def draft(
    toolbox: WorkflowToolbox,
    grid: WorkflowGrid,
    players: Sequence[Contestant],
    earlier: Sequence[WorkflowRecord],
    cancel: CancelToken,
) -> Draft:
    """Returns the run to play. It has no trials if it tops up cells that are already full."""
    tool_set = tool_set_for(toolbox, grid.turns)
    players = with_free_names(players)
    cells = grid.cells()
    played = [
        {
            record.setting
            for record in earlier
            if record.facts and (record.tool_set.id, record.model) == (tool_set.id, player.name)
        }
        for player in players
    ]
    planned = _planned_tests(grid, cells, played if grid.tops_up else [set() for _ in players])
    positions = {setting: n for n, setting in enumerate(dict.fromkeys(setting for _, setting, _ in planned))}
    repeats = sum(setting in played[player] for _, setting, player in planned)
    return Draft(
        kind=detail.NAME,
        title=_title(grid, cells),
        source=tool_set.id,
        setup=packed(WorkflowRunSetup(tool_set, toolbox.registry)),
        contestants=players,
        tasks=list(_tasks(toolbox, tool_set, list(positions), cancel)),
        trials=[
            WholeTrial(Trial(number=n, contestant=player, task=positions[setting]))
            for n, (_, setting, player) in enumerate(planned, 1)
        ],
        warnings=_warnings(grid, repeats),
    )


def id_of(setting: WorkflowSetting) -> str:
    guidance = f"{setting.flaw}:{setting.severity}" if setting.flaw else setting.prompt
    return f"{setting.task_type}-{setting.index}/{guidance}/{setting.difficulty}/{setting.reliability:g}"


def _planned_tests(
    grid: WorkflowGrid, cells: Sequence[GridCell], played: Sequence[set[WorkflowSetting]]
) -> list[tuple[int, WorkflowSetting, int]]:
    """Returns the tests to play, each as its position in its cell, its setting and its player.

    `played` holds the settings that each player has covered. Every task type and flaw is filled up to its share.
    """
    counts = [Counter(map(_kind_of_test, own)) for own in played]
    lacking = [
        (max(0, share - own[_kind_of_test(first)]), cell, group, player)
        for cell in cells
        for group, (first, share) in enumerate(grid.groups(cell))
        for player, own in enumerate(counts)
    ]
    check_size(sum(size for size, *_ in lacking))
    planned = {}
    for size, cell, group, player in lacking:
        candidates = ((position, grid.setting(cell, position)) for position in grid.positions(cell, group))
        for position, setting in islice(
            (candidate for candidate in candidates if candidate[1] not in played[player]), size
        ):
            planned[setting, player] = position, setting, player
    return sorted(planned.values(), key=lambda test: test[0])  # so that a run that is stopped early is still a fair one


def _kind_of_test(setting: WorkflowSetting) -> WorkflowSetting:
    return structs.replace(setting, seed=0, index=0)


def _tasks(
    toolbox: WorkflowToolbox, tool_set: ToolSetInfo, settings: Sequence[WorkflowSetting], cancel: CancelToken
) -> Iterator[runs.Task]:
    generator = TaskGenerator(toolbox)
    tasks: dict[object, WorkflowTask] = {}
    for setting in settings:
        cancel.check()
        if setting.task not in tasks:
            tasks[setting.task] = generator.task(*setting.task)
        facts = packed(setting)
        heading = TaskHeading(
            id_of(setting), group=setting.task_type.value, digest=digest_of((tool_set.id, facts)), facts=facts
        )
        yield runs.Task(heading, packed(build_problem(toolbox, tasks[setting.task], setting, tool_set.turns)))


def _title(grid: WorkflowGrid, cells: Sequence[GridCell]) -> Phrase:
    if len(cells) > 1:
        return phrase(mark("Workflows: {n} cells"), n=len(cells))
    return phrase(
        mark("Workflows: {guidance} at {n:g}"), guidance=phrase(grid.guidances[0].marked), n=cells[0].reliability
    )


def _warnings(grid: WorkflowGrid, played_before: int) -> list[str]:
    repeats = trn(
        "{n} test was played before, and counts once in the statistics. For new ones, top up or change the seed.",
        "{n} tests were played before, and count once in the statistics. For new ones, top up or change the seed.",
        played_before,
    )
    limits = tr(
        "Whatever the reliability, a call's chance is from {low} to {high}.", low=chances.LOWEST, high=chances.HIGHEST
    )
    warnings = [repeats] if played_before else []
    if any(not chances.LOWEST <= reliability <= chances.HIGHEST for reliability in grid.reliabilities):
        warnings.append(limits)
    return warnings
