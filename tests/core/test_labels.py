"""Labels that differ only by case, spacing or Unicode form are one label, wherever they are grouped."""

import json
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.core.text.labels import label_key
from codeagent_eval.core.text.projects import is_in
from codeagent_eval.lab.suites.answers import load_answers
from codeagent_eval.lab.suites.loading import load_suite
from codeagent_eval.lab.workflow.loading import load_tools
from codeagent_eval.library.views.labelled import read_labels

SPELLINGS = ["Café au lait", "CAFÉ AU LAIT", "cafe\u0301 au lait", "Café\u00a0au  lait", "\uff23afé au lait\u200b"]


def written(path, text):
    path.write_text(text if isinstance(text, str) else json.dumps(text), encoding="utf-8")
    return path


@settings(derandomize=True)
@given(st.text(), st.sampled_from(["NFC", "NFD", "NFKC", "NFKD"]))
def test_the_key_does_not_depend_on_the_form(text, form):
    assert label_key(unicodedata.normalize(form, text)) == label_key(text)


def test_an_accent_is_part_of_a_label():
    assert label_key("café") != label_key("cafe")


def test_dimensions_and_models_keep_their_first_spelling(tmp_path):
    problems = [{"id": f"é{n}", "prompt": "Add.", "dimension": each} for n, each in enumerate(SPELLINGS)]
    suite = load_suite(written(tmp_path / "suite.json", problems))
    assert {each.dimension for each in suite.problems} == {SPELLINGS[0]}
    answers = [{"task_id": "E\u03010", "completion": "x", "model": each} for each in SPELLINGS]
    assert load_answers(written(tmp_path / "answers.json", answers), suite) == {SPELLINGS[0]: {"é0": ["x"] * 5}}


def test_rows_of_one_problem_stay_together(tmp_path):
    rows = "".join(f"{each},Add.,add,{each},1,2\n" for each in SPELLINGS)
    suite = load_suite(written(tmp_path / "suite.csv", f"id,prompt,entry point,dimension,input,expected\n{rows}"))
    assert [len(each.test_cases) for each in suite.problems] == [5]


def test_sources_and_tasks_of_labelled_sessions(tmp_path):
    rows = "".join(f"{n}.jsonl,1,{each},{each}\n" for n, each in enumerate(SPELLINGS))
    labels = read_labels(written(tmp_path / "labels.csv", f"file,resolved,source,task\n{rows}"))
    assert {(each.truth.source, each.truth.task) for each in labels} == {(SPELLINGS[0], SPELLINGS[0])}


def test_categories_of_tools(tmp_path):
    tools = [{"name": f"tool_{n}", "description": "Reads.", "category": each} for n, each in enumerate(SPELLINGS)]
    toolbox, _ = load_tools(written(tmp_path / "tools.json", {"tools": tools}))
    assert {each.category for each in toolbox.tools.values()} == {SPELLINGS[0]}


def test_projects():
    assert all(is_in(f"/home/me/{each}", SPELLINGS[0]) for each in SPELLINGS)
