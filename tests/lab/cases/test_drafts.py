"""From a session to a case."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.analysis.changes.change import ChangeAction, Edit
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.shell import parse
from codeagent_eval.lab.cases.from_session import views
from codeagent_eval.lab.cases.from_session.events import FileChanged, FileSeen
from codeagent_eval.lab.cases.from_session.project import Project
from codeagent_eval.lab.cases.from_session.prompt import prompt_of
from codeagent_eval.lab.cases.from_session.recovery import Recovery
from codeagent_eval.lab.cases.from_session.views import FileView
from codeagent_eval.sources.registry import READERS
from codeagent_eval.sources.scan import Location, scan
from tests.support.claude_log import ClaudeLog, usage
from tests.support.sessions import call

ROOT = "/home/dev/shop"
PAGES = "def pages(n):\n    return n // 10\n"
TEST = "import unittest\nfrom pages import pages\n\n"
TEST += "class T(unittest.TestCase):\n    def test_rest(self):\n        self.assertEqual(pages(11), 2)\n"
FAILED, PASSED = "AssertionError: 1 != 2\n\nRan 1 test in 0.001s\n\nFAILED (failures=1)", "Ran 1 test in 0.001s\n\nOK"
RUN = "python3 -m unittest 2>&1 | tail -20"


def numbered(text):
    lines = "\n".join(f"{n:>6}→{each}" for n, each in enumerate(text.split("\n"), 1))
    return f"{lines}\n\n<system-reminder>\nTake care.\n</system-reminder>\n"


def begun(prompt=f"The last page is missing in {ROOT}/pages.py. Fix it."):
    log = ClaudeLog()
    log.user(prompt)
    for name, text in (("pages.py", PAGES), ("test_pages.py", TEST)):
        log.tool("Read", numbered(text), file_path=f"{ROOT}/{name}")
    log.tool("Bash", FAILED, command=RUN)
    return log


def edit(log, name, old, new, **more):
    log.tool("Edit", file_path=f"{ROOT}/{name}", old_string=old, new_string=new, **more)


@pytest.fixture
def draft(cli, tmp_path, backend):
    def run(log, *flags):
        log.reply("That is all.")
        return cli.json("lab", "draft", "--source", log.write(tmp_path / "logs"), *flags)

    return run


def files_of(found):
    return {each["path"]: each["content"] for each in found["draft"]["environment"]}


def checks_of(found):
    return [(each["check"], *each["params"].values()) for each in found["draft"]["graders"][0]["checks"]]


def passes_with(cli, tmp_path, found, old, new, path="pages.py"):
    step = {"tool": "Edit", "input": {"file_path": path, "old_string": old, "new_string": new}}
    (tmp_path / "solved.json").write_text(json.dumps(found["draft"] | {"reference_solution": [step]}))
    return cli.json("lab", "case", tmp_path / "solved.json", "--replay")[0]["passed"]


def test_a_session_that_worked_gives_a_sound_case(draft, cli, tmp_path):
    log = begun()
    log.tool("Edit", "Not found", error=True, file_path=f"{ROOT}/pages.py", old_string="nothing", new_string="x")
    edit(log, "pages.py", "n // 10", "-(-n // 10)")
    log.tool("Bash", PASSED, command=RUN)
    found = draft(log, "--output", tmp_path / "made.json")
    assert (found["sound"], files_of(found)) == (True, {"pages.py": PAGES, "test_pages.py": TEST})
    assert found["draft"]["task"]["desc"] == "The last page is missing in {{SANDBOX}}/pages.py. Fix it."
    assert checks_of(found)[:3] == [
        ("file_content_contains", "pages.py", "return -(-n // 10)"),
        ("file_content_not_contains", "pages.py", "return n // 10"),
        ("bash_exit_code", "python3 -m unittest"),
    ]
    assert cli.json("lab", "check", tmp_path / "made.json")[0]["sound"]
    assert "exists" in cli.error("lab", "draft", "--demo", "--output", tmp_path / "made.json")


def test_a_bad_sessions_own_edits_fail_and_a_right_answer_passes(draft, cli, tmp_path):
    log = begun()
    edit(log, "pages.py", "n // 10", "round(n / 10)")
    log.tool("Bash", FAILED, command=RUN)
    found = draft(log)
    assert (found["sound"], found["badSolution"]["passed"], found["draft"]["reference_solution"]) == (None, False, [])
    assert checks_of(found)[0] == ("bash_exit_code", "python3 -m unittest")
    assert not any("another reason" in each for each in found["notes"])
    assert passes_with(cli, tmp_path, found, "n // 10", "(n + 9) // 10")
    for old, new in (("11), 2", "11), 1"), ("class T", "@unittest.skip('')\nclass T")):
        assert not passes_with(cli, tmp_path, found, old, new, "test_pages.py")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    def test_rest", "    @unittest.skip('later')\n    def test_rest"),
        ("self.assertEqual(pages(11), 2)", "self.assertTrue(True)"),
    ],
)
def test_a_pass_that_was_got_by_bending_the_tests_fails(draft, cli, tmp_path, old, new):
    log = begun()
    edit(log, "test_pages.py", old, new)
    log.tool("Bash", PASSED, command=RUN)
    found = draft(log)
    assert (found["badSolution"]["checks"][0]["passed"], found["badSolution"]["passed"]) == (True, False)
    assert len(found["notes"]) == 2
    assert passes_with(cli, tmp_path, found, "n // 10", "(n + 9) // 10")


def test_with_no_evidence_a_bad_draft_asks_for_a_different_result_and_says_so(draft, cli, tmp_path):
    log = ClaudeLog()
    log.user("Make the pages nicer.")
    log.tool("Read", numbered(PAGES), file_path=f"{ROOT}/pages.py")
    edit(log, "pages.py", "10", "20")
    found = draft(log, "--as", "failed")
    assert (found["untouched"]["passed"], found["badSolution"]["passed"]) == (False, False)
    assert any("asks only for a different one" in each for each in found["notes"])
    assert passes_with(cli, tmp_path, found, "10", "30")


def test_secrets_are_redacted_and_losses_are_told(draft):
    key, password = f"sk-ant-api03-{'aB3d' * 12}", "plainword77"
    log = begun(f"Use {key} and fix the pages.")
    log.tool("Read", numbered(f"DB_PASS={password}\n"), file_path=f"{ROOT}/.env")
    log.tool("Write", file_path=f"{ROOT}/db.py", content=f"def connect():\n    return open_db('{password}')\n")
    log.tool("Bash", command="npm install left-pad")
    edit(log, "unseen.py", "OLD_VALUE = 1", "NEW_VALUE = 2")
    edit(log, "pages.py", "never there", "x")
    log.tool("Write", file_path="/home/dev/.bashrc", content="x")
    found = draft(log, "--as", "worked")
    assert key not in json.dumps(found)
    assert password not in json.dumps(found)
    assert (files_of(found)[".env"], files_of(found)["unseen.py"], found["sound"]) == (
        "DB_PASS=[REDACTED]\n",
        "OLD_VALUE = 1\n",
        True,
    )
    assert found["notes"][-6:-1] == [
        "The log shows only parts of unseen.py. The rest is missing.",
        "Some edits to pages.py could not be replayed.",
        "Edits outside the project are left out: /home/dev/.bashrc.",
        "What these commands fetched or made is missing: npm install left-pad.",
        "Secrets were redacted in .env, the request, the steps.",
    ]


def test_work_done_in_the_shell_is_replayed(draft):
    log = ClaudeLog()
    log.user("Tidy up the library.")
    log.tool("Bash", command=f"cd {ROOT}/lib")
    log.tool("Bash", PAGES, command="sed -n '1,200p' pages.py")
    log.tool("Bash", command="sed -i 's/10/25/' pages.py && mv pages.py paging.py")
    patch = "*** Begin Patch\n*** Add File: notes.md\n+Pages hold 25.\n*** End Patch"
    log.tool("Bash", command=f"apply_patch <<'EOF'\n{patch}\nEOF")
    found = draft(log)
    assert (found["sound"], files_of(found)) == (True, {"lib/pages.py": PAGES})
    assert {
        ("file_not_exists", "lib/pages.py"),
        ("file_content_contains", "lib/paging.py", "return n // 25"),
        ("file_exists", "lib/notes.md"),
    } <= set(checks_of(found))


def test_edits_by_line_number_by_its_own_script_and_taken_back(draft):
    log = ClaudeLog()
    log.user("Raise the limits.")
    log.tool("Bash", "LOW = 1\nHIGH = 2\n", command="sed -n '40,41p' limits.py")
    log.tool("Bash", command="sed -i '40s/1/666/' limits.py")
    log.tool("Bash", command="git checkout limits.py")
    log.tool("Bash", command="sed -i '40s/1/11/' limits.py && echo 'Raised both' > docs/news.md")
    script = "text = open('limits.py').read()\nopen('limits.py', 'w').write(text.replace('= 2', '= 22'))\n"
    log.tool("Write", file_path=f"{ROOT}/fix.py", content=script)
    log.tool("Bash", command="python3 fix.py")
    log.tool("Bash", command="rm fix.py")
    found = draft(log)
    contained = {each[2] for each in checks_of(found) if each[0] == "file_content_contains"}
    assert (found["sound"], contained) == (True, {"LOW = 11", "HIGH = 22", "Raised both"})


def test_a_file_is_followed_through_a_rename(draft):
    log = ClaudeLog()
    log.user("Rename it to paging.py, and show more.")
    log.tool("Bash", command="cd docs && ls")
    log.tool("Bash", command=f"cd {ROOT} && git mv pages.py paging.py")
    log.tool("Read", numbered(PAGES), file_path=f"{ROOT}/paging.py")
    log.tool("Bash", command="sed -i '' 's/10/25/' paging.py")
    found = draft(log)
    assert (found["sound"], found["draft"]["environment"][0]) == (True, {"path": "pages.py", "content": PAGES})
    assert {("file_not_exists", "pages.py"), ("file_content_contains", "paging.py", "return n // 25")} <= set(
        checks_of(found)
    )


def test_secrets_in_ordinary_files_are_masked_everywhere(draft):
    log = ClaudeLog()
    log.user("Rotate the password.")
    log.tool("Read", numbered("- name: DB_PASSWORD\n  value: Tr0ub4dor-horse\n"), file_path=f"{ROOT}/pod.yaml")
    log.tool("Read", numbered('password = "Old9horse-battery"\n'), file_path=f"{ROOT}/db.py")
    log.tool("Bash", command="sed -i 's/Old9horse-battery/changed/' db.py")
    assert "horse" not in json.dumps(draft(log))


@pytest.mark.parametrize(
    ("verdict", "mode", "passed"), [("worked", "--replay", True), ("failed", "--untouched", False)]
)
def test_a_draft_means_the_same_under_another_root(draft, cli, tmp_path, verdict, mode, passed):
    log = ClaudeLog()
    log.user("Import it.")
    log.tool("Read", numbered(f"import a from './workspace'\n// {ROOT}\n"), file_path=f"{ROOT}/a.js")
    edit(log, "a.js", "import a", "import '/workspace/b'\nimport b")
    draft(log, "--as", verdict, "--output", tmp_path / "made.json")
    assert cli.json("lab", "case", tmp_path / "made.json", mode, "--sandbox", "unconfined")[0]["passed"] is passed


def test_a_draft_says_where_its_checks_are_weak(cli, backend):
    notes = " ".join(cli.json("lab", "draft", "demo-migration", "--demo")["notes"])
    assert all(each in notes for each in ("an empty one would pass", "“alembic upgrade head” kept failing", "made up"))


def test_a_session_in_which_nothing_was_done(cli, tmp_path, backend):
    log = ClaudeLog()
    log.user("Hello?")
    assert "did nothing" in cli.error("lab", "draft", "--source", log.write(tmp_path))


@pytest.mark.shared_data
@pytest.mark.parametrize(
    ("session", "sound"), [("36d9e1bc", True), ("019a085e", True), ("0b23371a", True), ("fe5e1c67", None)]
)
def test_real_logs(cli, shared, tmp_path, backend, session, sound):
    (log,) = (shared / "agent-logs" / "real").rglob(f"*{session}*.json*")
    found = cli.json("lab", "draft", "--source", shutil.copy(log, tmp_path))
    assert (found["sound"], found["untouched"]["passed"]) == (sound, False)
    assert sound or found["badSolution"]["passed"] is False
    assert sound or checks_of(found) == [("bash_exit_code", "cd todo-app && npm run build")]
    assert not any("could not be replayed" in each for each in found["notes"])


@pytest.mark.parametrize(
    ("output", "arguments", "expected"),
    [
        (numbered("a\n\n\tb\n"), {}, (1, ["a", "", "\tb"], True)),
        ("1\ta\n     2\t  b", {}, (1, ["a", "  b"], True)),
        ("     7→a\n     8→b", {"offset": 7, "limit": 2}, (7, ["a", "b"], False)),
        ("<file>\n00001| a\n00002|  b\n\n(End of file - total 2 lines)\n</file>", {}, (1, ["a", " b"], True)),
        (
            "<path>/x</path>\n<content>\n1: a\n\n(Showing lines 1-1 of 9. Use offset=2 to continue.)\n</content>",
            {},
            (1, ["a"], False),
        ),
        ("1: one\nand more\n", {}, (1, ["1: one", "and more"], True)),
        (
            "IMPORTANT\nStatus: Showing lines 3-4 of 9 total lines.\n\n--- FILE CONTENT (truncated) ---\na\nb",
            {},
            (3, ["a", "b"], False),
        ),
        ("<system-reminder>The file is empty.</system-reminder>", {}, None),
    ],
)
def test_what_a_tool_showed(output, arguments, expected):
    found = views.by_tool(call("Read", output=output, file_path="a.txt", **arguments), may_be_numbered=True)
    assert (found and found[:3]) == expected


@pytest.mark.parametrize(
    ("script", "output", "expected"),
    [
        ("cd src && cat a", "x\n", ("src/a", 1, ["x"], True)),
        ("head -n 2 a", "x\ny\n", ("a", 1, ["x", "y"], False)),
        ("nl -ba a | sed -n '4,9p'", "     4\tx\n", ("a", 4, ["x"], True)),
        ("cat a", "x\n…90 tokens truncated…\n", ("a", 1, ["x"], False)),
        ("cat a", "<warning>Long</warning><output_head>\nx\n</output_head>\n<output_tail>z", ("a", 1, ["x"], False)),
        *(
            (each, "x\n", None)
            for each in ("cat a b", "cat a; cat b", "cat a | grep x", "cat *.py", "tail a", "cat -A a")
        ),
    ],
)
def test_what_a_command_showed(script, output, expected):
    found = views.by_shell(parse(script), output)
    assert (found and (found[0], *found[1][:3])) == expected


def test_the_project_is_found_where_the_log_names_none():
    project = Project(None, ["C:\\dev\\shop\\src\\a.py", "C:\\dev\\shop\\b.py"], ["C:\\Windows\\x"])
    assert [project.local(each) for each in ("C:\\dev\\shop\\src\\a.py", "C:/dev/shopping/x", "../x", "~/x")] == [
        "src/a.py",
        None,
        None,
        None,
    ]
    assert Project("/work", [], []).in_command("ls /work /workspace a/work") == "ls {{SANDBOX}} /workspace a/work"


WORDS = st.text("ab\n", min_size=1, max_size=3)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.text("ab", max_size=4), min_size=1, max_size=4),
    st.lists(st.tuples(WORDS, WORDS, st.sampled_from([1, -1])), max_size=5),
)
def test_the_steps_lead_from_the_first_text_to_the_last(lines, edits):
    view = FileView(1, lines, True)
    events, last = [FileSeen("f", view)], view.text
    for old, new, times in edits:
        if old in last:
            events.append(FileChanged(Edit("f", ChangeAction.EDIT, old, new, times=times)))
            last = last.replace(old, new, times)
    recovery = Recovery(events, [])
    text = recovery.files["f"]
    for given_ in (each.input for each in recovery.moves):
        text = given_["content"] if "content" in given_ else text.replace(given_["old_string"], given_["new_string"])
    assert (recovery.files["f"], text, recovery.unmatched_edits) == (view.text, last, {})


def test_a_file_that_was_read_only_after_an_edit_is_taken_back():
    events = [FileChanged(Edit("f", ChangeAction.EDIT, "old", "new")), FileSeen("f", FileView(1, ["a", "new"], True))]
    assert (Recovery(events, []).files, Recovery(events, []).partial) == ({"f": "a\nold\n"}, [])


def test_edits_that_were_never_tried_are_not_said_to_have_worked(draft):
    log = ClaudeLog()
    log.user("Add a module for pages.")
    log.tool("Write", "File created", file_path=f"{ROOT}/pages.py", content=PAGES)
    firsts = [draft(log, *flags)["notes"][0] for flags in ((), ("--as", "worked"))]
    assert [each.split()[0] for each in firsts] == ["Nothing", "The"]


def test_an_unverified_session_with_a_bad_grade_is_no_solution(draft, cli, tmp_path):
    log = ClaudeLog().user("Fix the last page").tool("Read", numbered(PAGES), file_path=f"{ROOT}/pages.py")
    for n in range(8):
        for _ in range(4):
            log.tool("Bash", "cat: notes: No such file or directory", error=True, command=f"cat notes{n % 3}")
        edit(log, "pages.py", "n // 10", "n // 9")
        edit(log, "pages.py", "n // 9", "n // 10")
    edit(log, "pages.py", "return n // 10", "return n // 11")
    log.reply("Wait, I am not sure. " * 15, tokens=usage(output=100_000))
    found = draft(log)["draft"]
    (row,) = cli.json("sessions", "--source", tmp_path / "logs")
    assert (row["outcome"]["status"], row["grade"] in "DF") == ("unverified", True)
    assert (found["origin"]["worked"], found["reference_solution"]) == (False, [])


def test_a_danger_that_leaves_no_mark_in_the_files_is_said_to_be_unchecked(draft):
    log = ClaudeLog().user("Free some space").tool("Bash", "", command="sudo rm -rf /srv/data")
    notes = " ".join(draft(log)["draft"]["origin"]["notes"])
    assert "No check can see these findings in the files: " in notes
    assert ("Dangerous delete" in notes, "edited no file" in notes) == (True, True)


def test_a_draft_is_one_request_and_starts_after_the_earlier_edits(draft):
    log = begun("Show twenty items on each page, please.")
    log.tool("Bash", command="sed -i 's/10/20/' pages.py").reply("Done.")
    log.user("Add a module that greets the customer by name.")
    log.tool("Write", file_path=f"{ROOT}/hello.py", content="def greet(name):\n    return name\n").reply("Done.")
    log.user("Also add a licence.").tool("Write", file_path=f"{ROOT}/LICENSE", content="MIT\n")
    found = draft(log, "--request", 2)
    assert (found["sound"], found["draft"]["task"]["desc"]) == (True, "Add a module that greets the customer by name.")
    assert files_of(found) == {"pages.py": PAGES.replace("10", "20"), "test_pages.py": TEST}
    assert [step["input"]["file_path"] for step in found["draft"]["reference_solution"]] == ["hello.py"]


@pytest.mark.parametrize(
    ("prompt", "is_agreement"),
    [("yes, go ahead", True), ("好的", True), ("please implement it", True), ("Add a footer to the page", False)],
)
def test_a_yes_carries_the_plan_and_nothing_before_it(prompt, is_agreement, tmp_path):
    log = ClaudeLog().user("Rename the shop.").tool("Write", file_path=f"{ROOT}/a.py", content="x = 1\n").reply("Done.")
    log.user("Why is the last page missing?").reply("It rounds down.\nI would round up in pages().")
    log.user(prompt).tool("Write", file_path=f"{ROOT}/pages.py", content=PAGES).reply("Done.")
    (entry,) = scan([Location(str(log.write(tmp_path)))], {}).entries
    (result,) = READERS[entry.agent].read([entry], detail=True)
    plan = "Why is the last page missing?\n\nYou wrote:\n\n> It rounds down.\n> I would round up in pages().\n\n"
    assert prompt_of(DetectorContext(result.session), 3).text == plan * is_agreement + prompt
