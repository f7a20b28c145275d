import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.lab.cases import forms, quality
from codeagent_eval.lab.cases.case import CaseFile
from codeagent_eval.lab.cases.loading import case_from, case_paths, load_case
from tests.support.cases import FIX, LOOK, check, document, graders, steps, write_case

EXISTS = check("file_exists", path="a")


def loaded(**fields):
    return case_from({key: it for key, it in document(**fields).items() if it is not None}, "case.json", "name")


def meaning(case):
    return case.id, case.request, case.files, case.solution, case.checks, case.required_calls


SHORT = {"query": "Make a.", "environment": [], "grader": {"checks": [EXISTS], "mine": 1}, "x": [1]}
OLDER = {
    "task": {"desc": "Make a."},
    "environment": [],
    "golden_check": [{"type": "file_exists", "params": {"path": "a"}}],
}


@pytest.mark.parametrize("written", [SHORT, OLDER])
def test_the_short_and_older_forms_mean_the_same_in_the_full_one(written):
    case = case_from(written, "f", "name")
    assert (case.id, case.request, [each.name for each in case.checks]) == ("name", "Make a.", ["file_exists"])
    full = forms.full_form(written, case.id)
    assert meaning(case_from(full, "f", "other")) == meaning(case)
    assert full.keys().isdisjoint({"query", "grader", "golden_check"})
    assert (full.get("x"), full["graders"][0].get("mine")) == (written.get("x"), written.get("grader", {}).get("mine"))


@pytest.mark.parametrize(
    ("written", "level"), [(4, "D4"), ("4", "D4"), ("d5", "D5"), ("Plan-D6", "Plan-D6"), (None, "")]
)
def test_difficulty(written, level):
    assert loaded(task={"desc": "x", "difficulty": written}).difficulty == level


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_variant_of_the_file_is_the_same_case(tmp_path, encoding):
    text = json.dumps(document(), indent=2).replace('"environment"', '"Environment"').replace("keyword", "KeyWord")
    (tmp_path / "other.JSON").write_bytes(f"\n{text}\n\n".replace("\n", "\r\n").encode(encoding))
    assert meaning(load_case(tmp_path / "other.JSON")) == meaning(load_case(write_case(tmp_path)))


def files(*paths):
    return {"environment": [{"path": each, "content": ""} for each in paths]}


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"task": None}, "case.json: “task” is missing"),
        ({"task": {"dsc": "x"}}, "case.json, task: “desc” is missing. Is “dsc” misspelt?"),
        ({"task": {"desc": "x", "difficulty": "hard"}}, "task: “difficulty” is “hard”"),
        ({"environment": None}, "“environment” is missing"),
        ({"environment": "a.txt"}, "“environment” must be a list"),
        ({"environment": [{"path": "a"}]}, "environment[0]: “content” is missing"),
        ({"environment": [{"path": "a", "content": {}}]}, "environment[0]: “content” must be text"),
        (files("a", "b/../../c"), "environment[1]: “path” is “b/../../c”, which leaves the workspace"),
        (files("/etc/x"), "leaves the workspace"),
        (files("C:\\x"), "leaves the workspace"),
        (files("{{SANDBOX}}/../x"), "leaves the workspace"),
        (files("a", "./a"), "environment[1]: “path” is “./a”, which clashes"),
        (files("a", "a/b"), "clashes"),
        (files("a/b", "a"), "clashes"),
        (files("x" * 300), "not a valid file name"),
        (files(*map(str, range(5001))), "“environment” has over 5,000 entries"),
        ({"init_commands": [{"command": "x", "wait_sec": 1e9}]}, "init_commands[0]: “wait_sec” is out of range"),
        ({"reference_solution": [{"input": {}}]}, "reference_solution[0]: “tool” is missing"),
        ({"graders": []}, "“graders” is missing, or has no check"),
        ({"graders": [{"type": "llm"}]}, "graders[0]: “type” is “llm”"),
        ({"graders": [{"type": "state_check", "required": []}]}, "graders[0]: “checks” is missing"),
        ({"graders": graders(EXISTS, check("file_exists"))}, "graders[0].checks[1].params: “path” is missing"),
        ({"graders": graders(check("file_content_contains", path="a", keyword=""))}, "“keyword” is missing or empty"),
        (
            {"graders": graders(check("any_of", checks=[check("bash_process_running")]))},
            "checks[0].params: give “pid_file”",
        ),
        (
            {"graders": graders(required=[{"tool": "Edit", "params": {"a": {"match": "regex"}}}])},
            "params.a: “value” is missing",
        ),
    ],
)
def test_an_error_names_the_field(fields, error):
    with pytest.raises(InputError) as raised:
        loaded(**fields)
    assert error in str(raised.value)


