"""Takes each request's tokens from one of the five tables that may hold them."""

from collections import defaultdict

from codeagent_eval.core.model.session import Tokens, Usage
from codeagent_eval.sources.code_agent.tables import SessionRows
from codeagent_eval.sources.logged_costs import amount, apply_rate, weight
from codeagent_eval.sources.sqlite import Row
from codeagent_eval.sources.values import count, moment, text


def read_usage(rows: SessionRows) -> list[Usage]:
    ledger = [_from_ledger(rows.id, row) for row in rows.tables["usage_ledger"]]
    turns = _from_turns(rows)
    if ledger:
        # The ledger is complete from its first row on. A session older than the table has turns before that.
        first = ledger[0]
        turns = [turn for turn in turns if (turn.timestamp or 0) < (first.timestamp or 0)]
        if turns and _counts(turns[-1]) == _counts(first):
            turns.pop()  # the same request, its ledger row written a moment after the turn ended
    # The February version writes zeros for the providers whose usage it does not record.
    found = [usage for usage in turns + ledger if usage.tokens.total]
    _add_logged_costs(found, rows.tables["turn_cost_estimates"])
    return found


def _add_logged_costs(records: list[Usage], estimates: list[Row]) -> None:
    """Applies the logged costs as a rate, not a total. Code Agent prices only the main loop's uncached tokens."""
    by_model: dict[str | None, list[Row]] = defaultdict(list)
    for row in estimates:
        if amount(row["usd"]):
            by_model[text(row["model_id"])].append(row)
    for model, priced in by_model.items():
        tokens = Tokens.sum(Tokens(count(row["input_tokens"]), count(row["output_tokens"])) for row in priced)
        cost = sum(amount(row["usd"]) or 0 for row in priced)
        apply_rate((record for record in records if record.model == model), cost, weight(tokens))


def turn_request(rows: SessionRows, turn: Row) -> str:
    return f"{rows.id}/turn/{turn['id']}"


def _counts(usage: Usage) -> tuple[int, int]:
    return usage.tokens.input, usage.tokens.output


def _from_ledger(session: str, row: Row) -> Usage:
    return Usage(
        request=f"{session}/ledger/{row['id']}",
        tokens=Tokens(
            count(row["input_tokens"]),
            count(row["output_tokens"]),
            count(row["cache_read_tokens"]),
            count(row["cache_creation_tokens"]),
        ),
        model=text(row["model"]) or None,
        provider=text(row["provider"]) or None,
        timestamp=moment(row["recorded_at"]),
    )


def _from_turns(rows: SessionRows) -> list[Usage]:
    calls_by_turn: dict[object, list[Row]] = defaultdict(list)
    for call in rows.tables["telemetry_model_calls"]:
        calls_by_turn[call["turn_id"]].append(call)
    # Model calls are purged after 14 days, which leaves only the session's setting.
    configured = {"model": rows.header.get("model_name"), "provider": rows.header.get("model_provider")}
    found = []
    for turn in rows.tables["telemetry_turns"]:
        calls = calls_by_turn[turn["id"]]
        used = calls[-1] if calls else configured
        tokens = Tokens(
            count(turn["total_input_tokens"]),
            count(turn["total_output_tokens"]),
            sum(count(call["cache_read_tokens"]) for call in calls),
            sum(count(call["cache_creation_tokens"]) for call in calls),
        )
        found.append(
            Usage(
                request=turn_request(rows, turn),
                tokens=tokens,
                model=text(used["model"]) or None,
                provider=text(used["provider"]) or None,
                timestamp=moment(turn["end_time"]),
            )
        )
    return found
