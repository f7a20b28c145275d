"""Measures how well a figure separates sessions that worked from those that failed. See docs/scoring.md."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from codeagent_eval.analysis.likelihood import band_of
from codeagent_eval.core.model.findings import Band

RESAMPLES = 1000
SEED = 0
Floats = NDArray[np.float64]
Interval = tuple[float, float]


class Truth(Struct, frozen=True):
    """Holds the known result of one labelled session."""

    worked: bool
    source: str
    task: str
    """Runs of one task rise and fall together, so they are resampled together."""


class AurocEstimate(Struct, frozen=True):
    auroc: float | None
    """This is `None` unless there is both a session that worked and one that failed."""
    interval: Interval | None
    """This is the 95% confidence interval."""


class Separation(Struct, frozen=True, rename="camel"):
    weighted: AurocEstimate
    """This is the mean over sources, by size. Unlike `pooled`, it gains nothing from telling the sources apart."""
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
    """Returns how well higher values predict success. Every call resamples alike, so intervals can be compared."""
    scores = np.array(values, dtype=float)
    worked = np.array([truth.worked for truth in truths])
    sources = np.array([truth.source for truth in truths])
    counts = _resampled(truths, resamples)
    names = sorted({truth.source for truth in truths})
    areas = np.array([_areas(scores[sources == n], worked[sources == n], counts[:, sources == n]) for n in names])
    sizes = np.array([(sources == name).sum() for name in names])[:, None] * ~np.isnan(areas)
    return Separation(
        _estimate(_ratio(np.nansum(areas * sizes, axis=0), sizes.sum(axis=0))),
        _estimate(_areas(scores, worked, counts)),
        dict(zip(names, map(_estimate, areas), strict=True)),
    )


def calibration(likelihoods: Sequence[float], truths: Sequence[Truth]) -> Calibration:
    chances = np.array(likelihoods)
    worked = np.array([truth.worked for truth in truths])
    members = {band: np.array([band_of(chance) is band for chance in likelihoods]) for band in Band}
    bins = [
        Bin(band, int(some.sum()), _rounded(chances[some].mean()), _rounded(worked[some].mean()))
        for band, some in members.items()
        if some.any()
    ]
    return Calibration(_rounded(np.mean((chances - worked) ** 2)), bins)


def _resampled(truths: Sequence[Truth], resamples: int) -> Floats:
    """Returns how often each session counts: once in the first row, and as its task was drawn in the others."""
    tasks, task_of = np.unique([truth.task for truth in truths], return_inverse=True)
    draws = np.random.default_rng(SEED).multinomial(len(tasks), np.full(len(tasks), 1 / len(tasks)), resamples)
    return np.vstack([np.ones(len(tasks)), draws])[:, task_of]


def _areas(scores: Floats, worked: NDArray[np.bool_], counts: Floats) -> Floats:
    """Returns, for each row of `counts`, the share of pairs in which the success is ahead. A tie counts as half."""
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
