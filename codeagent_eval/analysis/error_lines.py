"""Picks the lines of a failed call's output that say what went wrong. Only its two ends are read."""

import re

from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.core.text.cleaning import printable

_START_READ = 1500
_END_READ = 6000
_LINE_LENGTH = 400
_LINES_READ = 40
_LAST_LINES = 4
_TAGS = r"</?(?:tool_use_error|error|output|output_tail|output_head|warning|bash_metadata|shell_metadata)>"
# What agents put around a command's output, and what programs print after their error.
_NOISE = (
    r"\W*$|(?:Error: )?(?:Exit [cC]ode|Exited with code|Command (?:failed|exited) with (?:exit )?code):? -?\d+\W*$"
    r"|(?:Signal|Background PIDs|Process Group PGID|Directory|Command|Wall time|Total output lines): "
    r"|(?:Error|Output|Stdout|Stderr): \((?:none|empty)\)|\[(?:notice|The command|Command finished|Current working)"
    r"|(?:WARNING|[Ww]arning|hint|note|help): |npm (?:notice|warn)|npm \S+ (?:A complete log|Log files)|Node\.js v\d"
    r"|at .*:\d+\)?(?: \{)?$|(?:real|user|sys)\s+\d+m|(?:errno|code|syscall|path|requireStack): |Require stack:"
    r"|Traceback \(most recent|During handling of the above|The above exception was"
)
_STOPPED_AT_START = (
    r"(?:Error: )?(?:Exit code:? -?\d+\n)?(?:Error: )?"
    r"([Cc]ommand (?:timed out|was automatically cancelled|execution timed out).*|Exit code:? 124\b)"
)
_STOPPED_AT_END = (
    r"(?:' (timed out after [\d.]+ seconds)|^(.{0,20}tool terminated command after exceeding timeout.*)"
    r"|^(Command timed out after .*)|^(Exit Code: 124)$)(?:\n.{0,200}){0,3}\s*\Z"
)
_FAILED_TEST = (
    r"(?:FAILED|FAIL:?|--- FAIL:|ERROR(?=:? \S+ \(| \S+(?:::|\.py))|not ok|[✕✗×●]) +[^\s(]|test \S+ \.\.\. FAILED"
)
_TEST_SUMMARY = (
    r"[= ]*(?:\d+ \w+, )*\d+ (?:failed|errors?)\b.* in [\d.]+ ?s|FAILED \(|(?:Tests?|Test Files):? +\d+ failed"
    r"|test result: FAILED|\d+ failing$|(?:#|ℹ) fail [1-9]|\d+ examples?, [1-9]\d* failure|.{0,9}Tests run: \d+, Fail"
    r"|.{0,40}tests finished: .*(?:failed|exceptions)|\d+ failed\b"
)
_ASSERTION = r"(?:E +)?(?:[\w.]*Assertion\w*|assert|[Ee]xpected)\b"
_EXCEPTION = r"(?:E +|Uncaught )?[\w.]*(?:Error|Exception|Exit|Interrupt|DoesNotExist|Expired)(?: \[\w+\])?(?::|$)"
_ERROR = HintedPattern(  # It is matched in lower case.
    r"(?:^|[\s:\[])(?:error|fatal|panic(?:ked)?|exception)(?:\[\w+\]| [a-z]+\d+)?(?:[:\]]| at | near | in )"
    r"|^npm (?:err!|error) |^e: |segmentation fault|^killed$",
    hints=("err", "fatal", "panic", "exception", "e: ", "segmentation", "killed"),
)
_POSITION = r"\S+:\d+:\d+:? "
_COMPLAINT = (
    r"(?i).*\b(?:fail\w*|errors?|cannot|can't|could not|unable|invalid|unexpected|unknown|unrecogni[sz]ed|missing|not"
    r"|no such|illegal|incompatible|mismatch|problems?|usage|abort\w*|denied|conflict)\b"
)
_EXIT_CODE = r"(?:Exit code|Command failed with exit code):? -?\d+"
_WRAP_UP = r"g?make(?:\[\d+\])?: \*\*\*|error: (?:could not compile|aborting due)|collect2: |ERROR: (?:Job|Exception)"
_COMPILER = r"\S+?[:(]\d+[:,)].{0,12}\berror\b|error\[E\d+\]"


