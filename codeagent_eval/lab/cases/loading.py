"""Reads a case in the full, the short or the older form. Each error names its field."""

import json
import posixpath
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.base.paths import resource
from codeagent_eval.core.text.cleaning import escape_json_controls, one_line, without_surrogates
from codeagent_eval.core.text.i18n import tr
from codeagent_eval.core.text.input_files import fault
from codeagent_eval.core.text.labels import label_key
from codeagent_eval.lab.cases.case import (
    Case,
    CaseFile,
    CaseRepository,
    CaseStep,
    CheckFile,
    Document,
    InitCommand,
    leaves_workspace,
    relative,
)
from codeagent_eval.lab.cases.loading_graders import Graders
from codeagent_eval.lab.cases.nodes import Node
from codeagent_eval.lab.loading import records, values
from codeagent_eval.lab.loading.fields import find_key, nearest, quoted

LARGEST_MB = 16
MAX_FILES = 5000
MAX_STEPS = 1000
MAX_INIT_COMMANDS = 50
LONGEST_WAIT = 120
SOLUTION = ("reference_solution", "golden_action")
BUNDLED = "starter"
_FULL_HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_DIFFICULTY = re.compile(r"(?i)(plan[-_ ]?)?d?([0-9]{1,3})")


def case_paths(named: Sequence[Path]) -> list[Path]:
    """Returns the case files that the paths name.

    A folder stands for its JSON files and each `case.json` below it, and `starter` for the bundled cases.
    """
    found: list[Path] = []
    for path in named:
        path = resource("cases") if str(path) == BUNDLED and not path.exists() else path
        if not path.is_dir():
            found.append(path)
            continue
        own = (file for file in path.glob("*") if file.suffix.lower() == ".json" and not file.name.startswith("."))
        if not (inside := sorted({*filter(_may_be_a_case, own), *path.glob("*/**/case.json")})):
            raise InputError(tr("{path} holds no case. Name a case's file, or its folder.", path=path))
        found += inside
    return list({file.resolve(): file for file in found}.values())


def _may_be_a_case(path: Path) -> bool:
    """Says whether a file could be a case. A damaged one could, so that it gets reported."""
    try:
        whole, _ = records.json_records(path, records.text_of(path, LARGEST_MB), "")
    except InputError:
        return True
    return isinstance(whole, dict) and find_key(whole, ("task", "query", "environment", "graders")) is not None


def load_case(path: Path) -> Case:
    """Returns the case in a file. Raises `InputError`."""
    return case_from(load_document(path), str(path), name_of(path))


def load_document(path: Path) -> Document:
    return document_in(records.text_of(path, LARGEST_MB), path)


def document_in(text: str, path: Path) -> Document:
    document, _ = records.json_records(path, text, "")
    if not isinstance(document, dict):
        raise fault(str(path), tr("a case is one JSON object. Give each case a file of its own."))
    try:
        return values.data(document)
    except values.InvalidValue as invalid:
        raise fault(str(path), tr("the case {reason}", reason=invalid)) from None


def name_of(path: Path) -> str:
    return without_surrogates(path.resolve().parent.name if path.stem.lower() == "case" else path.stem)


def text_of(document: Document) -> str:
    return escape_json_controls(json.dumps(document, ensure_ascii=False, indent=2)) + "\n"


def case_from(document: Document, source: str, name: str) -> Case:
    """Returns the case that a document describes. `source` starts each error, and `name` replaces a missing id."""
    top = Node(document, source)
    task = top.child("task")
    request = (task and task.take(("desc",), values.text, "")) or top.take(("query",), values.text, "")
    if not request.strip():
        if task:
            raise task.missing(("desc",))
        raise top.fault(tr("“task” is missing. Add it with a “desc”, or a “query”."))
    repository = _repository(top.child("repository"))
    if top.key(("environment",)) is None and repository is None:
        raise top.missing(("environment",))
    task = task or Node({}, source)
    origin = top.child("origin") or Node({}, source)
    graders = Graders(top)
    return Case(
        id=one_line(task.take(("id",), values.label, "") or top.take(("id",), values.label, "") or name, 200),
        request=request,
        files=_files(top.children(("environment",), MAX_FILES)),
        repository=repository,
        check_files=[_check_file(node, repository) for node in top.children(("check_files",), MAX_FILES)],
        init_commands=list(map(_init_command, top.children(("init_commands",), MAX_INIT_COMMANDS))),
        solution=list(map(_step, top.children(SOLUTION, MAX_STEPS))),
        bad_solution=list(map(_step, top.children(("bad_solution",), MAX_STEPS))),
        checks=graders.checks,
        required_calls=graders.required_calls,
        tool_name=task.take(("tool_name",), values.label, ""),
        difficulty=task.take(("difficulty",), _difficulty, ""),
        theme=task.take(("scenario_theme",), values.label, ""),
        notes=origin.take(("notes",), lambda notes: [values.text(note) for note in values.items(notes)], list[str]()),
        warnings=[*graders.warnings, *_typo_warnings(top)],
        document=document,
    )


