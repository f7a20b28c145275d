"""Expands an order into trials: test × cell × player."""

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
from codeagent_eval.lab.workflow.problems import pose
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.tasks import Generator, WorkflowTask
from codeagent_eval.lab.workflow.terms import Difficulty, Flaw, FlawSeverity, PromptType, TaskType, WorkflowSetting
from codeagent_eval.lab.workflow.toolbox import WorkflowToolbox

BASELINE = Contestant(BASELINE_PLAYER)
MOST_TURNS, LARGEST_SEED = 50, 2**53 - 1


class GridCell(NamedTuple):
    """Its tests are dealt the task types in turn, and so are its `flaws`."""

    prompt: PromptType
    flaws: Sequence[Flaw | None]
    severity: FlawSeverity | None
    difficulty: Difficulty
    reliability: float


class WorkflowGrid(Struct, frozen=True, kw_only=True):
    guidances: Sequence[PromptType | Flaw] = (PromptType.OPTIMAL,)
    """`FLAWED` is one cell, with all the flaws."""
    severities: Sequence[FlawSeverity] = (FlawSeverity.SEVERE,)
    difficulties: Sequence[Difficulty] = (Difficulty.EASY,)
    reliabilities: Sequence[float] = (0.8,)
    task_types: Sequence[TaskType] = tuple(TaskType)
    tests: int = 100
    """In each cell."""
    seed: int = 0
    turns: int = 10
    tops_up: bool = False

    def cells(self) -> list[GridCell]:
        found = []
        for guidance in dict.fromkeys(self.guidances):
            prompt, flaws = (PromptType.FLAWED, [guidance]) if isinstance(guidance, Flaw) else (guidance, list(Flaw))
            is_flawed = prompt is PromptType.FLAWED
            severities: Sequence[FlawSeverity | None] = self.severities if is_flawed else [None]
            rest = dict.fromkeys(product(severities, self.difficulties, self.reliabilities))
            found += [GridCell(prompt, flaws if is_flawed else [None], *each) for each in rest]
        return found

    def hands(self, cell: GridCell) -> list[tuple[WorkflowSetting, int]]:
        """For each task type and flaw that the cell deals, the first test, and how many it gets."""
        rounds, extra = divmod(self.tests, self._period(cell))
        return [(self.setting(cell, n), rounds + (n < extra)) for n in range(self._period(cell))]

    def places(self, cell: GridCell, hand: int) -> Iterator[int]:
        return count(hand, self._period(cell))

    def setting(self, cell: GridCell, place: int) -> WorkflowSetting:
        """A task is the same in every cell, and whichever other types are chosen."""
        types = [each for each in TaskType if each in self.task_types]
        return WorkflowSetting(
            seed=self.seed,
            task_type=types[place % len(types)],
            index=place // len(types) + 1,
            prompt=cell.prompt,
            flaw=cell.flaws[place % len(cell.flaws)],
            severity=cell.severity,
            difficulty=cell.difficulty,
            reliability=cell.reliability,
        )

    def _period(self, cell: GridCell) -> int:
        return math.lcm(len(set(self.task_types)), len(cell.flaws))


def guidances_of(prompts: Sequence[PromptType], flaws: Sequence[Flaw]) -> list[PromptType | Flaw]:
    """Named flaws take the place of `FLAWED` or, where that is not among the prompts, of them all."""
    if not flaws:
        return list(prompts)
    others = [each for each in prompts if each is not PromptType.FLAWED] if PromptType.FLAWED in prompts else []
    return [*others, *flaws]


