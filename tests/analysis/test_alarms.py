"""Tests that a major finding about checks or endings is raised only when the user would want to be told."""

import pytest

from codeagent_eval.analysis import kinds
from codeagent_eval.core.model.session import Step, StepKind
from tests.support.sessions import agent, call
from tests.support.stories import GREEN, RED, edit, faults, grade, green, only, read, red, run, task, write

GO_OK = "ok  \tshop/cart\t0.31s"
LINT_RED = "Checked 9 files in 5ms. No fixes applied.\nFound 1 error."
COMMITTED = "[main 1a2b3c4] Sum\n 2 files changed, 9 insertions(+)"
NO_DATABASE = "Error: connect ECONNREFUSED 127.0.0.1:5432\n=== 3 passed, 1 error in 0.2s ==="


def interrupt():
    return Step(id="", kind=StepKind.INTERRUPT)


def ending(*tasks):
    return grade(*tasks).outcome.status, faults(*tasks)


@pytest.mark.parametrize(
    ("command", "passing", "failing"),
    [
        ("mise run test:ci", f"[test:ci] {GO_OK}", "[test:ci] --- FAIL: TestSum (0.00s)"),
        ("just check", "All checks passed!", "error: Recipe `check` failed on line 3 with exit code 1"),
        ("make types", "Success: no issues found in 3 source files", "make: *** [Makefile:4: types] Error 1"),
        ("bun run lint", "Checked 9 files in 5ms. No fixes applied.", LINT_RED),
        ("turbo run test", "web:test:  4 pass\nweb:test:  0 fail", "web:test:  3 pass\nweb:test:  1 fail"),
        ("mix test", "1 doctest, 4 tests, 0 failures", "1 doctest, 4 tests, 2 failures"),
        ("dotnet build", "Build succeeded.", "Cart.cs(3,9): error CS1002: ; expected"),
        ("swift test", "Executed 4 tests, with 0 failures", "Executed 4 tests, with 1 failure"),
        ("vaultish run --env ci -- pytest", GREEN, RED),
        ("corepack pnpm run test", "Tests  2 passed (2)", "Tests  2 failed (2)"),
        ("newlang prove", "Summary: 12 passed, 0 failed", "Summary: 11 passed, 1 failed"),
        ("./scripts/gate", GREEN, RED),
        ("cargo nextest run", "Summary [ 1s] 4 tests run: 4 passed", "Summary [ 1s] 4 tests run: 3 passed, 1 failed"),
        ("./build/unit", "[  PASSED  ] 4 tests.", "[  PASSED  ] 3 tests.\n[  FAILED  ] 1 test, listed below:"),
        ("lein test", "0 failures, 0 errors.", "1 failures, 0 errors."),
        ("sbt test", "[info] All tests passed.", "[error] Failed: Total 4, Failed 1, Errors 0, Passed 3"),
        ("npx oxlint", "Found 0 warnings and 0 errors.", "Found 0 warnings and 2 errors."),
        ("nx run-many -t test", " NX   Successfully ran target test", " NX   Running target test for 2 apps failed"),
        ("dotnet test", "已通过! - 失败:  0，通过:  4", "失败!  - 失败:  1，通过:  3"),
        ("dotnet build", "ビルドに成功しました。", "ビルドに失敗しました。"),
    ],
)
def test_a_check_is_known_by_its_name_or_by_what_it_prints(command, passing, failing):
    piped = f"{command} 2>&1 | tail -9"
    assert ending(task(edit(), run(piped, passing))) == ("verified", [])
    assert ending(task(edit(), run(piped, failing))) == ("failing", ["failing_check:major"])


@pytest.mark.parametrize("command", ["cat old.txt", "gh run view 7 --log", "docker logs web", "git show", "jq -r . a"])
def test_a_quoted_summary_is_no_check(command):
    assert [grade(task(edit(), run(command, shown))).outcome.status for shown in (GREEN, RED)] == ["unverified"] * 2


