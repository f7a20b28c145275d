"""Defines the checks on which files there are, and what they hold."""

import difflib
import re

from codeagent_eval.core.text.i18n import mark
from codeagent_eval.core.text.phrases import Phrase, phrase, sentences, words_of
from codeagent_eval.lab.cases.checks.rule import (
    CheckContext,
    Param,
    Params,
    Result,
    Rule,
    brief,
    path,
    paths,
    says,
    text,
)
from codeagent_eval.lab.cases.workspace import MissingFileError
from codeagent_eval.lab.loading import values

_ANY_CASE = Param(("case_insensitive",), values.truth, False)
_LINES_COMPARED = 2000


def _state(context: CheckContext, name: str) -> Phrase:
    entry = context.workspace.look(name)
    words = mark("{path} is a folder.") if entry.is_folder else mark("{path} is a file.")
    return phrase(words if entry.exists else mark("{path} does not exist."), path=brief(name))


def _exists(context: CheckContext, params: Params) -> Result:
    return context.workspace.look(params["path"]).exists, _state(context, params["path"])


def _is_gone(context: CheckContext, params: Params) -> Result:
    exists, found = _exists(context, params)
    return not exists, found


def _any_exists(context: CheckContext, params: Params) -> Result:
    there = [name for name in params["paths"] if context.workspace.look(name).exists]
    return bool(there), _state(context, there[0]) if there else phrase(mark("None of them exists."))


def _is_folder(context: CheckContext, params: Params) -> Result:
    return context.workspace.look(params["path"]).is_folder, _state(context, params["path"])


def _is_executable(context: CheckContext, params: Params) -> Result:
    entry = context.workspace.look(params["path"])
    if not entry.exists:
        return False, _state(context, params["path"])
    if entry.is_executable:
        return True, phrase(mark("It is executable."))
    return False, phrase(mark("It is not executable."))


def _has_moved(context: CheckContext, params: Params) -> Result:
    source = params["source"]
    destination = params["destination"]
    has_moved = not context.workspace.look(source).exists and context.workspace.look(destination).exists
    return has_moved, sentences(_state(context, source), _state(context, destination))


def _occurrence(content: str, keyword: str, any_case: bool = False) -> Result:
    content = content if "\r" in keyword else content.replace("\r\n", "\n")
    found = re.search(re.escape(keyword), content, re.IGNORECASE if any_case else 0)
    if found:
        number = content.count("\n", 0, found.start())
        return True, phrase(mark("Line {n}: {text}"), n=number + 1, text=brief(content.split("\n")[number]))
    lines = [line.strip()[:200] for line in content.split("\n", _LINES_COMPARED)[:_LINES_COMPARED]]
    if near := difflib.get_close_matches(keyword.strip()[:200], lines, 1, 0.6):
        return False, phrase(
            mark("It is not there. The nearest is line {n}: {text}"), n=lines.index(near[0]) + 1, text=brief(near[0])
        )
    return False, phrase(mark("It is not there.")) if content else phrase(mark("The file is empty."))


def _contains(context: CheckContext, params: Params) -> Result:
    return _occurrence(context.workspace.read(params["path"]), params["keyword"], params.get("case_insensitive", False))


def _lacks(context: CheckContext, params: Params) -> Result:
    try:
        is_there, found = _contains(context, params)
    except MissingFileError as missing:
        return True, words_of(missing)
    return not is_there, found if is_there else phrase(mark("It is not there."))


def pattern_in_file(context: CheckContext, name: str, pattern: str, flags: int) -> Result:
    context.workspace.read(name)  # This raises the reason if the file cannot be read.
    hits = context.workspace.search(pattern, flags, [name], by_line=False)
    if not hits:
        return False, phrase(mark("No match."))
    return True, phrase(mark("Line {n}: {text}"), n=hits[0].line, text=brief(hits[0].text))


def _matches(context: CheckContext, params: Params) -> Result:
    flags = re.MULTILINE | re.DOTALL | (re.IGNORECASE if params.get("case_insensitive") else 0)
    return pattern_in_file(context, params["path"], params["pattern"], flags)


def _is_updated(context: CheckContext, params: Params) -> Result:
    content = context.workspace.read(params["path"])
    has_old, old = _occurrence(content, params["old_import"])
    if has_old:
        return False, phrase(mark("The old text remains. {where}"), where=old)
    return _occurrence(content, params["new_import"])


RULES = {
    "file_exists": Rule((path(),), says(mark("{path} exists")), _exists),
    "file_not_exists": Rule((path(),), says(mark("{path} does not exist")), _is_gone),
    "file_exists_any": Rule((paths("paths"),), says(mark("One of these exists: {paths}")), _any_exists),
    "directory_exists": Rule((path(),), says(mark("{path} is a folder")), _is_folder),
    "file_executable": Rule((path(),), says(mark("{path} is executable")), _is_executable),
    "file_moved": Rule(
        (path("source"), path("destination")), says(mark("{source} has moved to {destination}")), _has_moved
    ),
    "file_content_contains": Rule(
        (path("path", "path_pattern"), text("keyword"), _ANY_CASE), says(mark("{path} contains “{keyword}”")), _contains
    ),
    "file_content_not_contains": Rule(
        (path(), text("keyword", "pattern"), _ANY_CASE), says(mark("{path} does not contain “{keyword}”")), _lacks
    ),
    "file_content_match file_content_matches file_content_regex": Rule(
        (path(), text("pattern", "regex"), _ANY_CASE), says(mark("{path} matches “{pattern}”")), _matches
    ),
    "import_updated": Rule(
        (path(), text("old_import"), text("new_import")),
        says(mark("{path} has “{new_import}” in place of “{old_import}”")),
        _is_updated,
    ),
}
