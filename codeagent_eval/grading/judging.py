"""What both judge tiers share: a question about a digest, and a result built from its answer."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.text.phrases import Words, wordings
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.prompting import Shape, prompt_text, question
from codeagent_eval.grading.rules import scored_by, top_suggestions
from codeagent_eval.llm.questions import Question


class Judged(NamedTuple):
    result: Evaluation
    dropped_citations: int = 0


def about_session(
    name: str, template: str, shape: type[Shape], digests: list[Digest], max_tokens: int, role: str = ""
) -> Question[Shape]:
    """A `role` has a brief of its own."""
    texts, brief, legend = [each.text for each in digests], prompt_text(role) if role else "", prompt_text("legend")
    return question(name, template, shape, texts, max_tokens, role=role, brief=brief, legend=legend)


def judged_result(
    rules: Evaluation,
    tier: Tier,
    judged: Mapping[Dimension, DimensionScore],
    suggestions: list[str],
    summary: Words,
    said: Sequence[Words],
) -> Evaluation:
    """The rules' result with the judged dimensions in place. The others stay the rules', at no weight.

    `said` is all that the judged parts hold in our own words.
    """
    metrics = [judged.get(Dimension(each.dimension)) or structs.replace(each, weight=0.0) for each in rules.metrics]
    return structs.replace(
        scored_by(rules, metrics),
        tier=tier,
        top_suggestions=top_suggestions(suggestions),
        ai_summary=str(summary) or None,
        wordings=[*rules.wordings, *wordings([summary, *said])],
    )
