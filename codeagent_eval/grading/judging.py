"""Builds the question and the result, in the parts that the panel and the single judge share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec import structs

from codeagent_eval.core.model.evaluation import Dimension, DimensionScore, Evaluation, Tier
from codeagent_eval.core.model.requests import RequestPlace
from codeagent_eval.core.text.phrases import Words, wordings
from codeagent_eval.grading.digest import Digest
from codeagent_eval.grading.prompting import Shape, fenced, prompt_text, question
from codeagent_eval.grading.readings import TOKENS_PER_REQUEST, readable, requests_to_read
from codeagent_eval.grading.rules import top_suggestions, with_scores
from codeagent_eval.llm.questions import Question


class Judged(NamedTuple):
    """Holds a tier's result, and how many of its citations named a step that the model was not shown."""

    result: Evaluation
    dropped_citations: int = 0


def session_question(
    name: str,
    template: str,
    shape: type[Shape],
    digests: list[Digest],
    max_tokens: int,
    role: str = "",
    places: Sequence[RequestPlace] = (),
) -> Question[Shape]:
    """Returns a question about a session's digests. A `role` adds that reviewer's own instructions.

    With `places`, it also asks for a reading of each request that a digest shows, and allows a longer reply for them.
    """
    texts = [fenced(digest.text, requests_to_read(digest, places) if places else "") for digest in digests]
    # The usual limit has room for one reading.
    limits = [
        max_tokens + TOKENS_PER_REQUEST * max(0, len(readable(digest, places)) - 1) if places else max_tokens
        for digest in digests
    ]
    return question(
        name,
        template,
        shape,
        texts,
        limits,
        role=role,
        is_enclosed=True,
        brief=prompt_text(role) if role else "",
        legend=prompt_text("legend"),
        quoting=prompt_text("quoting"),
        reading=f"{prompt_text('requests')}\n\n" if places else "",
        entries=', "requests": [one entry for each request]' if places else "",
    )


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
