"""The `prices` command, against files and a server on this machine."""

import gzip
import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from codeagent_eval.core.base.paths import AppPaths
from codeagent_eval.core.pricing import price_table
from codeagent_eval.core.pricing.price_checks import check_table
from codeagent_eval.core.pricing.tariffs import tariff_of
from codeagent_eval.service import price_updates
from tests.support.claude_log import ClaudeLog, usage

ROW = {"input_cost_per_token": 1e-05, "output_cost_per_token": 0.0001}
TABLE = json.dumps({"claude-opus-99": ROW, "claude-opus-5": ROW}).encode()


@pytest.fixture(autouse=True)
def served(monkeypatch):
    """Serves `body`, and stands in for the default address, which no test may reach."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.calls += 1
            self.send_response(server.status)
            self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            self.wfile.write(gzip.compress(server.body))

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.status, server.calls = TABLE, 200, 0
        server.host = f"127.0.0.1:{server.server_port}"
        monkeypatch.setattr(price_updates, "LITELLM_TABLE", f"http://{server.host}/prices.json")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def cost(cli, projects):
    def read(name):
        (row,) = (each for each in cli.json("sessions") if each["nativeId"] == name)
        return row["costUsd"], row["costIsEstimate"]

    for name, model in (("new", "claude-opus-99"), ("listed", "claude-opus-5")):
        ClaudeLog(name).user("Explain it").reply("Done", model=model, tokens=usage(100_000, 10_000)).write(
            projects / "p"
        )
    return read


def test_an_update_is_fetched_only_on_request_and_reprices_even_a_session_whose_log_is_gone(
    cli, cost, served, projects
):
    before = cost("new")
    assert (before[1], cli.json("prices")["updatedAt"], served.calls) == (True, None, 0)
    (projects / "p" / "new.jsonl").unlink()
    assert cli.json("prices", "--update")["models"] == 2
    assert (cost("new"), cost("listed"), cli.json("usage")["totals"]["costUsd"]) == ((2, False), (2, False), 4)
    assert served.host in cli("prices").out
    assert served.calls == 1
    assert os.name != "posix" or AppPaths.from_environment().price_update.stat().st_mode & 0o077 == 0
    cli("prices", "--reset")
    assert (cost("new"), cost("listed")) == (before, (0.75, False))


def test_a_later_release_wins_over_an_update_from_litellm_but_not_over_the_users_table(
    cli, cost, monkeypatch, tmp_path
):
    (tmp_path / "mine.json").write_bytes(TABLE)
    for arguments, listed in ((["--update"], 0.75), (["--from", tmp_path / "mine.json"], 2)):
        with monkeypatch.context() as earlier_release:
            earlier_release.setattr(price_table, "bundled_version", lambda: "earlier")
            cli("prices", *arguments)
        assert (cost("new"), cost("listed")) == ((2, False), (listed, False))


def test_a_password_in_the_address_is_neither_shown_nor_kept(cli, served):
    address = f"http://me:hunter2@{served.host}/prices.json?token=hunter2"
    assert "hunter2" not in cli("prices", "--from", address).out + AppPaths.from_environment().price_update.read_text()
    served.status = 404
    error = cli.error("prices", "--from", address, status=1)
    assert ("404" in error, "hunter2" in error) == (True, False)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html>", "not a price table"),
        (b"[]", "not a price table"),
        (TABLE[:-5], "not a price table"),
        (b'{"m": {"input_cost_per_token": 3, "output_cost_per_token": 15}}', "no usable price"),
        (b" " * 2_000_001, "larger than 2 MB"),
    ],
    ids=["html", "list", "cut short", "per million", "too large"],
)
def test_a_bad_table_is_refused_and_the_last_one_stays(cli, cost, served, monkeypatch, body, cause):
    monkeypatch.setattr(price_updates, "MAX_BYTES", 2_000_000)
    cli("prices", "--update")
    served.body = body
    assert cause in cli.error("prices", "--update")
    assert cost("new") == (2, False)


def test_a_source_that_cannot_be_used_is_named(cli, tmp_path):
    assert "Cannot read" in cli.error("prices", "--from", tmp_path / "absent.json")
    assert "https://" in cli.error("prices", "--from", "ftp://127.0.0.1/prices.json")
    assert "either" in cli.error("prices", "--update", "--reset")


def test_a_bad_row_costs_only_itself():
    faults = [
        {"input_cost_per_token": -1},
        {"output_cost_per_token": "1"},
        {"provider_specific_entry": {"fast": 0}},
        {"search_context_cost_per_query": 3},
        {"off_peak_pricing": {"hours_utc": "night"}},
        {"alias_of": 7},
    ]
    rows = {f"m{n}": ROW | each for n, each in enumerate(faults)} | {"n": 5, "t": {"tiered_pricing": [ROW]}}
    checked = check_table(json.dumps(rows | {"good": ROW}).encode(), "test")
    assert (list(checked.models), checked.skipped) == (["good"], len(rows))


def test_checking_litellms_own_table_changes_no_price():
    data = price_table._bundled_tables()[-1].read_bytes()
    checked, original = check_table(data, "test"), json.loads(data)
    for name, raw in checked.models.items():
        if price_table.has_price(row := json.loads(bytes(raw))):
            assert tariff_of(row, "priority") == tariff_of(original[name], "priority"), name
    assert len(checked.models) > 100 * checked.skipped


def test_a_damaged_file_of_prices_leaves_the_bundled_ones(cli, cost):
    cli("prices", "--update")
    AppPaths.from_environment().price_update.write_text("{")
    assert cost("listed") == (0.75, False)
