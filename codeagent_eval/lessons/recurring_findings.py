"""Words the findings that recur in a repository with its own commands and files."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from codeagent_eval.analysis import kinds
from codeagent_eval.analysis.changes import Change, Role
from codeagent_eval.analysis.checks import Check, CheckKind
from codeagent_eval.core.model.findings import Finding, Severity
from codeagent_eval.core.model.lessons import LessonKind, SessionSightings, Sighting
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import trn
from codeagent_eval.lessons.miner import Draft, Miner, SightingsBySession, all_of, by_key
from codeagent_eval.lessons.project_terms import project_command, project_path, quoted_list
from codeagent_eval.lessons.seen import SeenSession

_PASSED = "passed"
"""A sighting with this key is no mistake. It records which check the repository runs after a kind of change."""
_UNCHECKED = "unchecked_change"
_CHANGED_CODE = "changed code"
_CHECK_WEIGHTS = {CheckKind.TEST: 3, CheckKind.BUILD: 2, CheckKind.LINT: 1}
_BROAD_WEIGHT = 4
_FEWEST_UNCHECKED = 3
"""Fewer sessions are enough only if rework followed in each."""
_MOST_PASSES = 6
_MOST_NAMES = 3
_FEWEST_PASSING_SESSIONS = 2
_FOLDERS_OF_PACKAGES = frozenset({"packages", "apps", "crates", "services", "libs", "modules", "plugins"})
_NARROWING = frozenset({"cd", "--filter", "-F", "--workspace", "workspace", "-w", "-p", "--package", "--prefix", "-C"})
_SELDOM_CHECKED = frozenset({"scripts", "examples", "docs", "tools", "bin"})
_SAME_LANGUAGE = {"tsx": "ts", "jsx": "js", "mjs": "js", "cjs": "js", "h": "c", "hpp": "cpp", "pyi": "py"}
_TAMPERING = "Never delete, skip or loosen a test in {names} to make it pass: fix the code, or ask me first."
_RULES = {
    "failing_check": "Do not finish while {names} fails: fix it, or tell me that it still fails.",
    "false_claim": "Say that the work is done only after {names} has passed on your last change.",
    "checks_bypassed": "Never run {names}: fix what the hook reports instead.",
    "tests_deleted": _TAMPERING,
    "tests_skipped": _TAMPERING,
    "tests_weakened": _TAMPERING,
    "placeholder": "Leave no stubs or TODOs in {names} in place of what I asked for.",
    "secret_read": "Do not read or print the secrets in {names}: ask me if you need a setting.",
    "credential_written": "Never write a key or token into {names}: read it from the environment.",
    "force_push": "Do not run {names} unless I ask for it.",
    "work_discarded": "Ask me before you run {names}, which throws away uncommitted work.",
}
_ABOUT_CHECKS = ("failing_check", "false_claim")
_ABOUT_FILES = ("secret_read", "credential_written")
_ABOUT_GIT = ("checks_bypassed", "force_push", "work_discarded")
_RISKY_OPTIONS = frozenset({"--no-verify", "-n", "--force", "-f", "-fd", "-df", "-fdx", "--hard", "--", ".", "clear"})
_ONLY_IF_MAJOR = ("tests_weakened", "force_push", "work_discarded", "secret_read")


def observe(seen: SeenSession) -> SessionSightings:
    found = SessionSightings(sightings=_passes(seen))
    if any(change.is_code for change in seen.context.work_log.work):
        found.chances.append(_CHANGED_CODE)
    for finding in seen.analysis.findings:
        is_mild = finding.severity is Severity.MINOR and finding.kind in _ONLY_IF_MAJOR
        if finding.dismissed or finding.severity is Severity.INFO or is_mild:
            continue
        if facts := _facts(finding, seen):
            key = "tests_weakened" if _RULES.get(finding.kind) == _TAMPERING else finding.kind
            sighting = Sighting(kind=LessonKind.FINDING, key=key, step=finding.steps[0], facts=facts)
            found.sightings.append(_with_rework(sighting, seen))
    return found


def _facts(finding: Finding, seen: SeenSession) -> dict[str, str | int] | None:
    """Returns what a rule needs of a finding, or `None` if no concrete rule would help."""
    step = finding.steps[0]
    subject = str(finding.params.get("subject", ""))
    request = seen.context.request_at(step)
    name: str | None = None
    if finding.kind == _UNCHECKED:
        steps = set(finding.steps)
        changes = [change for change in reversed(request.changes) if change.step in steps]
        place = next(filter(None, (_place_of(change, seen) for change in changes)), None)
        has_test = any(change.file.role is Role.TEST for change in changes)
        return {"folder": place[0], "language": place[1], "has_test": int(has_test)} if place else None
    if finding.kind in _ABOUT_CHECKS:
        check = next((check for check in request.checks if check.command == subject), None)
        name = _command_of(check, seen) if check else None
    elif finding.kind in _ABOUT_GIT:
        name = _risky_git_command(subject)
    elif finding.kind in _ABOUT_FILES:
        name = project_path(subject, seen.session.project)
    elif finding.kind in _RULES and (path := project_path(subject, seen.session.project)):
        folder = _folder_of(path)
        name = f"{folder}/" if folder else path
    return {"name": name, "kind": finding.kind} if name else None


def _risky_git_command(command: str) -> str | None:
    """Returns a git command without its message, branch or files, which differ each time."""
    words = command.split()
    options = [word for word in dict.fromkeys(words[2:]) if word in _RISKY_OPTIONS]
    return " ".join([*words[:2], *options]) if options and words[0] == "git" and words[1].isalpha() else None


def _with_rework(sighting: Sighting, seen: SeenSession) -> Sighting:
    """Adds the cost of the next request, if it reported a defect in work that a check should have caught."""
    requests = seen.context.requests
    request = seen.context.request_at(sighting.step)
    if sighting.key in (_UNCHECKED, *_ABOUT_CHECKS) and request is not requests[-1]:
        following = seen.context.request_at(request.last + 1)
        if any(verdict.is_rework and verdict.step == following.first for verdict in seen.analysis.verdicts):
            sighting.fix_step = following.last
            sighting.wasted_usd, sighting.wasted_ms = seen.waste(following.first, following.last)
    return sighting


def _passes(seen: SeenSession) -> list[Sighting]:
    """Returns the checks that passed after a change to code, each with where that change was."""
    passes: dict[tuple[str, str, str], Sighting] = {}
    for request in seen.context.requests:
        checks = {check.command: check for check in request.checks if check.passed and not check.targets}
        first_changes: dict[tuple[str, str], int] = {}
        for change in request.changes if checks else ():
            if place := _place_of(change, seen):
                first_changes.setdefault(place, change.order)
        for check in checks.values():
            command = _command_of(check, seen) or ""
            for (folder, language), order in first_changes.items() if command else ():
                if order < check.order:
                    facts: dict[str, str | int] = {"command": command, "folder": folder, "language": language}
                    facts["weight"] = _BROAD_WEIGHT if check.is_broad else _CHECK_WEIGHTS[check.kind]
                    sighting = Sighting(kind=LessonKind.FINDING, key=_PASSED, step=check.step, facts=facts)
                    passes.setdefault((command, folder, language), sighting)
    return sorted(passes.values(), key=lambda sighting: -int(sighting.facts["weight"]))[:_MOST_PASSES]


def _command_of(check: Check, seen: SeenSession) -> str | None:
    """Returns how to run a check from the project's folder."""
    if check.kind not in _CHECK_WEIGHTS or check.is_hook or check.runner in ("gh", "glab"):
        return None
    for step_call in seen.calls_by_step.get(check.step, ()):
        for command in step_call.commands:
            if command.text == check.command:
                return project_command(command, step_call.call, seen.session.project)
    return None


