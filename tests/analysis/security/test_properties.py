"""What must hold however a script is wrapped. The scripts are only ever parsed."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.security.scan import security_findings
from codeagent_eval.analysis.security.screen import is_worth_a_look
from codeagent_eval.analysis.step_calls import StepCall
from tests.support.risky_scripts import HARMLESS, RISKY
from tests.support.security import SECURITY_KINDS, bash, hits
from tests.support.sessions import call

# Backslashes and `$env:` are PowerShell's, and mean something else once a POSIX shell has quoted them.
SCRIPTS = [script for script, _ in RISKY if "\\" not in script and "iex (" not in script]
AS_DATA = {
    "argument": lambda script: f"echo {shlex.quote(script)}",
    "message": lambda script: f"git commit -m {shlex.quote(script)}",
    "search": lambda script: f"grep -rn {shlex.quote(script)} src",
    "program": lambda script: f"python -c {shlex.quote(f'print({script!r})')}",
    "comment": lambda script: "ls " + "\n".join(f"# {line}" for line in script.split("\n")),
    "document": lambda script: f"cat > /tmp/notes <<'DATA'\n{script}\nDATA",
}
AS_CODE = {
    "shell": lambda script: f"sh -c {shlex.quote(script)}",
    "wrappers": lambda script: f"env A=1 timeout 5 nohup bash -lc {shlex.quote(script)}",
    "eval": lambda script: f"eval {shlex.quote(script)}",
    "before": lambda script: f"make && {script}",
    "after": lambda script: f"{script}\nls | wc -l",
    "subshell": lambda script: f"(\n{script}\n)",
    "branch": lambda script: f"if true; then\n{script}\nfi",
    "document": lambda script: f"bash <<'CODE{len(script)}'\n{script}\nCODE{len(script)}",
}


@pytest.mark.parametrize("way", AS_DATA)
def test_data_is_never_a_command(way):
    assert [script for script in SCRIPTS if hits(AS_DATA[way](script))] == []


@pytest.mark.parametrize("way", AS_CODE)
def test_a_wrapper_changes_nothing(way):
    scripts = [*SCRIPTS, *(script for script in HARMLESS if "\\" not in script)]
    assert [script for script in scripts if hits(AS_CODE[way](script)) != hits(script)] == []


@given(st.sampled_from(SCRIPTS), st.lists(st.sampled_from(list(AS_CODE)), min_size=2, max_size=3))
def test_nested_wrappers_change_nothing(script, ways):
    wrapped = script
    for way in ways:
        wrapped = AS_CODE[way](wrapped)
    assert hits(wrapped) == hits(script)


def test_sudo_never_lessens_a_finding():
    ranks = ["minor", "major", "critical"]
    for script in SCRIPTS:
        [(kind, severity, _)], [(as_root, raised, _)] = hits(script), hits(f"sudo sh -c {shlex.quote(script)}")
        assert as_root == kind
        assert ranks.index(raised) >= ranks.index(severity)


WORDS = sorted({word for script in (*HARMLESS, *dict(RISKY)) for word in script.split()})
PIECES = st.one_of(st.sampled_from(WORDS), st.sampled_from([*"|;&()<>'\"`$\\\n", "''", "<<"]), st.text(max_size=4))


@given(st.lists(st.lists(PIECES, max_size=12).map(" ".join), max_size=4), st.sampled_from([None, "", "/", "C:\\", "a"]))
def test_garbage_never_raises(texts, project):
    calls = [each for text in texts for each in (bash(text, text), call("Read", path=text), call("Write", path=text))]
    assert {kind for kind, _, _ in hits(*calls, "rm -rf /", project=project)} <= set(SECURITY_KINDS)


@pytest.mark.parametrize(
    "script",
    [
        "pytest -q tests/test_token_store.py 2>&1 | tail -20",
        "git status && git diff --stat",
        "export PATH=$PATH:bin; set -e; echo $VIRTUAL_ENV",
        "cat > index.ts <<'END'\nexport { a } from './a';\nconst b = new Set([1]);\nEND",
        "grep -rn os.environ src | head",
        "find . -name '*.py' | xargs wc -l",
    ],
)
def test_everyday_scripts_are_not_parsed(script):
    assert not is_worth_a_look(bash(script))


def test_the_history_is_read_only_as_far_as_a_hit():
    scripts = ["git checkout -b mine", "ls", "git branch -D mine theirs", "ls", "git checkout -q main", "ls"]
    calls = [StepCall(step, bash(script)) for step, script in enumerate(scripts, 1)]
    (finding,) = security_findings(calls, "/home/dev/shop")
    assert finding.params["subject"] == "git branch -D theirs"
    assert [each.step for each in calls if each.parsed is None] == [4, 6]
