"""Writes the HTML report, which is one file that runs no script and loads nothing."""

import base64
import hashlib

from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.text.i18n import language_code
from codeagent_eval.core.wording import result_words
from codeagent_eval.export import contents
from codeagent_eval.export.html.markup import Markup, tag
from codeagent_eval.export.html.sections import Sections
from codeagent_eval.transcript.quotes import Evidence


def to_html(result: Evaluation, evidence: Evidence) -> str:
    style = resource("styles", "report.css").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{result_words.overall(result)} · {contents.title(result)}"),
        tag("style", Markup(style)),
    )
    body = tag("body", ([section, "\n"] for section in Sections(result, evidence).all()))
    return f"<!doctype html>\n{tag('html', head, body, lang=language_code())}\n"
