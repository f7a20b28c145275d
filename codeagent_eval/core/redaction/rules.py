"""Applies all the rules that find secrets in one text."""

from codeagent_eval.core.redaction.commands import command_secrets
from codeagent_eval.core.redaction.literals import to_its_end
from codeagent_eval.core.redaction.logins import login_secrets
from codeagent_eval.core.redaction.named_values import named_secrets
from codeagent_eval.core.redaction.scan import IndexedText, Span
from codeagent_eval.core.redaction.shapes import shaped_secrets


def spans_of_all_rules(text: str) -> list[Span]:
    scan = IndexedText(text)
    rules = (shaped_secrets, named_secrets, command_secrets, login_secrets)
    return [to_its_end(text, span) for rule in rules for span in rule(scan)]
