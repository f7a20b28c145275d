"""Draws the report's charts as inline SVG, which prints even where backgrounds do not."""

import math
from collections.abc import Iterable, Iterator

from codeagent_eval.core.model.evaluation import Dimension, Evaluation
from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.grades import grade_of
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.wording import result_words
from codeagent_eval.export.html.markup import Markup, tag

_AXES = list(Dimension)
_RADIUS = 88
_RINGS = 5


def radar(result: Evaluation) -> Markup:
    scores = [result.score_of(axis) for axis in _AXES]
    # An unscored axis has no corner: at the centre it would read as zero.
    corners = [_point(axis, score) for axis, score in enumerate(scores) if score is not None]
    descriptions = (
        f"{result_words.dimension(axis)} {tr('unscored') if score is None else score}"
        for axis, score in zip(_AXES, scores, strict=True)
    )
    return tag(
        "svg.radar",
        _grid(),
        _polygon("scores", corners),
        (tag("circle", cx=x, cy=y, r=3) for x, y in corners),
        (_label(axis, score) for axis, score in enumerate(scores)),
        viewBox="-180 -126 360 252",
        role="img",
        aria_label=formatting.labelled(tr("Radar chart of the six dimensions"), formatting.listed(descriptions)),
    )


def ring(result: Evaluation) -> Markup:
    score = result.overall_score
    arc = tag("circle.arc", r=44, pathLength=100, stroke_dasharray=f"{score} 100", transform="rotate(-90)")
    return tag(
        f"svg.ring.{grade_class(score)}",
        tag("circle.track", r=44),
        arc if score else None,
        tag("text.score", formatting.number(score), y=4),
        tag("text.grade", result.grade, y=24),
        viewBox="-50 -50 100 100",
        role="img",
        aria_label=result_words.overall(result),
    )


def bar(score: int | None) -> Markup:
    filled = tag("rect.filled", width=f"{score}%", height=6, rx=3) if score else None
    return tag(f"svg.bar.{grade_class(score)}", tag("rect", width="100%", height=6, rx=3), filled, aria_hidden="true")


def grade_class(score: int | None) -> str:
    """Returns the CSS class that colours a score by its grade."""
    return f"grade-{grade_of(score) or 'none'}".lower()


def _point(axis: int, score: float) -> tuple[float, float]:
    angle = 2 * math.pi * axis / len(_AXES)
    distance = _RADIUS * score / 100
    return round(distance * math.sin(angle), 1), round(-distance * math.cos(angle), 1)


def _polygon(style: str, points: Iterable[tuple[float, float]]) -> Markup:
    return tag(f"polygon.{style}", points=" ".join(f"{x},{y}" for x, y in points))


def _grid() -> Iterator[Markup]:
    for level in range(1, _RINGS + 1):
        yield _polygon("grid", (_point(axis, 100 * level / _RINGS) for axis in range(len(_AXES))))
    for axis in range(len(_AXES)):
        x, y = _point(axis, 100)
        yield tag("line.grid", x2=x, y2=y)


def _label(axis: int, score: int | None) -> Markup:
    x, y = _point(axis, 110)
    if x:
        anchor = "start" if x > 0 else "end"
        offset = -3
    else:
        anchor = "middle"
        offset = 10 if y > 0 else -16
    top = round(y + offset, 1)
    value = tag("tspan", formatting.number(score), x=x, dy=15)
    return tag("text", result_words.dimension(_AXES[axis]), value, x=x, y=top, text_anchor=anchor)
