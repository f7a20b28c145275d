"""Tells from names alone which files may be opened, and which belong to one run."""

from pathlib import Path

from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.sources.credentials import may_hold_credentials
from codeagent_eval.sources.opencode.locations import is_in_bulk

AGENT = "atif"
_PART = lazy_pattern(r"(?P<stem>.+?)\.(?:cont-(?P<segment>\d{1,9})|(?:summarization|subagent)-.+)\.json")


def may_open(path: str) -> bool:
    return path[-5:].lower() == ".json" and not may_hold_credentials(path) and not is_in_bulk(path)


def main_name(name: str) -> str:
    """Returns the name of a run's main file, such as `trajectory.json` for `trajectory.cont-1.json`."""
    return f"{part['stem']}.json" if (part := _PART.fullmatch(name)) else name


def segment_number(name: str) -> int | None:
    """Returns the number in a continuation's name, or `None` for any other name."""
    return int(part["segment"]) if (part := _PART.fullmatch(name)) and part["segment"] else None


def in_run_order(names: list[str]) -> list[str]:
    """Sorts a run's files: the main file, its continuations, then its sub-agents' files."""

    def position(name: str) -> tuple[bool, bool, int, str]:
        number = segment_number(name)
        return name != main_name(name), number is None, number or 0, name

    return sorted(names, key=position)


def inside(folder: Path, referrer: Path, reference: str) -> Path | None:
    """Returns the file that a reference names, unless it is a URL, a credential or outside the resolved `folder`."""
    if "://" in reference or reference.startswith(("//", "\\\\")):  # resolving a network path would connect to it
        return None
    try:
        path = (referrer.parent / reference).resolve()
    except (OSError, ValueError, RuntimeError):
        return None
    return path if path.is_relative_to(folder) and may_open(str(path)) else None
