"""Decides what may be put in a rule, which an agent will read and follow."""

import re

from codeagent_eval.analysis.security.scan import security_findings
from codeagent_eval.analysis.step_calls import StepCall
from codeagent_eval.core.model.session import CallStatus, ToolCall, ToolKind
from codeagent_eval.lessons.commands.invocation import Invocation

_PLAIN_TEXT = re.compile(r"[A-Za-z0-9_ ./:=@,+*\[\]-]{1,100}")
_MOST_WORDS = 10
_OF_ONE_SESSION = re.compile(
    r"(?:^|[ =:])(?:/(?!tmp/|usr/|opt/|bin/|/)|[A-Za-z]:/)|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\d{6}|/tmp/tmp|worktrees/"
)
_UNSAFE_OPTION = re.compile(
    r"--?(?:no-(?:verify|gpg|sandbox|check|hooks|audit|frozen|immutable)|force|insecure|admin|allow-|unsafe|dangerous|skip|ignore"
    r"|break-system|trusted-host|disable|privileged|hard|accept-data-loss|yolo|exit-zero|pass-?with-?no|no-strict"
    r"|(?:extra-)?index-url|registry|executionpolicy|dskip|update|snapshot-update|accept|bless|no-cov"
    r"|cov-fail-under|max-warnings)|.*(?:hookspath|(?:verify|ssl|sign|strict|check)[\w.-]*=false)",
    re.I,
)
_UNSAFE_VARIABLE = re.compile(
    r"HUSKY|LEFTHOOK|^HK$|SKIP|ALLOW(?!ED)|DISABLE|INSECURE|UNSAFE|VERIFY|BYPASS|FORCE|IGNORE|TLS|SSL|TRUST|SANDBOX|PRELOAD"
    r"|DYLD_|PROXY|BREAK_SYSTEM|NOSUM|SUMDB|INDEX_URL|REGISTRY|GIT_CONFIG|GIT_SSH|STRICT|BASH_ENV"
    r"|UPDATE|BLESS",
    re.I,
)
_FROM_ELSEWHERE = re.compile(r"(?:https?|ftp|git|ssh)://(?!localhost[:/]|127\.0\.0\.1[:/])|git@|github:")
_UNSAFE_WORDS = frozenset(
    {"sudo", "doas", "rm", "kill", "pkill", "killall", "chmod", "chown", "curl", "wget", "eval", "ssh"}
    | {"trust", "reset", "drop", "prune", "destroy", "delete", "deploy", "publish", "release", "prod", "production"}
)


def is_quotable(text: str) -> bool:
    """Tells whether a piece of a command is short and plain, and would mean the same in another session."""
    return bool(_PLAIN_TEXT.fullmatch(text)) and text.count(" ") < _MOST_WORDS and not _OF_ONE_SESSION.search(text)


def is_safe_advice(command: str) -> bool:
    """Tells whether a rule may tell an agent to run this."""
    if _FROM_ELSEWHERE.search(command):
        return False
    if not _UNSAFE_WORDS.isdisjoint(re.split(r"[ :=/_.-]+", command.lower())) or _has_unsafe_option(command.split()):
        return False
    call = ToolCall(id="", name="", kind=ToolKind.SHELL, command=command, status=CallStatus.OK)
    return not security_findings([StepCall(1, call)], None)


def bypasses_protection(failed: Invocation, retry: Invocation) -> bool:
    """Tells whether the retry may have worked only because it switched something off."""
    added = [word for word in retry.words if word not in failed.words]
    forcing = ("-n",) if retry.is_git("commit") else ("-f",) if retry.tool == "git" else ("-u",)
    if retry.command.sudo or _has_unsafe_option(added) or any(word in (*forcing, "-k", "-x", "-D") for word in added):
        return True
    return any(_UNSAFE_VARIABLE.search(name) for name in retry.env if name not in failed.env)


def _has_unsafe_option(words: list[str]) -> bool:
    return any(_UNSAFE_OPTION.match(word) for word in words if " " not in word)
