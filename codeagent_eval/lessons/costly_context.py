"""Finds context that is paid for again and again: huge outputs and files, and conversations that go on too long."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

from msgspec.structs import replace

from codeagent_eval.analysis.context_waste import Rewrite, Stretch, stretches_of
from codeagent_eval.core.model.lessons import LessonKind, SessionSightings, Sighting
from codeagent_eval.core.model.session import CallStatus, Tokens, ToolCall, ToolKind, Usage
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.cleaning import file_name
from codeagent_eval.core.text.i18n import tr, trn
from codeagent_eval.lessons.miner import Draft, Miner, SightingsBySession, all_of, by_key, usual_minimum
from codeagent_eval.lessons.project_terms import project_command, project_path, quoted_list
from codeagent_eval.lessons.seen import SeenSession

_CHARACTERS_PER_TOKEN = 4
_HUGE_OUTPUT = 16_000
_HUGE_FILE = 32_000
"""This and `_HUGE_OUTPUT` count characters."""
_TOO_HUGE_TO_EDIT_WHOLE = 80_000
"""A file of fewer characters than this is worth reading once by an agent that goes on to edit it."""
_NEEDED_OF_OUTPUT = 1000
_NEEDED_OF_FILE = 4000
"""This and `_NEEDED_OF_OUTPUT` are the tokens that a careful agent would still have read."""
_FEWEST_RESENT = 20_000
"""An output near the end of a session is hardly paid for again, so its needless tokens must add up to this."""
_MOST_FILES = 3
_MOST_COMMANDS = 2
_SHORTEST_CONVERSATION = 100_000
_LONG_CONVERSATION = 150_000
_LEAST_WASTED_SHARE = 0.1
_LEAST_WASTED_USD = 2
"""A smaller saving, or a shorter conversation, counts only if `_LARGE_WASTED_SHARE` of the cost was wasted."""
_LARGE_WASTED_SHARE = 1 / 3
_THRESHOLD_STEP = 50_000
_COSTLY_USD = 20
"""Long conversations that wasted this much are a lesson even if there were only two."""
_RANGE_ARGUMENTS = frozenset({"offset", "limit", "start_line", "end_line", "startLine", "endLine", "view_range"})
_READ_WHOLE = ("agents.md", "claude.md", "gemini.md", "skill.md")
_READS_A_PART = ("cat", "sed", "head", "tail", "nl")
_SHOWS_THE_WORK = frozenset({"diff", "show", "view"})
_CONVERSATION = "conversation"
_FILE = "file:"
_OUTPUT = "output:"


def observe(seen: SeenSession) -> SessionSightings:
    found = SessionSightings()
    conversation: list[Sighting] = []
    last_edits = _last_edits(seen)
    for stretch in seen.context.shared(stretches_of):
        read_costs = _ReadCosts(stretch, seen.prices)
        found.sightings += _huge_outputs(seen, stretch, read_costs, last_edits)
        conversation += _overlong_conversation(seen, stretch, read_costs)
    wasted = sum(sighting.wasted_usd or 0 for sighting in conversation)
    is_priced = any(sighting.wasted_usd is not None for sighting in conversation)
    is_long = any(int(sighting.facts["tokens"]) >= _LONG_CONVERSATION for sighting in conversation)
    least_share = _LEAST_WASTED_SHARE if is_long and wasted >= _LEAST_WASTED_USD else _LARGE_WASTED_SHARE
    is_worth_a_reminder = wasted >= least_share * (seen.spend.known_cost_usd or 0) if is_priced else is_long
    if is_worth_a_reminder:
        found.sightings += conversation
    return found


class _ReadCosts:
    """Tells what it cost to read tokens from the cache in a run of a stretch's calls."""

    def __init__(self, stretch: Stretch, prices: PriceBook) -> None:
        self._stretch = stretch
        self._prices = prices
        self._totals: list[float] | None = None

    def usd(self, tokens: int, first: int, end: int) -> float | None:
        """Returns the cost in `calls[first:end]`. Calls with no price add nothing, and alone they give `None`."""
        if self._totals is None:
            self._totals = [0.0, *accumulate(self._rate(call.usage) for call in self._stretch.calls)]
        is_priced = _token_cost(self._stretch.calls[first].usage, self._prices) is not None
        return tokens * (self._totals[end] - self._totals[first]) or (0.0 if is_priced else None)

    def _rate(self, usage: Usage) -> float:
        all_read = replace(usage, tokens=Tokens(cache_read=usage.tokens.prompt), cache_write_1h=0)
        return (_token_cost(all_read, self._prices) or 0) / usage.tokens.prompt


