"""Reads how a check ended from what it printed, which still tells when a pipe has hidden its exit code."""

import re
from functools import lru_cache
from typing import NamedTuple

from codeagent_eval.analysis.checks.check import CheckKind
from codeagent_eval.analysis.checks.line_patterns import LinePatterns
from codeagent_eval.core.text.cleaning import lines_containing
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

READ_AT_EACH_END = 6000
_N = r"[1-9]\d*"
_SUMMARY_START = r"\W{0,8}(?:[A-Za-z ]{1,20}[:|] *)?"
_TESTS_FAILED = LinePatterns(
    rf"[= ]*(?:\d+ \w+, )*{_N} (?:failed|errors?)(?:, \d+ \w+)*(?: in [\d.]+ ?s.*|[= ]*$)",  # pytest
    r"(?:FAILED|ERROR) \S+(?:::|\.py\b).*",
    r"FAILED \((?:failures|errors|unexpected successes)=.*",  # unittest
    rf"[= ]*tests finished: .*\b{_N} (?:failed|exceptions).*",
    rf" *(?:Tests?|Test Suites|Test Files):? .*\b{_N} failed.*",  # Jest, Vitest
    rf" *{_N} (?:failing|fail|tests? failed)$|[#ℹ] fail {_N}",  # Mocha, Bun, AVA, Node
    r" *--- FAIL: .*|FAIL(?:$|[\t ]+\S+(?:[\t ]+[\d.]+s| \[\w+ failed\]|\.[jt]sx?\b.*))",  # Go, Jest
    r"test result: FAILED.*|error: test (?:run )?failed.*",  # Cargo
    rf"(?:\[\w+\] )?Tests run: \d+, +Failures: (?:{_N}|\d+, Errors: {_N}).*|\d+ tests? completed, {_N} failed.*",
    rf"\d+ (?:examples?|tests?), {_N} failures?.*|\d+% tests passed, {_N} tests failed.*|Failed! +- Failed:.*",
    rf"\d+ (?:runs|tests|doctests?), .*\b{_N} (?:failures?|errors?)\b.*|FAILURES!$|not ok \d+ .*",  # Minitest, TAP
    rf"(?:Tests Passed|Test summary): .*\b[Ff]ailed: {_N}.*|.{{0,20}}Some tests failed.*",  # Pester, .NET, Dart
    rf"\s*Executed \d+ tests?, with {_N} failures?.*|\*\* TEST FAILED.*| +{_N} failed$",  # Swift, Playwright
    rf"{_SUMMARY_START}\d+ (?:tests? )?passed[,;| ]+{_N} (?:failed|failures?)\b.*",
    rf"(?:.{{0,30}} tests run:|Build Summary:.* tests passed[;,]) .{{0,40}}\b{_N} failed.*",  # Nextest, Zig
    rf"\[  FAILED  \] .*|Failed: Total \d+.*|Executed \d+ out of .*\b{_N} fails?\b.*",  # GoogleTest, sbt, Bazel
    rf"{_N} failures, \d+ errors.*|0 failures, {_N} errors.*| *NX +Running targets? .* failed.*",  # Clojure, Nx
    rf".{{0,20}}(?:失败|失敗)[:：] *{_N}[，、,].*",  # .NET in Chinese and Japanese
    words="ail|FAIL|rror|ERROR|exceptions|not ok |失",
)
# Test runners print these too, when the tests cannot be compiled.
_TEST_BUILD_FAILED = LinePatterns(
    r"(?:\[\w+\] )?BUILD FAIL(?:URE|ED).*|\[ERROR\] (?:COMPILATION ERROR|\S+\.java:).*",
    r"\S+(?:\(\d+,\d+\):|:\d+:\d+ -) error TS\d+.*|error TS\d+.*",
    r"error\[E\d+\].*|error: (?:could not compile|aborting due to).*|(?:collect2|clang): error: .*",
    words="rror|FAIL|ERROR",
)
_COMPILER_ERRORS = _TEST_BUILD_FAILED | LinePatterns(
    r"\S+:\d+(?::\d+)?(?::| -) (?:fatal )?error\b.*",  # C, Java, mypy, Pyright
    words="rror",
)
_BUILD_FAILED = _COMPILER_ERRORS | LinePatterns(
    r"\S+\.go:\d+:\d+: .*",
    rf"Found {_N} errors?(?! \(\d+ fixed, 0 remaining)\b.*|{_N} errors?(?:$|, \d+ warnings?.*)",
    r"Failed to compile.*|error during build.*|Build failed.*|g?make(?:\[\d+\])?: \*\*\* .*(?:Error|Stop).*",
    r"npm (?:ERR!|error) (?:code ELIFECYCLE|Lifecycle script|Test failed).*|\s?ELIFECYCLE\b.*|error Command failed.*",
    r"\S+\(\d+,\d+\): error [A-Z]+\d+.*|Build FAILED.*|\*\* (?:BUILD FAILED|\(CompileError\)).*|ERROR: failed to \w+.*",
    rf"(?:Found \d+ warnings? and|\S+ found| *\[ERROR\] Found) {_N} errors?\b.*",  # Oxlint, Svelte, PHPStan
    r"(?:生成|构建|编译)失败.*|ビルドに失敗.*",
    words="rror|ailed|FAIL|ERR|.go:|***|ELIFECYCLE|失",
)
# A task runner prints these, whatever kind of check has failed. The first group, if any, is the task's name.
_TASK_FAILED = LinePatterns(
    r"g?make(?:\[\d+\])?: \*\*\* \[(?:\S+ )?([^\]\n]+)\] Error.*",
    r"(?:error: (?:script|Recipe)|npm error Lifecycle script|task: Failed to run task) [\"`']([^\"`'\n]+).*",
    r"(?:\[(\S+)\] )?ERROR task failed|Failed: +\S+#([\w:-]+).*",
    words="rror|ailed",
)
_LINT_FAILED = LinePatterns(
    rf"✖ \d+ problems? \({_N} errors?.*| +\d+:\d+ +error .*",
    r"\S+\.pyi?:\d+:\d+: [A-Z]+\d+.*|[Ww]ould reformat.*|\[warn\] Code style issues.*|.*\.{5}Failed$",
    rf"{_N} issues?:$|\d+ files? inspected, {_N} offenses?.*|Diff in \S+.*|husky - .* failed.*",
    r" *× Some errors were emitted.*",
    words="rror|.py:|.pyi:|ould reformat|ailed| issue| offense|Diff in ",
)
_CRASHED = LinePatterns(
    r"Traceback \(most recent call last\):|(?:[A-Z]\w*)?(?:Assertion|Syntax|Indentation)Error\b.*",
    r"panic: .*|thread '.*panicked at.*|Exception in thread .*|.*Segmentation fault.*",
    words="rror|Traceback|panic|Exception in|Segmentation",
)
_TESTS_PASSED = LinePatterns(
    rf"[= ]*(?:tests finished: )?{_N} passed\b.*|OK(?: \(.*\))?$",
    rf" *(?:Tests?|Test Suites|Test Files):? .*\b{_N} passed.*| *{_N} (?:passing|pass$|tests? passed).*|[#ℹ] fail 0",
    r"ok[\t ]+\S+[\t ]+(?:[\d.]+s|\(cached\)).*|PASS$|test result: ok\..*",
    r"(?:\[\w+\] )?(?:Tests run: \d+, +Failures: 0|BUILD SUCCESS).*",
    r"\d+ (?:examples?|tests?), 0 failures.*|100% tests passed.*|Passed! +- .*",
    r"\d+ (?:runs|tests|doctests?), .*\b0 failures.*|(?:Tests Passed|Test summary): .*\b[Ff]ailed: 0.*",
    r"\s*Executed \d+ tests?, with 0 failures.*|\*\* TEST SUCCEEDED.*|(?:[\d:]+ \+\d+: )?All (?:\d+ )?tests passed.*",
    rf"{_SUMMARY_START}{_N} (?:tests? )?passed[,;| ]+(?:0|no) (?:failed|failures)\b.*| 0 fail$",
    rf".{{0,30}} tests run: {_N} passed(?!.*failed).*|Build Summary: .* (?P<ran>\d+)/(?P=ran) tests passed$",
    rf"\[  PASSED  \] {_N} tests?.*|Executed \d+ out of \d+ tests?: {_N} tests? pass(?:es)?\.|0 failures, 0 errors.*",
    r" *NX +Successfully ran targets? test.*|.{0,20}(?:失败|失敗)[:：] *0[，、,].*",
    words="pass|ok|ail|PASS|Passed|OK|SUCCE|ucce|失",
)
_BUILD_PASSED = LinePatterns(
    r"(?:\[\w+\] )?BUILD SUCCESS.*| *Finished .*target\(s\).*|.{0,30}(?:[Cc]ompiled successfully|built in \d).*",
    r"Success: no issues.*|All checks passed.*|0 (?:errors|issues)\b.*|Found 0 errors.*|Build succeeded.*",
    r"Checked \d+ files? in .*|Found 0 warnings and 0 errors.*|\d+ files? inspected, no offenses.*",
    r"No issues found[.!].*| *\[OK\] No errors.*|\S+ found 0 errors.*|已成功生成.*|ビルドに成功.*",
    r"All matched files use Prettier.*|Build complete!.*|\*\* BUILD SUCCEEDED.*|✖ \d+ problems? \(0 errors.*",
    r"(?=.*Passed$)(?i:.{0,60}(?:lint|type|ruff|mypy|clippy|vet|tsc|build|biome|flake8|test)).{0,60}\.{5}Passed$",
    words="ucce|SUCCE|assed|target(s)|built in|0 error|No errors| issues|Checked |no offenses|Prettier|complete!|成功",
)
_TASKS_PASSED = LinePatterns(r" *Tasks: +(?P<tasks>\d+) successful, (?P=tasks) total", words="ucce")
# The check itself never got going, so it says nothing of the code.
_NOT_STARTED = LinePatterns(
    r".{0,80}(?:command not found|: not found$|is not recognized as an? |can't open file|shim binary not found).*",
    r"(?:\S*sh|timeout|env): .*(?:No such file or directory|Permission denied)|\S*python[\d.]*: No module named.*",
    r"npm (?:ERR!|error) (?:[Mm]issing script|code ENOENT|enoent).*|.{0,20}No rule to make target.*",
    r".{0,40}error: (?:unrecognized arguments|argument |no such (?:option|command)).*",
    r"ERROR: (?:file or directory )?not found.*|[= ]*(?:no tests ran|\d+ deselected(?:, \d+ warnings?)?) in .*",
    r"Ran 0 tests.*|No tests? (?:files )?found.*|.*finished: 0 passed, in.*",
    r"ERROR: \S+ \(unittest\.loader\._FailedTest.*",
    r".{0,40}[Cc]ommand (?:<command>.*)?timed out.*",
    r".{0,20}(?:ERR_PNPM_(?:ABORTED|OUTDATED_LOCKFILE|UNSUPPORTED_ENGINE|BAD_PM_VERSION)|npm error code EBADENGINE).*",
    r".{0,20}(?:This project is configured to use|unrecognized subcommand|no such command|[Ss]cript not found).*",
    r".{0,20}(?:ERR_PNPM_\w*NO_SCRIPT|no task \S+ found|does not contain recipe|could not find `Cargo.toml`).*",
    r".{0,20}(?:cd:\d*:? .*[Nn]o such file|no matches found|go.mod file not found|Couldn't find a script).*",
    r".{0,80}(?:does not contain (?:package|main module)|requires rustc \d|rustc \S+ is not supported).*",
    words="not |No |no |n't |denied|rror|ERR|deselected|Ran 0|: 0 passed|timed out|configured to|unrecognized|rustc ",
)
_WRONG_FOLDER = LinePatterns(r"stat \S+: directory not found|.*does not contain main module", words=" not ")
_USAGE = LinePatterns(r"[Uu]sage:", words="sage:")
_SOURCE_LINE = lazy_pattern(r"\w\.[a-z]{1,6}[:(]\d")
_OUTSIDE_THE_CODE = lazy_pattern(
    r"ENOTFOUND|ECONNREFUSED|EAI_AGAIN|EADDRINUSE|EPERM|EACCES|[Oo]peration not permitted|[Cc]onnection refused"
    r"|[Cc]ould not resolve host|[Nn]etwork is unreachable|[Rr]ead-only file system|Docker daemon|No space left"
    r"|no such host|name resolution|\b[A-Z]+_[A-Z_]+ (?:is not set|is required|must be set|environment variable)"
    r"|(?:Missing|Set) (?:required )?(?:env\w* var\w*:? )?[A-Z]+_[A-Z_]+"
)
# Monorepo and task runners put the task's name before each line.
_TASK_PREFIX = lazy_pattern(
    r"\n(?:\[(?!warn\])[a-z][\w:.-]*\] (?!ERROR task)|[@\w/.-]++[: ](?:test|lint|build|typecheck|check)[\w:-]*: )"
)
_PASSING_LINE = lazy_pattern(r"PASS|\(pass\)|[✓✔√]|^ok\b|^\?|\.py [.s]+ *(?:\[|$)|\.\.\. ok$|^=== RUN|^[$>] ")
_SUMMARY_WITHIN = 2500
_SUMMARY_WORDS = ("pass", "fail", "error", "ok  ", "ok (", "issues", "succe", "checked ", "offenses", "built in")
_OWN_ERRORS = {CheckKind.TEST: _TESTS_FAILED, CheckKind.BUILD: _COMPILER_ERRORS, CheckKind.LINT: _LINT_FAILED}
_BAD_SYNTAX = LinePatterns(r"(?:Sorry: )?(?:Syntax|Indentation)Error\b.*", words="rror")
_BROKE_OFF = _CRASHED | _BUILD_FAILED
_PATTERNS = {
    CheckKind.TEST: (_TESTS_FAILED | _TEST_BUILD_FAILED, _TESTS_PASSED | _TASKS_PASSED),
    CheckKind.BUILD: (_BUILD_FAILED | _BAD_SYNTAX, _BUILD_PASSED | _TASKS_PASSED),
    CheckKind.LINT: (_BUILD_FAILED | _LINT_FAILED, _BUILD_PASSED | _TASKS_PASSED),
    CheckKind.SCRIPT: (_TESTS_FAILED, _TESTS_PASSED),
    CheckKind.PROBE: (_TESTS_FAILED, _TESTS_PASSED),
}
_COLOUR = lazy_pattern(r"\x1b\[[0-9;]*[A-Za-z]")
_FAILED_TEST = LinePatterns(
    r"(?:FAILED|ERROR|FAIL:|ERROR:| *--- FAIL:| +●|\(fail\)) (\S+)|test (\S+) \.\.\. FAILED|_+ (\S+:\S+) _+$",
    words="FAIL|ERROR|●|(fail)|_ ",
)
_DETAILS = LinePatterns(
    r"Ran \d+ tests?\b|E {3}\S|[\w.]{0,80}(?:Error|Exception): |panic: |thread '.*panicked at| *(?:FAIL|[✕✗×]) ",
    words="Ran |E   |rror|Exception|panic|FAIL|✕|✗|×",
)
_FAILURES = _TESTS_FAILED | _BUILD_FAILED | _LINT_FAILED
_VERDICT_LINES = _FAILURES | _TESTS_PASSED | _BUILD_PASSED | _TASKS_PASSED | _NOT_STARTED | _FAILED_TEST | _DETAILS
_LONGEST_LINE = 400
# Each entry has words that the line holds, and a pattern that it must match too. The most specific comes first.
_ERROR_LINES = (
    (
        ("rror", "Exception", "fatal", "panic", "ERROR"),
        r"(?!npm |g?make).*(?:(?:Error|Exception)(?::| \[|$)|\b(?:error|fatal|panic|ERROR)(?:\[\w+\]| TS\d+)?:).*",
    ),
    (("FAIL",), r" *(?:--- )?FAIL(?:ED)?:? [^(].*"),
    (("FAIL", "ailed", "not found", "not exist", "annot ", "ould not ", "denied", "refused", "No such file"), ".*"),
)


