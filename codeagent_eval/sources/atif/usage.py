"""Works out a run's usage: the totals that it states, itemised as far as its steps allow."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import structs

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.atif.records import FinalMetrics, Record
from codeagent_eval.sources.atif.run import Segment, TrajectoryRun
from codeagent_eval.sources.logged_costs import amount, apply_rate, total_weight
from codeagent_eval.sources.requests import even_shares
from codeagent_eval.sources.values import count, integer, mapping, moment, pricing_option, text

_WRITE_KEYS = ("cache_creation_input_tokens", "cache_write_input_tokens", "cache_write_tokens")


def request_key(segment: Segment, index: int) -> str:
    return f"atif:{segment.key}:{index}"


def read_usage(run: TrajectoryRun) -> list[Usage]:
    subagents = [
        structs.replace(record, subagent=subagent.id)
        for subagent in run.subagents
        for record in _of_agent(subagent.segments, [])
    ]
    return _of_agent(run.segments, subagents)


def _of_agent(segments: Sequence[Segment], subagents: list[Usage]) -> list[Usage]:
    """Returns an agent's requests, with its sub-agents' if its totals include them, and any remainder of the totals."""
    # Totals take in the earlier segments. A segment that is still being written has none yet.
    covered = max(
        (n for n, segment in enumerate(segments, 1) if _has_totals(segment.document.final_metrics)), default=0
    )
    own = [record for segment in segments[:covered] for record in _itemised(segment)]
    later = [record for segment in segments[covered:] for record in _itemised(segment)]
    if not covered:
        return later + subagents
    final = segments[covered - 1].document.final_metrics
    assert final
    for items in (own + subagents, own, []):
        listed = Tokens.sum(record.tokens for record in items)
        totals = _logged_totals(final, listed if items else Tokens.sum(record.tokens for record in own))
        rest = [whole - part for whole, part in zip(structs.astuple(totals), structs.astuple(listed), strict=True)]
        if min(rest) >= 0:
            break
    totalled = items + _shares(Tokens(*rest), segments[:covered])
    # Our own export's total is not the agent's word, and each of its requests keeps any cost that was logged.
    if (cost := amount(final.total_cost_usd)) and not segments[covered - 1].document.ours:
        uncosted = [record for record in totalled if not record.logged_cost]
        apply_rate(uncosted + later, cost - sum(record.logged_cost or 0 for record in totalled), total_weight(uncosted))
    return totalled + later


def _has_totals(final: FinalMetrics | None) -> bool:
    """Tells whether totals are given. A harness writes zeros when it does not know them."""
    return final is not None and bool(count(final.total_prompt_tokens) or count(final.total_completion_tokens))


def _itemised(segment: Segment) -> list[Usage]:
    found = []
    for index, record in enumerate([*segment.records, *_unlinked(segment)]):
        metrics = record.metrics
        if metrics is None or record.is_copied_context:
            continue
        if metrics.prompt_tokens is None and metrics.completion_tokens is None:
            continue
        written = _cache_writes(metrics.extras, "") or 0
        for_an_hour = mapping(metrics.extras.get("cache_creation")).get("ephemeral_1h_input_tokens")
        tokens = _tokens(
            count(metrics.prompt_tokens), count(metrics.completion_tokens), count(metrics.cached_tokens), written
        )
        usage = Usage(
            request=request_key(segment, index),
            tokens=tokens,
            # Our export names the model of every request that has one.
            model=record.model_name or (None if segment.document.ours else segment.document.agent.model_name or None),
            provider=text(metrics.ours.get("provider")) or None,
            timestamp=moment(record.timestamp),
            cache_write_1h=min(count(for_an_hour), written),
            subagent=record.sidechain,
            tier=pricing_option(metrics.ours.get("tier") or metrics.extras.get("speed")),
            region=pricing_option(metrics.ours.get("region") or metrics.extras.get("inference_geo")),
            searches=count(metrics.ours.get("searches", 0)),
            logged_cost=amount(metrics.ours.get("logged_cost") or metrics.cost_usd),
        )
        found.append(usage)
    return found


def _unlinked(segment: Segment) -> list[Record]:
    """Returns the requests for which our export has no step: sub-agents', and rewound ones."""
    try:
        return msgspec.convert(segment.document.ours.get("requests", []), list[Record])
    except msgspec.ValidationError:
        return []  # the totals still hold them


def _logged_totals(final: FinalMetrics, listed: Tokens) -> Tokens:
    """Returns the totals, with the steps' sum for any that is left out."""
    figures = (
        (integer(final.total_prompt_tokens), listed.prompt),
        (integer(final.total_completion_tokens), listed.output),
        (integer(final.total_cached_tokens), listed.cache_read),
        (_cache_writes(final.extras, "total_"), listed.cache_write),
    )
    return _tokens(*(otherwise if figure is None else figure for figure, otherwise in figures))


def _cache_writes(extra: dict[str, Any], prefix: str) -> int | None:
    """Returns the number of tokens written to the cache, under whichever key the harness uses."""
    return next((found for key in _WRITE_KEYS if (found := integer(extra.get(prefix + key))) is not None), None)


def _tokens(prompt: int, output: int, read: int, written: int) -> Tokens:
    return Tokens(max(0, prompt - read - written), output, read, written)


def _shares(rest: Tokens, segments: Sequence[Segment]) -> list[Usage]:
    """Returns what the totals hold beyond the steps, as requests of even size."""
    if not rest.total:
        return []
    latest = [record for segment in segments for record in segment.records][::-1]
    model = segments[-1].document.agent.model_name or next(filter(None, (record.model_name for record in latest)), None)
    at = next(filter(None, (moment(record.timestamp) for record in latest)), None)
    return [
        Usage(request=f"atif:{segments[0].key}:rest{number}", tokens=share, model=model, timestamp=at)
        for number, share in enumerate(even_shares(rest))
    ]