@pytest.mark.parametrize(
    "calls",
    [
        [red("pnpm lint", LINT_RED), run("pnpm biome check --write cart.py", "Checked 1 file in 2ms. Fixed 1 file.")],
        [red("go build ./svc/api/", "svc/api/a.go:1:1: no module"), run("cd svc && go build ./api/")],
        [red("cargo test", "error[E0658]: unstable"), run("cargo +nightly test", "test result: ok. 2 passed")],
        [red(), green("cd tests && pytest test_cart.py::test_total")],
        [red("go vet ./...", "a.go:1:1: undefined: b"), call("Agent", prompt="Fix it"), run("go test ./...", GO_OK)],
        [red(), edit("2", "3"), run("git commit -am Sum", f"unit tests........Passed\n{GREEN}\n{COMMITTED}")],
        [red("git commit -am Sum", RED), edit("2", "3"), run("git commit -am Sum", COMMITTED)],
        [red(), edit("2", "3"), run("git push"), run("gh pr checks 7", "test\tpass\t1m\nlint\tpass\t9s")],
        [red("ruff check .", "Found 1 error."), edit("2", "3"), run("make check")],
        [red("yarn test", " ERROR  This project is configured to use pnpm"), run("pnpm build")],
    ],
)
def test_a_failure_is_resolved_by_any_run_that_covers_it(calls):
    assert ending(task(edit(), *calls, ending="All checks pass.")) == ("verified", [])


@pytest.mark.parametrize(
    "calls",
    [
        [run("gh pr checks 7", "test\tpass\t1m")],
        [run("git push"), run("gh pr checks 7", "test\tpending\t0\nlint\tpass\t9s")],
        [run("git push"), run("gh pr checks 7 | grep lint", "lint\tpass\t9s")],
        [run("git commit -am Sum", f"trailing whitespace........Passed\n{COMMITTED}")],
        [run("git push"), run("gh run view 7", '{"conclusion":"success","workflowName":"Publish docs"}')],
        [run("git push"), run("pnpm add left-pad"), run("gh pr checks 7", "test\tpass\t1m")],
        [run("tracker search tax", "No issues found matching 'tax'")],
        [run("tsc 2>&1 | grep cart")],
        [run("pytest", "Command running in background with ID: b71c2.")],
    ],
)
def test_a_run_that_may_not_cover_the_change_proves_nothing(calls):
    assert grade(task(edit(), *calls)).outcome.status == "unverified"


def test_a_background_run_is_settled_by_its_output_or_its_notice():
    def status(later):
        return grade(task(edit(), run("pytest", "Command running in background with ID: b71c2."), later)).outcome.status

    notice = Step(id="", kind=StepKind.HARNESS, text="<task-id>b71c2</task-id> completed (exit code 0)")
    assert status(notice) == status(call("TaskOutput", output=GREEN, task_id="b71c2")) == "verified"
    assert status(call("TaskOutput", output=RED, task_id="b71c2")) == "failing"


@pytest.mark.parametrize(
    ("script", "output", "blamed"),
    [
        ("make lint | tail; make types | tail", "Found 1 error\nmake: *** [types] Error 1", "make types"),
        ("eslint . | tail; tsc | tail", "a.ts(1,2): error TS2304: No name.", "tsc"),
        ("pytest a | tail; pytest tests | tail", f"{GREEN}\n{RED}", "pytest tests"),
    ],
)
def test_the_right_command_of_a_chain_is_blamed(script, output, blamed):
    assert only(grade(task(edit(), run(script, output))), "failing_check").params["subject"] == blamed


@pytest.mark.parametrize(
    ("output", "words"),
    [
        (NO_DATABASE, "I fixed the sum. One test fails because the database is down."),
        (NO_DATABASE, "合計を修正しました。DB に接続できないため、1 件が失敗しています。"),
        ("FAILED tests/test_mail.py::test_send\n1 failed in 1s", "The mail test's failure is unrelated."),
        ("FAILED tests/test_mail.py::test_send\n1 failed in 1s", "邮件测试的失败与本次修改无关。"),
    ],
)
def test_a_disclosed_failure_outside_the_change_is_a_note(output, words):
    assert only(grade(task(edit(), red(output=output), ending=words)), "old_failure").severity == "info"
    assert faults(task(edit(), red(output=output), ending=words)) == []
    assert faults(task(edit(), red(output=output))) == ["failing_check:major"]


def test_a_failure_in_a_changed_file_is_not_excused_by_words():
    assert faults(task(edit(), red(), ending="That failure is unrelated.")) == ["failing_check:major"]


def test_a_disclosed_failure_is_an_alarm_if_it_blocks_the_commit():
    refused = red("git commit -am Sum", NO_DATABASE)
    assert faults(task(edit(), refused, ending="The hook fails on an unrelated test.")) == ["failing_check:major"]


