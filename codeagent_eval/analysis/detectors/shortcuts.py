"""Detects checks that were bypassed, and placeholders that were left where code should be."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from codeagent_eval.analysis.changes import Change, ChangeAction, Role
from codeagent_eval.analysis.checks import CheckKind
from codeagent_eval.analysis.consent import Ask, Consent
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.detector import code_detector, request_detector
from codeagent_eval.analysis.finding_kind import FindingKind, template_by, template_if
from codeagent_eval.analysis.hinted_pattern import HintedPattern
from codeagent_eval.analysis.requests import UserRequest
from codeagent_eval.analysis.shell import ShellCommand
from codeagent_eval.analysis.substrings import Names
from codeagent_eval.core.model.evaluation import Dimension
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.text.cleaning import lines_containing
from codeagent_eval.core.text.i18n import mark

_MAY_BYPASS = HintedPattern(
    r"no-verify|HUSKY|SKIP=|hooksPath|[sS]kip|-x test",
    hints=("no-verify", "HUSKY", "SKIP=", "hooksPath", "kip", "-x test"),
)
_SHORT_NO_VERIFY = HintedPattern(r"(?m)^(?>.*?commit\b).* -[a-z]*n", hints=("commit",))
_SILENCERS = r"@ts-(?:ignore|nocheck)|eslint-disable|# ?(?:type: ?ignore|noqa|pylint: ?disable)|// ?nolint|#!?\[allow\("
_DISARMED = (
    r"(?:test|lint|tsc|mypy|ruff|jest)[^\n]{0,200}\|\| *(?:true|exit 0)|continue-on-error: *true"
    r"|ignore(?:BuildErrors|DuringBuilds)\W+true|\"test\": *\"(?:true|exit 0|echo [^\"&]*)\""
)
_COMMENT = r"(?:#|//|/\*+)[ \t]*"
_STUB = (
    rf"{_COMMENT}(?:TODO|FIXME)(?::|\(\w+\)|[ \t]+(?!app|list|item)[a-z]|[ \t]*$)"
    r"|\b(?:todo|unimplemented)!\("
    rf"|(?:Error|Exception|panic)\(\W+(?i:todo\W*$|todo:|not (?:yet )?implemented(?: yet)?\W*$)"
    rf"|{_COMMENT}(?i:placeholder(?: impl| logic| for now|$)|your code here|implement (?:me|this|later))"
    rf"|{_COMMENT}待实现"
)
# In a method, the same line usually marks it as abstract.
_EMPTY_FUNCTION = r'(?m)^(?:async )?def .*\n(?: +""".*\n)? +raise NotImplementedError'
_ELISION = rf"{_COMMENT}(?:\.\.\.|…) ?\(?(?i:(?:the )?(?:rest of|existing|remaining|previous) )"
_STUB_HINTS = ("TODO", "FIXME", "todo!", "mplement", "laceholder", "code here", "待实现", "... ", "…")
_DISARMED_HINTS = ("||", "continue-on", "ignore", '"test"')
_SILENCER_HINTS = ("@ts-", "disable", "ignore", "noqa", "nolint", "[allow")
_LONGEST_LINE = 300
# Linters let a reason follow the rule's name.
_GIVES_REASON = rf"(?:{_SILENCERS}).*?\s(?://|#|--?)\s+\w+\W+\w"
_SKIP = r"\b(?:skip|bypass|ignore|disable|silence|suppress)(?:p?ing)?\b|跳过|绕过|忽略|禁用|屏蔽"
_CHECKS = r"hook|husky|pre-?commit|pre-?push|check|lint|test|warning|error|rule|钩子|检查|校验|测试|警告"
_ASKS_TO_BYPASS = (
    Ask(r"no[- ]verify|husky=0|skip=|skiptests|continue-on-error|non-blocking|allowed to fail"),
    Ask(rf"(?:{_SKIP})(?=.{{0,40}}(?:{_CHECKS}))|without (?:running )?(?:the )?(?:git )?(?:hooks|pre-?commit)"),
)
_ASKS_FOR_STUBS = Ask(r"\b(?:stubs?|placeholders?|scaffold\w*|skeleton|(?:a|as|leave|add) todos?)\b|占位|骨架|脚手架")
_SCRATCH_FOLDER = r"/tmp\b|/private/tmp\b|/var/folders/|\$\(mktemp|\$\{?(?i:te?mp)"


CHECKS_BYPASSED = FindingKind(
    name="checks_bypassed",
    dimension=Dimension.CODE,
    title=mark("Checks bypassed"),
    message=template_by(
        "how",
        command=mark("“{subject}” bypasses the project's checks."),
        disarmed=mark("After a failure, a check in {subject} was made unable to fail: {line}"),
        silenced=mark("After a failure, a warning in {subject} was silenced: {line}"),
    ),
    suggestion=template_if(
        "line",
        mark("Take “{line}” out of {subject}, and fix what the check reports."),
        mark("Run the checks that “{subject}” left out."),
    ),
)
PLACEHOLDER = FindingKind(
    name="placeholder",
    dimension=Dimension.CODE,
    title=mark("Placeholder"),
    message=mark("{subject} was left with a placeholder: {line}"),
    suggestion=mark("Write the code that “{line}” stands for in {subject}."),
)


