"""The single judge: one call, five scores with reasons."""

from msgspec import Struct

from codeagent_eval.core.evaluation import Dimension, DimensionScore, Evaluation, SubMetric, Tier
from codeagent_eval.core.grades import to_score, weighted_score
from codeagent_eval.core.i18n import mark, tr
from codeagent_eval.grading.bench import Bench
from codeagent_eval.grading.dossier import Dossier
from codeagent_eval.grading.judging import Score, judged_result, make_prompt, read_answer, remark, remarks
from codeagent_eval.llm.messages import Prompt

MAX_REPLY_TOKENS = 2000
_SCORE_WITH_NO_CODE = 80
_BANDS = ((90, mark("excellent")), (70, mark("good")), (50, mark("fair")), (0, mark("poor")))


class _Mark(Struct, kw_only=True):
    reason: str = ""
    score: Score


class _Answer(Struct, kw_only=True, rename="camel"):
    task_completion: _Mark
    response_quality: _Mark
    code_quality: _Mark
    efficiency: _Mark
    communication: _Mark
    suggestions: list[str] = []
    summary: str = ""


def single_prompt(dossier: Dossier) -> Prompt:
    return make_prompt("single_judge", _Answer, dossier.facts, dossier.single_digest, MAX_REPLY_TOKENS)


def judge(dossier: Dossier, bench: Bench) -> Evaluation:
    """Raises `ModelError`."""
    ((_, call),) = bench.ask([single_prompt(dossier)])
    answer = read_answer(call.result(), _Answer)
    no_code = _Mark(reason=tr("There is no code to judge, so this is fixed at 80."), score=_SCORE_WITH_NO_CODE)
    marks = {
        Dimension.TASK: [(tr("Task completion"), answer.task_completion, 0.30)],
        Dimension.TOOLS: [(tr("Efficiency"), answer.efficiency, 0.15)],
        Dimension.DIALOG: [
            (tr("Response quality"), answer.response_quality, 0.20),
            (tr("Communication"), answer.communication, 0.15),
        ],
        Dimension.CODE: [(tr("Code quality"), answer.code_quality if dossier.has_code else no_code, 0.20)],
    }
    judged = {dimension: _dimension(dimension, parts) for dimension, parts in marks.items()}
    return judged_result(dossier.rules, Tier.SINGLE, judged, remarks(answer.suggestions), remark(answer.summary))


def _dimension(dimension: Dimension, parts: list[tuple[str, _Mark, float]]) -> DimensionScore:
    return DimensionScore(
        dimension=dimension.value,
        score=weighted_score((given.score, weight) for _, given, weight in parts),
        weight=round(sum(weight for _, _, weight in parts), 2),
        source=Tier.SINGLE,
        reasons=remarks([given.reason for _, given, _ in parts]),
        sub_metrics=[_banded(name, to_score(given.score)) for name, given, _ in parts],
    )


def _banded(name: str, score: int) -> SubMetric:
    band = next(word for floor, word in _BANDS if score >= floor)
    return SubMetric(name=f"{name} ({tr(band)})", value=score, score=score)
