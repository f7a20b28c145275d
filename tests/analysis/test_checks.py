import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.checks import CheckKind, results
from codeagent_eval.analysis.checks.line_patterns import LinePatterns
from codeagent_eval.analysis.checks.results import read_result
from codeagent_eval.analysis.context import DetectorContext
from tests.support.stories import run, story, task

# The command, its kind, and what it prints when it fails and when it passes.
RUNS = [
    ("pytest -q", "TEST", "F.\n1 failed, 1 passed in 0.03s", "..\n2 passed in 0.02s"),
    ("uv run python -m pytest tests", "TEST", "===== 2 errors in 0.1s =====", "=== 9 passed, 1 xfailed in 1.0s ==="),
    ("python -m unittest", "TEST", "Ran 2 tests in 0.0s\n\nFAILED (failures=1)", "Ran 2 tests in 0.0s\n\nOK"),
    ("python manage.py test", "TEST", "FAILED (errors=2)", "OK (skipped=1)"),
    ("mypy .", "BUILD", "a.py:3: error: Bad\nFound 1 error in 1 file", "Success: no issues found in 2 source files"),
    ("ruff check .", "LINT", "a.py:1:8: F401 unused\nFound 1 error.", "All checks passed!"),
    ("flake8", "LINT", "./a.py:1:1: E302 expected 2 blank lines", ""),
    ("npm test", "TEST", "Tests:       1 failed, 4 passed, 5 total", "Tests:       5 passed, 5 total"),
    ("npx vitest run", "TEST", " Test Files  1 failed (1)\n      Tests  2 failed (2)", "      Tests  2 passed (2)"),
    ("yarn mocha", "TEST", "  3 passing (9ms)\n  1 failing", "  4 passing (9ms)"),
    ("node --test", "TEST", "# pass 1\n# fail 1", "# pass 2\n# fail 0"),
    ("npx tsc --noEmit", "BUILD", "src/a.ts(3,24): error TS2307: Cannot find module './b'.", ""),
    ("pnpm run build", "BUILD", "error during build:\nRollupError: x", "✓ built in 1.20s"),
    ("npx eslint src", "LINT", "  1:7  error  'a' is unused  no-unused-vars\n✖ 1 problem (1 error, 0 warnings)", ""),
    ("go test ./...", "TEST", "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.01s\nok  \tb\t0.1s", "ok  \tshop\t0.01s"),
    ("go test ./...", "TEST", "./a.go:3:2: undefined: b\nFAIL\tshop [build failed]", "ok  \tshop\t(cached)"),
    ("go build ./...", "BUILD", "# shop\n./a.go:3:2: undefined: b", ""),
    ("go vet ./...", "LINT", "./a.go:9:2: unreachable code", ""),
    ("cargo test", "TEST", "test result: FAILED. 1 passed; 1 failed", "test result: ok. 2 passed; 0 failed"),
    ("cargo test", "TEST", "error[E0308]: mismatched types", "test result: ok. 2 passed; 0 failed"),
    ("cargo check", "BUILD", "error: could not compile `shop`", "    Finished `dev` profile target(s) in 0.2s"),
    ("cargo clippy", "LINT", "error: could not compile `shop`", "    Finished `dev` profile target(s) in 0.2s"),
    ("mvn -q clean test", "TEST", "[ERROR] Tests run: 3, Failures: 1, Errors: 0", "[INFO] BUILD SUCCESS"),
    ("./gradlew test", "TEST", "3 tests completed, 1 failed\nBUILD FAILED in 2s", "BUILD SUCCESSFUL in 2s"),
    ("javac A.java", "BUILD", "A.java:3: error: ';' expected\n1 error", ""),
    ("make", "BUILD", "make: *** [Makefile:2: all] Error 1", ""),
]


def checks(command, output="", status="ok"):
    return DetectorContext(story(task(run(command, output, status)))).work_log.checks


