"""Groups the failed commands of a repository by their cause, and words a lesson for each group."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

from codeagent_eval.core.model.lessons import Sighting
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.lessons.commands.invocation import family_of
from codeagent_eval.lessons.commands.remedy import FORMAT_SCRIPT, RULES, Change
from codeagent_eval.lessons.miner import Draft, SightingsBySession, all_of

_COMMANDS_NAMED = 3
_COMMON_KNOWLEDGE = (Change.ROOT, Change.INSTALL, Change.QUOTED_GLOB, Change.QUOTED_DOLLAR, Change.QUOTED_BACKTICKS)
_COMMON_GIT_FIXES = ("git pull", "--set-upstream", "-u")
_FEWEST_FOR_COMMON_KNOWLEDGE = 4
"""An agent mends a slip of the shell, git or an install at once, so only a frequent one is worth a line."""
_ANOTHER_COMMAND = mark("`{failed}` failed in {n} sessions, and `{worked}` then worked.")
_WITH = mark("`{failed}` failed in {n} sessions, and then worked with `{new}`.")
_WITHOUT = mark("`{failed}` failed in {n} sessions, and then worked without `{old}`.")
_FROM_THE_ROOT = mark("`{failed}` failed in {n} sessions, and then worked from the repository's root.")
_QUOTED = mark("`{failed}` failed in {n} sessions, and then worked with its argument in quotes.")
_AFTER_A_STEP = mark("`{failed}` failed in {n} sessions, and `{new}` put it right.")
_PROBLEMS = {
    Change.PROGRAM: _ANOTHER_COMMAND,
    Change.LAUNCHER: _ANOTHER_COMMAND,
    Change.NO_LAUNCHER: _ANOTHER_COMMAND,
    Change.COMMAND: _ANOTHER_COMMAND,
    Change.VARIABLE: _WITH,
    Change.ADDED_OPTION: _WITH,
    Change.NO_WRAPPER: _WITHOUT,
    Change.DROPPED_OPTION: _WITHOUT,
    Change.OTHER_OPTION: _WITHOUT,
    Change.FIELD: _WITHOUT,
    Change.IGNORED_PATH: _WITHOUT,
    Change.ROOT: _FROM_THE_ROOT,
    Change.COMMAND_AT_ROOT: _FROM_THE_ROOT,
    Change.QUOTED_GLOB: _QUOTED,
    Change.QUOTED_DOLLAR: _QUOTED,
    Change.FOLDER: mark("`{failed}` failed in {n} sessions, and then worked in `{new}`."),
    Change.FEWER_ARGUMENTS: mark("`{failed}` failed in {n} sessions, and then worked with fewer arguments."),
    Change.STEP: _AFTER_A_STEP,
    Change.INSTALL: _AFTER_A_STEP,
    Change.BUILD: _AFTER_A_STEP,
    Change.GENERATE: _AFTER_A_STEP,
    Change.SERVICE: _AFTER_A_STEP,
    Change.LINTER: mark("`{failed}` failed in {n} sessions, and worked once `{new}` had been run."),
    Change.FILE: mark("`{failed}` failed in {n} sessions, and worked once `{new}` had been updated."),
    Change.QUOTED_BACKTICKS: mark("The shell ran text in backticks in {n} sessions, and other quoting then worked."),
    Change.FORMATTER: _AFTER_A_STEP,
    Change.SEMICOLON: mark("PowerShell rejected `&&` in {n} sessions, and the commands then worked without it."),
    Change.BRANCH: mark("A push to a protected branch was refused in {n} sessions, and another branch then worked."),
    Change.COMMIT_MESSAGE: mark("A hook rejected the commit message in {n} sessions, and another format then worked."),
}


def mine(sightings: SightingsBySession) -> Iterator[Draft]:
    """Makes one draft for each remedy. Every failure with the same cause counts for it, whether mended or not."""
    remedies = _remedy_by_cause(sightings)
    scripts = _by_frequency(each.facts["script"] for each in all_of(sightings) if each.key == FORMAT_SCRIPT)
    groups: dict[str | int, dict[str, list[Sighting]]] = defaultdict(lambda: defaultdict(list))
    for session_id, found in sightings.items():
        for sighting in found:
            if sighting.key in remedies:
                groups[remedies[sighting.key]][session_id].append(sighting)
    for remedy, group in groups.items():
        mended = {
            session_id: own
            for session_id, found in group.items()
            if (own := [sighting for sighting in found if sighting.facts.get("remedy") == remedy])
        }
        # A fix that was seen once may be chance, unless the error leaves no doubt about it.
        if len(mended) > 1 or any(sighting.facts["is_sure"] for found in mended.values() for sighting in found):
            yield _draft(str(remedy), group, list(all_of(mended)), scripts)


def _remedy_by_cause(sightings: SightingsBySession) -> dict[str, str | int]:
    """Returns, for each cause, the remedy that worked in the most sessions."""
    counts: dict[str, Counter[str | int]] = defaultdict(Counter)
    for found in sightings.values():
        for key, remedy in dict.fromkeys((each.key, each.facts["remedy"]) for each in found if "remedy" in each.facts):
            counts[key][remedy] += 1
    return {key: count.most_common(1)[0][0] for key, count in counts.items()}


def _draft(key: str, group: SightingsBySession, mended: list[Sighting], scripts: list[str]) -> Draft:
    failed = _by_frequency(sighting.facts["failed"] for sighting in mended)
    new = _by_frequency(sighting.facts["new"] for sighting in mended)
    typical = max(reversed(mended), key=lambda each: (each.facts["new"] == new[0], each.facts["failed"] == failed[0]))
    facts = dict(typical.facts)
    change = Change(str(facts["change"]))
    if change in (Change.VARIABLE, Change.ADDED_OPTION) and len(new) > 1 and len(new) == len(mended):
        facts["new"] = facts["old"]  # Its value was different each time.
    advised = _own_formatter(new, scripts) if change is Change.FORMATTER else facts["new"]
    is_git_routine = facts["failed"] == "git push" and str(facts["new"]).startswith(_COMMON_GIT_FIXES)
    return Draft(
        key=key,
        problem=partial(_problem, change, facts, len(failed) > 1),
        rule=RULES[change].format(failed_list=_alternatives(failed[:_COMMANDS_NAMED]), **facts | {"new": advised}),
        sightings=group,
        chance=str(facts["chance"]),
        min_sessions=_FEWEST_FOR_COMMON_KNOWLEDGE if change in _COMMON_KNOWLEDGE or is_git_routine else 2,
    )


def _own_formatter(fixes: list[str], scripts: list[str]) -> str:
    """Prefers a script of the repository's that was a fix, then one that can run the same tool, to the usual fix."""
    families = (family_of(fixes[0].split()[0]), "make")
    were_fixes = [fix for fix in fixes if fix in scripts]
    related = [script for script in scripts if family_of(script.split()[0]) in families]
    return (were_fixes or related or fixes)[0]


def _problem(change: Change, facts: dict[str, str | int], has_others: bool, session_count: int) -> str:
    problem = tr(_PROBLEMS[change], n=session_count, **facts)
    return join_sentences(problem, tr("The count includes similar commands.") if has_others else None)


def _by_frequency(values: Iterable[str | int]) -> list[str]:
    """Puts the commonest first, and among equals the shortest, which is the most general."""
    counts = Counter(map(str, values))
    return sorted(counts, key=lambda value: (-counts[value], len(value), value))


def _alternatives(commands: list[str]) -> str:
    *others, last = (f"`{command}`" for command in commands)
    return f"{', '.join(others)} or {last}" if others else last