class CheckResult(NamedTuple):
    passed: bool | None
    detail: str = ""
    has_run: bool = True


def read_result(kind: CheckKind, output: str, exited_well: bool | None) -> CheckResult:
    """Returns how a check ended. `exited_well` is `None` where the call's exit code is not this command's."""
    if exited_well and (kind is not CheckKind.TEST or "fail" not in output[-READ_AT_EACH_END:].lower()):
        is_empty_run = kind is CheckKind.TEST and "Ran 0 tests" in output
        has_caught = kind is CheckKind.SCRIPT and "Traceback (most" in output[-2000:]
        return CheckResult(None, has_run=not is_empty_run) if is_empty_run or has_caught else CheckResult(True)
    text = _readable(output)
    failures, successes = _PATTERNS[kind]
    failure = failures.last_in(text)
    success = successes.last_in(text)
    if not success and (not failure or "_FailedTest" in text) and not exited_well and _NOT_STARTED.last_in(text):
        return CheckResult(None, has_run=False)
    if kind is CheckKind.SCRIPT and not (failure or exited_well) and _USAGE.last_in(text):
        return CheckResult(None)  # The agent may have been trying bad arguments on purpose.
    if not success and not exited_well and _WRONG_FOLDER.last_in(text):
        return CheckResult(None, has_run=False)
    if not (failure or success) and exited_well is None and kind not in (CheckKind.SCRIPT, CheckKind.PROBE):
        failure = _TASK_FAILED.last_in(text)
    if failure and not (exited_well and success and success.start() > failure.start()):
        return CheckResult(False, failure[0].strip("= \n"))
    if exited_well is not None:
        return CheckResult(exited_well, "" if exited_well else error_line(text))
    if success:
        return CheckResult(True)
    if kind not in (CheckKind.BUILD, CheckKind.LINT) and _BROKE_OFF.last_in(text):
        return CheckResult(False, error_line(text))
    return CheckResult(None)