def _typo_warnings(top: Node) -> Iterator[str]:
    """Yields a warning for each unused field that looks like a misspelling."""
    for key in top.left:
        near = nearest(
            key, ("init_commands", SOLUTION[0], "bad_solution", "graders", "golden_check", "check_files"), 0.85
        )
        if near:
            yield tr("{key} is not used. Did you mean {near}?", key=quoted(key), near=quoted(near))


def _files(nodes: Iterator[Node]) -> list[CaseFile]:
    files: dict[str, CaseFile] = {}
    folders: set[str] = set()
    for node in nodes:
        written = node.need(("path",), values.label)
        path = _plain_path(node, written)
        is_folder = written.endswith("/")
        parts = path.split("/")
        parents = {"/".join(parts[:n]) for n in range(1, len(parts) + is_folder)}
        if not parents.isdisjoint(files) or (not is_folder and (path in files or path in folders)):
            raise node.fault(tr("“path” is {path}, which clashes with an earlier one. Keep one.", path=quoted(written)))
        content = node.take(("content",), values.text, "") if is_folder else node.need(("content",), may_be_empty=True)
        folders |= parents
        path += "/" * is_folder
        files[path] = CaseFile(path, content, node.take(("executable",), values.truth, False))
    return list(files.values())


def _plain_path(node: Node, written: str) -> str:
    if leaves_workspace(written):
        raise node.fault(tr("“path” is {path}, which leaves the workspace. Make it relative.", path=quoted(written)))
    path = posixpath.normpath(relative(written))
    if path == "." or len(path) > 1000 or any(len(part.encode()) > 255 for part in path.split("/")):
        raise node.fault(tr("“path” is {path}, which is not a valid file name. Rename it.", path=quoted(written)))
    return path


def _repository(node: Node | None) -> CaseRepository | None:
    if node is None:
        return None
    return CaseRepository(
        node.need(("path",), values.label),
        node.need(("commit",), _commit),
        tuple(node.take(("removed",), lambda paths: list(map(values.text, values.items(paths))), list[str]())),
        node.take(("lend_dependencies",), values.truth, False),
    )


def _check_file(node: Node, repository: CaseRepository | None) -> CheckFile:
    path = _plain_path(node, node.need(("path",), values.label))
    commit = node.take(("commit",), _commit, "")
    if commit and repository is None:
        raise node.fault(tr("“commit” needs the case to have a “repository”. Add one, or give the “content”."))
    content = "" if commit else node.need(("content",), may_be_empty=True)
    return CheckFile(path, content, node.take(("executable",), values.truth, False), commit)


def _commit(value: object) -> str:
    """A branch would move, and so could come to name files that the user never agreed to share."""
    if not _FULL_HASH.fullmatch(written := values.label(value).lower()):
        raise values.InvalidValue(tr("is {value}. Write the full hash of a commit.", value=quoted(written)))
    return written


def _init_command(node: Node) -> InitCommand:
    wait = node.take(("wait_sec",), values.within(values.number, 0, LONGEST_WAIT), 0)
    return InitCommand(node.need(("command",)), node.take(("description",), values.text, ""), wait)


def _step(node: Node) -> CaseStep:
    tool = node.need(("tool",), values.label)
    reasoning = node.take(("reasoning",), values.text, "")
    return CaseStep(tool, node.take(("input",), values.mapping, dict[str, Any]()), reasoning)


def _difficulty(value: object) -> str:
    found = _DIFFICULTY.fullmatch(label_key(written := values.label(value)))
    if written and not found:
        raise values.InvalidValue(
            tr("is {value}. Write a number from 2 to 7, or Plan-D4 to Plan-D7.", value=quoted(written))
        )
    return f"{'Plan-' if found[1] else ''}D{int(found[2])}" if found else ""
