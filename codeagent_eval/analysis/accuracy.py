"""How well a figure tells sessions that worked from those that failed. See docs/scoring.md."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeagent_eval.analysis.likelihood import band_of
from codeagent_eval.core.model.findings import Band

RESAMPLES, SEED = 1000, 0
Floats = NDArray[np.float64]
Interval = tuple[float, float]


class Truth(Struct, frozen=True):
    worked: bool
    source: str
    task: str
    """Runs of one task rise and fall together, so they are resampled together."""


class AurocEstimate(Struct, frozen=True):
    auroc: float | None
    """`None` without both a session that worked and one that failed."""
    interval: Interval | None
    """95%."""


class Separation(Struct, frozen=True, rename="camel"):
    weighted: AurocEstimate
    """The mean over sources, by their size. Unlike `pooled`, it gains nothing from telling the sources apart."""
    pooled: AurocEstimate
    by_source: dict[str, AurocEstimate]


class Bin(Struct, frozen=True, rename="camel"):
    band: Band
    n: int
    mean_likelihood: float
    worked_share: float


class Calibration(Struct, frozen=True):
    brier: float
    bands: list[Bin]


def separation(values: Sequence[float], truths: Sequence[Truth], resamples: int = RESAMPLES) -> Separation:
    """Higher values should go with success. Every call resamples alike, so that intervals can be compared."""
    scores, worked = np.array(values, dtype=float), np.array([each.worked for each in truths])
    sources, counts = np.array([each.source for each in truths]), _resampled(truths, resamples)
    names = sorted({each.source for each in truths})
    areas = np.array([_areas(scores[sources == n], worked[sources == n], counts[:, sources == n]) for n in names])
    sizes = np.array([(sources == name).sum() for name in names])[:, None] * ~np.isnan(areas)
    return Separation(
        _estimate(_ratio(np.nansum(areas * sizes, axis=0), sizes.sum(axis=0))),
        _estimate(_areas(scores, worked, counts)),
        dict(zip(names, map(_estimate, areas), strict=True)),
    )


def calibration(likelihoods: Sequence[float], truths: Sequence[Truth]) -> Calibration:
    chances, worked = np.array(likelihoods), np.array([each.worked for each in truths])
    members = {band: np.array([band_of(each) is band for each in likelihoods]) for band in Band}
    bins = [
        Bin(band, int(some.sum()), _rounded(chances[some].mean()), _rounded(worked[some].mean()))
        for band, some in members.items()
        if some.any()
    ]
    return Calibration(_rounded(np.mean((chances - worked) ** 2)), bins)


def _resampled(truths: Sequence[Truth], resamples: int) -> Floats:
    """How often each session counts: once in the first row, and as its task was drawn in each other."""
    tasks, task_of = np.unique([each.task for each in truths], return_inverse=True)
    draws = np.random.default_rng(SEED).multinomial(len(tasks), np.full(len(tasks), 1 / len(tasks)), resamples)
    return np.vstack([np.ones(len(tasks)), draws])[:, task_of]


def _areas(scores: Floats, worked: NDArray[np.bool_], counts: Floats) -> Floats:
    """For each row of `counts`, the share of pairs in which the success is ahead. A tie is half."""
    order = np.argsort(scores)
    levels = np.unique(scores[order], return_index=True)[1]
    good, bad = (np.add.reduceat((counts * side)[:, order], levels, axis=1) for side in (worked, ~worked))
    ahead = (good * (np.cumsum(bad, axis=1) - bad / 2)).sum(axis=1)
    return _ratio(ahead, good.sum(axis=1) * bad.sum(axis=1))


def _ratio(parts: Floats, wholes: Floats) -> Floats:
    return parts / np.where(wholes > 0, wholes, np.nan)


def _estimate(areas: Floats) -> AurocEstimate:
    if np.isnan(areas[0]):
        return AurocEstimate(None, None)
    drawn = areas[1:][~np.isnan(areas[1:])]
    if not len(drawn):
        return AurocEstimate(_rounded(areas[0]), None)
    low, high = np.percentile(drawn, (2.5, 97.5))
    return AurocEstimate(_rounded(areas[0]), (_rounded(low), _rounded(high)))


def _rounded(value: float) -> float:
    return round(float(value), 4)
