"""Says where each request is in its session, so that a judge can be asked about it."""

from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.verdicts.extents import extent_of
from codeagent_eval.analysis.verdicts.feedback import prompt_step
from codeagent_eval.core.model.requests import RequestPlace


def places_of(context: DetectorContext) -> list[RequestPlace]:
    prompts = [prompt_step(request) for request in context.requests]
    return [
        RequestPlace(
            number=position + 1,
            step=step,
            step_id=context.session.steps[step - 1].id,
            next_step=next_step,
            is_running=context.is_running and next_step is None,
            extent=extent_of(context, position),
        )
        for position, (step, next_step) in enumerate(zip(prompts, [*prompts[1:], None], strict=True))
    ]
