"""Writes the HTML report of a result."""

from codeagent_eval.core.model.evaluation import Evaluation
from codeagent_eval.core.wording import result_words
from codeagent_eval.export import contents
from codeagent_eval.export.html.document import document
from codeagent_eval.export.html.sections import Sections
from codeagent_eval.transcript.quotes import Evidence


def to_html(result: Evaluation, evidence: Evidence) -> str:
    return document(f"{result_words.overall(result)} · {contents.title(result)}", Sections(result, evidence).all())
