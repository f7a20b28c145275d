"""Counts each API response once, though Claude Code writes a line for each of its blocks."""

from msgspec import Struct

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.claude_code.records import SpendMessage, SpendRecord, TokenCounts
from codeagent_eval.sources.logged_costs import amount
from codeagent_eval.sources.values import count, mapping, moment, pricing_option


class _Line(Struct, gc=False):
    """Holds the line of a response whose counts are the most complete so far."""

    rank: tuple[bool, int]
    record: SpendRecord
    message: SpendMessage
    companion: str | None
    subagent: str | None


class UsageCounter:
    """Counts the usage of one session, across its main file and its sub-agents' files."""

    def __init__(self) -> None:
        self._best: dict[str, _Line] = {}
        self._first_companions: dict[str, str] = {}

    def add(
        self, request: str, record: SpendRecord, message: SpendMessage, companion: str | None, subagent: str | None
    ) -> None:
        """Notes an assistant line of the response whose key is `request`."""
        if message.usage:
            # Early lines hold a placeholder for the output, and a side question replays its parent's.
            rank = (not record.is_sidechain, count(message.usage.output_tokens))
            best = self._best.get(request)
            if best is None and companion:
                self._first_companions[request] = companion
            if best is None or rank >= best.rank:
                self._best[request] = _Line(rank, record, message, companion, subagent)

    def usage(self) -> list[Usage]:
        """Returns the requests file by file, in whatever order the files grew."""
        found = []
        lines = list(self._best.items())
        if companions := self._first_companions:
            lines.sort(key=lambda item: companions.get(item[0], ""))
        for request, line in lines:
            counts = line.message.usage
            assert counts
            usage = _usage(request, counts, line.message.model, line)
            if line.record.cost is not None:
                usage.logged_cost = amount(line.record.cost)
            found.append(usage)
            for index, iteration in enumerate(counts.iterations or ()):
                if iteration.type == "advisor_message":  # The other kinds are already in the totals.
                    found.append(_usage(f"{request}#advisor{index}", iteration, iteration.model, line))
        return found


def _usage(request: str, counts: TokenCounts, model: str | None, line: _Line) -> Usage:
    written = count(counts.cache_creation_input_tokens)
    for_an_hour = 0
    if split := counts.cache_creation:
        for_an_hour = count(split.ephemeral_1h_input_tokens)
        if counts.cache_creation_input_tokens is None:
            written = for_an_hour + count(split.ephemeral_5m_input_tokens)
    tokens = Tokens(
        count(counts.input_tokens),
        count(counts.output_tokens),
        count(counts.cache_read_input_tokens),
        written,
    )
    usage = Usage(
        request=request,
        tokens=tokens,
        model=model,
        timestamp=moment(line.record.timestamp),
        companion=line.companion,
        subagent=line.subagent,
        cache_write_1h=min(for_an_hour, written),
    )
    if counts.speed:
        usage.tier = pricing_option(counts.speed)
    # Anthropic's `priority` tier is capacity bought in advance, which is drawn down at the standard prices.
    if counts.service_tier == "batch" and not usage.tier:
        usage.tier = "batch"
    if counts.inference_geo:
        usage.region = pricing_option(counts.inference_geo)
    if counts.server_tool_use:
        usage.searches = count(mapping(counts.server_tool_use).get("web_search_requests", 0))
    return usage
