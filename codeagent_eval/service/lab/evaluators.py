"""Evaluators that are saved in the library, for any suite to use."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.evaluators.definitions import Evaluator
from codeagent_eval.lab.evaluators.validation import check
from codeagent_eval.lab.suites.evaluator_files import load_evaluators
from codeagent_eval.service.app import App
from codeagent_eval.store import database, lab


def saved(app: App) -> list[Evaluator]:
    with database.reading(app.paths.library) as store:
        return _saved(store)


def save(app: App, evaluators: Sequence[Evaluator], in_place_of: str = "") -> None:
    """Each replaces any of its name. Runs keep the copies that they were started with. Raises `InputError`."""
    for each in evaluators:
        check(each)
    replaced = {label_key(name) for name in (in_place_of, *(each.name for each in evaluators))}
    with database.writing(app.paths.library) as store:
        for each in _saved(store):
            if label_key(each.name) in replaced:
                lab.delete_evaluator(store, each.name)
        for each in evaluators:
            lab.save_evaluator(store, each.name, msgspec.json.encode(each).decode())


def delete(app: App, name: str) -> str:
    found = _named(name, saved(app))
    if found is None:
        raise InputError(
            tr("No evaluator “{name}” is saved. List them with `codeagent-eval lab evaluators`.", name=name)
        )
    with database.writing(app.paths.library) as store:
        lab.delete_evaluator(store, found.name)
    return found.name


def meant_by(app: App, reference: str, own: Sequence[Evaluator]) -> list[Evaluator]:
    """A name among the suite's `own` or the saved ones, or a file. `=WEIGHT` may follow either."""
    known = [*own, *saved(app)]
    name, weight = reference, None
    if "=" in reference and not (_named(reference, known) or Path(reference).is_file()):
        name, _, written = reference.rpartition("=")
        try:
            weight = float(written)
        except ValueError:
            raise InputError(
                tr("The weight in “{text}” is not a number. Write it like Style=2.", text=reference)
            ) from None
    if found := _named(name, known):
        evaluators = [found]
    elif Path(name).exists():
        evaluators = load_evaluators(Path(name))
    else:
        words = tr("“{name}” is neither a saved evaluator nor a file. List them with `codeagent-eval lab evaluators`.")
        raise InputError(words.format(name=name))
    weighted = [each if weight is None else structs.replace(each, weight=weight) for each in evaluators]
    for each in weighted:
        check(each)
    return weighted


def _named(name: str, among: Sequence[Evaluator]) -> Evaluator | None:
    return next((each for each in among if label_key(each.name) == label_key(name)), None)


def _saved(store: database.Store) -> list[Evaluator]:
    decoder = msgspec.json.Decoder(Evaluator)
    return [decoder.decode(each) for each in lab.evaluators(store)]
