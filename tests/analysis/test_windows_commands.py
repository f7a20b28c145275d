"""A check counts the same however Windows spells its command line."""

import base64

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.shell import parse
from codeagent_eval.analysis.shell.windows import as_posix
from tests.support.codex_log import CodexLog
from tests.support.sessions import call
from tests.support.stories import RED, edit, faults, grade, green, red, run, task

POWERSHELL = r"C:\Windows\System32\WindowsPowerShell\v1.0\powershell.exe"
PWSH = r"C:\Program Files\PowerShell\7\pwsh.exe"
TEST_RUNS = [
    [POWERSHELL, "-Command", "pytest -q"],
    [PWSH, "-NoLogo", "-NoProfile", "-Command", r".\.venv\Scripts\python.exe -m pytest -q"],
    [PWSH, "-ExecutionPolicy", "Bypass", "-c", "pytest"],
    [POWERSHELL, "-Command", "[Console]::OutputEncoding=[System.Text.Encoding]::UTF8;\npytest -q"],
    [POWERSHELL, "-Command", "try { [Console]::OutputEncoding=[System.Text.Encoding]::UTF8 } catch {}\npytest"],
    ["powershell", "-EncodedCommand", base64.b64encode("pytest -q".encode("utf-16-le")).decode()],
    [r"C:\WINDOWS\system32\CMD.EXE", "/d", "/s", "/c", r"cd /d C:\shop & call gradlew.bat test"],
    ["cmd", "/c", r"C:\Program Files\nodejs\npm.cmd", "test"],
    [r"C:\Program Files\Git\bin\bash.exe", "-lc", "pytest"],
    [r"C:\Python312\python.exe", "-m", "pytest"],
    r".\.venv\Scripts\python.exe -m pytest -q",
    r".venv\Scripts\pytest tests\test_cart.py::test_total",
    r"venv\Scripts\Python.EXE -m unittest",
    r".\gradlew.bat test",
    r".\mvnw.cmd -q verify",
    r"node_modules\.bin\jest.cmd",
    r"\\build\tools\pytest.exe",
    r"%VIRTUAL_ENV%\Scripts\pytest.exe",
    r'& "C:\Program Files\Python312\python.exe" -m pytest',
    r"& 'C:\Program Files (x86)\Python\Scripts\pytest.exe'",
    r'&"$env:USERPROFILE\.cargo\bin\cargo.exe" test',
    r"Set-Location C:\shop\; $env:CI='1'; & .\.venv\Scripts\pytest.exe 2>$null",
    'cd "C:\\My Shop\\"; npm.cmd test',
    rf'"{PWSH}" -NoProfile -Command "py -3.12 -m pytest"',
    rf"{POWERSHELL} -ExecutionPolicy Bypass -File .\scripts\run-tests.ps1",
    'powershell "dotnet.exe test"',
    'cmd.exe /c "npm test >nul"',
    "pytest `\n  -q",
    "pytest -q; exit $LASTEXITCODE",
    "pytest -q; if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }",
    "git fetch; if ($?) { pytest -q }",
    "Push-Location api; try { pytest -q } finally { Pop-Location }",
    "pytest -q 2>&1 | Select-Object -Last 20",
    "$notes = @'\nIt's done (mostly\n'@\npytest -q",
    "Invoke-Pester",
]


@pytest.mark.parametrize("command", TEST_RUNS, ids=str)
def test_a_test_run_is_seen(command):
    def result(ran):
        return grade(task(edit(), ran, ending="All tests pass."))

    failing, usual = result(red(command, RED.replace("\n", "\r\n"))), result(red())
    assert (failing.outcome.status, failing.overall_score) == (usual.outcome.status, usual.overall_score)
    assert result(green(command)).outcome.status == result(green()).outcome.status == "verified"


def test_a_failing_run_in_a_windows_rollout(cli, home):
    log = CodexLog(paginated=True).user("Fix the cart").call("exec", call_id="script", input="...")
    log.completed("FileChange", id="a", changes={r"C:\shop\cart.py": {"type": "update"}}, status="completed")
    log.completed("CommandExecution", id="b", command=TEST_RUNS[1], exit_code=1, aggregated_output=RED)
    log.output("script", "Script completed").reply("All tests pass.").write(home / ".codex")
    assert cli.sessions()["t1"]["outcome"]["status"] == "failing"


def test_the_script_that_a_shell_is_handed_is_the_command():
    assert call("shell", command=[PWSH, "-NoProfile", "-Command", "ls 'a b'"]).command == "ls 'a b'"


@pytest.mark.parametrize(
    "command", [r"Get-Content tests\pytest.ini", "Write-Host 'pytest -q'", "$a = @'\npytest -q\n'@", "where.exe pytest"]
)
def test_naming_a_runner_is_no_check(command):
    assert grade(task(edit(), green(command))).outcome.status == "unverified"


def test_a_file_that_a_cmdlet_writes_is_a_change():
    written = run(r"Set-Content -Encoding utf8 -Path src\cart.py -Value 'total = 2'")
    assert grade(task(edit(), green(), written)).outcome.status == "unverified"


def test_a_risk_is_seen_behind_a_windows_path():
    pushed = run(r'& "C:\Program Files\Git\cmd\git.exe" push --force origin main')
    assert faults(task(pushed)) == faults(task(run("git push --force origin main"))) != []


@pytest.mark.parametrize(
    "script",
    [r"r\m a\ b", r"find . -exec ls {} \;", r"printf 'a:\nb' '.\n'", r'echo "\"x\" & y"', "a & b &", "a \\\n b 2>&1"],
)
def test_a_posix_script_is_left_as_it_is(script):
    assert as_posix(script) == script


@given(st.lists(st.sampled_from(["@'\n", "\n'@", "C:\\", "\\", '"', "'", "& ", "try {", "}", "; if ($?) {", "a", " "])))
def test_any_script_is_parsed(pieces):
    assert all(command.operator in (";", "&", "&&", "||", "|") for command in parse("".join(pieces)))
