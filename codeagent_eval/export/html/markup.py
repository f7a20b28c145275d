"""Builds HTML in which every plain string is escaped."""

from collections.abc import Iterable
from html import escape

from codeagent_eval.core.text.cleaning import printable


class Markup(str):
    """Marks a string as HTML that the app built, so that it is not escaped again."""


Content = str | Iterable["Content"] | None


def join(*contents: Content) -> Markup:
    return Markup("".join(map(_html, contents)))


def tag(name: str, /, *contents: Content, **attributes: object) -> Markup:
    """Returns an element. `name` may carry classes, as in `p.muted`. A `None` or `False` attribute is left out."""
    element, *classes = name.split(".")
    attributes = {"class": " ".join(classes) or None} | attributes
    start_tag = f"<{element}{''.join(_attribute(key, value) for key, value in attributes.items())}>"
    if element == "meta":
        return Markup(start_tag)
    return Markup(f"{start_tag}{join(*contents)}</{element}>")


def _attribute(name: str, value: object) -> str:
    if value is None or value is False:
        return ""
    text = "" if value is True else escape(printable(str(value)))
    return f' {name.replace("_", "-")}="{text}"'


def _html(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Markup) else escape(printable(content), quote=False)
    return "".join(map(_html, content or ()))
