"""Formats code trials and their evaluators as text."""

from collections.abc import Sequence

from msgspec import Raw

from codeagent_eval.cli.tables import block, sections, table
from codeagent_eval.core.text.cleaning import clip_middle, one_line
from codeagent_eval.core.text.formatting import labelled, number
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.lab.code.kind import CodeDetail
from codeagent_eval.lab.code.wording import layers_line, run_line, test_facts, test_status
from codeagent_eval.lab.evaluators.definitions import Evaluator, type_of
from codeagent_eval.lab.evaluators.scores import CodeResult, Score
from codeagent_eval.lab.records import Results
from codeagent_eval.lab.runs import WholeTrial

_OUTPUT_SHOWN = 4000


def trial(_: Results, whole: WholeTrial, _task: Raw) -> str:
    detail = CodeDetail.of(whole.detail)
    return sections(block(tr("Answer"), detail.answer or ""), *map(_score, detail.scores))


def evaluators(saved: Sequence[Evaluator]) -> str:
    if not saved:
        return tr("No evaluator is saved. Save some with --save FILE.")
    rows = [[type_of(evaluator), number(evaluator.weight), evaluator.name] for evaluator in saved]
    return table([[tr("TYPE"), tr("WEIGHT"), tr("NAME")], *rows], "<>")


def _score(score: Score) -> str:
    value = tr("unscored") if score.value is None else number(score.value)
    heading = one_line(
        tr(
            "{name} ({type}, weight {weight}): {value}",
            name=score.evaluator,
            type=score.type,
            weight=number(score.weight),
            value=value,
        )
    )
    patterns = [
        [tr("{n} of {total}", n=pattern.found, total=pattern.expected), pattern.pattern] for pattern in score.patterns
    ]
    parts = [score.justification, _code(score.code) if score.code else "", table(patterns)]
    return block(heading, "\n".join(filter(None, parts))) or heading


def _code(code: CodeResult) -> str:
    tests = [
        [
            test_status(test.status),
            test.name,
            "; ".join(labelled(title, text) if title else text for title, text in test_facts(test)),
        ]
        for test in code.tests
    ]
    run = code.execution
    streams = [
        block(name, clip_middle(text, _OUTPUT_SHOWN)) for name, text in (("stdout", run.stdout), ("stderr", run.stderr))
    ]
    return "\n".join(filter(None, [layers_line(code), run_line(run), run.reason, table(tests), *streams]))
