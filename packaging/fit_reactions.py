"""Fits the model of reactions, and measures it on repositories that the fit did not see. See docs/reactions.md.

python packaging/fit_reactions.py FOLDER LABELS.csv [--extra FOLDER] [--write]

Each FOLDER holds a folder of logs for each repository. The extra one holds those that reactions/extra_labels.csv names.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from msgspec import Struct

from codeagent_eval.analysis.accuracy import Floats
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.reactions.accuracy import confusion_of, score_of, session_digest
from codeagent_eval.analysis.reactions.features import ADMISSIONS, Evidence, gather_evidence
from codeagent_eval.analysis.reactions.model import MODEL_FILE, Classifier, ReactionModel, groups_of
from codeagent_eval.analysis.reactions.wording import SIGNS
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.model.reactions import Reaction
from codeagent_eval.core.model.session import CallStatus, Session, Step, StepKind
from codeagent_eval.library.views.labelled import named_sessions
from codeagent_eval.library.views.labelled_reactions import positions_by_time, read_reaction_labels
from codeagent_eval.sources.tools import make_call

DATA = Path(__file__).parent / "reactions"
# These are the variances of the prior on a weight. Pairs and n-grams are many, so each may count for less.
USUAL_VARIANCE = 0.3
NARROW_VARIANCE = 0.15
# A sign of a reaction starts from this weight and may not fall below 0, so that rare ones work in unseen languages.
SIGN_WEIGHT = 0.2
DEFECT_SIGNS = {
    *SIGNS,
    *ADMISSIONS,
    *("complains", "complaint", "admits", "names_fault", "investigates", "same_prompt", "same_lines"),
    *("annoyed", "undo", "doubts", "fix", "fix_check", "severity", "review", "no", "again"),
}
REDIRECT_SIGNS = {"steers", "forbids", "undo", "should", "should_not", "unneeded"}
FEWEST_ROWS = 3
# Leaving out smaller weights keeps the model quick to load.
SMALLEST_WEIGHT = 0.03
# F1 is nearly flat from 0.3 to 0.7 in English. A higher threshold misses more reports in Chinese and Japanese.
DEFECT_THRESHOLD = 0.5
REDIRECT_THRESHOLD = 0.3
THRESHOLDS_SHOWN = (0.3, 0.5, 0.6, 0.7)
_STEPS = 400
_INVENTED = ""
Feature = str | int
"""This is a feature's name, or the number of an n-gram."""


class Sample(Struct, frozen=True):
    evidence: Evidence | None
    label: Reaction
    repository: str
    """This is "" for an invented example."""
    session: str = ""
    is_scored: bool = False


class Row(Struct, frozen=True):
    """Holds one sample as a classifier sees it."""

    values: dict[Feature, float]
    """It maps each feature to its value."""
    is_positive: bool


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
    local_ngrams = _ngrams_of_one_repository(samples)
    for sample in samples:
        if sample.evidence is None:
            continue
        prompt = _values(msgspec.structs.replace(sample.evidence, answer=None), local_ngrams)
        features = _values(sample.evidence, local_ngrams)
        is_defect = sample.label is Reaction.DEFECT
        unanswered.append(Row(prompt, is_defect))
        if sample.evidence.answer is not None:
            defect.append(Row(features, is_defect))
        if not is_defect:
            redirect.append(Row(features, sample.label is Reaction.REDIRECT))
    sessions = sorted({sample.session for sample in samples if sample.session})
    return ReactionModel(
        defect=_logistic(defect, _is_defect_sign, DEFECT_THRESHOLD),
        unanswered_defect=_logistic(unanswered, _is_defect_sign, DEFECT_THRESHOLD),
        redirect=_logistic(redirect, _is_redirect_sign, REDIRECT_THRESHOLD),
        fitted_on=sessions,
    )


def _values(evidence: Evidence, left_out: set[int]) -> dict[Feature, float]:
    groups = groups_of(evidence)
    values: dict[Feature, float] = {name: value for value, names in groups.named for name in names}
    values.update((ngram, value) for value, ngrams in groups.ngrams for ngram in ngrams - left_out)
    return values


def _ngrams_of_one_repository(samples: Sequence[Sample]) -> set[int]:
    """Returns the n-grams that only one repository uses. They are its jargon, and say nothing of other people."""
    repositories = defaultdict(set)
    for sample in samples:
        if sample.evidence:
            for ngram in sample.evidence.prompt_ngrams | sample.evidence.answer_ngrams:
                repositories[ngram].add(sample.repository)
    return {ngram for ngram, users in repositories.items() if len(users) == 1 and _INVENTED not in users}


