"""Writes docs/commands.md from the commands' own help."""

import re
from collections.abc import Iterator
from pathlib import Path

import click

from codeagent_eval.cli.commands import app
from codeagent_eval.cli.help import every_command

PAGE = Path(__file__).resolve().parent.parent / "docs" / "commands.md"
PROGRAM = "codeagent-eval"
# Flags that several commands share are listed once: a title, a command that has them, and their names.
_SHARED = (
    ("source", "sessions", "--source --demo --lab"),
    (
        "filter",
        "sessions",
        "--all --search --agent --project --grade --outcome --needs-attention --since --until --sort",
    ),
    ("judge", "evaluate", "--model --api-base --fallback-model --depth --again --yes --dry-run"),
    ("model", "lab code", "--model --api-base --temperature --max-tokens --name --new"),
    ("run", "lab resume", "--workers --max-cost --fail-under --yes --dry-run"),
)
# Each command's help explains its arguments. The page does that once, in its opening.
_SAID_ALREADY = re.compile(r" (?:(?:Each )?(?:SESSION|ID|RUN) is [^.]* unique prefix|Left out, it is the)[^.]*\.")
_OPENING = """\
# The command line

<!-- Generated from --help by `python3 packaging/dev.py docs`. Do not edit. -->

`codeagent-eval` with no command opens the window. In the commands below, a unique prefix can stand for any id.

| Argument | Is | Left out |
|---|---|---|
| `SESSION` | A session's id, or the agent's own id for it | The session that was active last |
| `ID` | A saved result's id, as `history` lists it | |
| `RUN` | A Lab run's id | The latest run |

Commands print tables on stdout and progress on stderr. On a terminal, work that takes over a second shows a count or a
spinner. All but `gui` take `--json`, which prints
[one JSON value](reference/json.md) and nothing else. The exit status is 0 when done, 1 on a failure or an unmet
`--fail-under`, and 2 for wrong usage or unreadable input.\
"""


def commands() -> dict[str, click.Context]:
    """By what is typed after the program's name."""
    found = every_command(click.Context(app, info_name=PROGRAM))
    return {each.command_path.removeprefix(f"{PROGRAM} "): each for each in found if each.parent}


def page() -> str:
    found = commands()
    shared = {title: [_flags(found[owner])[name] for name in names.split()] for title, owner, names in _SHARED}
    parts = [_OPENING, "## Commands"]
    for name, context in found.items():
        if not isinstance(context.command, click.Group):
            parts += _section(name, context, shared)
    parts.append("## Shared flags")
    for title, lines in shared.items():
        parts += [f"### {title.capitalize()} flags", "\n".join(lines)]
    return "\n\n".join(parts) + "\n"


def _section(name: str, context: click.Context, shared: dict[str, list[str]]) -> Iterator[str]:
    command = context.command
    arguments = [piece for each in command.params for piece in each.get_usage_pieces(context)]
    own = [line for flag, line in _flags(context).items() if flag != "--json"]
    taken = [title for title, lines in shared.items() if set(lines) <= set(own)]
    own = [line for line in own if not any(line in shared[title] for title in taken)]
    words = _SAID_ALREADY.sub("", " ".join((command.help or "").split()))
    links = ", ".join(f"[{title}](#{title}-flags)" for title in taken)
    yield f"### `{' '.join([name, *arguments])}`"
    yield f"{words} Shared flags: {links}." if taken else words
    if own:
        yield "\n".join(own)


def _flags(context: click.Context) -> dict[str, str]:
    """Each one's line on the page, by its long name."""
    options = [each for each in context.command.params if isinstance(each, click.Option) and not each.hidden]
    return {max(each.opts, key=len): _line(each, context) for each in options}


def _line(option: click.Option, context: click.Context) -> str:
    value = "" if option.is_flag else option.make_metavar(context)
    if value.startswith("["):  # choices, whose brackets would read as "optional"
        value = value[1:-1]
    usage = f"{max(option.opts, key=len)} {value}".strip()
    default = option.get_help_extra(context).get("default")
    notes = [option.help, "Required." if option.required else "", default and f"[default: {default}]"]
    words = " ".join(filter(None, notes))
    return f"- `{usage}`: {words}" if words else f"- `{usage}`"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
