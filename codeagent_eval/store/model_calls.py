"""Records the app's own calls to models: their cost, their answers, and the hosts that the user has approved."""

from collections.abc import Collection, Sequence

import msgspec
from peewee import SQL, NodeList, fn

from codeagent_eval.core.model.costs import Cost
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.store.database import Store, listed
from codeagent_eval.store.models import AnswerRow, ApprovedHostRow, ForgottenRow, ModelCallRow, QuirksRow


def reserve(store: Store, timestamp: int, model: str, estimate: float, account: str | None = None) -> int:
    query = ModelCallRow.insert(timestamp=timestamp, model=model, cost=estimate, account=account)
    return int(store.database.execute(query).lastrowid)


def settle(store: Store, call: int, tokens: Tokens | None, cost: Cost) -> None:
    counts = {"input": tokens.prompt, "output": tokens.output} if tokens else {}
    store.run(ModelCallRow.update(cost=cost.usd, is_estimate=cost.is_estimate, **counts).where(ModelCallRow.id == call))


def release(store: Store, call: int) -> None:
    store.run(ModelCallRow.delete().where(ModelCallRow.id == call))


def spent_since(store: Store, timestamp: int) -> float:
    query = ModelCallRow.select(fn.total(ModelCallRow.cost)).where(ModelCallRow.timestamp >= timestamp)
    return float(store.rows(query)[0][0])


def spent_for(store: Store, account: str) -> list[tuple[bool, float, int, bool]]:
    """Sums the calls whose tokens were reported, and the others.

    Each row says which of the two it is, their cost, how many have no price, and whether any is estimated.
    """
    is_reported = ModelCallRow.input.is_null(False)
    cost = ModelCallRow.cost
    query = ModelCallRow.select(
        is_reported, fn.total(cost), fn.count() - fn.count(cost), fn.max(ModelCallRow.is_estimate)
    )
    return store.rows(query.where(ModelCallRow.account == account).group_by(is_reported))


def recent_outputs(store: Store, model: str, count: int) -> list[int]:
    """Returns the output tokens of the model's latest answers as a judge, which have no account."""
    query = ModelCallRow.select(ModelCallRow.output).where(
        ModelCallRow.model == model, ModelCallRow.account.is_null(), ModelCallRow.output.is_null(False)
    )
    return [row[0] for row in store.rows(query.order_by(ModelCallRow.id.desc()).limit(count))]


def quirks(store: Store, model: str, address: str, since: int) -> str | None:
    query = QuirksRow.select(QuirksRow.data)
    rows = store.rows(query.where(QuirksRow.model == model, QuirksRow.address == address, QuirksRow.timestamp >= since))
    return rows[0][0] if rows else None


def keep_quirks(store: Store, model: str, address: str, timestamp: int, data: str) -> None:
    fields = [QuirksRow.model, QuirksRow.address, QuirksRow.timestamp, QuirksRow.data]
    store.insert_rows(fields, [(model, address, timestamp, data)])


def answer(store: Store, key: str, since: int) -> tuple[str, int] | None:
    query = AnswerRow.select(AnswerRow.text, AnswerRow.position)
    rows = store.rows(query.where(AnswerRow.key == key, AnswerRow.timestamp >= since))
    return (rows[0][0], rows[0][1]) if rows else None


def keep_answer(store: Store, key: str, session_ids: list[str], timestamp: int, text: str, position: int) -> None:
    """Caches an answer, unless one of its sessions was forgotten while the model was answering."""
    if not store.rows(ForgottenRow.select().where(ForgottenRow.session_id.in_(listed(session_ids)))):
        row = (key, msgspec.json.encode(session_ids).decode(), timestamp, text, position)
        fields = [AnswerRow.key, AnswerRow.session_ids, AnswerRow.timestamp, AnswerRow.text, AnswerRow.position]
        store.insert_rows(fields, [row])


def drop_answers_before(store: Store, timestamp: int) -> None:
    store.run(AnswerRow.delete().where(AnswerRow.timestamp < timestamp))


def drop_answers_about(store: Store, session_ids: Sequence[str]) -> None:
    about = NodeList([SQL("SELECT 1 FROM json_each(session_ids) WHERE value IN"), listed(session_ids)], parens=True)
    store.run(AnswerRow.delete().where(NodeList([SQL("EXISTS"), about])))


def approved_hosts(store: Store) -> frozenset[str]:
    return frozenset(row[0] for row in store.rows(ApprovedHostRow.select(ApprovedHostRow.host)))


def approve(store: Store, hosts: Collection[str]) -> None:
    store.insert_rows([ApprovedHostRow.host], [(host,) for host in hosts])
