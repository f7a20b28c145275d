"""Builds the frame of an exported page, which is one file that runs no script and loads nothing."""

import base64
import hashlib
from collections.abc import Iterable

from codeagent_eval.core.base.desktop import APP_NAME
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.i18n import language_code
from codeagent_eval.export.html.markup import Content, Markup, tag


def document(title: str, sections: Iterable[Content]) -> str:
    style = resource("styles", "report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(style)),
    )
    body = tag("body", ([part, "\n"] for part in sections))
    return f"<!doctype html>\n{tag('html', head, body, lang=language_code())}\n"


def masthead(title: str) -> Markup:
    logo = Markup(resource("icons", "app.svg").read_text(encoding="utf-8"))
    return tag("header", tag("p.brand", logo, APP_NAME), tag("h1", title))


def section(title: str, aside: str, body: Content) -> Markup:
    return tag("section", tag("div.heading", tag("h2", title), aside_note(aside)), body)


def aside_note(text: str) -> Content:
    return tag("span.aside.muted.small", text) if text else None
