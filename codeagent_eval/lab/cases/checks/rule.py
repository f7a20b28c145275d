"""Defines `Rule`, which describes a kind of check, and the helpers for writing one."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Words, in_a_list, phrase
from codeagent_eval.lab.cases.detail import CaseCall
from codeagent_eval.lab.cases.workspace import Workspace
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.sandbox.interface import Execution

Params = dict[str, Any]
Result = tuple[bool, Words]
"""It holds whether the check passed, and what was found."""
_LISTED = 12
_SHOWN = 600


class CheckContext(NamedTuple):
    """Holds what a check may look at: the final workspace and the calls that were made."""

    workspace: Workspace
    calls: Sequence[CaseCall]
    original_texts: Mapping[str, str] = {}
    """These are the texts of the files before the attempt."""
    lacked_by: Callable[[Execution], Words] = lambda _: ""
    """It says what tool a failed command lacked, if any."""


class MissingToolError(Exception):
    """Says that a check could not be made, what it lacked, and how its command ended."""

    def __init__(self, lacked: Words, seen: Words) -> None:
        super().__init__(lacked, seen)
        self.lacked = lacked
        self.seen = seen


class Param(NamedTuple):
    names: tuple[str, ...]
    read: Callable[[Any], Any] = values.text
    is_needed: bool = True
    is_path: bool = False

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def optional(self) -> "Param":
        return self._replace(is_needed=False)


class Rule(NamedTuple):
    """Describes a kind of check: its parameters, how to word what it expects, and how to test it."""

    params: tuple[Param, ...]
    expects: Callable[[Params], Words]
    test: Callable[[CheckContext, Params], Result]
    """It may raise `ToolError`, which fails the check."""
    one_of: tuple[str, ...] = ()
    """At least one of these optional parameters must be given."""
    runs: Callable[[Params], str] | None = None
    """Gives the command or the script that the test runs. The user is shown it before it runs unconfined."""


def texts(value: object) -> list[str]:
    return [values.text(item) for item in values.items(value)]


def text(*names: str) -> Param:
    return Param(names)


def path(*names: str) -> Param:
    return Param(names or ("path",), is_path=True)


def paths(*names: str) -> Param:
    return Param(names, texts, is_path=True)


def count(*names: str) -> Param:
    return Param(names, values.within(values.whole_number, 0, 10**6), False)


def says(template: str) -> Callable[[Params], Words]:
    """Returns a function that fills a marked template with a check's parameters."""
    return lambda params: phrase(
        template, **{name: brief(value) for name, value in params.items() if f"{{{name}}}" in template}
    )


def brief(value: object) -> Words:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return listed(value)
    return one_line(values.as_written(value)[:2000], 200)


def listed(names: Sequence[str]) -> Words:
    some = in_a_list([one_line(name, 120) for name in names[:_LISTED]])
    if len(names) > _LISTED:
        return phrase(mark("{some} and {n:,} more"), some=some, n=len(names) - _LISTED)
    return some if any(names) else phrase(mark("none"))


def shown(found: str) -> Words:
    return clip_middle(found.strip(), _SHOWN) or phrase(mark("(nothing)"))
