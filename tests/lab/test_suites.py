"""Suites and answers, as people save them."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.lab.evaluators.definitions import CodeTest
from codeagent_eval.lab.evaluators.problem import Problem
from codeagent_eval.lab.suites.answers import load_answers
from codeagent_eval.lab.suites.cells import cell_value
from codeagent_eval.lab.suites.loading import load_suite
from codeagent_eval.lab.suites.suite import Suite

PROBLEMS = [
    {
        "id": "sum",
        "prompt": "Add, café\nstyle.",
        "entryPoint": "add",
        "testCases": [{"input": [1, 2], "expectedOutput": 3}],
    },
    {"id": "up", "prompt": "Shout.", "entryPoint": "up", "testCases": [{"input": "a", "expectedOutput": "A"}]},
]
ROWS = [
    ["ID", "Prompt", "Entry point", "Input", "Expected output"],
    ["sum", "Add, café\nstyle.", "add", "1, 2", "3"],
    ["up", "Shout.", "up", "a", "A"],
]
READ = [
    Problem(
        id="sum", prompt="Add, café\nstyle.", entry_point="add", test_cases=[CodeTest(input=[1, 2], expected_output=3)]
    ),
    Problem(id="up", prompt="Shout.", entry_point="up", test_cases=[CodeTest(input="a", expected_output="A")]),
]
SUITE = Suite(name="s", problems=READ, evaluators=[])
reusing_the_folder = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(rows, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(rows)
    return text.getvalue()


SHAPES = {
    "a suite": json.dumps({"name": "s", "problems": PROBLEMS}, indent=2, ensure_ascii=False),
    "a list": json.dumps(PROBLEMS),
    "lines": "\n".join(map(json.dumps, PROBLEMS)),
    "snake case": json.dumps(PROBLEMS).replace("entryPoint", "entry_point").replace("testCases", "TEST_CASES"),
    "commas": table(ROWS),
    "semicolons": table(ROWS, ";"),
    "tabs": table(ROWS, "\t"),
    "Excel's hint": "sep=;\n" + table(ROWS, ";"),
    "empty rows and columns": table([[*each, ""] for each in (*ROWS, [""] * 5)]),
}
SAVINGS = {
    "plain": str.encode,
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n{text}\n\n\n".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="suite.TXT"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return saved


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_and_saving_gives_the_same_problems(saved, shape, saving):
    suite = load_suite(saved(SAVINGS[saving](SHAPES[shape])))
    assert (suite.problems, [each.name for each in suite.evaluators]) == (READ, ["Tests"])


def test_rows_with_one_id_or_none_are_tests_of_one_problem(saved):
    rows = [*ROWS, ["", "", "", "b", "B"], ["sum", "", "", "[2, 2]", "4"]]
    found = load_suite(saved(table(rows))).problems
    assert [[it.expected_output for it in each.test_cases] for each in found] == [[3, 4], ["A", "B"]]


@pytest.mark.parametrize("cell", ['[1, "é", true]', '1, "é", true', "add(1, 'é', True)", 'a = 1, b = "é", c = true'])
def test_arguments_may_be_written_in_any_usual_way(saved, cell):
    (problem,) = load_suite(saved(table([ROWS[0], ["sum", "Add.", "add", cell, "3"]]))).problems
    assert problem.test_cases[0].input == [1, "é", True]


def test_humanevals_format_is_known_by_its_content(saved):
    line = {"task_id": "H/0", "prompt": "def f():\n", "entry_point": "f", "test": "def check(c): pass"}
    (problem,) = load_suite(saved(json.dumps(line | {"canonical_solution": "    pass"}))).problems
    assert (problem.is_stub, problem.timeout_ms, problem.reference_answer) == (True, 3000, "    pass")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("007", "007"),
        ("TRUE", True),
        ("1.5", 1.5),
        ('"3"', "3"),
        ("['a', None]", ["a", None]),
        ("NaN", "NaN"),
        (" x", " x"),
    ],
)
def test_a_cell_is_a_value_only_where_it_surely_is_one(cell, value):
    assert repr(cell_value(cell)) == repr(value)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty|neither"),
        ("[]", "no problems"),
        (SHAPES["lines"][:-9], "line 2"),
        (json.dumps(PROBLEMS * 2), "has the id “sum” too"),
        (json.dumps([{"prompt": "x", "test_cses": []}]), "test_cases"),
        (json.dumps([{"prompt": "x", "testCases": [{"input": 1}]}]), "expected_output"),
        (json.dumps([{"prompt": "x", "language": "cobol"}]), "cobol"),
        (json.dumps({"task_id": "sum", "completion": "x"}), "these are answers"),
        ('{"prompt": "a", "prompt": "b"}', "twice|more than once"),
        ("prompt,function,input 1,input 2,expected\nAdd.,add,1,2,3", "one “input” column"),
        (table([[row[0], *row[2:]] for row in ROWS]), "“prompt” is missing"),
        (table([ROWS[0], ["a", "x", "f", "1", "1,5"]]), "one number or several"),
        (table([ROWS[0], ["a", "x", "f", "1", "1.23E+15"]]), "as a spreadsheet rounds it"),
        ("[" * 100_000, "nest"),
        (gzip.compress(b" " * 65 * 2**20, 1), "64 MB"),
        (gzip.compress(SHAPES["lines"].encode())[:-20], "gzip|cut|damaged"),
        (b"PK\x03\x04\x14\x00\x06\x00" + bytes(99), "CSV|text"),
        ('{"prompt": "x"}\n' * 10_001, "over 10,000 problems"),
    ],
    ids=lambda each: each if isinstance(each, str) and len(each) < 30 else "",
)
def test_a_bad_suite_is_refused_with_its_cause(saved, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        load_suite(saved(content))
    assert "suite.TXT" in str(refusal.value)


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize(
    "text",
    [
        '{"task_id": "sum", "completion": "  a"}\n{"task_id": "SUM", "completion": ""}\n'
        '{"task_id": "up", "completion": "[b"}',
        '{"sum": ["  a", ""], "up": "[b"}',
        table([["Task ID", "Completion"], ["sum", "  a"], ["sum", ""], ["up", "[b"]]),
    ],
    ids=["lines", "by id", "table"],
)
def test_answers_keep_their_indentation_and_their_repeats(saved, text, saving):
    assert load_answers(saved(SAVINGS[saving](text)), SUITE) == {"": {"sum": ["  a", ""], "up": ["[b"]}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"task_id": "summ", "completion": ""}', "Did you mean “sum”"),
        ('{"task_id": "sum"}', "“completion” is missing"),
        (SHAPES["a suite"], "these are problems"),
    ],
)
def test_bad_answers_are_refused_with_their_cause(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        load_answers(saved(text), SUITE)


@reusing_the_folder
@given(st.sampled_from(list(SHAPES.values())), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_a_crash(saved, text, data):
    start = data.draw(st.integers(0, len(text)))
    put_in = data.draw(st.text('[]{}",;:\n\\0a\0', max_size=4))
    try:
        suite = load_suite(saved(text[:start] + put_in + text[start + data.draw(st.integers(0, 12)) :]))
    except InputError as error:
        assert "suite.TXT" in str(error)  # noqa: PT017
    else:
        assert all(each.id and each.prompt.strip() for each in suite.problems)


@reusing_the_folder
@given(st.text(st.characters(codec="utf-8", exclude_characters="\r\0\ufeff"), max_size=40))
def test_any_completion_survives_a_table(saved, completion):
    path = saved(table([["task_id", "completion"], ["sum", completion]]))
    assert load_answers(path, SUITE) == {"": {"sum": [completion]}}
