"""Fits the model of reactions, and measures it on repositories that the fit did not see. See docs/reactions.md.

python packaging/fit_reactions.py FOLDER LABELS.csv [--extra FOLDER] [--write]

Each FOLDER holds a folder of logs for each repository. The extra one holds those that reactions/extra_labels.csv names.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from codeagent_eval.analysis.accuracy import Floats
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions.accuracy import confusion_of, score_of, session_digest
from codeagent_eval.analysis.reactions.features import Evidence, gather_evidence
from codeagent_eval.analysis.reactions.model import MODEL_FILE, Classifier, ReactionModel
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind
from codeagent_eval.library.views.labelled import named_sessions
from codeagent_eval.library.views.labelled_reactions import positions_by_time, read_reaction_labels
from codeagent_eval.sources.tools import make_call

DATA = Path(__file__).parent / "reactions"
# The variance of the prior on a weight, by kind of feature. Words and pairs are many, so each may count for less.
VARIANCES = {"word": 0.05, "pair": 0.15}
USUAL_VARIANCE = 0.5
FEWEST_ROWS = 4
FEWEST_REPOSITORIES_FOR_WORD = 6
SMALLEST_WEIGHT = 0.02
INNER_FOLDS = 4
THRESHOLDS = np.arange(0.2, 0.7, 0.01)
DEFECT_BETA = 0.8  # A false complaint costs the agent a grade, so precision counts for more than recall.
_STEPS = 200
_INVENTED = ""


class Sample(Struct, frozen=True):
    evidence: Evidence | None
    label: Reaction
    repository: str
    """This is "" for an invented example."""
    session: str = ""
    is_scored: bool = False


class Row(Struct, frozen=True):
    """Holds one sample as a classifier sees it."""

    features: set[str]
    is_positive: bool
    repository: str


def read_samples(folder: Path, labels_file: Path, *, is_scored: bool) -> Iterator[Sample]:
    skipped: dict[str, str] = {}
    for labels, session in named_sessions(folder.resolve(), read_reaction_labels(labels_file).sessions, skipped):
        requests = DetectorContext(session).requests
        evidence = [None, *gather_evidence(requests)]
        positions = positions_by_time(requests)
        repository = labels.name.partition("/")[0]
        for timestamp, label in labels.reactions.items():
            found = evidence[positions.get(timestamp, 0)]
            yield Sample(found, label, repository, session_digest(session.native_id), is_scored)
    if skipped:
        raise SystemExit(f"Unreadable: {skipped}")


def read_examples(name: str) -> Iterator[tuple[str, Sample]]:
    """Yields each invented example with its language. What the agent edits varies, and says nothing of the label."""
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file)):
            steps = [
                Step(id="1", kind=StepKind.PROMPT, text="Work on the cart."),
                *_agent_turn("OK.", "cart.py" if number % 4 else None),
                Step(id="2", kind=StepKind.PROMPT, text=row["prompt"]),
                *_agent_turn(row["answer"] or "OK.", ("cart.py", "shop.py", None)[number % 3]),
            ]
            requests = DetectorContext(Session(agent="example", native_id="", path="", steps=steps)).requests
            yield row["language"], Sample(next(gather_evidence(requests)), Reaction(row["label"]), _INVENTED)


def _agent_turn(text: str, edited: str | None) -> Iterator[Step]:
    if edited:
        call = make_call("edit", "Edit", {"file_path": edited, "old_string": "a", "new_string": "b"}, None)
        call.status = CallStatus.OK
        yield Step(id="", kind=StepKind.REPLY, calls=[call])
    yield Step(id="", kind=StepKind.REPLY, text=text)


def fit(samples: Sequence[Sample]) -> ReactionModel:
    defect, unanswered, redirect = [], [], []
    for sample in samples:
        if sample.evidence is None:
            continue
        features = sample.evidence.prompt.union(sample.evidence.answer or ())
        is_defect = sample.label is Reaction.DEFECT
        unanswered.append(Row(sample.evidence.prompt, is_defect, sample.repository))
        if sample.evidence.answer is not None:
            defect.append(Row(features, is_defect, sample.repository))
        if not is_defect:
            redirect.append(Row(features, sample.label is Reaction.REDIRECT, sample.repository))
    sessions = sorted({sample.session for sample in samples if sample.session})
    return ReactionModel(_tuned(defect, DEFECT_BETA), _tuned(unanswered, DEFECT_BETA), _tuned(redirect, 1), sessions)


def _tuned(rows: Sequence[Row], beta: float) -> Classifier:
    """Fits a classifier, with the threshold that has the best F-score on repositories held out from these rows."""
    sizes = Counter(row.repository for row in rows if row.repository != _INVENTED)
    by_size = sorted(sizes, key=lambda name: (sizes[name], name))
    chances, truths = [], []
    for start in range(INNER_FOLDS):
        held = set(by_size[start::INNER_FOLDS])
        classifier = _logistic([row for row in rows if row.repository not in held])
        chances += [classifier.chance(row.features) for row in rows if row.repository in held]
        truths += [row.is_positive for row in rows if row.repository in held]
    said_yes = np.array(chances) >= THRESHOLDS[:, None]
    scores = (said_yes & np.array(truths)).sum(axis=1) / (beta**2 * sum(truths) + said_yes.sum(axis=1))
    smoothed = np.convolve(scores, np.ones(9), mode="same")  # The raw curve is flat and noisy near its top.
    return msgspec.structs.replace(_logistic(rows), threshold=round(float(THRESHOLDS[smoothed.argmax()]), 2))


def _vocabulary(rows: Sequence[Row]) -> list[str]:
    """Returns the features that are common enough. A word must be used in many repositories, so it is nobody's own."""
    repositories = defaultdict(list)
    for row in rows:
        for feature in row.features:
            repositories[feature].append(row.repository)
    return sorted(
        feature
        for feature, seen in repositories.items()
        if len(seen) >= FEWEST_ROWS
        and (not feature.startswith("word:") or len(set(seen) - {_INVENTED}) >= FEWEST_REPOSITORIES_FOR_WORD)
    )


