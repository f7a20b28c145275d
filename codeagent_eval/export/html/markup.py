"""Builds HTML in which every plain string is escaped."""

from collections.abc import Iterable
from html import escape

from codeagent_eval.core.text.cleaning import printable


class Markup(str):
    """HTML that we made ourselves."""


Content = str | Iterable["Content"] | None


def join(*contents: Content) -> Markup:
    return Markup("".join(map(_html, contents)))


def tag(name: str, /, *contents: Content, **attributes: object) -> Markup:
    """`name` may carry classes, as in `p.muted`. An attribute that is `None` or `False` is left out."""
    element, *classes = name.split(".")
    given = {"class": " ".join(classes) or None} | attributes
    written = "".join(
        f' {key.replace("_", "-")}="{"" if value is True else escape(printable(str(value)))}"'
        for key, value in given.items()
        if value is not None and value is not False
    )
    return Markup(f"<{element}{written}>" + ("" if element == "meta" else f"{join(*contents)}</{element}>"))


def _html(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(printable(content), quote=False)
    return "".join(map(_html, content or ()))