def _token_cost(usage: Usage, prices: PriceBook) -> float | None:
    """Prices the tokens alone. A cost that the agent logged does not say what other tokens would have cost."""
    return prices.cost(replace(usage, logged_cost=None, searches=0))


def _overlong_conversation(seen: SeenSession, stretch: Stretch, read_costs: _ReadCosts) -> Iterator[Sighting]:
    largest = stretch.calls[-1].usage.tokens.prompt
    if largest < _SHORTEST_CONVERSATION:
        return

    def sighting(cause: str, step: int, usage: Usage, usd: float | None) -> Sighting:
        facts: dict[str, str | int] = {"cause": cause, "tokens": largest, "tokens_then": usage.tokens.prompt}
        return Sighting(kind=LessonKind.CONTEXT, key=_CONVERSATION, step=step, wasted_usd=usd, facts=facts)

    for carried in stretch.carried:
        usd = read_costs.usd(carried.tokens, carried.first, len(stretch.calls))
        yield sighting("carried", carried.prompt_step, stretch.calls[carried.first].usage, usd)
    for rewrite in stretch.rewrites:
        yield sighting("expired", rewrite.call.step, rewrite.call.usage, _rewrite_usd(rewrite, seen.prices))


def _rewrite_usd(rewrite: Rewrite, prices: PriceBook) -> float | None:
    """Returns how much less the call would have cost if the cache had still held the conversation."""
    usage = rewrite.call.usage
    tokens = usage.tokens
    written = min(rewrite.tokens, tokens.cache_write)
    cached = Tokens(
        input=tokens.input - (rewrite.tokens - written),
        output=tokens.output,
        cache_read=tokens.cache_read + rewrite.tokens,
        cache_write=tokens.cache_write - written,
    )
    with_cache = replace(usage, tokens=cached, cache_write_1h=min(usage.cache_write_1h, cached.cache_write))
    paid, needed = _token_cost(usage, prices), _token_cost(with_cache, prices)
    return None if paid is None or needed is None else max(0.0, paid - needed)


def _last_edits(seen: SeenSession) -> dict[str, int]:
    """Returns the last step that changed each file, by the file's key."""
    steps = {change.file.path: change.step for request in seen.context.requests for change in request.changes}
    return {f"{_FILE}{project_path(path, seen.session.project)}": step for path, step in steps.items()}