def kind_shown(output: str) -> CheckKind | None:
    """Returns the kind of check whose summary ends the output, whatever program printed it."""
    end = output[-_SUMMARY_WITHIN:]
    lowered = end.lower()
    if not any(word in lowered for word in _SUMMARY_WORDS):
        return None
    text = _readable(end)
    for kind, errors in _OWN_ERRORS.items():
        if errors.last_in(text):
            return kind
    passed = _TESTS_PASSED.last_in(text)
    if passed and passed[0] not in ("OK", "PASS"):  # Any program may print these two.
        return CheckKind.TEST
    return CheckKind.LINT if _BUILD_PASSED.last_in(text) else None


def kinds_failing(output: str) -> set[CheckKind]:
    """Returns the kinds of check whose own kind of error is in the output."""
    text = _readable(output)
    return {kind for kind, errors in _OWN_ERRORS.items() if errors.last_in(text)}


def failed_tasks(output: str) -> set[str]:
    """Returns the names of the tasks that a task runner reports as failed."""
    return {found[found.lastindex] for found in _TASK_FAILED.all_in(_readable(output)) if found.lastindex}


def shows_success(kind: CheckKind, output: str) -> bool:
    return _PATTERNS[kind][1].last_in(_readable(output)) is not None


def shows_environment_error(output: str) -> bool:
    """Tells whether the output names a cause outside the code, such as a sandbox or a missing service."""
    return _OUTSIDE_THE_CODE.search(_readable(output)) is not None


