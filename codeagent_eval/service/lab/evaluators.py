"""Manages the evaluators that are saved in the library, which any suite can use."""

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
    """Saves evaluators, replacing any of the same name. Runs keep their own copies. Raises `InputError`."""
    for evaluator in evaluators:
        check(evaluator)
    replaced = {label_key(name) for name in (in_place_of, *(evaluator.name for evaluator in evaluators))}
    with database.writing(app.paths.library) as store:
        for evaluator in _saved(store):
            if label_key(evaluator.name) in replaced:
                lab.delete_evaluator(store, evaluator.name)
        for evaluator in evaluators:
            lab.save_evaluator(store, evaluator.name, msgspec.json.encode(evaluator).decode())


def delete(app: App, name: str) -> str:
    evaluator = _named(name, saved(app))
    if evaluator is None:
        raise InputError(
            tr("No evaluator “{name}” is saved. List them with `codeagent-eval lab evaluators`.", name=name)
        )
    with database.writing(app.paths.library) as store:
        lab.delete_evaluator(store, evaluator.name)
    return evaluator.name


def resolve(app: App, reference: str, own: Sequence[Evaluator]) -> list[Evaluator]:
    """Returns the evaluators that `reference` names: one of the suite's `own`, a saved one, or those in a file.

    `=WEIGHT` may follow the name.
    """
    known = [*own, *saved(app)]
    name = reference
    weight = None
    if "=" in reference and not (_named(reference, known) or Path(reference).is_file()):
        name, _, written = reference.rpartition("=")
        try:
            weight = float(written)
        except ValueError:
            raise InputError(
                tr("The weight in “{text}” is not a number. Write it like Style=2.", text=reference)
            ) from None
    if named := _named(name, known):
        evaluators = [named]
    elif Path(name).exists():
        evaluators = load_evaluators(Path(name))
    else:
        message = tr(
            "“{name}” is neither a saved evaluator nor a file. List them with `codeagent-eval lab evaluators`."
        )
        raise InputError(message.format(name=name))
    weighted = [evaluator if weight is None else structs.replace(evaluator, weight=weight) for evaluator in evaluators]
    for evaluator in weighted:
        check(evaluator)
    return weighted


def _named(name: str, among: Sequence[Evaluator]) -> Evaluator | None:
    return next((evaluator for evaluator in among if label_key(evaluator.name) == label_key(name)), None)


def _saved(store: database.Store) -> list[Evaluator]:
    decoder = msgspec.json.Decoder(Evaluator)
    return [decoder.decode(stored) for stored in lab.evaluators(store)]
