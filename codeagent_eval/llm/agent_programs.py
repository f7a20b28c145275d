"""Lists the installed agents that can judge, and reads model names such as `cli/claude/haiku`."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import Settings
from codeagent_eval.core.model.costs import INSTALLED_PREFIX, is_installed_agent
from codeagent_eval.core.text.formatting import join_sentences
from codeagent_eval.core.text.i18n import mark, tr

# The name becomes an argument of the program, so it must not look like a flag.
_MODEL_NAME = re.compile(r"\w[\w.:/\[\]-]*", re.ASCII)


class Program(NamedTuple):
    """Describes an agent's command-line program."""

    command: str
    title: str
    vendor: str
    default_model: str
    """If it is empty, the program chooses."""
    sign_in: str
    """This is the command with which the user signs in."""
    mention_signs: str
    """In a prompt, each of these characters makes the program load the file, skill or plugin that follows it."""
    also_sends: str
    address_variable: str = ""
    """The program sends to the address in this variable instead of to its vendor."""
    has_serial_calls: bool = False

    @property
    def id(self) -> str:
        return INSTALLED_PREFIX + self.command

    @property
    def destination(self) -> str:
        """Returns the name under which the user approves sending. It differs from that of the vendor's API."""
        address = os.environ.get(self.address_variable, "").strip()
        try:
            host = urlsplit(address).netloc.rpartition("@")[2]
        except ValueError:
            host = ""
        return f"{self.title} → {host or (self.address_variable if address else self.vendor)}"

    def notice(self) -> str:
        """Returns what the user is told before anything is sent through the program."""
        terms = tr(
            "This runs your own {program}, as it is signed in, and uses your plan's limits under {vendor}'s terms.",
            program=self.title,
            vendor=self.vendor,
        )
        return join_sentences(terms, tr(self.also_sends))


CLAUDE = Program(
    command="claude",
    title="Claude Code",
    vendor="Anthropic",
    default_model="sonnet",
    sign_in="claude auth login",
    mention_signs="@",
    also_sends=mark(
        "It also sends your account's email address and id, a device id, your system's version, a temporary folder's "
        "path, and whatever your organisation's managed settings add. We cannot withhold these."
    ),
    address_variable="ANTHROPIC_BASE_URL",
)
CODEX = Program(
    command="codex",
    title="Codex",
    vendor="OpenAI",
    default_model="",
    sign_in="codex login",
    mention_signs="$@",
    also_sends=mark(
        "It also sends your global AGENTS.md unredacted, your system's version, your account and installation ids, "
        "and whatever your organisation's managed settings add. We cannot withhold these."
    ),
    has_serial_calls=True,  # OpenAI warns against sharing one login between concurrent jobs.
)
PROGRAMS = {program.id: program for program in (CLAUDE, CODEX)}


def program_of(model: str) -> Program | None:
    """Returns the program that serves the model, or `None` if it is called over the network."""
    return PROGRAMS.get("/".join(model.strip().lower().split("/")[:2]))


def vendors_name(model: str) -> str:
    """Returns the part of the model's name that the program is given, such as `haiku`. It may be empty."""
    return "".join(model.strip().split("/", 2)[2:])


def full_name(model: str) -> str:
    """Returns the name with the program's default model filled in. Raises `InputError` if it is not valid."""
    program = program_of(model)
    name = vendors_name(model)
    if program is None or (name and not _MODEL_NAME.fullmatch(name)):
        raise InputError(
            tr("{model} is not known. Write cli/claude or cli/codex, or add a model: cli/claude/haiku.", model=model)
        )
    return "/".join(filter(None, [program.id, name or program.default_model]))


def allows_automatic_judging(settings: Settings) -> bool:
    """Returns whether sessions are judged unasked. A plan is for a person's own use, so no installed agent is."""
    judge = settings.judge
    choices = [judge, judge.fallback, judge.cheaper, *judge.reviewers.values()]
    return settings.auto_evaluate and not any(choice and is_installed_agent(choice.model) for choice in choices)
