"""Gives the name and the purpose of each type of evaluator."""

from codeagent_eval.core.text.i18n import tr, tr_in
from codeagent_eval.lab.evaluators.definitions import (
    CodeEvaluator,
    Evaluator,
    HumanEvaluator,
    PromptEvaluator,
    RegexEvaluator,
)


def type_title(tag: str) -> str:
    """Returns the title of a type. `tag` is the type as it is written in files."""
    titles = {
        "CODE": tr_in("a type of evaluator", "Code"),
        "PROMPT": tr_in("a type of evaluator", "Prompt"),
        "REGEX": tr_in("a type of evaluator", "Regex"),
        "HUMAN": tr_in("a type of evaluator", "Human"),
    }
    return titles.get(tag, tag)


def editor_title(evaluator: Evaluator) -> str:
    match evaluator:
        case CodeEvaluator():
            return tr("Code evaluator")
        case PromptEvaluator():
            return tr("Prompt evaluator")
        case RegexEvaluator():
            return tr("Regex evaluator")
        case HumanEvaluator():
            return tr("Human evaluator")


def purpose_of(evaluator: Evaluator) -> str:
    match evaluator:
        case CodeEvaluator():
            return tr("Runs the answer's code in the sandbox, against the problem's tests and any given here.")
        case PromptEvaluator():
            return tr("Has a judge model score the answer, with your prompt.")
        case RegexEvaluator():
            return tr("Looks for patterns in the answer.")
        case HumanEvaluator():
            return tr("Puts the answer in the review queue, for a person to score.")