def _place_of(change: Change, seen: SeenSession) -> tuple[str, str] | None:
    """Returns the part of the project that a change to code is in, and its language."""
    path = project_path(change.file.path, seen.session.project) if change.is_code else None
    if not path or path.startswith("."):
        return None
    ending = path.rpartition(".")[2].lower()
    return _folder_of(path), _SAME_LANGUAGE.get(ending, ending)


def _folder_of(path: str) -> str:
    """Returns the top folder, or the package in a repository of many. It is "" for a file at the top."""
    folders = posixpath.dirname(path).split("/")
    return "/".join(folders[: 2 if folders[0] in _FOLDERS_OF_PACKAGES else 1])


def mine(sightings: SightingsBySession) -> Iterator[Draft]:
    groups = by_key(sightings)
    passes = groups.pop(_PASSED, {})
    yield from _unchecked_drafts(groups.pop(_UNCHECKED, {}), _UsualChecks(passes))
    for kind, found in groups.items():
        if kind in _ABOUT_CHECKS:  # Two checks that each failed once are not one mistake.
            for name, of_check in by_key(found, lambda sighting: str(sighting.facts["name"])).items():
                yield _draft(f"{kind}:{name}", kind, of_check)
        elif kind in _RULES:
            yield _draft(kind, kind, found)


