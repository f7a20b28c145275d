"""Joins words as the interface's language does."""

from collections.abc import Iterable

from codeagent_eval.core.i18n import tr_in


def comma_list(items: Iterable[str]) -> str:
    return tr_in("between the items of a list", ", ").join(items)


def sentences(*parts: str) -> str:
    """Leaves out the empty ones. A full-width stop brings its own space."""
    return "".join(each if each.endswith(("。", "：")) else f"{each} " for each in parts if each).removesuffix(" ")
