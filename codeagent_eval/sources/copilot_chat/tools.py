"""Knows Copilot's tools by both of their names: the one that the model calls, and the one that the view logs."""

from codeagent_eval.core.model.session import ToolKind
from codeagent_eval.sources import tools

EDIT_MODE_TOOL = "edit_files"
MULTI_REPLACE = "multi_replace_string_in_file"
RUN_TESTS = "runTests"
_NAMES = {
    "copilot_applyPatch": "apply_patch",
    "copilot_createDirectory": "create_directory",
    "copilot_createFile": "create_file",
    "copilot_editNotebook": "edit_notebook_file",
    "copilot_fetchWebPage": "fetch_webpage",
    "copilot_findFiles": "file_search",
    "copilot_findTestFiles": "test_search",
    "copilot_findTextInFiles": "grep_search",
    "copilot_getChangedFiles": "get_changed_files",
    "copilot_getErrors": "get_errors",
    "copilot_githubRepo": "github_repo",
    "copilot_githubTextSearch": "github_text_search",
    "copilot_insertEdit": "insert_edit_into_file",
    "copilot_listCodeUsages": "list_code_usages",
    "copilot_listDirectory": "list_dir",
    "copilot_memory": "memory",
    "copilot_multiReplaceString": MULTI_REPLACE,
    "copilot_readFile": "read_file",
    "copilot_replaceString": "replace_string_in_file",
    "copilot_runInTerminal": "run_in_terminal",
    "copilot_searchCodebase": "semantic_search",
    "copilot_searchWorkspaceSymbols": "search_workspace_symbols",
    "copilot_viewImage": "view_image",
}
_NAMES_BY_KIND = {
    ToolKind.SHELL: f"run_in_terminal {RUN_TESTS} run_tests",
    ToolKind.WRITE: "create_file",
    ToolKind.EDIT: f"replace_string_in_file {MULTI_REPLACE} insert_edit_into_file edit_notebook_file {EDIT_MODE_TOOL}",
    ToolKind.SEARCH: "file_search test_search semantic_search search_workspace_symbols list_code_usages",
    ToolKind.WEB: "fetch_webpage github_repo github_text_search",
    ToolKind.DELEGATE: "runSubagent search_subagent explore_subagent execution_subagent",
}
_KINDS = {name: kind for kind, names in _NAMES_BY_KIND.items() for name in names.split()}


def name_of(tool_id: str) -> str:
    return _NAMES.get(tool_id, tool_id)


def kind_of(name: str) -> ToolKind:
    return _KINDS.get(name) or tools.kind_of(name)


EDIT_TOOL_IDS = frozenset(
    tool_id for tool_id, name in _NAMES.items() if kind_of(name) in (ToolKind.WRITE, ToolKind.EDIT)
)