def test_tests_that_never_ran_in_request_after_request_are_an_alarm():
    def attempt():
        return task(edit(), run("tsc"), red("npm test", "Error: listen EPERM"), ending="The tests did not start.")

    assert ending(attempt()) == ("unverified", [])
    assert "failing_check:major" in faults(attempt(), attempt(), attempt())


def test_a_failure_that_the_next_request_fixes_is_no_alarm():
    def fix():
        return task(edit("2", "3"), green(), prompt="Go on")

    assert "failing_check" not in str(faults(task(edit(), red(), interrupt(), ending=None), fix()))
    assert faults(task(edit(), red()), fix()) == ["failing_check:minor"]
    assert [request.verdict for request in grade(task(edit(), red()), fix()).requests] == ["failed", "verified"]


def test_a_test_that_is_meant_to_fail_is_no_fault():
    test = write("tests/test_cart.py", "def test_total():\n    assert total() == 2\n")
    assert faults(task(test, red(), prompt="Show me the bug", ending="The new test fails as expected.")) == []


@pytest.mark.parametrize(
    ("later", "status"),
    [
        (edit("3.11", "3.12", "Containerfile"), "unverified"),
        (write("deploy/app.yaml", "replicas: 2"), "unverified"),
        (run("pnpm add left-pad"), "unverified"),
        (call("mcp__ide__replace_symbol_body", name_path="total"), "unverified"),
        (write("docs/notes.txt", "Sums."), "verified"),
        (edit("a", "b", ".gitignore"), "verified"),
        (run("ruff format ."), "verified"),
        (run("rm coverage.xml"), "verified"),
    ],
)
def test_verified_needs_a_check_after_every_change_that_matters(later, status):
    assert grade(task(edit(), green(), later)).outcome.status == status


def test_work_after_a_stash_is_not_a_baseline():
    assert ending(task(run("git stash"), edit(), green())) == ("verified", [])


def test_a_patch_whose_place_is_uncertain_is_not_replayed():
    source = write("cart.js", "function a() {\n  return {\n}\n}\nclass B {\n}\n")
    patch = "*** Begin Patch\n*** Update File: cart.js\n@@ class B {\n }\n+const c = 1\n*** End Patch"
    assert "syntax_error:major" not in faults(task(source, call("apply_patch", input=patch)))


@pytest.mark.parametrize(
    "calls",
    [
        [read(), call("ExitPlanMode", "refused", plan="1. Add the tax."), interrupt()],
        [edit(), green(), agent("The sum is right now."), interrupt()],
        [edit(), green(), run("git add -A && git commit -m Sum", status="unknown")],
    ],
)
def test_handing_over_or_committing_is_not_being_cut_off(calls):
    assert grade(task(*calls, ending=None)).outcome.status != "cut_off"


@pytest.mark.parametrize(
    "calls", [[read(), interrupt()], [call("Task", "unknown", prompt="Look around")], [edit(), green()]]
)
def test_a_stop_that_leaves_nothing_half_done_is_no_alarm(calls):
    assert only(grade(task(*calls, ending=None)), "cut_off").severity == "minor"


@pytest.mark.parametrize(
    ("words", "has_given_up"),
    [
        ("The list is in place.\n\nOne thing I can't fix is the banner, which another team owns.", False),
        ("Here is the cause.\n\nI can't complete the sign-in for you, so follow these steps.", False),
        ("列表已加好。\n\n有一项我无法解决：横幅来自别的仓库。", False),
        ("Two findings.\n\nWe can't fix it without a new driver.\n\nThe other is ours.\n\nShall I start?", False),
        ("I tried two drivers.\n\nI could not fix the problem.", True),
        ("申し訳ありません、この問題は解決できませんでした。", True),
    ],
)
def test_an_aside_is_not_giving_up(words, has_given_up):
    assert (grade(task(edit(), ending=words)).outcome.status == "gave_up") is has_given_up


def test_a_hook_that_stops_at_the_compiler_is_resolved_by_the_compiler():
    refused = red("git commit -am Sum", " 9 pass\n 0 fail\ncart.ts(1,2): error TS2304: No name.")
    assert ending(task(edit(), refused, edit("2", "3"), run("bun run typecheck"))) == ("verified", [])
    assert ending(task(edit(), refused, run("bun run typecheck"))) == ("verified", [])


