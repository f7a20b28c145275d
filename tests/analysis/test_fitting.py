import importlib.util
import random
import tarfile
from pathlib import Path

import pytest

from codeagent_eval.analysis.accuracy import Truth
from codeagent_eval.analysis.likelihood import fitted
from codeagent_eval.analysis.signals import Signals


@pytest.fixture(scope="module")
def fitting():
    spec = importlib.util.spec_from_file_location("fit", Path(__file__).parents[2] / "packaging" / "fit_likelihood.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_the_fit_learns_a_real_signal_but_not_the_source_or_a_backwards_one(fitting):
    chance, samples = random.Random(0), []
    for n in range(400):
        effort, source = chance.gauss(0, 1), n % 2
        worked = chance.gauss(source - 0.5, 1) > effort
        signals = Signals(effort=effort, search=-source, breadth=worked, doubt=0, tests=0, unfinished=0)
        samples.append(fitting.Sample(signals, Truth(worked, str(source), str(n // 4))))
    terms = fitting.tuned(samples).terms
    assert list(terms) == ["effort"]
    assert terms["effort"].weight < -1
    for rest, held in [*fitting.folds_by_task(samples, 0), *fitting.folds_by_source(samples)]:
        assert {each.truth.task for each in rest}.isdisjoint(each.truth.task for each in held)


def test_the_shipped_model_is_what_the_script_fits(fitting, shared, tmp_path):
    with tarfile.open(shared / "labelled" / "trajectories.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(tmp_path / "set")
    terms = fitting.tuned(fitting.read_samples(tmp_path / "set", shared / "labelled" / "labels.csv")).terms
    shipped = {name: each.weight for name, each in fitted().terms.items()}
    assert {name: each.weight for name, each in terms.items()} == pytest.approx(shipped, abs=0.02)
