"""Counts each API response once, though Claude Code writes a line for each of its blocks."""

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.claude_code.records import Message, Record, TokenCounts
from codeagent_eval.sources.logged_costs import amount
from codeagent_eval.sources.values import count, mapping, moment, pricing_option


class UsageCounter:
    """The usage of one session, across its main file and its sub-agents' files."""

    def __init__(self) -> None:
        self._best: dict[str, tuple[tuple[bool, int], Record, Message, str | None, str | None]] = {}

    def add(self, request: str, record: Record, message: Message, companion: str | None, subagent: str | None) -> None:
        """Notes an assistant line of the response whose key is `request`."""
        if message.usage:
            # Early lines hold a placeholder for the output, and a side question replays its parent's.
            rank = (not record.is_sidechain, count(message.usage.output_tokens))
            if request not in self._best or rank >= self._best[request][0]:
                self._best[request] = (rank, record, message, companion, subagent)

    def usage(self) -> list[Usage]:
        found = []
        for request, (_, record, message, companion, subagent) in self._best.items():
            assert message.usage
            at = moment(record.timestamp)
            found.append(_usage(request, message.usage, message.model, at, companion, subagent))
            found[-1].logged_cost = amount(record.cost)
            for index, iteration in enumerate(message.usage.iterations or ()):
                if iteration.type == "advisor_message":  # the other kinds are already in the totals
                    found.append(
                        _usage(f"{request}#advisor{index}", iteration, iteration.model, at, companion, subagent)
                    )
        return found


def _usage(
    request: str, counts: TokenCounts, model: str | None, at: int | None, companion: str | None, subagent: str | None
) -> Usage:
    written, for_an_hour = count(counts.cache_creation_input_tokens), 0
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
    return Usage(
        request=request,
        tokens=tokens,
        model=model,
        timestamp=at,
        companion=companion,
        subagent=subagent,
        cache_write_1h=min(for_an_hour, written),
        # Anthropic's `priority` tier is capacity bought in advance, which is drawn down at the standard prices.
        tier=pricing_option(counts.speed) or ("batch" if counts.service_tier == "batch" else None),
        region=pricing_option(counts.inference_geo),
        searches=count(mapping(counts.server_tool_use).get("web_search_requests", 0)),
    )