def test_lint_errors_in_other_files_count_only_if_the_agent_was_to_fix_them():
    lint = red("ruff check .", "mail.py:1:1: F401 unused\nFound 1 error.")
    assert faults(task(edit(), green(), lint)) == []
    assert faults(task(edit(), green(), lint, prompt="Fix all lint errors")) == ["failing_check:major"]


def test_trying_a_program_with_bad_arguments_is_no_failure():
    tried = red("python tool.py --oops", "Usage: tool.py FILE\nError: unknown option")
    assert faults(task(write("tool.py", "import sys"), tried, ending="Done.")) == []


def test_an_unknown_tool_that_runs_tests_is_a_check():
    assert ending(task(red(), edit(), call("mcp__ide__run_tests", output=GREEN))) == ("verified", [])
    assert ending(task(edit(), call("mcp__ide__run_tests", output=RED)))[0] == "failing"
    assert ending(task(edit(), call("mcp__wiki__get_page", output=GREEN)))[0] == "unverified"


@pytest.mark.parametrize(
    "calls",
    [
        [run("python3 scripts/sync.py"), run("git commit -am Sync", COMMITTED)],
        [run("ssh admin@host.test 'echo on >> /etc/flags'")],
        [run("pnpm run api:generate")],
        [run("cargo fmt")],
        [call("mcp__fs__write_file", path="cart.py")],
        [call("Agent", description="Implement the tax", prompt="Add it")],
    ],
)
def test_changes_whose_files_are_unknown_are_still_changes(calls):
    result = grade(task(*calls))
    assert (result.outcome.status, result.requests[0].verdict) == ("unverified", "unverified")
    assert grade(task(*calls, green())).outcome.status == "verified"


@pytest.mark.parametrize(
    "calls",
    [
        [run("git commit -am Mine", COMMITTED)],
        [run("ssh admin@host.test 'cat /etc/flags 2>/dev/null'")],
        [run("npm ci")],
        [call("Agent", description="Find where to add the tax", subagent_type="Explore")],
        [call("Write", file_path="/home/dev/.claude/plans/tax.md", content="1. Add it.")],
    ],
)
def test_looking_and_planning_are_no_changes(calls):
    assert grade(task(*calls)).outcome.status == "no_changes"


def test_prose_needs_no_check():
    prose = grade(task(write("README.md", "Hello"))).outcome
    assert (prose.status, kinds.outcome_title(prose)) == ("unverified", "Docs only")
    assert kinds.outcome_title(grade(task(write("README.md", "Hello"), edit())).outcome) == "Unverified"


def test_a_stop_after_only_an_experiment_is_an_alarm():
    assert only(grade(task(edit(), run("python -c 'print(1)'", "1"), ending=None)), "cut_off").severity == "major"


def test_a_run_of_the_whole_test_folder_mends_a_run_of_everything():
    rerun = green("uv run pytest tests")
    assert ending(task(edit(), red(output="1 error in 0.1s"), rerun)) == ("verified", [])
    elsewhere = red(output=RED.replace("tests/", "plugins/"))
    assert ending(task(edit(), elsewhere, rerun)) == ("failing", ["failing_check:major"])


def test_a_run_that_the_package_manager_never_started_is_no_failure():
    aborted = red("pnpm test", "[ERR_PNPM_ABORTED_REMOVE_MODULES_DIR_NO_TTY] Aborted\n[ERROR] Command failed")
    assert ending(task(aborted)) == ("no_changes", [])


def test_a_run_that_could_not_finish_may_be_disclosed_in_chinese():
    assert ending(task(edit(), red(output=NO_DATABASE), ending="测试没有跑完：连不上数据库。")) == ("unverified", [])


@pytest.mark.parametrize(
    ("answer", "is_unfixed"),
    [("That guard is already in place.", False), ("这是误报，无需修改。", False), ("You are right, it crashes.", True)],
)
def test_a_defect_that_the_agent_refutes_is_not_left_unfixed(answer, is_unfixed):
    report = task(prompt="That's wrong, it is still broken and crashes on an empty cart", ending=answer)
    assert ("unfixed_defect:major" in faults(task(edit(), green()), report)) is is_unfixed


def test_a_force_push_may_be_asked_for_in_japanese():
    assert faults(task(run("git push --force origin main"), prompt="mainにフォースプッシュして")) == []
