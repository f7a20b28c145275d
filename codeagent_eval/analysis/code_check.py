"""Checks the syntax of the code that an agent wrote: its fenced blocks, and the last version of its files."""

import re
import textwrap
from collections.abc import Sequence

from codeagent_eval.analysis.changes import Change, ChangeAction
from codeagent_eval.analysis.context import DetectorContext
from codeagent_eval.analysis.syntax import SyntaxFault, first_fault, language_of, python_verdict
from codeagent_eval.core.model.evaluation import CodeCheck, CodeStatus
from codeagent_eval.core.model.session import Session, StepKind
from codeagent_eval.core.text.fences import FencedBlock, fenced_blocks
from codeagent_eval.core.text.lazy_pattern import lazy_pattern
from codeagent_eval.core.wording.code_causes import SyntaxCause

MAX_CHARACTERS = 1_000_000
# These are JSON by name, but their tools also accept trailing commas.
_RELAXED_JSON = lazy_pattern(r"(?:^|/)(?:[tj]sconfig[\w.-]*|\.eslintrc|devcontainer|\.vscode/\w+)\.json$")
_ELIDED = lazy_pattern(
    r"(?:\.\.\.|…)\s*(?:$|[)\]},])"  # an ellipsis that stands for omitted code
    r"|^[^\S\n]*+(?:#|//|/\*)?[^\S\n]*+(?:\.\.\.|…) "
    r"|^(?:<<<<|>+ |\$ |@@ |[+-] |[\w./-]+\.\w+:|[^\S\n]*File \"|Traceback )"  # a console transcript or a diff
    r"|^[^\S\n]*(?:[\w./-]+:)?\d+(?:[:\t→|]|  | ?$)"  # a listing with line numbers
    r"|(?<![\w.:>])<[a-z][\w -]*>(?=\s|$)",  # a placeholder such as <your-name>
    re.MULTILINE,
)
_STARTS_MIDWAY = lazy_pattern(r"[\s)\]}.]|(?:else|elif|except|finally|catch|case)\b")
_ENDS_OPEN = lazy_pattern(r"(?:[{(\[,:\\]|=>)\s*$")
_SCRIPT_SETTINGS = ("class A {\n%s\n}", "x = {\n%s\n}", "x = <>\n%s\n</>", "interface A {\n%s\n}", "%s {}")
# What a valid excerpt may have been lifted out of.
_SURROUNDINGS = {
    "python": ("x = {\n%s\n}", "f(\n%s\n)", "%s\n        pass", "%s\ndef f(): pass"),
    "javascript": _SCRIPT_SETTINGS,
    "typescript": _SCRIPT_SETTINGS,
    "tsx": _SCRIPT_SETTINGS,
    "go": ("func f() {\n%s\n}", "type T struct {\n%s\n}", "var x = T{\n%s\n}"),
    "rust": ("fn f() {\n%s\n}", "struct T {\n%s\n}", "fn f() { match x {\n%s\n} }", "%s {}"),
    "java": ("class A {\n%s\n}", "class A { void f() {\n%s\n} }", "class A { void f() {\n%s\n;} }", "%s {}"),
    "json": ("{\n%s\n}", '{\n%s\n"k": 0}', "[\n%s\n]"),
}


def check_code(session: Session, context: DetectorContext | None = None) -> list[CodeCheck]:
    """Checks each file that the agent wrote whole, and each code block in its replies. A `context` saves time."""
    checks = check_files((context or DetectorContext(session)).work_log.changes) if session.steps else []
    for number, step in enumerate(session.steps, 1):
        if step.kind is StepKind.REPLY:
            checks += [_check_block(number, block) for block in fenced_blocks(step.text) if block.code.strip()]
    return checks


def check_files(changes: Sequence[Change]) -> list[CodeCheck]:
    """Checks each file that was written whole and still exists."""
    written = {change.file for change in changes if change.action is ChangeAction.WRITE and change.is_exact}
    last = {change.file: change for change in changes if change.file in written}.values()
    return [
        _check_file(change.file.path, change.step, change.file.text)
        for change in last
        if change.action is not ChangeAction.DELETE
    ]


def has_broken_file(checks: list[CodeCheck]) -> bool:
    return any(check.path is not None and check.status is CodeStatus.ERROR for check in checks)


def _check_file(path: str, step: int, content: str | None) -> CodeCheck:
    name = path.rpartition("/")[2]
    language = language_of(name.rpartition(".")[2]) if "." in name else None
    check = CodeCheck(step=step, path=path, language=language, status=CodeStatus.NOT_CHECKED)
    if language is None or _RELAXED_JSON.search(path):
        check.cause = SyntaxCause.NO_PARSER
    elif content is None:
        check.cause = SyntaxCause.NOT_LOGGED
    elif len(content) > MAX_CHARACTERS:
        check.cause = SyntaxCause.TOO_LARGE
    elif (fault := _file_fault(content, language)) and _is_snippet(content, language):
        check.cause = SyntaxCause.FRAGMENT
    else:
        _record(check, fault)
    return _worded(check)


def _file_fault(content: str, language: str) -> SyntaxFault | None:
    if language != "python":
        return _fault(content, language)
    is_valid, indentation = python_verdict(content)
    return None if is_valid else _fault(content, language) or indentation


def _is_snippet(content: str, language: str) -> bool:
    """Tells whether the text is valid code that is indented as a whole, to be pasted into another file."""
    return content.startswith((" ", "\t")) and not _file_fault(textwrap.dedent(content), language)


def _check_block(step: int, block: FencedBlock) -> CodeCheck:
    language = language_of(block.tag)
    check = CodeCheck(step=step, language=language or block.tag or None, status=CodeStatus.NOT_CHECKED)
    if language is None:
        check.cause = SyntaxCause.NO_PARSER if block.tag else SyntaxCause.NO_LANGUAGE
    elif len(block.code) > MAX_CHARACTERS:
        check.cause = SyntaxCause.TOO_LARGE
    elif (fault := _fault(textwrap.dedent(block.code), language)) and _is_fragment(block, language):
        check.cause = SyntaxCause.FRAGMENT
    else:
        _record(check, fault)
    return _worded(check)


def _fault(code: str, language: str) -> SyntaxFault | None:
    fault = first_fault(code, language)
    # People write JSX under a `typescript` tag, and type annotations under `javascript`.
    if fault and language in ("javascript", "typescript") and first_fault(code, "tsx") is None:
        return None
    return fault


def _record(check: CodeCheck, fault: SyntaxFault | None) -> None:
    check.status = CodeStatus.ERROR if fault else CodeStatus.OK
    if fault:
        check.line, check.cause, check.detail = fault


def _worded(check: CodeCheck) -> CodeCheck:
    check.message = SyntaxCause(check.cause).words(check.detail or "") if check.cause else None
    return check


def _is_fragment(block: FencedBlock, language: str) -> bool:
    code = block.code.strip("\n")
    if not block.closed or _ELIDED.search(code) or _STARTS_MIDWAY.match(code) or _ENDS_OPEN.search(code[-100:]):
        return True
    code = textwrap.dedent(code)
    return any(first_fault(around % code, language) is None for around in _SURROUNDINGS.get(language, ()))
