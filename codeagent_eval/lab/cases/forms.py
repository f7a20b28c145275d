"""Converts a case's file to the full form, which is the one that the editor works on."""

import copy
from typing import Any

from codeagent_eval.lab.cases.case import Document
from codeagent_eval.lab.cases.loading import SOLUTION
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import find_key


def field(holder: Document, *names: str) -> Any:
    return holder.get(find_key(holder, names) or "")


def set_field(holder: Document, names: tuple[str, ...], value: Any) -> None:
    """Sets a field, keeping the position and the name that the file gives it."""
    holder[find_key(holder, names) or names[0]] = value


def entries(holder: Document, *names: str) -> list[Document]:
    """Returns the list in a field, and not a copy. It is created if there is none."""
    found = field(holder, *names)
    set_field(holder, names, result := [] if found is None else values.items(found))
    return result


def grader_entries(document: Document, key: str) -> list[list[Document]]:
    """Returns each grader's list of `checks`, or of `required` calls."""
    return [entries(grader, key) for grader in entries(document, "graders") if find_key(grader, (key,))]


def full_form(document: Document, case_id: str) -> Document:
    """Returns a copy of a valid case in the full form. Fields that the app does not use are kept."""
    result = copy.deepcopy(document)

    def taken(name: str) -> Any:
        return result.pop(find_key(result, (name,)) or "", None)

    task = taken("task") or {}
    set_field(task, ("id",), field(task, "id") or case_id)
    set_field(task, ("desc",), field(task, "desc") or taken("query"))
    result = {"task": task} | result
    entries(result, *SOLUTION)
    for grader in values.items(taken("grader") or []):
        kind = "tool_calls" if find_key(grader, ("required",)) else "state_check"
        entries(result, "graders").append(({} if find_key(grader, ("type",)) else {"type": kind}) | grader)
    if golden := taken("golden_check"):
        checks = [
            {"check" if key == find_key(check, ("check", "type")) else key: check[key] for key in check}
            for check in values.items(golden)
        ]
        entries(result, "graders").append({"type": "state_check", "checks": checks})
    return result


def blank() -> Document:
    check = {"check": "file_content_contains", "params": {"path": "notes.txt", "keyword": "done"}}
    return {
        "task": {"id": "new-case", "desc": "In notes.txt, mark the task as done."},
        "environment": [{"path": "notes.txt", "content": "task: open\n"}],
        "reference_solution": [
            {"tool": "Edit", "input": {"file_path": "notes.txt", "old_string": "open", "new_string": "done"}}
        ],
        "graders": [{"type": "state_check", "checks": [check]}],
    }
