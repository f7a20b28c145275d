"""Defines the `compare` command."""

import click

from codeagent_eval.cli import progress
from codeagent_eval.cli.context import CommandContext, with_context
from codeagent_eval.cli.judging import JudgeFlags, print_dry_run, with_judge_flags
from codeagent_eval.cli.options import choice, option
from codeagent_eval.cli.tables import sections, table
from codeagent_eval.core.model.comparison import CRITERIA, Comparison, OrderAnswered, Strategy, orders_finished
from codeagent_eval.core.text.cleaning import clip_middle, one_line, without_surrogates
from codeagent_eval.core.text.formatting import number
from codeagent_eval.core.text.i18n import tr

_HEADING_WIDTH = 24


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE]...")
@click.option("--task", required=True, metavar="TEXT", help="What the candidates were meant to do.")
@click.option("--session", "references", multiple=True, metavar="SESSION", help="A session as a candidate. Repeatable.")
@option(
    "--strategy",
    type=choice(*Strategy),
    default=Strategy.WEIGHTED.value,
    help="The winner is named best by the judge, wins the vote of the dimensions, or has the highest weighted sum.",
)
@with_judge_flags
@with_context
def compare(
    context: CommandContext,
    files: tuple[str, ...],
    task: str,
    references: tuple[str, ...],
    strategy: str,
    judge: JudgeFlags,
) -> None:
    """Have a judge pick the best of two to six solutions.

    Each FILE holds one candidate, as code or text. Sessions can be candidates too.
    """
    from codeagent_eval.grading.compare.deciding import decide  # `--help` does not need these.
    from codeagent_eval.library.views.candidates import from_file
    from codeagent_eval.service import comparing

    comparing.check_request(task, len(files) + len(references))
    given = [from_file(path, without_surrogates(path)) for path in files]
    for summary in map(context.find, references):
        context.warn(list(summary.warnings))
        given.append(comparing.from_session(context.sessions, summary, summary.id, context.cancel, with_preview=False))
    candidates = comparing.with_unique_names(given)
    prepared = comparing.prepare(context.sessions, task, candidates, judge.options, context.cancel)
    if judge.dry_run:
        print_dry_run(context, prepared.plan)
        return
    consent = judge.ask_consent(prepared.plan)
    context.sessions.app.bus.subscribe(
        OrderAnswered, lambda event: progress.note(orders_finished(event.done, event.total))
    )
    result = decide(
        comparing.ask_judge(context.sessions, prepared, "compare", consent, context.cancel), Strategy(strategy)
    )
    context.emit(result, lambda: _view(result))
    if result.status == "unscored" and context.as_json:
        progress.warn(result.reason)


def _view(result: Comparison) -> str:
    quote = result.judge_reason and tr("The judge: {reason}", reason=result.judge_reason)
    verdict = [result.headline, result.reason, quote, *result.all_notes]
    summaries = [f"{candidate.name}: {candidate.summary}" for candidate in result.candidates if candidate.summary]
    return sections(
        "\n".join(one_line(line) for line in verdict if line),
        result.status != "unscored" and _figures(result),
        "\n".join(map(one_line, summaries)),
        one_line(result.method),
    )


def _figures(result: Comparison) -> str:
    candidates = result.candidates
    rows = [["", tr("WEIGHT"), *(clip_middle(candidate.name, _HEADING_WIDTH) for candidate in candidates)]]
    for key, (title, weight) in CRITERIA.items():
        scores = []
        for candidate in candidates:
            has_won = key in (candidate.dimensions_won or ())
            scores.append(("* " if has_won else "") + number(candidate.scores[key]))
        rows.append([tr(title), f"{weight}%", *scores])
    times_named = [tr("{n} of {total}", n=candidate.times_named, total=len(candidates)) for candidate in candidates]
    rows += [
        [tr("Weighted sum"), "", *(number(candidate.score) for candidate in candidates)],
        [tr("Dimensions won (*)"), "", *(str(len(candidate.dimensions_won or ())) for candidate in candidates)],
        [tr("Named best"), "", *times_named],
    ]
    return table(rows, "<" + ">" * (len(candidates) + 1))
