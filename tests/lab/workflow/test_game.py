"""Reading replies, the rules of a test, and its scores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from codeagent_eval.lab.workflow import moves, scoring
from codeagent_eval.lab.workflow.diagnosis import diagnose
from codeagent_eval.lab.workflow.game import Ending, FailureCause, Game, GameCall, GameHistory
from codeagent_eval.lab.workflow.tasks import WorkflowTask
from codeagent_eval.lab.workflow.terms import SuccessLevel, TaskType, WorkflowErrorClass
from tests.support.workflow import DONE, bundled, call, problem

PROBLEM = problem(task_type=TaskType.API_INTEGRATION)
STEPS = [call(moves.written_call(each.tool, each.arguments)) for each in PROBLEM.plan]
SEARCH = "<tool_search>parse text</tool_search>"


def played(replies, posed=PROBLEM, turns=10):
    game = Game(bundled(), posed, turns)
    answers = [game.answer(each) for each in replies if not game.history.ending]
    return game.history, answers


@pytest.mark.parametrize(
    "reply",
    [
        '<tool_call>a_b {"x": 1}</tool_call>',
        'I will use <tool_call> now.\n<TOOL_CALL>\n a_b\n{"x": 1}\n</TOOL_CALL> and wait.',
        '<tool_call>a_b({"x": 1})</tool_call>',
        '<tool_call>`a_b`: {"x": 1}</tool_call>',
        '<tool_call>{"name": "a_b", "arguments": {"x": 1}}</tool_call>',
        '<tool_call>```json\n{"name": "a_b", "parameters": "{\\"x\\": 1}"}\n```</tool_call>',
    ],
)
def test_a_call_in_the_forms_that_models_write(reply):
    assert moves.read(reply).call == ("a_b", {"x": 1})


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("", "no tag"),
        ("Once the task is complete I will say so.", "no tag"),
        ("The task is not complete.", "no tag"),
        ("First I search. At the end I will reply TASK_COMPLETED.", "no tag"),
        ("Task completed? No.", "no tag"),
        ("<tool_call>a {}", "not closed"),
        ("<tool_search> </tool_search>", "empty"),
        ("<tool_call></tool_call>", "names no tool"),
        ("<tool_call>a(x=1)</tool_call>", "not one JSON object"),
        ('<tool_call>a {"x": NaN}</tool_call>', "not one JSON object"),
        ('<tool_call>a {"x": "\\ud800"}</tool_call>', "not one JSON object"),
        ("<tool_call>a " + '{"x":' * 5000 + "</tool_call>", "not one JSON object"),
        ('<tool_call>{"name": "tool_search"}</tool_call>', "is a tag"),
    ],
    ids=range(13),
)
def test_a_malformed_reply_is_told_why(reply, fault):
    assert fault in moves.read(reply).fault


@pytest.mark.parametrize(
    "reply", [DONE, "**task_completed**", "All good. The task is now complete!", "Workflow finished"]
)
def test_completion_in_several_words(reply):
    assert moves.read(reply) == ([], None, True, False, "")


@given(st.dictionaries(st.text(max_size=5), st.text() | st.just("</tool_call> TASK_COMPLETED") | st.integers()))
def test_any_parameters_come_back_as_they_were_written(arguments):
    assert moves.read(call(moves.written_call("a", arguments))) == ([], ("a", arguments), False, False, "")


def test_going_on_takes_an_announcement_back_and_a_mention_ends_work_that_is_done():
    assert [played(each)[0].has_announced for each in ([DONE], [DONE, SEARCH])] == [True, False]
    sure = problem(task_type=TaskType.API_INTEGRATION, reliability=1)
    assert played([*STEPS, f"So I can say {DONE}"], sure)[0].ending is Ending.COMPLETED


def test_lookups_come_first_and_one_call_runs_in_a_turn():
    history, (first, second) = played([f"{STEPS[0]}{SEARCH}<tool_info>POSTER</tool_info>", STEPS[0] + STEPS[1]])
    assert (history.turns, [each.tool for each in history.calls]) == (2, ["network_fetcher"])
    assert first.lookups[0][2].startswith("- data_processing_parser: Parses raw text")
    assert all(each in first.text for each in ("Depends on: data_processing_transformer", "TIMEOUT", "Turns left: 9"))
    assert all("not acted on" in each.text for each in (first, second))


def test_parameters_are_checked_against_the_schema_and_the_task():
    replies = ["fetcher", 'Network_Fetcher {"source": 1}', 'fetcher {"source": "elsewhere"}', "validator {}"]
    calls = played(map(call, replies))[0].calls
    assert [each.output.partition(" Closest")[0] for each in calls] == [
        "INVALID_INPUT: 'source' is a required property",
        "INVALID_INPUT: source: 1 is not of type 'string'",
        "INVALID_INPUT: source: this is not the value in the task's inputs",
        "No one tool is called validator.",
    ]


def test_a_tools_luck_does_not_depend_on_what_else_was_done():
    outputs = set()
    for seed in range(40):
        posed = problem(task_type=TaskType.API_INTEGRATION, seed=seed, reliability=0.5)
        first = call(moves.written_call(posed.plan[0].tool, posed.plan[0].arguments))
        direct, roundabout = (
            played([*before, first], posed)[0].calls[-1] for before in ([], [SEARCH, call("cache"), call("fetcher")])
        )
        assert direct.output == roundabout.output
        outputs.add(direct.error)
    assert outputs == {None, "INVALID_INPUT", "OPERATION_FAILED", "TIMEOUT", "NETWORK_ERROR", "INVALID_RESPONSE"}


def test_a_dependency_that_is_unmet_or_has_lapsed_lowers_the_chance():
    posed = problem(task_type=TaskType.API_INTEGRATION, reliability=1)
    calls = played([call("aggregator"), STEPS[1]], posed)[0].calls
    assert [(each.chance, each.unmet) for each in calls] == [(0.5, ["data_processing_parser"]), (0.95, [])]
    calls = played([STEPS[1], call("parser"), call("aggregator")], posed)[0].calls
    assert (calls[0].has_worked, calls[-1].chance) == (True, 0.7)


@pytest.mark.parametrize(
    ("replies", "ending", "turns"),
    [
        ([SEARCH] * 60, Ending.TURNS, 50),
        ([call("nothing")] * 9, Ending.FAILURES, 5),
        ([call("cache")] * 9, Ending.REPEATS, 5),
        ([call("cache"), call("logger")] * 20, Ending.REPEATS, None),
        (["Hm."] * 60, Ending.FORMAT, 0),
        ([DONE] * 3, None, 3),
    ],
)
def test_what_ends_a_test(replies, ending, turns):
    history = played(replies, problem(reliability=1), 50)[0]
    assert history.ending is ending
    assert len(history.successes) == 16 if turns is None else history.turns == turns


REPLIES = st.lists(st.sampled_from([*STEPS, *STEPS, SEARCH, DONE, call("compressor"), call("poster")]), max_size=14)


@given(REPLIES, st.lists(st.tuples(st.integers(0, 14), st.sampled_from(["Hm.", call("a b")])), max_size=9))
def test_format_help_never_changes_the_outcome(replies, slips):
    sloppy = list(replies)
    for place, slip in slips:
        sloppy.insert(place, slip)
    assert structs.replace(played(sloppy)[0], helps=0) == played(replies)[0]


@given(REPLIES, st.text())
def test_any_play_has_scores_in_range_and_a_class_unless_it_is_a_full_success(replies, noise):
    history = played([*replies, call(noise), noise, *[SEARCH] * 10])[0]
    level = scoring.level_of(bundled(), PROBLEM, history)
    scores = scoring.scores_of(bundled(), PROBLEM, history, level)
    assert all(0 <= each <= 1 for each in structs.astuple(scores))
    assert scores.final >= 0.75 if level is SuccessLevel.FULL else diagnose(PROBLEM.task, history)[1]


TOOLS = {"r": "file_operations_reader", "p": "data_processing_parser", "t": "data_processing_transformer"}
TOOLS |= {"f": "data_processing_filter", "c": "utility_cache"}
TASK = WorkflowTask(
    required=[TOOLS[each] for each in "rtf"],
    helpers=[TOOLS["p"]],
    arguments={TOOLS[it]: {} for it in "rtfp"},
    variant=0,
)
PIPELINE = structs.replace(problem(task_type=TaskType.DATA_PIPELINE), task=TASK, optimal=[TOOLS[it] for it in "rptf"])


def history_of(story, ending=Ending.TURNS):
    """A letter is a success, and one in capitals bad luck. With `?` it was refused, and `.` announces completion."""
    calls = []
    for word in story.replace(".", "").split():
        cause = FailureCause.PARAMETERS if "?" in word else FailureCause.LUCK if word.isupper() else None
        has_parsed = any(each.tool == TOOLS["p"] and each.has_worked for each in calls)
        unmet = [TOOLS["p"]] if word.lower() == "t" and not has_parsed else []
        calls.append(GameCall(turn=1, tool=TOOLS[word[0].lower()], arguments={}, output="", cause=cause, unmet=unmet))
    return GameHistory(calls=calls, turns=9, helps=1, has_announced="." in story, ending=ending)


@pytest.mark.parametrize(
    ("story", "level", "workflow", "quality", "phase2"),
    [
        ("r p t f", SuccessLevel.FULL, 0.92, 0.884, 0.942),
        ("R r p t f", SuccessLevel.FULL, 0.88, 0.826, 0.913),
        ("r f t", SuccessLevel.PARTIAL, 0.65, 0.83, 0.915),
        ("r t", SuccessLevel.PARTIAL, 0.55, 0.81, 0.655),
        ("r r r", SuccessLevel.FAILURE, 0.375, 0.444, 0.3953),
        ("r", SuccessLevel.FAILURE, 0.375, 0.62, 0.41),
        ("R R", SuccessLevel.FAILURE, 0, 0, 0),
    ],
)
def test_scores_worked_out_from_the_formulas(story, level, workflow, quality, phase2):
    assert scoring.level_of(bundled(), PIPELINE, history_of(story)) is level
    scores = scoring.scores_of(bundled(), PIPELINE, history_of(story), level)
    assert structs.astuple(scores) == (workflow, phase2, quality, phase2)


@pytest.mark.parametrize(
    ("story", "level"), [("f .", SuccessLevel.PARTIAL), ("f", SuccessLevel.FAILURE), ("c .", SuccessLevel.FAILURE)]
)
def test_a_partial_success_takes_two_signs(story, level):
    assert scoring.level_of(bundled(), PIPELINE, history_of(story)) is level


@pytest.mark.parametrize(
    ("story", "ending", "expected"),
    [
        ("", Ending.FORMAT, WorkflowErrorClass.FORMAT),
        ("", Ending.TURNS, WorkflowErrorClass.MAX_TURNS),
        (".", Ending.TURNS, WorkflowErrorClass.FORMAT),
        ("r p T T", Ending.TURNS, WorkflowErrorClass.MAX_TURNS),
        ("r p", Ending.CONTEXT, WorkflowErrorClass.MAX_TURNS),
        ("r p T T T T T", Ending.FAILURES, WorkflowErrorClass.TIMEOUT),
        ("r p T f .", Ending.TURNS, WorkflowErrorClass.TIMEOUT),
        ("r P P P P P", Ending.FAILURES, WorkflowErrorClass.TIMEOUT),
        ("r T T", Ending.TURNS, WorkflowErrorClass.DEPENDENCY),
        ("T T T T T", Ending.FAILURES, WorkflowErrorClass.DEPENDENCY),
        ("r p t? t?", Ending.TURNS, WorkflowErrorClass.PARAMETERS),
        ("r p? p?", Ending.TURNS, WorkflowErrorClass.PARAMETERS),
        ("r? r p t F", Ending.TURNS, WorkflowErrorClass.MAX_TURNS),
        ("r c f .", Ending.GAVE_UP, WorkflowErrorClass.SELECTION),
        ("r f .", Ending.GAVE_UP, WorkflowErrorClass.SEQUENCE),
        ("r f p t", Ending.COMPLETED, WorkflowErrorClass.SEQUENCE),
        ("r F F F F F", Ending.FAILURES, WorkflowErrorClass.SEQUENCE),
    ],
)
def test_the_error_class_follows_from_the_facts(story, ending, expected):
    assert diagnose(TASK, history_of(story, ending))[0] is expected
