"""Fits the likelihood model, and measures it on sessions that the fit did not see. See docs/scoring.md.

python packaging/fit_likelihood.py FOLDER LABELS.csv [--write]
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import msgspec
import numpy as np
from msgspec import Struct

from codeagent_eval.analysis.accuracy import Floats, Truth, calibration, separation
from codeagent_eval.analysis.likelihood import LikelihoodModel, ModelTerm, squeezed
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.analysis.signals import Signals
from codeagent_eval.core.base.paths import resource
from codeagent_eval.library.views.labelled import labelled_sessions, read_labels
from codeagent_eval.service.validating import FINISHED

# The way in which each signal may count. One that the data turns the other way is dropped.
DIRECTIONS = {"effort": -1, "search": -1, "breadth": -1, "doubt": -1, "tests": 1, "unfinished": -1}
RIDGES = (5.0, 20.0, 80.0)
FOLDS, REPEATS = 5, 10
_NEWTON_STEPS = 10


class Sample(Struct, frozen=True):
    signals: Signals
    truth: Truth


Folds = Sequence[tuple[LikelihoodModel, list[Sample]]]


def read_samples(folder: Path, labels: Path) -> list[Sample]:
    skipped: dict[str, str] = {}
    found = sorted(labelled_sessions(folder.resolve(), read_labels(labels), skipped), key=lambda each: each.name)
    if skipped:
        raise SystemExit(f"Unreadable: {skipped}")
    return [Sample(analyse(each.session, FINISHED).signals, each.truth) for each in found]


def fit(samples: Sequence[Sample], ridge: float) -> LikelihoodModel:
    """Weights come from differences within each source, so that they cannot learn which source a session is from."""
    names = list(DIRECTIONS)
    values = np.array([[getattr(each.signals, name) for name in names] for each in samples], dtype=float)
    worked = np.array([each.truth.worked for each in samples], dtype=float)
    sources = np.array([each.truth.source for each in samples])
    centres, scales = values.mean(axis=0), _within(values, sources).std(axis=0)
    kept = scales > 0
    features = np.vectorize(squeezed)((values - centres) / np.where(kept, scales, 1))
    while True:
        weights = _logistic(_within(features, sources) * kept, worked, ridge)
        agreement = weights * np.array(list(DIRECTIONS.values()))
        if agreement.min() >= 0:
            break
        kept[agreement.argmin()] = False
    # The ridge sets the weights' proportions, and this their size. The average session gets even odds.
    odds = features @ weights
    weights *= _logistic((odds - odds.mean())[:, None], worked, 1)[0]
    intercept = -(features @ weights).mean()
    terms = {
        name: ModelTerm(*(round(float(each), 4) for each in (centres[n], scales[n], weights[n])))
        for n, name in enumerate(names)
        if kept[n]
    }
    return LikelihoodModel(round(float(intercept), 4), terms)


def tuned(samples: Sequence[Sample]) -> LikelihoodModel:
    """With the ridge that cross-validates best on these samples alone."""

    def quality(ridge: float) -> float:
        return fold_by_fold([(fit(rest, ridge), held) for rest, held in folds_by_task(samples, seed=0)])

    return fit(samples, max(RIDGES, key=quality))


def folds_by_task(samples: Sequence[Sample], seed: int) -> Iterator[tuple[list[Sample], list[Sample]]]:
    tasks = sorted({each.truth.task for each in samples})
    random.Random(seed).shuffle(tasks)
    for start in range(FOLDS):
        held = set(tasks[start::FOLDS])
        yield [each for each in samples if each.truth.task not in held], [e for e in samples if e.truth.task in held]


def folds_by_source(samples: Sequence[Sample]) -> Iterator[tuple[list[Sample], list[Sample]]]:
    """The other sources' runs of the same tasks are left out of the fit too."""
    for source in sorted({each.truth.source for each in samples}):
        held = [each for each in samples if each.truth.source == source]
        tasks = {each.truth.task for each in held}
        yield [each for each in samples if each.truth.task not in tasks], held


def predictions(folds: Folds) -> tuple[list[float], list[Truth]]:
    pairs = [(model.likelihood(each.signals), each.truth) for model, held in folds for each in held]
    return [chance for chance, _ in pairs], [truth for _, truth in pairs]


def merged(folds: Folds) -> float:
    """The size-weighted mean AUROC. It ranks one fold's model against another's, which costs a little."""
    return separation(*predictions(folds), resamples=0).weighted.auroc or 0


def fold_by_fold(folds: Folds) -> float:
    """The mean of each fold's own size-weighted AUROC."""
    return fmean(merged([fold]) for fold in folds)


def _within(values: Floats, sources: np.ndarray) -> Floats:
    centred = values.copy()
    for source in set(sources):
        centred[sources == source] -= values[sources == source].mean(axis=0)
    return centred


def _logistic(features: Floats, outcomes: Floats, ridge: float) -> Floats:
    weights = np.zeros(features.shape[1])
    for _ in range(_NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-features @ weights))
        curvature = (features.T * chances * (1 - chances)) @ features + ridge * np.eye(len(weights))
        weights += np.linalg.solve(curvature, features.T @ (outcomes - chances) - ridge * weights)
    return weights


def _print(title: str, chances: list[float], truths: list[Truth]) -> None:
    found = separation(chances, truths)
    print(title)
    for name, estimate in {"mean by size": found.weighted, "pooled": found.pooled, **found.by_source}.items():
        print(f"  {name:24}{estimate.auroc}  {estimate.interval}")
    print(f"  {calibration(chances, truths)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--write", action="store_true", help="replace resources/likelihood.json")
    arguments = parser.parse_args()
    samples = read_samples(arguments.folder, arguments.labels)
    runs = [[(tuned(rest), held) for rest, held in folds_by_task(samples, seed)] for seed in range(REPEATS)]
    print(f"Nested cross-validation by task, over {REPEATS} shuffles")
    for name, measure in (("fold by fold", fold_by_fold), ("folds merged", merged)):
        means = sorted(map(measure, runs))
        print(f"  {name:24}{fmean(means):.4f}  ({means[0]:.4f} to {means[-1]:.4f})")
    _print("Its median shuffle, folds merged", *predictions(sorted(runs, key=merged)[(REPEATS - 1) // 2]))
    if len({each.truth.source for each in samples}) > 1:
        _print("Leaving out one source", *predictions([(tuned(rest), held) for rest, held in folds_by_source(samples)]))
    text = msgspec.json.format(msgspec.json.encode(tuned(samples))) + b"\n"
    print(text.decode())
    if arguments.write:
        resource("likelihood.json").write_bytes(text)


if __name__ == "__main__":
    main()
