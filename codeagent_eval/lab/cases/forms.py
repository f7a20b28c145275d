"""A case's file in the full form, which is the one that the editor works on."""

import copy
from typing import Any

from codeagent_eval.lab.cases.case import Document
from codeagent_eval.lab.cases.loading import SOLUTION
from codeagent_eval.lab.loading import values
from codeagent_eval.lab.loading.fields import find_key


def field(holder: Document, *names: str) -> Any:
    return holder.get(find_key(holder, names) or "")


def set_field(holder: Document, names: tuple[str, ...], value: Any) -> None:
    """In its place, and under the name that the file gives it."""
    holder[find_key(holder, names) or names[0]] = value


def entries(holder: Document, *names: str) -> list[Document]:
    """The list itself, made if there is none."""
    found = field(holder, *names)
    set_field(holder, names, made := [] if found is None else values.items(found))
    return made


def grader_entries(document: Document, key: str) -> list[list[Document]]:
    """Each grader's `checks`, or each one's `required`."""
    return [entries(each, key) for each in entries(document, "graders") if find_key(each, (key,))]


def full_form(document: Document, case_id: str) -> Document:
    """A copy of one that loads. Fields that mean nothing here stay."""
    made = copy.deepcopy(document)

    def taken(name: str) -> Any:
        return made.pop(find_key(made, (name,)) or "", None)

    task = taken("task") or {}
    set_field(task, ("id",), field(task, "id") or case_id)
    set_field(task, ("desc",), field(task, "desc") or taken("query"))
    made = {"task": task} | made
    entries(made, *SOLUTION)
    for grader in values.items(taken("grader") or []):
        kind = "tool_calls" if find_key(grader, ("required",)) else "state_check"
        entries(made, "graders").append(({} if find_key(grader, ("type",)) else {"type": kind}) | grader)
    if golden := taken("golden_check"):
        checks = [
            {"check" if key == find_key(it, ("check", "type")) else key: it[key] for key in it}
            for it in values.items(golden)
        ]
        entries(made, "graders").append({"type": "state_check", "checks": checks})
    return made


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
