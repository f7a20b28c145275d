"""Loads answers that were made elsewhere, to be scored in place of a model's."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.cleaning import without_surrogates
from codeagent_eval.core.text.i18n import mark, tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import Spellings, label_key
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import Fields, find_key, nearest, quoted
from codeagent_eval.lab.loading.records import (
    FileRecord,
    is_json,
    json_records,
    limited,
    members,
    table_records,
    text_of,
)
from codeagent_eval.lab.suites import names
from codeagent_eval.lab.suites.cells import cell_value
from codeagent_eval.lab.suites.suite import Suite

MAX_ANSWERS = 100_000
MAX_MODELS = 100
_NUMBERED = mark("{place}, answer {n}")


def load_answers(path: Path, suite: Suite) -> dict[str, dict[str, list[str]]]:
    """Returns the completions by model and problem id, in the file's order.

    The model may be unnamed. Raises `InputError`.
    """
    ids = _spellings([problem.id for problem in suite.problems])
    pairs = (pair for record in _records(path, ids) for pair in _answers(Fields(*record), ids))
    found: dict[str, dict[str, list[str]]] = {}
    models = Spellings()
    for model, problem_id, text in limited(path, pairs, MAX_ANSWERS, mark("{path} holds over {n} answers. Split it.")):
        found.setdefault(models.usual(model), {}).setdefault(problem_id, []).append(text)
    if len(found) > MAX_MODELS:
        raise InputError(tr("{path} holds the answers of over {n} models. Split it.", path=path, n=MAX_MODELS))
    if not found:
        raise InputError(tr("{path} holds no answers. Add a “task_id” and a “completion” for each.", path=path))
    return found


def _spellings(ids: list[str]) -> dict[str, str]:
    """Maps each id to itself, and its `label_key` to it too where that is unique."""
    folded = Counter(label_key(problem_id) for problem_id in ids)
    return {problem_id: problem_id for problem_id in ids} | {
        label_key(problem_id): problem_id for problem_id in ids if folded[label_key(problem_id)] == 1
    }


def _records(path: Path, ids: Collection[str]) -> Iterable[FileRecord]:
    text = text_of(path)
    if not is_json(text):
        if (rows := table_records(path, text, _is_header)) is None:
            reason = tr("{path} is neither JSON nor a table with “task_id” and “completion”. Add a header.", path=path)
            raise InputError(reason)
        return map(_with_lists, rows)
    whole, records = json_records(path, text, _NUMBERED)
    if not isinstance(whole, dict):
        return records
    if not whole.keys() <= set(ids):
        if key := find_key(whole, ("answers", "samples")):
            return members(path, values.items(whole[key]), _NUMBERED)
        if find_key(whole, names.PROBLEMS):
            raise _suite_given(str(path))
        if find_key(whole, names.ID + names.PROMPT + names.COMPLETION):
            return records
    return members(path, [{"task_id": key, "completion": value} for key, value in whole.items()], _NUMBERED)


def _is_header(cells: list[str]) -> bool:
    """Recognises a header of answers, and that of a suite too, so that a mix-up gets a clear error."""
    return bool(find_key(cells, names.PROMPT) or (find_key(cells, names.ID) and find_key(cells, names.COMPLETION)))


def _with_lists(row: FileRecord) -> FileRecord:
    """Parses a list in the "completions" column only, since a single completion may start with a bracket."""
    key = find_key(row.value, ("completions",))
    if key is None or not row.value[key].lstrip().startswith("["):
        return row
    return FileRecord(row.value | {key: Fields({}, row.place).read(key, row.value[key], cell_value)}, row.place)


def _answers(fields: Fields, ids: Mapping[str, str]) -> Iterator[tuple[str, str, str]]:
    if fields.key(names.PROMPT) and not fields.key(names.REPLY):
        raise _suite_given(fields.place)
    written = fields.take(names.ID, values.label, "")
    if not written:
        raise fields.missing(names.ID)
    problem_id = ids.get(written) or ids.get(label_key(written))
    if problem_id is None:
        raise fields.fault(_unknown(written, ids.values()))
    completions = fields.take(names.COMPLETION, _completions, None)
    if not completions:
        raise fields.fault(tr('“completion” is missing. Add it, or write "" for an empty answer.'))
    model = fields.take(names.MODEL, values.label, "")
    return ((model, problem_id, completion) for completion in completions)


def _completions(value: object) -> list[str]:
    """Returns the texts without lone surrogates, which a model that is cut off may leave."""
    if not all(isinstance(item, str) for item in values.items(value)):
        raise values.InvalidValue(tr("must be text, or a list with the text of each repeat. Put it in quotes."))
    return [without_surrogates(item) for item in values.items(value)]


def _unknown(problem_id: str, ids: Collection[str]) -> str:
    prefixed = next((known for known in ids if known.endswith(f"/{problem_id}")), None)
    if near := prefixed or nearest(problem_id, ids):
        return tr("the suite has no problem {id}. Did you mean {near}?", id=quoted(problem_id), near=quoted(near))
    first = quoted(next(iter(ids), ""))
    return tr("the suite has no problem {id}. Use its ids, such as {first}.", id=quoted(problem_id), first=first)


def _suite_given(place: str) -> InputError:
    return fault(
        place, tr("these are problems, with no “completion”. Give this file as the suite, and name the answers.")
    )
