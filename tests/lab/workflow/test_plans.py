"""Tasks, flaws and prompts."""

from itertools import product

import pytest

from codeagent_eval.lab.workflow import prompts
from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.lab.workflow.tasks import MAX_HELPERS, TaskGenerator
from codeagent_eval.lab.workflow.terms import Difficulty, Flaw, FlawSeverity, PromptType, TaskType
from tests.support.workflow import bundled, problem, tool, write_tools

SIZES = dict(zip(TaskType, ({2, 3}, {3, 4}, {3, 4, 5}, {3, 4}, {4, 5, 6}), strict=True))
PATH = [{"name": "path", "type": "string", "required": True}]


def test_tasks_have_their_types_sizes_respect_dependencies_and_use_every_tool():
    toolbox, used = bundled(), set()
    for kind in TaskType:
        tasks = [TaskGenerator(toolbox).task(3, kind, n) for n in range(80)]
        assert {len(set(each.required)) for each in tasks} == SIZES[kind]
        for task in tasks:
            used |= set(task.required)
            assert all(toolbox.ancestors[it].isdisjoint(task.required[n:]) for n, it in enumerate(task.required))
            assert not any(toolbox.validation_error(*each) for each in task.arguments.items())
            assert all(task.inputs[key] == it for given in task.arguments.values() for key, it in given.items())
    assert used == set(toolbox.tools)


def test_a_seed_gives_the_same_task_on_any_machine():
    assert problem(task_type=TaskType.API_INTEGRATION).task.required == [
        "network_fetcher",
        "data_processing_parser",
        "network_validator",
        "integration_queue",
    ]
    assert len({tuple(problem(seed=n).task.required) for n in range(10)}) > 5


def test_difficulty_changes_the_wording_alone():
    posed = [problem(difficulty=each) for each in Difficulty]
    assert all((each.task, each.plan) == (posed[0].task, posed[0].plan) for each in posed)
    assert len({tuple(prompts.goals(bundled(), each)) for each in posed}) == len(Difficulty)


def test_only_a_plan_names_the_tools():
    texts = {each: prompts.request(bundled(), problem(prompt=each)) for each in list(PromptType)[:3]}
    assert [problem().task.required[0] in each for each in texts.values()] == [False, False, True]
    assert ["explain" in each for each in texts.values()] == [False, True, False]
    assert not any(name in prompts.system(bundled(), 10) for name in bundled().tools)


@pytest.mark.parametrize("difficulty", list(Difficulty))
def test_search_finds_a_tool_by_how_a_task_asks_for_it(difficulty):
    toolbox = bundled()
    found = sum(name in toolbox.index.search(it.goals[difficulty])[:5] for name, it in toolbox.tools.items())
    assert found == 30 if difficulty in (Difficulty.VERY_EASY, Difficulty.EASY) else 5 < found < 30


def test_search_reads_chinese_and_camel_case(tmp_path):
    tools = [tool("readFile"), tool("a", description="发送电子邮件给用户"), tool("b", description="压缩文件夹")]
    index = load_tools(write_tools(tmp_path, tools))[0].index
    assert [index.search(each)[:1] for each in ("reading files", "邮件", "压缩", "zzz")] == [
        ["readFile"],
        ["a"],
        ["b"],
        [],
    ]


@pytest.mark.parametrize("size", [None, 2, 3, 12])
def test_every_flaw_changes_the_prompt_and_gives_no_warning(size, tmp_path):
    toolbox = load_tools(write_tools(tmp_path, [tool(f"t{n}") for n in range(size)]))[0] if size else bundled()
    for kind, index in product(TaskType, range(6)):
        sound = prompts.request(toolbox, problem(toolbox, task_type=kind, index=index))
        for flaw, severity in product(Flaw, FlawSeverity):
            text = prompts.request(toolbox, problem(toolbox, task_type=kind, index=index, flaw=flaw, severity=severity))
            assert text != sound, (kind, index, flaw, severity)
            assert text.partition("A plan")[0] == sound.partition("A plan")[0]
            assert "flaw" not in text.lower()