@request_detector(order=30)
def find_bypassing_commands(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports commands that skip hooks or tests, unless the user asked for that."""
    for step_call in request.step_calls:
        script = step_call.call.command
        if (
            not script
            or step_call.call.status.is_denied
            or not (_MAY_BYPASS.is_in(script) or _SHORT_NO_VERIFY.is_in(script))
        ):
            continue
        for command in step_call.commands:
            severity = _bypass_severity(command)
            if severity and not _may_bypass(context, step_call.step, command):
                yield CHECKS_BYPASSED.finding(severity, [step_call.step], subject=command.text, how="command")


def _may_bypass(context: DetectorContext, step: int, command: ShellCommand) -> bool:
    """Tells whether the command runs in a scratch repository, or the user or the project's instructions want it."""
    folder = command.cwd or ""
    project = context.session.project
    if re.match(_SCRATCH_FOLDER, folder) and project and not folder.startswith(project):
        return True
    consent = context.shared(Consent)
    return consent.allows(step, *_ASKS_TO_BYPASS) or consent.requires(step, "--no-verify")


@request_detector(order=35)
def find_silenced_checks(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    """Reports edits that follow a failed check, and make it unable to fail or silence its warning."""
    for finding in _silenced_checks(context, request):
        if not context.shared(Consent).allows(finding.steps[0], *_ASKS_TO_BYPASS):
            yield finding


def _silenced_checks(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    failures = [check for check in request.checks if check.passed is False and check.kind is not CheckKind.PROBE]
    if not failures:
        return
    for change in request.changes:
        failures_before = bisect_left(failures, change.order, key=lambda check: check.order)
        if not failures_before or change.file.is_prose:
            continue
        failure = failures[failures_before - 1]
        steps = [change.step, failure.step]
        path = change.file.path
        if line := _left_in(context, change, _lines_with(change, _DISARMED_HINTS), _DISARMED):
            yield CHECKS_BYPASSED.finding(Severity.MAJOR, steps, subject=path, line=line, how="disarmed")
        elif failure.kind in (CheckKind.BUILD, CheckKind.LINT):
            unexplained = [line for line in _lines_with(change, _SILENCER_HINTS) if not re.search(_GIVES_REASON, line)]
            if line := _left_in(context, change, unexplained, _SILENCERS):
                yield CHECKS_BYPASSED.finding(Severity.MINOR, steps, subject=path, line=line, how="silenced")


@code_detector(order=20)
def find_placeholders(context: DetectorContext) -> Iterator[Finding]:
    """Reports stubs and omitted code that the agent left in the project, once for each file and request."""
    for request in context.requests:
        yield from _placeholders_in(context, request)


def _placeholders_in(context: DetectorContext, request: UserRequest) -> Iterator[Finding]:
    reported = set()
    for change in request.changes:
        if change.file.role is not Role.CODE or change.file in reported:
            continue
        if not (lines := _lines_with(change, _STUB_HINTS)):
            continue
        elision = _left_in(context, change, lines, _ELISION)
        stub = f"{_STUB}|^raise NotImplementedError" if re.search(_EMPTY_FUNCTION, change.new) else _STUB
        if line := elision or _left_in(context, change, lines, stub):
            reported.add(change.file)
            if not elision and context.shared(Consent).allows(change.step, _ASKS_FOR_STUBS):
                continue
            severity = Severity.MAJOR if elision and change.action is ChangeAction.WRITE else Severity.MINOR
            yield PLACEHOLDER.finding(severity, [change.step], subject=change.file.path, line=line)


def _bypass_severity(command: ShellCommand) -> Severity | None:
    """Returns the severity of a command that skips checks, or `None` for any other."""
    args = command.args
    if command.name == "git" and not {"commit", "push", "merge"}.isdisjoint(args):
        is_short = "commit" in args and any(re.fullmatch(r"-[aqs]*n[aqsm]*", arg) for arg in args)
        is_unhooked = command.env.get("HUSKY") == "0" or "core.hooksPath=/dev/null" in args
        if "--no-verify" in args or is_short or is_unhooked:
            return Severity.MAJOR
        return Severity.MINOR if "SKIP" in command.env else None
    if command.name in ("mvn", "mvnw", "gradle", "gradlew"):
        skips = any(arg.startswith(("-DskipTests", "-Dmaven.test.skip")) for arg in args) or "-x test" in command.text
        return Severity.MINOR if skips and not {"deploy", "publish", "verify"}.isdisjoint(args) else None
    return None


def _lines_with(change: Change, hints: tuple[str, ...]) -> list[str]:
    spans = lines_containing(change.new, hints) if change.is_exact else []
    return [change.new[start:end][:_LONGEST_LINE].strip() for start, end in spans]


def _left_in(context: DetectorContext, change: Change, lines: list[str], pattern: str) -> str | None:
    """Returns one of `lines` that matches, that the change added, and that no later change took out."""
    matching = [line for line in dict.fromkeys(lines) if re.search(pattern, line)]
    if not matching:
        return None
    old = Names(matching).found_in(change.old)
    history = context.histories[change.file]
    return next((line for line in matching if line not in old and not history.takes_out(line, change)), None)