def reliabilities_in(written: Sequence[str]) -> list[float]:
    """From lists such as `0.9, 80%`. Raises `InputError`."""
    found = []
    for text in written:
        if re.search(r"(?<![\d.])0,\d+(?![\d.%])", text):
            raise InputError(tr("Write the reliability “{text}” with a point, as in 0.8.", text=one_line(text, 40)))
        for word in re.split(r"[\s,;]+", re.sub(r"\s%", "%", text.strip(", ;"))):
            parts = re.fullmatch(r"(\d{1,9}\.?\d{0,20}|\.\d{1,20})(%?)", word)
            if not parts or (value := float(parts[1]) / (100 if parts[2] else 1)) > 1:
                raise InputError(
                    tr("“{text}” is no reliability. Give 0 to 1, as in 0.8 or 80%.", text=one_line(word, 40))
                )
            found.append(round(value, 4))
    return found


def world_for(toolbox: WorkflowToolbox, turns: int) -> ToolSetInfo:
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
    """It has no trials if it tops up cells that are full."""
    world, players, cells = world_for(toolbox, grid.turns), with_free_names(players), grid.cells()
    held = [
        {it.setting for it in earlier if it.facts and (it.world.id, it.model) == (world.id, each.name)}
        for each in players
    ]
    wanted = _wanted(grid, cells, held if grid.tops_up else [set() for _ in players])
    positions = {setting: n for n, setting in enumerate(dict.fromkeys(setting for _, setting, _ in wanted))}
    again = sum(setting in held[player] for _, setting, player in wanted)
    return Draft(
        kind=detail.NAME,
        title=_title(grid, cells),
        source=world.id,
        setup=packed(WorkflowRunSetup(world, toolbox.registry)),
        contestants=players,
        tasks=list(_tasks(toolbox, world, list(positions), cancel)),
        trials=[
            WholeTrial(Trial(number=n, contestant=player, task=positions[setting]))
            for n, (_, setting, player) in enumerate(wanted, 1)
        ],
        warnings=_warnings(grid, again),
    )


def id_of(setting: WorkflowSetting) -> str:
    guidance = f"{setting.flaw}:{setting.severity}" if setting.flaw else setting.prompt
    return f"{setting.task_type}-{setting.index}/{guidance}/{setting.difficulty}/{setting.reliability:g}"


def _wanted(
    grid: WorkflowGrid, cells: Sequence[GridCell], held: Sequence[set[WorkflowSetting]]
) -> list[tuple[int, WorkflowSetting, int]]:
    """Each test's place in its cell, its setting and its player. Each task type and flaw is filled to its share."""
    counts = [Counter(map(_kind_of_test, own)) for own in held]
    lacking = [
        (max(0, share - own[_kind_of_test(first)]), cell, hand, player)
        for cell in cells
        for hand, (first, share) in enumerate(grid.hands(cell))
        for player, own in enumerate(counts)
    ]
    check_size(sum(size for size, *_ in lacking))
    wanted = {}
    for size, cell, hand, player in lacking:
        dealt = ((place, grid.setting(cell, place)) for place in grid.places(cell, hand))
        for place, setting in islice((each for each in dealt if each[1] not in held[player]), size):
            wanted[setting, player] = place, setting, player
    return sorted(wanted.values(), key=lambda each: each[0])  # so that a run that is stopped early is still a fair one


def _kind_of_test(setting: WorkflowSetting) -> WorkflowSetting:
    return structs.replace(setting, seed=0, index=0)


def _tasks(
    toolbox: WorkflowToolbox, world: ToolSetInfo, settings: Sequence[WorkflowSetting], cancel: CancelToken
) -> Iterator[runs.Task]:
    generator, made = Generator(toolbox), dict[object, WorkflowTask]()
    for setting in settings:
        cancel.check()
        if setting.task not in made:
            made[setting.task] = generator.task(*setting.task)
        facts = packed(setting)
        heading = TaskHeading(
            id_of(setting), group=setting.task_type.value, digest=digest_of((world.id, facts)), facts=facts
        )
        yield runs.Task(heading, packed(pose(toolbox, made[setting.task], setting, world.turns)))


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
    is_beyond = any(not chances.LOWEST <= each <= chances.HIGHEST for each in grid.reliabilities)
    return [repeats] * bool(played_before) + [limits] * is_beyond
