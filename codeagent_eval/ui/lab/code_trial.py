"""Shows a trial of a code suite: what each evaluator found, and the answer itself."""

from collections.abc import Callable

from msgspec import Raw

from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.code.kind import CodeDetail, problem_of
from codeagent_eval.lab.runs import TrialStatus, WholeTrial
from codeagent_eval.ui.lab.context import LabContext
from codeagent_eval.ui.lab.score_cards import score_card
from codeagent_eval.ui.lab.trial_parts import TrialBody, folded_text
from codeagent_eval.ui.widgets.basics import Button, column


def body(context: LabContext, whole: WholeTrial, task: Raw, review: Callable[[], object]) -> TrialBody:
    outcome = whole.trial.outcome
    detail = CodeDetail.of(whole.detail)
    problem = problem_of(task)
    cards = [score_card(context, score, is_weighed=len(detail.scores) > 1) for score in detail.scores]
    texts = column(spacing=0)
    links = []
    if detail.answer is not None:
        has_code = any(score.code for score in detail.scores)
        texts.addWidget(folded_text(context, tr("The whole answer"), detail.answer, is_open=not has_code))
    language = (problem.language or "python") if problem.is_stub else ""
    texts.addWidget(folded_text(context, tr("The problem"), problem.prompt, language, is_open=detail.answer is None))
    if outcome.status is not TrialStatus.ERROR and any(score.type == "HUMAN" for score in detail.scores):
        links.append(Button(tr("Score it") if outcome.awaits_review else tr("Change your score"), "link"))
        links[-1].clicked.connect(lambda: review())
    return TrialBody([*cards, texts], links, any(outcome.brief in score.justification for score in detail.scores))