def _logistic(rows: Sequence[Row]) -> Classifier:
    """Fits a logistic regression with a Gaussian prior, by accelerated gradient descent on the sparse rows."""
    names = _vocabulary(rows)
    columns = {name: column for column, name in enumerate(names, 1)}  # Column 0 is the intercept.
    cells = [sorted([0, *(columns[name] for name in row.features if name in columns)]) for row in rows]
    row_of = np.repeat(np.arange(len(rows)), [len(row) for row in cells])
    column_of = np.concatenate(cells)
    truths = np.array([row.is_positive for row in rows])
    penalties = np.array([0, *(1 / VARIANCES.get(name.partition(":")[0], USUAL_VARIANCE) for name in names)])
    # This bounds the curvature along each weight, so that no step overshoots.
    curvature = np.bincount(column_of, np.bincount(row_of)[row_of]) / 4 + penalties

    def gradient(weights: Floats) -> Floats:
        errors = 1 / (1 + np.exp(-np.bincount(row_of, weights[column_of]))) - truths
        return np.asarray(np.bincount(column_of, errors[row_of]) + penalties * weights)

    weights = np.zeros(len(penalties))
    ahead = weights
    for step in range(_STEPS):
        moved = ahead - gradient(ahead) / curvature
        ahead = moved + step / (step + 3) * (moved - weights)
        weights = moved
    rounded = [round(float(weight), 2) for weight in weights]
    kept = {name: rounded[column] for name, column in columns.items() if abs(rounded[column]) >= SMALLEST_WEIGHT}
    return Classifier(rounded[0], 0.5, kept)


def _reading(model: ReactionModel, sample: Sample, *, with_answer: bool) -> Reaction:
    if sample.evidence is None:
        return Reaction.NONE
    return model.classify(sample.evidence if with_answer else msgspec.structs.replace(sample.evidence, answer=None))[0]


def _report(title: str, tests: Sequence[tuple[ReactionModel, Sample]]) -> None:
    for with_answer in (True, False):
        confusion = confusion_of(
            (sample.label, _reading(model, sample, with_answer=with_answer)) for model, sample in tests
        )
        print(f"{title}, {'with' if with_answer else 'before'} the agent's answer")
        for reaction in Reaction:
            print(f"  {reaction:10}{list(confusion[reaction].values())!s:18}{score_of(reaction, confusion)}")


def cross_validate(samples: Sequence[Sample]) -> Iterator[tuple[ReactionModel, Sample]]:
    """Yields each real sample with a model whose weights and thresholds were fitted without its repository."""
    for repository in sorted({sample.repository for sample in samples} - {_INVENTED}):
        model = fit([sample for sample in samples if sample.repository != repository])
        yield from ((model, sample) for sample in samples if sample.repository == repository)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--extra", type=Path, help="the folder of the logs that extra_labels.csv names")
    parser.add_argument("--write", action="store_true", help=f"replace resources/{MODEL_FILE}")
    arguments = parser.parse_args()
    samples = list(read_samples(arguments.folder, arguments.labels, is_scored=True))
    if arguments.extra:
        samples += read_samples(arguments.extra, DATA / "extra_labels.csv", is_scored=False)
    samples += [sample for _, sample in read_examples("examples.csv")]
    model = fit(samples)
    if arguments.write:
        resource(MODEL_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(model), indent=0) + b"\n")
    tests = list(cross_validate(samples))
    _report("Leaving out one repository", [test for test in tests if test[1].is_scored])


if __name__ == "__main__":
    main()