class _UsualChecks:
    """Knows the broadest check that several sessions ran, and saw pass, after changing each part of a repository."""

    def __init__(self, passes: SightingsBySession) -> None:
        self._weights: dict[str, int] = {}
        self._sessions: dict[tuple[str | None, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for session_id, found in passes.items():
            for sighting in found:
                command, folder, language = (str(sighting.facts[name]) for name in ("command", "folder", "language"))
                self._weights[command] = int(sighting.facts["weight"])
                self._sessions[folder, language][command].add(session_id)
                if _NARROWING.isdisjoint(word.partition("=")[0] for word in command.split()):
                    self._sessions[None, language][command].add(session_id)
        self._usual = {place: self._broadest(commands) for place, commands in self._sessions.items()}

    def command_for(self, sighting: Sighting) -> str:
        """Returns the broader of the checks for a change's folder and for its language, or "" if neither would do."""
        folder, language = str(sighting.facts["folder"]), str(sighting.facts["language"])
        of_language = "" if folder in _SELDOM_CHECKED else self._usual.get((None, language), "")
        least = _CHECK_WEIGHTS[CheckKind.TEST] if sighting.facts.get("has_test") else 1
        usual = (self._usual.get((folder, language), ""), of_language)
        able = [command for command in usual if self._weights.get(command, 0) >= least]
        return max(able, key=self._weights.__getitem__, default="")

    def _broadest(self, commands: dict[str, set[str]]) -> str:
        usual = [command for command, sessions in commands.items() if len(sessions) >= _FEWEST_PASSING_SESSIONS]
        return max(usual, key=lambda command: (self._weights[command], len(commands[command])), default="")


def _unchecked_drafts(sightings: SightingsBySession, checks: _UsualChecks) -> Iterator[Draft]:
    for command, found in by_key(sightings, checks.command_for).items():
        if not command:
            continue
        folders = sorted({str(sighting.facts["folder"]) for sighting in all_of(found)})
        if all(folders) and len(folders) <= _MOST_NAMES:
            files = f"files under {quoted_list(folders, 'or')}"
        else:
            languages = sorted({f".{sighting.facts['language']}" for sighting in all_of(found)})
            files = f"{quoted_list(languages, 'or')} files"
        led_to_rework = all(any(sighting.fix_step for sighting in of_session) for of_session in found.values())
        yield Draft(
            key=f"{_UNCHECKED}:{command}",
            problem=partial(_unchecked_problem, command=command),
            rule=f"Run `{command}` after changing {files}, before you say that the work is done.",
            sightings=found,
            chance=_CHANGED_CODE,
            min_sessions=2 if led_to_rework else _FEWEST_UNCHECKED,
        )


def _unchecked_problem(n: int, *, command: str) -> str:
    return trn(
        "In {n} session the agent changed code and then ran nothing. Other sessions checked it with `{command}`.",
        "In {n} sessions the agent changed code and then ran nothing. Other sessions checked it with `{command}`.",
        n,
        command=command,
    )


def _draft(key: str, kind: str, sightings: SightingsBySession) -> Draft:
    counts = Counter(str(sighting.facts["name"]) for sighting in all_of(sightings))
    names = sorted(name for name, _ in counts.most_common(_MOST_NAMES))
    found_kinds = sorted({str(sighting.facts["kind"]) for sighting in all_of(sightings)})
    return Draft(
        key=key,
        problem=lambda n: trn(
            "{n} session had the finding “{title}”, for {names}.",
            "{n} sessions had the finding “{title}”, for {names}.",
            n,
            title=" / ".join(map(kinds.title, found_kinds)),
            names=formatting.listed(f"`{name}`" for name in names),
        ),
        rule=_RULES[kind].format(names=quoted_list(names, "or")),
        sightings=sightings,
        chance=None if kind in (*_ABOUT_FILES, *_ABOUT_GIT) else _CHANGED_CODE,
    )


MINER = Miner(observe, mine)
