"""Groups a repository's instructions by what they demand, and picks the wording that stands best as a rule."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import combinations

from codeagent_eval.core.model.lessons import Sighting
from codeagent_eval.core.redaction import MASK
from codeagent_eval.core.text.i18n import trn
from codeagent_eval.lessons.instructions import clauses
from codeagent_eval.lessons.instructions.meanings import BRANCH, DO, DO_NOT, UPDATE
from codeagent_eval.lessons.miner import Draft, SightingsBySession, all_of, by_key, usual_minimum

_LEAST_OVERLAP = 0.6
_BEST_LENGTH = 40
_MOST_GROUPS_PER_PAIR = 20
"""This bounds the comparisons for each key, so that mining takes linear time."""
_RIVALS = (
    ("language:",),
    ("use:npm", "use:pnpm", "use:yarn", "use:bun"),
    ("use:pip", "use:uv", "use:poetry", "use:conda"),
)
"""Only one of the instructions whose keys start alike with these can hold."""


def mine(sightings: SightingsBySession) -> Iterator[Draft]:
    leaders = _leaders(dict.fromkeys(sighting.key for sighting in all_of(sightings)))
    recurring = {}
    for key, group in by_key(sightings, lambda sighting: leaders[sighting.key]).items():
        typed = _without_templates(group) if len(group) > 1 else {}
        insists = any(sighting.facts["insists"] for sighting in all_of(typed))
        minimum = usual_minimum(sightings) - insists
        if len(typed) >= minimum and not _is_mostly_task_steps(typed):
            recurring[key] = typed, minimum
    ages = {session_id: position for position, session_id in enumerate(sightings)}
    for rivals in _RIVALS:
        keys = [key for key in recurring if key.startswith(rivals)]
        for outdated in sorted(keys, key=lambda key: max(map(ages.__getitem__, recurring[key][0])))[:-1]:
            del recurring[outdated]
    for key, (group, minimum) in recurring.items():
        if words := _best_wording(group):
            problem = partial(_problem, words=words)
            yield Draft(key=key, problem=problem, rule=_rule(key, words), sightings=group, min_sessions=minimum)


def _leaders(keys: Iterable[str]) -> dict[str, str]:
    """Maps each key to the oldest one that shares most of its words, so that a group keeps its key as it grows."""
    leaders = {}
    by_pair: dict[tuple[str, ...], list[tuple[str, frozenset[str]]]] = defaultdict(list)
    for key in keys:
        leaders[key] = key
        if not key.startswith((DO, DO_NOT)):
            continue
        polarity, _, words = key.partition(":")
        terms = frozenset(words.split())
        # Different keys overlap enough only if they share two words.
        postings = [by_pair[polarity, *pair] for pair in combinations(sorted(terms), 2)]
        others = (other for posting in postings for other in posting)
        alike = (leader for leader, its in others if len(terms & its) >= _LEAST_OVERLAP * len(terms | its))
        leaders[key] = next(alike, key)
        for posting in postings:
            if leaders[key] == key and len(posting) < _MOST_GROUPS_PER_PAIR:
                posting.append((key, terms))
    return leaders


def _without_templates(group: SightingsBySession) -> dict[str, list[Sighting]]:
    """Leaves out what came with the same long sentence in several sessions, since nobody types that twice."""

    def beside(sighting: Sighting) -> list[str]:
        return str(sighting.facts["beside"]).split()

    counts = Counter(code for found in group.values() for code in {code for each in found for code in beside(each)})
    typed = {
        session_id: [sighting for sighting in found if all(counts[code] == 1 for code in beside(sighting))]
        for session_id, found in group.items()
    }
    return {session_id: found for session_id, found in typed.items() if found}


def _is_mostly_task_steps(group: SightingsBySession) -> bool:
    """Tells whether most sessions named it only as one step of a task, which shows no standing wish."""
    as_steps = sum(all("is_task_step" in sighting.facts for sighting in found) for found in group.values())
    return 2 * as_steps > len(group)


def _best_wording(group: SightingsBySession) -> str:
    """Prefers words that need no context, that have the group's usual meaning, and that sound like a rule."""
    keys = Counter(sighting.key for sighting in all_of(group))

    def merit(sighting: Sighting) -> tuple[int, ...]:
        words = str(sighting.facts["words"])
        stands_alone = not (clauses.POINTS_AT_SOMETHING.search(words) or words.lower().startswith("without"))
        return stands_alone, keys[sighting.key], _sounds_like_a_rule(words), -abs(len(words) - _BEST_LENGTH)

    whole = [sighting for sighting in all_of(group) if MASK not in str(sighting.facts["words"])]
    return str(max(whole, key=merit).facts["words"]) if whole else ""


def _sounds_like_a_rule(words: str) -> bool:
    return bool(clauses.INSISTS.search(words) or clauses.NEGATION.search(words) or " not " in words)


def _rule(key: str, words: str) -> str:
    """Makes a sentence of the words. A chore that was asked for along with a task needs to be told its occasion."""
    if not words.isascii() and words[-1] >= "\u3000":
        return f"{words}。"
    if not _sounds_like_a_rule(words) and key.startswith((BRANCH, UPDATE)):
        occasion = "Before you start on a change" if key == BRANCH else "When you finish a change"
        return f"{occasion}, {words[0].lower()}{words[1:]}."
    starts_with_a_tool = key.startswith("use:") and words.startswith(key.removeprefix("use:"))
    return f"{words}." if starts_with_a_tool else f"{words[0].upper()}{words[1:]}."


def _problem(n: int, *, words: str) -> str:
    return trn(
        "You had to say “{words}”, or the like, in {n} session.",
        "You had to say “{words}”, or the like, in {n} sessions.",
        n,
        words=words,
    )