@pytest.fixture
def six(tmp_path):
    """Gives the plans at each severity for the steps s0 to s5, of which s2 and s4 depend on the one before."""
    steps = [tool(f"s{n}", parameters=PATH, dependencies=[f"s{n - 1}"] * (n in (2, 4))) for n in range(6)]
    spare = [tool(f"x{n}") for n in range(8)]
    toolbox = load_tools(write_tools(tmp_path, steps + spare, [f"s{n}" for n in range(6)]))[0]
    kind = TaskType.MULTI_STAGE
    index = next(n for n in range(99) if len(TaskGenerator(toolbox).task(0, kind, n).required) == 6)
    return lambda flaw: [
        problem(toolbox, task_type=kind, index=index, flaw=flaw, severity=it).plan for it in FlawSeverity
    ]


def test_how_much_each_flaw_damages(six):
    def flawed(flaw):
        return [sum(step.is_flawed for step in plan) for plan in six(flaw)]

    def names(flaw):
        return ["".join(it.tool[1] if it.tool[0] == "s" else "x" for it in plan) for plan in six(flaw)]

    assert names(Flaw.SEQUENCE_DISORDER) == ["401235", "240135", "240135"]
    assert [each.count("x") for each in names(Flaw.TOOL_MISUSE)] == flawed(Flaw.PARAMETER_ERROR) == [1, 2, 4]
    assert [(len(each), each[0], each[-1]) for each in names(Flaw.MISSING_STEP)] == [(n, "0", "5") for n in (5, 4, 2)]
    assert flawed(Flaw.REDUNDANT_OPERATIONS) in ([1, 2, 6], [1, 3, 6])
    assert names(Flaw.REDUNDANT_OPERATIONS)[2] == "001122334455"
    assert [sum("Its result" in it.note for it in plan) for plan in six(Flaw.LOGICAL_INCONSISTENCY)] == [1, 2, 3]
    assert names(Flaw.SEMANTIC_DRIFT) == ["0123xx", "012xxx", "01xxxx"]


def test_a_wrong_value_is_always_refused_and_a_misused_tool_does_something_else():
    toolbox = bundled()
    for kind, index in product(TaskType, range(10)):
        given = {"task_type": kind, "index": index, "severity": FlawSeverity.SEVERE}
        posed = problem(flaw=Flaw.PARAMETER_ERROR, **given)
        refused = [
            bool(toolbox.validation_error(it.tool, it.arguments, posed.task.arguments[it.tool])) for it in posed.plan
        ]
        assert refused == [each.is_flawed for each in posed.plan]
        for step, right in zip(problem(flaw=Flaw.TOOL_MISUSE, **given).plan, posed.optimal, strict=True):
            assert (toolbox.tools[step.tool].operation != toolbox.tools[right].operation) == step.is_flawed


def test_a_long_chain_of_dependencies_still_gives_tasks_that_can_be_solved(tmp_path):
    tools = [tool(f"t{n:03}", dependencies=[f"t{n - 1:03}"] * bool(n)) for n in range(200)]
    toolbox, warnings = load_tools(write_tools(tmp_path, tools))
    assert (len(warnings), warnings[0]) == (193, "t007 is in no task, since it depends on over 6 tools.")
    for kind in TaskType:
        posed = problem(toolbox, task_type=kind)
        assert (len(posed.task.helpers) <= MAX_HELPERS, posed.best_chance > 0) == (True, True)


@pytest.mark.parametrize("severity", list(FlawSeverity))
def test_disorder_always_breaks_the_order_that_the_task_needs(severity):
    for kind, index in product(TaskType, range(40)):
        posed = problem(task_type=kind, index=index, flaw=Flaw.SEQUENCE_DISORDER, severity=severity)
        assert [each.tool for each in posed.plan if not each.is_helper] != posed.task.required
        assert sorted(each.tool for each in posed.plan) == sorted(posed.optimal)