def _is_defect_sign(feature: str) -> bool:
    kind, _, name = feature.rpartition(":")
    return kind == "form" or (name in DEFECT_SIGNS and kind not in ("supposes", "orders"))


def _is_redirect_sign(feature: str) -> bool:
    kind, _, name = feature.partition(":")
    return kind in ("says", "opens") and name in REDIRECT_SIGNS


def _logistic(rows: Sequence[Row], is_sign: Callable[[str], bool], threshold: float) -> Classifier:
    """Fits a logistic regression with a Gaussian prior, by accelerated gradient descent on the sparse rows."""
    counts = Counter(feature for row in rows for feature in row.values)
    sign_names = {name for name in counts if isinstance(name, str) and is_sign(name)}
    names = sorted((name for name, count in counts.items() if count >= FEWEST_ROWS or name in sign_names), key=str)
    columns = {name: column for column, name in enumerate(names, 1)}  # Column 0 is the intercept.
    cells = [
        sorted([(0, 1.0), *((columns[name], value) for name, value in row.values.items() if name in columns)])
        for row in rows
    ]
    row_of = np.repeat(np.arange(len(rows)), [len(row) for row in cells])
    column_of = np.array([column for row in cells for column, _ in row])
    values = np.array([value for row in cells for _, value in row])
    truths = np.array([row.is_positive for row in rows])
    signs = np.array([False, *(name in sign_names for name in names)])
    prior = SIGN_WEIGHT * signs
    lowest = np.where(signs, 0, -np.inf)
    penalties = np.array([0, *(1 / _variance(name) for name in names)])
    # This bounds the curvature along each weight, so that no step overshoots.
    curvature = np.bincount(column_of, values * np.bincount(row_of, values)[row_of]) / 4 + penalties

    def gradient(weights: Floats) -> Floats:
        errors = 1 / (1 + np.exp(-np.bincount(row_of, values * weights[column_of]))) - truths
        return np.asarray(np.bincount(column_of, values * errors[row_of]) + penalties * (weights - prior))

    weights = np.zeros(len(penalties))
    ahead = weights
    for step in range(_STEPS):
        moved = np.maximum(lowest, ahead - gradient(ahead) / curvature)
        ahead = moved + step / (step + 3) * (moved - weights)
        weights = moved
    rounded = [round(float(weight), 2) for weight in weights]
    kept = {name: rounded[column] for name, column in columns.items() if abs(rounded[column]) >= SMALLEST_WEIGHT}
    named = {name: weight for name, weight in kept.items() if isinstance(name, str)}
    ngrams = {number: weight for number, weight in kept.items() if isinstance(number, int)}
    return Classifier(rounded[0], threshold, named, ngrams)


def _variance(feature: Feature) -> float:
    return NARROW_VARIANCE if isinstance(feature, int) or feature.startswith("pair:") else USUAL_VARIANCE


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


def _report_thresholds(tests: Sequence[tuple[ReactionModel, Sample]]) -> None:
    chances = [(sample.label, model.classify(sample.evidence)[1] if sample.evidence else 0) for model, sample in tests]
    for threshold in THRESHOLDS_SHOWN:
        pairs = [(label, Reaction.DEFECT if chance >= threshold else Reaction.NONE) for label, chance in chances]
        print(f"At a threshold of {threshold}: {score_of(Reaction.DEFECT, confusion_of(pairs))}")


def cross_validate(samples: Sequence[Sample]) -> Iterator[tuple[ReactionModel, Sample]]:
    """Yields each real sample with a model that was fitted without its repository."""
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
        resource(MODEL_FILE).write_bytes(msgspec.json.encode(model) + b"\n")
    tests = list(cross_validate(samples))
    scored = [test for test in tests if test[1].is_scored]
    _report("Leaving out one repository", scored)
    _report_thresholds(scored)
    if arguments.extra:
        _report("The extra labels, likewise", [test for test in tests if not test[1].is_scored])
    held_out = list(read_examples("held_out_examples.csv"))
    for language in sorted({language for language, _ in held_out}):
        _report(f"Held-out examples ({language})", [(model, sample) for its, sample in held_out if its == language])


if __name__ == "__main__":
    main()