@pytest.mark.parametrize(("command", "kind", "failure", "success"), RUNS)
class TestEachRunner:
    def test_by_its_exit_code(self, command, kind, failure, success):
        (bad,), (good,) = checks(command, failure, "failed"), checks(command, success)
        assert (bad.kind, bad.passed, good.passed) == (CheckKind[kind], False, True)
        assert bad.detail
        assert bad.detail in failure

    def test_behind_a_pipe(self, command, kind, failure, success):
        piped = f"cd app && {command} 2>&1 | tail -20"
        assert [checks(piped, output)[0].passed for output in (failure, success)] == [False, True]

    def test_in_colour_with_crlf(self, command, kind, failure, success):
        coloured = "\r\n".join(f"\x1b[31m{line}\x1b[0m" for line in failure.split("\n"))
        assert checks(f"{command} || true", coloured)[0].passed is False


@pytest.mark.parametrize(
    "command",
    [
        "echo pytest",
        "grep -rn 'npm test' .",
        "pip install pytest",
        "pytest --version",
        "npm ci",
        "npm install jest",
        "cat pytest.ini  # then pytest",
        "git commit -m 'make test pass'",
        "test -f a.py",
    ],
)
def test_naming_a_runner_is_no_check(command):
    assert checks(command) == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("pytest", "bash: pytest: command not found"),
        ("python -m pytest", "/usr/bin/python: No module named pytest"),
        ("pytest -k nothing", "=== 4 deselected in 0.01s ==="),
        ("npm test", 'npm error Missing script: "test"'),
    ],
)
def test_a_runner_that_never_started_says_nothing(command, output):
    (check,) = checks(command, output, "failed")
    assert (check.passed, check.has_run) == (None, False)


def test_a_filter_that_finds_nothing_leaves_the_result_unknown():
    assert checks("pytest | grep FAILED", "", "failed")[0].passed is None


def test_a_passing_run_that_mentions_failure_has_passed():
    assert checks("pytest -v", "test_failed_login PASSED\nERROR log line\n=== 1 passed in 0.1s ===")[0].passed


@given(st.sampled_from(CheckKind), st.text(), st.sampled_from([True, False, None]))
def test_a_failing_exit_is_never_read_as_a_pass(kind, output, exited_well):
    result = read_result(kind, output, exited_well)
    assert result.passed is not True or exited_well is not False
    assert result.has_run or result.passed is None


def spelt(parsed, choose, groups):
    """Returns a random text for a parsed pattern, with each repeat at its shortest or one longer."""
    text = ""
    for operation, value in parsed:
        match operation.name:
            case "LITERAL":
                text += chr(value)
            case "ANY" | "NOT_LITERAL":
                text += "q"
            case "IN":
                text += "q" if value[0][0].name == "NEGATE" else spelt([choose(value)], choose, groups)
            case "RANGE":
                text += chr(value[0])
            case "CATEGORY":
                text += {"CATEGORY_DIGIT": "7", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": "-"}.get(value.name, "q")
            case "BRANCH":
                text += spelt(choose(value[1]), choose, groups)
            case "SUBPATTERN":
                groups[value[0]] = spelt(value[3], choose, groups)
                text += groups[value[0]]
            case "GROUPREF":
                text += groups[value]
            case "MAX_REPEAT":
                text += spelt(value[2], choose, groups) * min(value[0] + choose((0, 1)), value[1])
    return text


@pytest.mark.parametrize("name", [name for name, value in vars(results).items() if isinstance(value, LinePatterns)])
def test_the_words_of_line_patterns_let_every_matching_line_through(name):
    lines = getattr(results, name)
    choose = random.Random(1).choice
    for pattern in lines.patterns:
        parsed = re._parser.parse(pattern)
        examples = [line for line in {spelt(parsed, choose, {}) for _ in range(100)} if re.match(pattern, line)]
        assert examples, pattern
        assert [line for line in examples if not lines.last_in(f"first\n{line}\nlast")] == []


@given(st.lists(st.sampled_from([line for run in RUNS for output in run[2:] for line in output.split("\n") if line])))
def test_the_last_matching_line_is_found_whichever_word_it_holds(lines):
    patterns = LinePatterns(r".*\d+ passed.*|FAIL.*", r"ok\s.*", words="passed|ok|FAIL")
    text = "\n".join(lines)
    found = patterns.last_in(text)
    assert ([found.span()] if found else []) == [match.span() for match in patterns.all_in(text)][-1:]
