"""Records how far a request has got, so that a judge's reading of it lapses when it goes on."""

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.core.model.requests import RequestExtent
from codeagent_eval.core.model.session import StepKind


def extent_of(context: DetectorContext, position: int) -> RequestExtent:
    request = context.requests[position]
    next_message = []
    if position + 1 < len(context.requests):
        following = context.requests[position + 1].steps
        next_message = [step for step in following if step.kind is StepKind.PROMPT] or following[:1]
    return RequestExtent(
        last_step_id=context.session.steps[request.last_reply - 1].id if request.last_reply else None,
        finished_calls=sum(step_call.call.has_ended for step_call in request.step_calls),
        step_ids=tuple(step.id for step in next_message),
    )