def first_line(output: str) -> str:
    """Returns the first meaningful line, which is where a tool puts its own error."""
    return _with_continuation(_lines(output[:_START_READ]))


def last_lines(output: str) -> list[str]:
    """Returns the last meaningful lines of the output."""
    end = output[-_END_READ:]
    if len(output) > _END_READ:  # part of a line could be part of a secret, which redaction would not know
        end = end.partition("\n")[2]
    return _lines("\n".join(end.rsplit("\n", _LINES_READ)[-_LINES_READ:])) or _lines(output[:_START_READ])


def time_limit(output: str) -> str | None:
    """Returns the agent's note that it stopped the command, or the exit code of `timeout`."""
    start = output[:_LINE_LENGTH]
    end = output[-_START_READ:]
    if found := re.match(_STOPPED_AT_START, start):
        return found[1]
    if start.startswith("The last command <command>"):
        return "timed out and has been killed" if "</command> timed out" in output[: 4 * _END_READ] else None
    if ("time" in end or "124" in end) and (found := re.search(_STOPPED_AT_END, end, re.MULTILINE)):
        return found[found.lastindex or 0]
    return None


def failed_test(lines: list[str]) -> str | None:
    """Returns the first test that a runner names as failed, or else its count of failures."""
    summary = _last(_TEST_SUMMARY, lines)
    if named := _first(_FAILED_TEST, lines):
        return named if summary or _first(_FAILED_TEST, lines[-_LAST_LINES:]) else None
    return summary and (_last(_EXCEPTION, lines) or summary)


def complaints(lines: list[str]) -> list[str]:
    """Returns the lines that may hold the cause, last first. Lines before an exception are left out."""
    found = []
    for line in reversed(lines[-_LAST_LINES:]):
        if re.match(_ASSERTION, line):
            break
        found.append(line)
        if re.match(_EXCEPTION, line):
            break
    else:
        found += [line for line in lines[:-_LAST_LINES] if line.startswith(("npm ERR!", "npm error"))]
    return found


def main_error(lines: list[str], output: str) -> str:
    """Returns a compiler's first error, the last line that reads as an error, a closing complaint, or the exit code."""
    if compiled := _first(_COMPILER, lines):
        return compiled
    starts_as_error = re.compile(f"{_EXCEPTION}|{_POSITION}").match
    for number, line in reversed(list(enumerate(lines))):
        if (starts_as_error(line) or _ERROR.is_in(line.lower())) and not re.match(_WRAP_UP, line):
            return _with_continuation(lines[number:])
    if raised := _last(_EXCEPTION, _lines(output[:_START_READ])[:-1]):  # where stderr is put before a long stdout
        return raised
    if complaint := _last(_COMPLAINT, lines[-_LAST_LINES:]):
        return complaint
    if code := re.match(_EXIT_CODE, output[:_LINE_LENGTH]):
        return code[0]
    return lines[-1] if lines else ""


def _with_continuation(lines: list[str]) -> str:
    """Returns the first line, joined with the second if it ends in a colon."""
    return " ".join(lines[: 2 if lines and lines[0].endswith(":") else 1])


def _lines(text: str) -> list[str]:
    is_noise = re.compile(_NOISE).match
    plain = re.sub(_TAGS, "", printable(text.replace("\r", "\n")))
    lines = (line.strip()[:_LINE_LENGTH] for line in plain.split("\n"))
    return [line for line in lines if not is_noise(line)]


def _first(pattern: str, lines: list[str]) -> str | None:
    return next(filter(re.compile(pattern).match, lines), None)


def _last(pattern: str, lines: list[str]) -> str | None:
    return _first(pattern, lines[::-1])