def _huge_outputs(
    seen: SeenSession, stretch: Stretch, read_costs: _ReadCosts, last_edits: dict[str, int]
) -> Iterator[Sighting]:
    calls = stretch.calls
    already_read: set[str] = set()
    for position, (step, usage) in enumerate(calls[:-1]):
        # A harness may send less than it logs, so an output counts only as far as the context really grew.
        growth = calls[position + 1].usage.tokens.prompt - usage.tokens.prompt
        for call in seen.session.steps[step - 1].calls:
            if len(call.output) < _HUGE_OUTPUT or not (key := _source_of(call, step, seen)):
                continue
            tokens = min(growth, len(call.output) // _CHARACTERS_PER_TOKEN)
            growth -= tokens
            is_first = key not in already_read
            already_read.add(key)
            if is_first and len(call.output) < _TOO_HUGE_TO_EDIT_WHOLE and last_edits.get(key, 0) >= step:
                continue
            needless = tokens - (_NEEDED_OF_FILE if key.startswith(_FILE) else _NEEDED_OF_OUTPUT)
            # From a fresh start that was due, the tokens count as part of the overlong conversation.
            end = next((carried.first for carried in stretch.carried if carried.first > position), len(calls))
            if needless * (len(calls) - position - 1) >= _FEWEST_RESENT:
                usd = read_costs.usd(needless, position + 1, end)
                yield Sighting(kind=LessonKind.CONTEXT, key=key, step=step, wasted_usd=usd, facts={"tokens": tokens})


def _source_of(call: ToolCall, step: int, seen: SeenSession) -> str | None:
    """Returns the key of the file or command that gave a huge output, if the agent could have asked for less."""
    if call.kind is ToolKind.READ and len(call.paths) == 1 and _RANGE_ARGUMENTS.isdisjoint(call.arguments):
        return _file_key(call.paths[0], call, step, seen)
    step_call = next((each for each in seen.calls_by_step.get(step, ()) if each.call is call), None)
    commands = [command for command in step_call.commands if command.name != "cd"] if step_call else []
    if len(commands) != 1:
        return None
    (command,) = commands
    if command.name == "cat" and len(command.args) == 1 and not command.cwd:
        return _file_key(command.args[0], call, step, seen)
    if command.name == "gh" and command.args[:2] == ["run", "view"] and "--log" in command.args:
        return f"{_OUTPUT}gh run view --log"
    if command.name in _READS_A_PART or not _SHOWS_THE_WORK.isdisjoint(command.args[:2]):
        return None
    text = project_command(command, call, seen.session.project)
    return text and _OUTPUT + text


def _file_key(path: str, call: ToolCall, step: int, seen: SeenSession) -> str | None:
    if len(call.output) < _HUGE_FILE or call.status is CallStatus.FAILED:
        return None
    name = file_name(path)
    is_document = name.lower().endswith((".md", ".txt", ".rst", ".pdf"))
    request = seen.context.request_at(step)
    was_asked_for = is_document and any(name in each.text for each in request.steps[: step - request.first])
    if was_asked_for or name.lower() in _READ_WHOLE:
        return None
    relative = project_path(path, seen.session.project)
    return relative and _FILE + relative


def mine(sightings: SightingsBySession) -> Iterator[Draft]:
    minimum = usual_minimum(sightings)
    groups = by_key(sightings)
    if conversations := groups.pop(_CONVERSATION, None):
        are_long = all(int(each.facts["tokens"]) >= _LONG_CONVERSATION for each in all_of(conversations))
        is_costly = are_long and _usd(conversations) >= _COSTLY_USD
        yield _conversation_draft(conversations, 2 if is_costly else minimum)
    recurring = sorted((key for key in groups if len(groups[key]) >= minimum), key=lambda key: -_usd(groups[key]))
    for key in [key for key in recurring if key.startswith(_OUTPUT)][:_MOST_COMMANDS]:
        yield _output_draft(key, groups[key], minimum)
    if files := [key for key in recurring if key.startswith(_FILE)][:_MOST_FILES]:
        yield _files_draft({key.removeprefix(_FILE): groups[key] for key in files}, minimum)


def _usd(sightings: SightingsBySession) -> float:
    return sum(sighting.wasted_usd or 0 for sighting in all_of(sightings))


def _usual_tokens(sightings: SightingsBySession) -> str:
    usual = statistics.median_low(int(sighting.facts["tokens"]) for sighting in all_of(sightings))
    return formatting.compact(round(usual, -3))


def _output_draft(key: str, sightings: SightingsBySession, minimum: int) -> Draft:
    command = key.removeprefix(_OUTPUT)
    tokens = _usual_tokens(sightings)
    return Draft(
        key=key,
        problem=lambda n: trn(
            "`{command}` printed about {tokens} tokens in {n} session, and every later request paid for them again.",
            "`{command}` printed about {tokens} tokens in {n} sessions, and every later request paid for them again.",
            n,
            command=command,
            tokens=tokens,
        ),
        rule=f"When you run `{command}`, send its long output to a file, and read only the lines that you need.",
        sightings=sightings,
        min_sessions=minimum,
    )


def _files_draft(by_file: dict[str, dict[str, list[Sighting]]], minimum: int) -> Draft:
    """Returns one lesson for the costliest files, since the remedy is the same for each."""
    sightings: dict[str, list[Sighting]] = defaultdict(list)
    for of_file in by_file.values():
        for session_id, found in of_file.items():
            sightings[session_id] += found
    paths = list(by_file)
    tokens = _usual_tokens(sightings)
    return Draft(
        key="large files",
        problem=lambda n: trn(
            "In {n} session the agent read all of {files}, at about {tokens} tokens a time, "
            "and every later request paid for them again.",
            "In {n} sessions the agent read all of {files}, at about {tokens} tokens a time, "
            "and every later request paid for them again.",
            n,
            files=formatting.listed(f"`{path}`" for path in paths),
            tokens=tokens,
        ),
        rule=f"{quoted_list(paths, 'and')} {'are' if len(paths) > 1 else 'is'} very long: "
        "search first, and read only the lines that you need.",
        sightings=sightings,
        min_sessions=minimum,
    )


def _conversation_draft(sightings: SightingsBySession, minimum: int) -> Draft:
    """Returns one lesson for finished work and expired caches, since a fresh start mends both."""
    wasted: dict[str | int, float] = defaultdict(float)
    for sighting in all_of(sightings):
        wasted[sighting.facts["cause"]] += sighting.wasted_usd or 0
    is_carried = max(wasted, key=wasted.__getitem__) == "carried"
    largest = formatting.compact(max(int(sighting.facts["tokens"]) for sighting in all_of(sightings)))
    rule = (
        f"Once the conversation is past about {_threshold(sightings) // 1000}k tokens, and a task is finished with "
        "nothing in flight, suggest a fresh session once, with a short handover note."
    )
    if not is_carried:
        rule += " After a pause the prompt cache expires, and the whole conversation is paid for again."
    return Draft(
        key=_CONVERSATION,
        problem=partial(_conversation_problem, tokens=largest, causes=set(wasted)),
        rule=rule,
        sightings=sightings,
        min_sessions=minimum,
    )


def _threshold(sightings: SightingsBySession) -> int:
    """Returns the round size at which this repository's conversations usually wasted money, and which all reached."""
    sizes = (int(sighting.facts.get("tokens_then", 0)) for sighting in all_of(sightings))
    reached_by_all = min(max(int(each.facts["tokens"]) for each in found) for found in sightings.values())
    return max(
        _SHORTEST_CONVERSATION, min(statistics.median_low(sizes), reached_by_all) // _THRESHOLD_STEP * _THRESHOLD_STEP
    )


def _conversation_problem(n: int, *, tokens: str, causes: set[str | int]) -> str:
    if len(causes) > 1:
        cause = trn(
            "{n} conversation of up to {tokens} tokens kept paying for finished work, or for an expired cache.",
            "{n} conversations of up to {tokens} tokens kept paying for finished work, or for an expired cache.",
            n,
            tokens=tokens,
        )
    elif "carried" in causes:
        cause = trn(
            "{n} conversation of up to {tokens} tokens went on after its work was done, and kept paying for it.",
            "{n} conversations of up to {tokens} tokens went on after their work was done, and kept paying for it.",
            n,
            tokens=tokens,
        )
    else:
        cause = trn(
            "{n} conversation of up to {tokens} tokens was paid for in full again, as the cache expired in a pause.",
            "{n} conversations of up to {tokens} tokens were paid for in full again, as the cache expired in a pause.",
            n,
            tokens=tokens,
        )
    return formatting.join_sentences(cause, tr("Only you can start afresh, so the line has the agent remind you."))


MINER = Miner(observe, mine)
