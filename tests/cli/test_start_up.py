"""What a command loads and opens when it has nothing new to read."""

import subprocess
import sys

import peewee
import pytest

from tests.support.claude_log import simple_log

LIST_MODULES = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from codeagent_eval.cli import main
main()"""
# Beside a reader, these say where an agent's files are and what they are called.
LOCATING = {"reader", "locations", "files", "layout", "shape", "cowork"}


def modules_loaded_by(*arguments):
    run = subprocess.run(
        [sys.executable, "-c", LIST_MODULES, *arguments], capture_output=True, encoding="utf-8", check=True
    )
    return {name.removeprefix("codeagent_eval.") for name in run.stderr.split()}


@pytest.fixture
def indexed(cli, projects):
    simple_log().write(projects)
    cli.sessions()


def test_usage_loads_nothing_that_reads_grades_or_judges(indexed):
    loaded = modules_loaded_by("usage")
    assert "monitor.usage" in loaded
    unused = {
        "analysis.registry",
        "core.redaction.rules",
        "git.program",
        "grading.rules",
        "library.index.indexing",
        "library.index.regrading",
        "library.searching",
        "llm",
        "matching",
        "multiprocessing",
        "service.sessions",
        "sources.claude_code.records",
    }
    assert loaded & unused == set()


def test_an_agent_that_is_absent_loads_only_what_finds_its_files():
    in_packages = [name.split(".") for name in modules_loaded_by("usage") if name.startswith("sources.")]
    of_agents = [parts for parts in in_packages if len(parts) > 2]
    assert ["sources", "kimi", "reader"] in of_agents
    assert [parts for parts in of_agents if parts[2] not in LOCATING] == []


def test_the_readers_compile_no_pattern_until_they_have_a_file():
    program = """
import re, sys
import codeagent_eval.sources.registry
for name, module in list(sys.modules.items()):
    if name.startswith("codeagent_eval.sources.") and name.count(".") > 2:
        print(*(f"{name}.{key}" for key, value in vars(module).items() if isinstance(value, re.Pattern)))"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, encoding="utf-8", check=True)
    assert (run.stdout.count("\n") > 15, run.stdout.split()) == (True, [])


def test_a_scan_shares_its_connection(indexed, cli, monkeypatch):
    opened = []
    connect = peewee.SqliteDatabase._connect
    monkeypatch.setattr(peewee.SqliteDatabase, "_connect", lambda self: opened.append(self) or connect(self))
    assert cli.json("usage")["totals"]["sessions"] == 1
    assert 1 <= len(opened) <= 5
