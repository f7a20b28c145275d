"""Builds the question and the result, in the parts that the panel and the single judge share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.text.phrases import Words, wordings
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.prompting import Shape, prompt_text, question
from codeagent_eval.grading.rules import top_suggestions, with_scores
from codeagent_eval.llm.questions import Question


class Judged(NamedTuple):
    """Holds a tier's result, and how many of its citations named a step that the model was not shown."""

    result: Evaluation
    dropped_citations: int = 0


def session_question(
    name: str, template: str, shape: type[Shape], digests: list[Digest], max_tokens: int, role: str = ""
) -> Question[Shape]:
    """Returns a question about a session's digests. A `role` adds that reviewer's own instructions."""
    texts = [digest.text for digest in digests]
    brief = prompt_text(role) if role else ""
    legend = prompt_text("legend")
    return question(name, template, shape, texts, max_tokens, role=role, brief=brief, legend=legend)


def judged_result(
    rules: Evaluation,
    tier: Tier,
    judged: Mapping[Dimension, DimensionScore],
    suggestions: list[str],
    summary: Words,
    phrases: Sequence[Words],
) -> Evaluation:
    """Returns the rules' result with the judged dimensions in place. The other dimensions stay, with no weight.

    `phrases` holds the app's own sentences in the judged dimensions, so that they can be translated later.
    """
    metrics = [
        judged.get(Dimension(metric.dimension)) or structs.replace(metric, weight=0.0) for metric in rules.metrics
    ]
    return structs.replace(
        with_scores(rules, metrics),
        tier=tier,
        top_suggestions=top_suggestions(suggestions),
        ai_summary=str(summary) or None,
        wordings=[*rules.wordings, *wordings([summary, *phrases])],
    )
