"""Defines the root of the command line. Names, flags and JSON keys are a contract: add to them, never change them."""

import importlib
from collections.abc import Iterator, Mapping
from typing import cast

import click

from codeagent_eval import __version__

# This maps each command to the module that defines a function of its name. Only the one that runs is imported.
_LAZY = {
    "analyze": "sessions",
    "bulk": "bulk",
    "changes": "changes",
    "compare": "compare",
    "copies": "copies",
    "correct": "requests",
    "dates": "dates",
    "delete": "results",
    "diff": "diff",
    "dismiss": "triage",
    "doctor": "doctor",
    "evaluate": "evaluate",
    "export": "results",
    "forget": "sessions",
    "gui": "gui",
    "history": "results",
    "lab": "lab",
    "launcher": "launcher",
    "lesson": "lesson",
    "lessons": "lessons",
    "mark": "triage",
    "metrics": "metrics",
    "overview": "overview",
    "prices": "prices",
    "requests": "requests",
    "review": "triage",
    "sessions": "sessions",
    "show": "results",
    "trace": "trace",
    "usage": "usage",
    "validate": "validate",
}


class _Commands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        module = importlib.import_module(f"codeagent_eval.cli.{_LAZY[name]}")
        return cast(click.Command, getattr(module, name.replace("-", "_")))

    def __iter__(self) -> Iterator[str]:
        return iter(_LAZY)

    def __len__(self) -> int:
        return len(_LAZY)


@click.group(commands=_Commands(), context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="codeagent-eval")
def app() -> None:
    """Shows which coding-agent sessions went wrong, where, and what they cost.

    With no command, opens the window. SESSION is an id, a native id or a unique prefix of either;
    left out, it is the current session.
    """
