"""Builds the tiles and columns of the benchmark's tables."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from codeagent_eval.core.text.cleaning import one_line
from codeagent_eval.core.text.formatting import UNKNOWN, number
from codeagent_eval.core.text.i18n import mark, tr, trn
from codeagent_eval.lab.runs import player_title
from codeagent_eval.lab.wording import share, span
from codeagent_eval.lab.workflow import wording
from codeagent_eval.lab.workflow.figures import AXES, RateEstimate
from codeagent_eval.lab.workflow.overview import RecordGroup
from codeagent_eval.lab.workflow.records import WorkflowRecord
from codeagent_eval.lab.workflow.terms import WorkflowErrorClass
from codeagent_eval.ui.lab.tiles import STRONGEST
from codeagent_eval.ui.lab.workflow.matrix import Tile
from codeagent_eval.ui.widgets.columns import SHARED, Column, figure

Follow = Callable[[RecordGroup], object]
COLUMN_SETS = {"outcomes": mark("Outcomes"), "help": mark("Help and coverage"), "scores": mark("Scores")}
MEANINGS = {
    "full_success_rate": mark("Every required tool succeeded, in order"),
    "success_rate": mark("Full and partial successes"),
    "weighted_score": mark("A partial success counts as half"),
}
_TONES = ((0.75, "green"), (0.5, "yellow"), (0.25, "orange"), (0, "red"))
_SCORES = {
    "workflow": mark("Workflow"),
    "phase2": mark("Phase 2"),
    "quality": mark("Quality"),
    "final": mark("Final"),
}


def heat_tile(group: RecordGroup | None, measure: str, follow: Follow) -> Tile:
    if group is None:
        return Tile(tip=tr("Not played"))
    figures = group.figures
    rate: RateEstimate | None = getattr(figures, measure)
    tip = [title_of(group), wording.levels(figures) if rate else "", *wording.caveats(figures)]
    if not (rate and rate.interval):
        return Tile(tr("Error"), tone="purple", tip="\n".join(filter(None, tip)), follow=partial(follow, group))
    tip.insert(1, f"{tr(wording.MEASURES[measure])} {wording.estimate(rate)}")
    return Tile(
        share(rate.value),
        f"{span(rate.interval)}\n{trn('{n} test', '{n} tests', rate.whole)}",
        next(tone for least, tone in _TONES if rate.value >= least),
        tip="\n".join(tip),
        follow=partial(follow, group),
    )


def error_tile(group: RecordGroup, error_class: WorkflowErrorClass, follow: Follow) -> Tile:
    n = group.figures.error_classes[error_class]
    tests = group.figures.tests
    if not n:
        return Tile("0" if tests else UNKNOWN)

    def open_tests() -> None:
        members: list[WorkflowRecord] = [
            record for record in group.records if record.facts and record.facts.error_class is error_class
        ]
        follow(group._replace(value=error_class, records=members))

    tip = tr("{model}: {n:,} of {total:,} tests", model=one_line(player_title(group.model)), n=n, total=tests)
    strength = STRONGEST * (0.2 + 0.8 * n / tests)
    return Tile(f"{number(n)} · {max(1, round(100 * n / tests))}%", "", "red", strength, tip, open_tests)


def short_name(model: str, among: Iterable[str]) -> str:
    """Returns the model's name without its provider, unless only that tells it from another model."""
    if (title := player_title(model)) != model:
        return title
    end = model.rpartition("/")[2]
    return one_line(model if sum(other.rpartition("/")[2] == end for other in among) > 1 or not end else end)


def title_of(group: RecordGroup) -> str:
    model = one_line(player_title(group.model))
    if group.value is None:
        return model
    value = wording.value(group.value)
    return f"{model} · {tr('Reliability {n}', n=value) if isinstance(group.value, float) else value}"


def columns(axis: str | None, column_set: str, models: Sequence[str]) -> Sequence[Column[RecordGroup]]:
    names: list[Column[RecordGroup]] = [
        Column(
            tr("Model"),
            lambda group: short_name(group.model, models),
            SHARED,
            tip=lambda group: one_line(player_title(group.model)),
        )
    ]
    if axis:
        names.append(Column(tr(AXES[axis]), lambda group: wording.value(group.value), 150))
    names.append(figure(tr("Tests"), lambda group: group.figures.tests, 58))
    if column_set == "outcomes":
        return [
            *names,
            *(_estimate(tr(title), name, 150, tr(MEANINGS[name])) for name, title in wording.MEASURES.items()),
        ]
    if column_set == "scores":
        return [*names, *(_score(tr(title), name) for name, title in _SCORES.items())]
    return [
        *names,
        _estimate(tr("Assisted"), "assistance_rate", 126, tr("Tests in which a malformed reply got help")),
        _estimate(tr("Assisted success"), "assisted_success_rate", 130, tr("The success rate of the assisted tests")),
        _estimate(
            tr("Assists per test"),
            "mean_assisted_turns",
            132,
            tr("Malformed replies that got help, on average"),
            wording.mean,
        ),
        _estimate(tr("Tool coverage"), "tool_coverage", 134, tr("The share of all the tools that were used")),
    ]


def _estimate(
    title: str, name: str, width: int, hint: str, show: Callable[[RateEstimate | None], str] = wording.estimate
) -> Column[RecordGroup]:
    def estimate_of(group: RecordGroup) -> RateEstimate | None:
        estimate: RateEstimate | None = getattr(group.figures, name)
        return estimate

    def value(group: RecordGroup) -> float | None:
        return estimate.value if (estimate := estimate_of(group)) else None

    return figure(
        title,
        value,
        width,
        text=lambda group: show(estimate_of(group)),
        tip=lambda group: wording.counted(estimate_of(group)),
        hint=hint,
    )


def _score(title: str, name: str) -> Column[RecordGroup]:
    def value(group: RecordGroup) -> float | None:
        return getattr(group.figures.scores, name, None)

    hint = tr("From 0 to 1. It rewards tidy calls and any output, so read it beside the outcomes.")
    return figure(title, value, 96, lambda n: UNKNOWN if n is None else f"{n:.2f}", hint=hint)