def names_source_lines(output: str) -> bool:
    """Tells whether the output says in which files its errors are, which a trimmed one may not."""
    return _SOURCE_LINE.search(_readable(output)) is not None


def without_passes(output: str) -> str:
    """Returns the output without the lines that list passing tests or repeat a command."""
    return "\n".join(line for line in _readable(output).split("\n") if not _PASSING_LINE.search(line))


def failed_tests(output: str) -> set[str]:
    return {found[found.lastindex or 0] for found in _FAILED_TEST.all_in(_readable(output))}


def verdict_lines(output: str) -> list[str]:
    """Returns, in order, the lines that say how a check ended, which tests failed, and with what error."""
    text = _readable(output)
    starts = (found.start() for found in _VERDICT_LINES.all_in(text))
    lines = (text[start : start + _LONGEST_LINE].partition("\n")[0].strip("= ") for start in starts)
    return list(dict.fromkeys(filter(None, reversed(list(lines)))))[::-1]


def error_line(output: str) -> str:
    """Returns the last line that names an error, or "" if there is none."""
    text = _readable(output[-2000:])
    for words, pattern in _ERROR_LINES:
        for span in reversed(lines_containing(text, words)):
            if found := re.compile(pattern).match(text, *span):
                return found[0].strip("= ")[:300]
    return ""


@lru_cache(maxsize=1)  # The checks of one script share its output.
def _readable(output: str) -> str:
    if len(output) > 2 * READ_AT_EACH_END:
        output = f"{output[:READ_AT_EACH_END]}\n{output[-READ_AT_EACH_END:]}"
    if output.endswith('"}'):  # The agent printed the tool's result as JSON.
        output = output.replace("\\n", "\n").replace("\\t", "\t").replace("\\u001b", "\x1b")
    plain = (_COLOUR.sub("", output) if "\x1b" in output else output).replace("\r\n", "\n")
    return _TASK_PREFIX.sub("\n", f"\n{plain}")[1:]