@pytest.mark.parametrize(
    ("text", "error"),
    [("[]", "one JSON object"), ("{", "cut short"), ('{"a":' * 500 + "1" + "}" * 500, "nested"), ('{"a": NaN}', "NaN")],
)
def test_a_file_that_is_no_case(tmp_path, text, error):
    (tmp_path / "case.json").write_text(text)
    with pytest.raises(InputError, match=error):
        load_case(tmp_path / "case.json")


def test_paths_are_made_plain():
    assert loaded(**files("./a//b", "${SANDBOX}/c", "d/")).files == [CaseFile("a/b"), CaseFile("c"), CaseFile("d/")]


def test_slips_that_would_weaken_or_doom_a_check_are_warned_of():
    slips = (
        check("file_exist", path="a"),
        check("glob_result_contains", expected_filez=["a"]),
        check("file_exists", path="../a"),
    )
    assert loaded(graders=graders(*slips)).warnings == [
        "graders[0].checks[0]: There is no check “file_exist”. Did you mean “file_exists”?",
        "graders[0].checks[1].params: glob_result_contains does not use “expected_filez”.",
        "graders[0].checks[2].params: ../a leads outside the workspace, and is refused.",
    ]


def test_a_misspelt_field_is_warned_of():
    assert loaded(init_command=[]).warnings == ["“init_command” is not used. Did you mean “init_commands”?"]


def test_a_folder_stands_for_its_cases(tmp_path):
    (tmp_path / "deep" / "er").mkdir(parents=True)
    (tmp_path / "package.json").write_text("{}")
    wanted = [write_case(tmp_path, "a.json"), write_case(tmp_path / "deep" / "er", task={"desc": "x"})]
    assert case_paths([tmp_path, wanted[0]]) == wanted
    assert load_case(wanted[1]).id == "er"
    assert len(case_paths([Path("starter")])) == 6


def places(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield value, key
        yield from places(each)


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["check", "params", "value", "x"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.integers(0, 999), ANY_JSON)
def test_any_value_anywhere_loads_or_is_refused_clearly(position, value):
    written = json.loads(json.dumps(document()))
    every = list(places(written))
    holder, key = every[position % len(every)]
    holder[key] = value
    try:
        case = case_from(written, "case.json", "name")
    except InputError as error:
        assert str(error).startswith("case.json")  # noqa: PT017
    else:
        quality.analysis(case, quality.review(case))
        assert meaning(case_from(forms.full_form(written, case.id), "", "")) == meaning(case)


def task(**fields):
    return {"task": document()["task"] | fields}


@pytest.mark.parametrize(
    ("fields", "kinds"),
    [
        ({}, []),
        (task(difficulty=4), ["difficulty_mismatch"] * 2),
        (task(difficulty="Plan-D4"), ["difficulty_mismatch"] * 2),
        (task(difficulty=9), ["difficulty_mismatch"]),
        ({"reference_solution": steps(FIX, LOOK)}, ["wrong_last_tool"]),
        (task(desc="Fix it"), ["request_length"]),
        (task(desc="Change the timeout in config/db.yaml"), []),
        (
            task(desc="Change the timeout in config/db.yaml", difficulty=3),
            ["difficulty_mismatch"] * 2 + ["request_reveals"],
        ),
        (task(desc="Use sed -i to change the timeout", difficulty=None), ["request_reveals"]),
        ({"graders": graders(EXISTS)}, ["too_few_checks", "existence_only"]),
        (
            {"graders": graders(EXISTS, check("json_path_equals", path="a", json_path="b", expected=30))},
            ["guessable_answer"],
        ),
        (
            {"graders": graders(EXISTS, check("file_content_contains", path="a", keyword="port: 8080"))},
            ["guessable_answer"],
        ),
        ({"graders": graders(EXISTS, check("file_content_contains", path="a", keyword="ERR-7429"))}, []),
        (
            task(difficulty=5) | {"haiku_evaluation": {"passed": True, "haiku_steps": 2}},
            ["difficulty_mismatch"] * 2 + ["too_easy"],
        ),
    ],
)
def test_the_quality_review(fields, kinds):
    assert [each.kind for each in quality.review(loaded(**fields))] == kinds
