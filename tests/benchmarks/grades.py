"""Measures how the grades of real conversations follow the defects that people reported in them.

    python -m tests.benchmarks.grades LOGS REACTIONS_CSV [--held-out] [--list]

The CSV has the columns `file`, `first` and `second`: two readings of each follow-up prompt. Only the prompts on which
both agree count. `--held-out` grades the sessions of each repository, which is a folder of LOGS, with a model of
reactions that was fitted without that repository. `--list` also prints each session.
"""

import csv
import runpy
import sys
import time
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from unittest.mock import patch

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.reactions.model import fitted_model
from codeagent_eval.core.pricing.prices import PriceBook
from codeagent_eval.grading.rules import grade_by_rules
from codeagent_eval.library.reading import read_entries
from codeagent_eval.sources.scan import named_locations, scan

FINISHED = Conditions(now=2**62)


def agreed_labels(path):
    """Returns, for each file, how often each label was agreed on. Text that no person wrote is left out."""
    labels = defaultdict(Counter)
    with Path(path).open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["first"] == row["second"] != "machine":
                labels[row["file"]][row["first"]] += 1
    return labels


def group_of(labels):
    if labels["defect"] >= 2 and labels["defect"] >= labels.total() / 4:
        return "many defects"
    return "some defects" if labels["defect"] else "no defect"


def held_out_models(folder, labels_file):
    """Returns a function that fits the model of reactions on the invented examples and every repository but one."""
    fitting = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "fit_reactions.py"))
    samples = list(fitting["read_samples"](Path(folder), Path(labels_file), is_scored=True))
    samples += [sample for _, sample in fitting["read_examples"]("examples.csv")]
    return cache(lambda repository: fitting["fit"]([sample for sample in samples if sample.repository != repository]))


def main(folder, labels_file, *flags):
    labels = agreed_labels(labels_file)
    model_for = held_out_models(folder, labels_file) if "--held-out" in flags else lambda _: fitted_model()
    prices = PriceBook()
    groups = defaultdict(list)
    seconds = 0.0
    for reading in read_entries(scan(named_locations(folder), {}).entries, {}):
        name = Path(reading.entry.path).relative_to(Path(folder).resolve()).as_posix()
        if reading.session is None:
            continue
        spend = prices.spend(reading.session.usage)
        with patch("codeagent_eval.analysis.reactions.fitted_model", return_value=model_for(name.partition("/")[0])):
            started = time.process_time()
            result = grade_by_rules(reading.session, spend, conditions=FINISHED)
            seconds += time.process_time() - started
        group = group_of(labels[name])
        groups[group].append(result)
        if "--list" in flags:
            kinds = Counter(finding.kind for finding in result.findings if finding.severity != "info")
            reported = f"{labels[name]['defect']}/{labels[name].total()}"
            print(group, reported, result.grade, result.overall_score, result.capped_by, name, dict(kinds), sep=" | ")
    for group, results in sorted(groups.items()):
        grades = Counter(result.grade for result in results)
        good = grades["S"] + grades["A"]
        spread = " ".join(f"{grade}:{grades[grade]}" for grade in "SABCDF")
        print(f"{group}: {good} of {len(results)} are A or S ({good / len(results):.0%})  {spread}")
    scores = Counter(result.overall_score for results in groups.values() for result in results)
    print(f"Most common scores: {scores.most_common(5)}. Grading took {seconds:.1f} s of CPU time.")


if __name__ == "__main__":
    main(*sys.argv[1:])
