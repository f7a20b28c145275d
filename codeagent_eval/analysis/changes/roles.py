"""Tells from a path whether a file is code, a test or a scratch file."""

from codeagent_eval.analysis.changes.change import ChangeAction, Role
from codeagent_eval.core.text.lazy_pattern import lazy_pattern

_ENDINGS = (
    "py pyi pyx pxd ipynb js jsx mjs cjs ts tsx mts cts vue svelte go rs java kt kts scala groovy c h cc cpp cxx hpp "
    "cu cs fs swift m mm rb php pl pm lua r jl dart ex exs erl hs ml clj zig nim sh bash zsh ps1 sql v sv asm s cbl f90"
)
CODE_ENDINGS = frozenset(_ENDINGS.split())
TEMPORARY = ("/tmp/", "/var/tmp/", "/private/tmp/", "/var/folders/", "/private/var/folders/", "$TMPDIR", "${TMPDIR")
TEST_FOLDERS = ("test", "tests", "__tests__", "spec")
_LEFTOVERS = ("log", "bak", "orig", "tmp", "out", "o", "pyc", "class", "patch", "diff")
_TEST_NAME = lazy_pattern(
    r"tests?[_.]|unittest_|conftest\.|.*(?:[._-](?:test|spec)s?|[a-z0-9](?:Tests?|Spec|IT))\.\w+$"
)
_TEST_FOLDER = lazy_pattern(r"(?:^|/)(?:tests?|__tests__|specs?|e2e)/")
# An agent keeps its plans and memories in its own folder, outside the project.
_AGENT_NOTES = lazy_pattern(r"(?:[/~]|\w:).*?/\.(?:claude|codex|gemini)/(?:plans|projects|memories|tmp)/")
_AID = lazy_pattern(r"(?:repro|debug_|scratch|te?mp[_.\d]|apply_(?:fix|patch)|(?:check|verify|patch|fix)[_.\d])")


def role_of(path: str, first: ChangeAction) -> Role:
    """Returns a file's role. `path` is relative if it is in the project. `first` is the first action on it."""
    if path.startswith(TEMPORARY) or _AGENT_NOTES.match(path):
        return Role.SCRATCH
    folder, _, name = path.rpartition("/")
    stem, _, ending = name.rpartition(".")
    if ending.lower() not in CODE_ENDINGS:
        is_cleared_folder = first is ChangeAction.DELETE and not stem and name not in TEST_FOLDERS
        return Role.SCRATCH if is_cleared_folder or ending in _LEFTOVERS else Role.OTHER
    if first is not ChangeAction.EDIT and (name.startswith("repro") or (not folder and _AID.match(name))):
        return Role.SCRATCH
    return Role.TEST if is_test_name(name) or _TEST_FOLDER.search(path) else Role.CODE


def is_test_name(name: str) -> bool:
    return _TEST_NAME.match(name) is not None
