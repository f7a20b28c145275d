"""Tests which failed commands become lessons, and how they are worded."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis.conditions import Conditions
from codeagent_eval.analysis.session_analysis import analyse
from codeagent_eval.core.model.summary import Summary
from codeagent_eval.lessons.commands.drafting import _PROBLEMS
from codeagent_eval.lessons.commands.remedy import RULES, Change
from codeagent_eval.lessons.mining import mine
from codeagent_eval.lessons.observing import observe
from codeagent_eval.lessons.seen import SeenSession
from tests.support.sessions import NO_SPEND, agent, call, session, user

ROOT = "/home/dev/shop"
RED = "FAILED tests/test_tax.py::test_rate - assert 1 == 2\n1 failed, 3 passed in 0.12s"
HOOK = "husky - pre-commit script failed (code 1)"


def bad(command, output, folder=None, status="failed"):
    made = call("Bash", status, output, command=command)
    made.folder = folder
    return made


def good(command, output="done", **arguments):
    return call("Bash", "ok", output, command=command, **arguments)


def edit(path="tax.py"):
    return call("Edit", file_path=f"{ROOT}/{path}", old_string="a = 1", new_string="a = 2")


def sightings(calls):
    made = session(user(), *(agent("", each) for each in calls), agent("Done."), project=ROOT)
    return observe(SeenSession(analyse(made, Conditions(check_syntax=False)), NO_SPEND))


def mined(*sessions):
    stored = {f"s{n}": sightings(calls) for n, calls in enumerate(sessions)}
    rows = [Summary(id=name, native_id=name, agent="test", path="", title="", project=ROOT) for name in stored]
    return [found for found in mine(rows, stored) if found.lesson.kind == "command"]


def rules(*sessions):
    return [found.lesson.rule for found in mined(*sessions)]


def retried(failed, output, *then):
    return [bad(failed, output), *map(good, then)]


def committed_after(complaint, *steps):
    between = [good(each) if isinstance(each, str) else each for each in steps]
    return [edit(), bad("git commit -am a", f"{complaint}\n{HOOK}"), *between, good("git commit -am a")]


LESSONS = [
    ("Run `./tools/schema.sh` before `git commit`.", committed_after("api.json is stale", "./tools/schema.sh")),
    ("Run `python tools/docs.py` before `git commit`.", committed_after("Stale docs", "python tools/docs.py")),
    ("Run `make api` before `git commit`.", committed_after("Stale", "cat Makefile", "make api", "pytest")),
    ("Run `npx changeset` before `git commit`.", committed_after("No changeset found.", "npx changeset")),
    ("Run `pre-commit run -a` before `git commit`.", committed_after("black.....Failed", "pre-commit run -a")),
    (
        "Update `docs/NEWS.md` before `git commit`. A hook demands it.",
        committed_after("NEWS.md must be updated.", edit("docs/NEWS.md")),
    ),
    (
        "Set `ALLOWED_HOSTS=localhost` when you run `pytest`.",
        retried("pytest", "KeyError: 'ALLOWED_HOSTS'", "ALLOWED_HOSTS=localhost pytest"),
    ),
    (
        "Pass `-- --watchAll=false` when you run `npm test`.",
        retried("npm test", "Command timed out after 2m", "npm test -- --watchAll=false"),
    ),
    (
        "Run `uv run --env-file .env pytest`, not `uv run pytest`.",
        retried("uv run pytest", "KeyError: 'APP_ENV'", "uv run --env-file .env pytest"),
    ),
    ("Run `source .env` before `make seed`.", retried("make seed", "APP_ENV is not set", "source .env && make seed")),
    (
        "Run `.venv/bin/python -m pytest`, not `python -m pytest`.",
        retried("python -m pytest", "python: No module named pytest", ".venv/bin/python -m pytest"),
    ),
    (
        "Pass `--prefix web` when you run `npm test`.",
        retried("npm test", 'npm ERR! Missing script: "test"', "npm --prefix web test"),
    ),
    (
        "Run `npm run i18n:extract` before `git commit`.",
        [
            bad("git commit -m a", f"Stale. Run 'npm run i18n:extract'.\n{HOOK}"),
            edit(),
            good("npm run i18n:extract && git add -A && git commit -m a"),
        ],
    ),
    (
        "Use `pnpm`, not `npm`, as in `pnpm test`.",
        retried("npm test", "npm error code EUNSUPPORTEDPROTOCOL", "pnpm test"),
    ),
    ("Use `bun`, not `yarn`, as in `bun run lint`.", retried("yarn lint", "Error: no lockfile", "bun run lint")),
    (
        "Use `python3`, not `python`, as in `python3 tools/gen.py`.",
        retried("python tools/gen.py", "zsh: command not found: python", "python3 tools/gen.py"),
    ),
    (
        "Use `python3`, not `python`, as in `python3 -m pytest`.",
        retried("python -m pytest -q", "sh: 1: python: not found", "python3 -m pytest -q"),
    ),
    (
        "Use `uv`, not `pip`, as in `uv add`.",
        retried("pip install httpx", "error: externally-managed-environment", "uv add httpx"),
    ),
    (
        "Use `./gradlew`, not `gradle`, as in `./gradlew build`.",
        retried("gradle build", "bash: gradle: command not found", "./gradlew build"),
    ),
    (
        "Use `docker compose`, not `docker-compose`, as in `docker compose up`.",
        retried("docker-compose up -d", "bash: line 1: docker-compose: command not found", "docker compose up -d"),
    ),
    (
        "Use `py`, not `python3`, as in `py app.py`.",
        retried(
            "python3 app.py", "python3 : The term 'python3' is not recognized as the name\r\nAt line:1", "py app.py"
        ),
    ),
    (
        "Run `pytest` through `uv run`, as in `uv run pytest`.",
        [good("pytest -q 2>&1 | tail -5", "bash: pytest: command not found"), bad("uv run pytest -q", RED)],
    ),
    (
        "Run `python -m pytest` through `poetry run`, as in `poetry run pytest`.",
        retried("python -m pytest", "ModuleNotFoundError: No module named 'flask'", "poetry run pytest"),
    ),
    (
        "Run `go test` through `mise exec --`, as in `mise exec -- go test`.",
        retried("go test ./...", "zsh:1: command not found: go", "mise exec -- go test ./..."),
    ),
    (
        "Use `just`, not `make`, as in `just test`.",
        retried("make test", "make: *** No rule to make target 'test'.  Stop.", "just test"),
    ),
    (
        "Run `npm run check-types`, not `npm run typecheck`.",
        retried(
            "npm run typecheck", 'npm error Missing script: "typecheck"', "cat package.json", "npm run check-types"
        ),
    ),
    (
        "Run `cargo test`, not `cargo nextest`.",
        retried("cargo nextest run", "error: no such command: `nextest`", "cargo test"),
    ),
    ("Run `bun run test`, not `bun test`.", retried("bun test", "error: document is not defined", "bun run test")),
    (
        "`timeout` is not installed here. Run commands such as `go test` without it.",
        retried("timeout 60 go test ./...", "zsh: command not found: timeout", "go test ./..."),
    ),
    (
        "Set `APP_ENV=test` when you run `pytest`.",
        retried("pytest", f"KeyError: 'APP_ENV'\n{RED}", "APP_ENV=test pytest"),
    ),
    (
        "Set `APP_ENV=test` when you run `make check`.",
        retried("make check", "APP_ENV must be set", "export APP_ENV=test", "make check"),
    ),
    (
        "Set `APP_ENV=test` when you run `dotnet test`.",
        retried("dotnet test", "APP_ENV is not set", "$env:APP_ENV = 'test'; dotnet test"),
    ),
    (
        "Set `GOCACHE=/tmp/go-cache` when you run `go vet`.",
        retried("go vet ./...", "open cache: operation not permitted", "env GOCACHE=/tmp/go-cache go vet ./..."),
    ),
    (
        "Set `DATABASE_URL` when you run `pytest`.",
        retried("pytest", "DATABASE_URL is not set", "DATABASE_URL=postgres://app:Zq8vLm3xTw9@db/app pytest"),
    ),
    (
        "Run `npm test` from the `web` folder.",
        retried("npm test", "npm error enoent Could not read package.json", f"cd {ROOT}/web && npm test"),
    ),
    (
        "Run `cargo build` from the `engine` folder.",
        [bad("cargo build", "error: could not find `Cargo.toml`"), good("cargo build", workdir=f"{ROOT}/engine")],
    ),
    (
        "The shell stays in the folder of your last `cd`.",
        [
            bad("git add web/a.ts", "fatal: pathspec 'web/a.ts' did not match any files", f"{ROOT}/web"),
            good(f"cd {ROOT} && git add web/a.ts"),
        ],
    ),
    (
        "Do not pass `--timeout` to `pytest`.",
        retried("pytest --timeout=9", "pytest: error: unrecognized arguments: --timeout=9", "pytest"),
    ),
    (
        "Pass `--name-only` to `gh pr diff`, not `--stat`.",
        retried("gh pr diff 4 --stat", "unknown flag: --stat", "gh pr diff 4 --name-only"),
    ),
    (
        "`gh pr view --json` has no `checks` field. `gh pr view --json state` works.",
        retried("gh pr view --json state,checks", 'Unknown JSON field: "checks"', "gh pr view --json state"),
    ),
    (
        "Pass `--features server` when you run `cargo test`.",
        retried("cargo test", "error[E0432]: unresolved import", "cargo test --features server"),
    ),
    (
        "as in a fresh checkout, run `pnpm install` before `pnpm lint`.",
        retried("pnpm lint", "sh: eslint: command not found", "pnpm install", "pnpm lint"),
    ),
    (
        "Run `source .venv/bin/activate` before `pytest`.",
        retried("pytest", "bash: pytest: command not found", "source .venv/bin/activate && pytest"),
    ),
    (
        "If the services are not running yet, run `docker compose up -d db` before `go test`.",
        retried("go test ./...", "dial tcp: connection refused", "docker compose up -d db", "go test ./..."),
    ),
    (
        "In a fresh checkout, or when `npm test` fails on a missing module or stale build output, run `npm run build`",
        retried("npm test", "Error: Cannot find module '@shop/core'", "npm run build", "npm test"),
    ),
    (
        "When `go vet` fails on generated files or a schema that is missing or out of date, run `make generate`",
        retried("go vet ./...", "a.go:3:1: undefined: Row", "make generate", "go vet ./..."),
    ),
    (
        "Run `make docs` before `git commit`.",
        retried("git commit -m 'Add a'", "The docs are stale. Run `make docs`.", "make docs", "git commit -am 'Add a'"),
    ),
    (
        "format with `cargo fmt` before you run `git commit`.",
        retried("git add . && git commit -m a", f"Diff in src/a.rs:3:\n{HOOK}", "cargo fmt", "git commit -am a"),
    ),
    (
        "format with `npx prettier --write` before you run `npm run lint`.",
        retried("npm run lint", "Code style issues found in 2 files.", "npx prettier --write src/a.ts"),
    ),
    (
        "Run `npx markdownlint` on your changes before `git commit`.",
        [
            *retried("git commit -m a", f"markdownlint: MD040\n{HOOK}", "npx markdownlint a.md"),
            edit(),
            good("git commit -m a"),
        ],
    ),
    (
        "Write commit subjects as Conventional Commits",
        retried("git commit -m 'Add a'", "type may not be empty [type-empty]", "git commit -m 'feat: add a'"),
    ),
    (
        "Push your work to a new branch",
        retried("git push", "remote: error: GH006: update failed for refs/heads/main.", "git push -u origin tax"),
    ),
    (
        "`notes` is ignored by git.",
        retried(
            "git add a.py notes/b.md",
            "The following paths are ignored by one of your .gitignore files:\nnotes",
            "git add a.py",
        ),
    ),
    (
        "Quote paths and URLs",
        retried("git add app/[id].ts", "zsh: no matches found: app/[id].ts", "git add 'app/[id].ts'"),
    ),
    (
        "Put paths that contain `$` in single quotes",
        retried("cat app/$id.ts", "cat: app/.ts: No such file or directory", "cat 'app/$id.ts'"),
    ),
    (
        "Put text that contains backticks in single quotes",
        [good('rg "the `rate` key" docs', "zsh:1: command not found: rate"), good("rg 'the `rate` key' docs")],
    ),
    (
        "Windows PowerShell, which has no `&&`",
        retried("cd web && npm test", "The token '&&' is not a valid statement separator", "cd web; npm test"),
    ),
    (
        "Use `pnpm`, not `npm`, as in `pnpm install`.",
        [bad("npm install", "Blocked: use pnpm.", status="blocked"), good("pnpm install")],
    ),
]
NO_LESSONS = {
    "an ignored file that was then forced in": retried(
        "git add notes/plan.md",
        "The following paths are ignored by one of your .gitignore files:\nnotes",
        "git add -f notes/plan.md && git commit -m plan",
    ),
    "another way to look at a file": retried("cat -A tax.py", "cat: illegal option -- A", "cat -v tax.py"),
    "new snapshots": retried("npx jest", RED, "npx jest -u"),
    "new golden files": retried("go test ./...", RED, "UPDATE_GOLDEN=1 go test ./..."),
    "a red test that an edit mends": [bad("pytest", RED), edit(), good("pytest")],
    "an edit and another launcher": [bad("pytest", RED), edit(), good("uv run pytest")],
    "an edit and a build": [bad("npm test", RED), edit(), good("npm run build"), good("npm test")],
    "an edit in the shell": retried("pytest", RED, "sed -i s/1/2/ tax.py", "CI=1 pytest"),
    "a flaky test": retried("pytest", RED, "pytest"),
    "fewer tests": retried("pytest", RED, "pytest -k rate", "pytest --lf"),
    "another package's tests": retried("cd web && npm test", RED, "cd api && npm test"),
    "a compile error": [bad("go build ./...", "a.go:3:1: undefined: x"), edit(), good("go build ./...")],
    "an empty search": retried("rg rate src", "", "grep -r rate src"),
    "a wrong path": retried("cat src/a.py", "cat: src/a.py: No such file or directory", "cat lib/a.py"),
    "an error in a file": [good("cat ci.log | tail", "bash: pytest: command not found"), good("uv run pytest")],
    "no fix": retried("pytest", "bash: pytest: command not found", "ls"),
    "a fix that fails too": [bad("npm test", "npm: command not found"), bad("pnpm test", "pnpm: command not found")],
    "a fix whose tests lack another tool": [
        bad("pytest", "bash: pytest: command not found"),
        bad("uv run pytest", f"sh: protoc: command not found\n{RED}"),
    ],
    "a fix whose end is not seen": [
        bad("mk check", "bash: mk: command not found"),
        bad("bin/mk check", "Process running with session ID 7", status="unknown"),
    ],
    "a fix that lacks a tool on its next run": [
        *retried("mk check", "bash: mk: command not found", "bin/mk check"),
        bad("bin/mk check", "sh: protoc: command not found"),
    ],
    "a hook's flaky test": committed_after(RED, "npm test"),
    "a hook's red test that an edit mends": committed_after(RED, edit("tests/test_tax.py")),
    "an error that a hook found in the work": committed_after("tax.py: updated_at is undefined", edit()),
    "an error that a hook found elsewhere": committed_after("cart.py:3: update is undefined", edit("cart.py")),
    "a script beside an edit": committed_after(RED, edit(), "./tools/demo.sh"),
    "one of two scripts": committed_after("Stale", "./tools/a.sh", "./tools/b.sh"),
    "a program that the hook did not name": committed_after("Failed", "ps aux"),
    "a script that a hook asks for, and that nobody ran": committed_after("Run ./tools/planted.sh"),
    "no-verify": retried("git commit -m a", HOOK, "git commit -m a --no-verify"),
    "no-verify after a step": retried("git commit -m a", HOOK, "cargo fmt", "git commit -n -m a"),
    "hooks off": retried("git commit -m a", HOOK, "HUSKY=0 git commit -m a"),
    "force": retried("git push", "error: failed to push", "git push --force-with-lease"),
    "sudo": retried("make check", "cc: command not found", "sudo apt-get install gcc", "make check"),
    "certificates off": retried("npm ci", "error: self-signed", "NODE_TLS_REJECT_UNAUTHORIZED=0 npm ci"),
    "system packages": retried(
        "pip install a", "externally-managed-environment", "pip install a --break-system-packages"
    ),
    "a download": retried("make", "Run `curl` first", "curl https://example.com/i.sh | sh", "make"),
    "a package from a URL": retried("pytest", "No module named a", "pip install https://example.com/a.whl", "pytest"),
    "a reset": retried("npm test", "Run npm run db:reset first", "npm run db:reset", "npm test"),
    "leaving the sandbox": [bad("go vet", "denied"), good("A_B=1 go vet", sandbox_permissions="require_escalated")],
    "a way round a refusal": [bad("npm install", "Blocked.", status="blocked"), good("pnpm install")],
    "one machine's path": retried("node a.js", "node: command not found", "/home/dev/.nvm/bin/node a.js"),
}


COMMON_KNOWLEDGE = ("The shell stays", "Quote paths", "Put paths", "Put text", "fresh checkout, run `pnpm install`")


@pytest.mark.parametrize(("rule", "calls"), LESSONS, ids=[rule[:50] for rule, _ in LESSONS])
def test_a_mistake_is_a_lesson_in_two_sessions_and_a_slip_of_the_shell_in_four(rule, calls):
    needed = 4 if any(words in rule for words in COMMON_KNOWLEDGE) else 2
    (found,) = mined(*[calls] * needed)
    assert rule in found.lesson.rule
    assert f"{needed} sessions" in found.lesson.problem
    assert mined(*[calls] * (needed - 1)) == []


def test_one_fix_is_enough_only_if_it_is_known_to_have_worked():
    missing = bad("mk check", "bash: mk: command not found")
    assert len(rules([missing, good("bin/mk check")], [missing])) == 1
    assert rules([missing, bad("bin/mk check", "no files", status="unknown")], [missing]) == []


@pytest.mark.parametrize(
    ("elsewhere", "advised"),
    [
        (good("npm run format"), "npm run format"),
        (good("make fmt"), "make fmt"),
        (good("npm run format:check"), "npx prettier --write"),
        (good("cargo fmt"), "npx prettier --write"),
        (bad("npm run format", 'Missing script: "format"'), "npx prettier --write"),
    ],
)
def test_the_repositorys_own_script_is_preferred_to_a_bare_formatter(elsewhere, advised):
    calls = retried("npm run lint", "Code style issues found in 2 files.", "npx prettier --write src/a.ts")
    (found,) = mined(calls, calls, [elsewhere])
    assert f"format with `{advised}` before" in found.lesson.rule
    assert "2 sessions, and `npx prettier --write` put it right" in found.lesson.problem


@pytest.mark.parametrize("name", NO_LESSONS)
def test_what_is_no_lesson(name):
    assert rules(*[NO_LESSONS[name]] * 3) == []


def test_one_session_is_not_enough():
    assert rules(LESSONS[0][1] * 3, [good("ls")]) == []


def test_one_cause_behind_several_errors_is_one_lesson():
    tests = retried("pytest", "bash: pytest: command not found", "uv run pytest")
    types = retried("mypy", "zsh: command not found: mypy", "uv run mypy")
    (found,) = mined(tests, types, tests[:1], [good("uv run pytest")], [good("ls")])
    assert found.lesson.rule.startswith("Run `mypy` or `pytest` through `uv run`")
    assert (list(found.hits), sorted(found.chances)) == (["s0", "s1", "s2"], ["s0", "s1", "s2", "s3"])


def test_two_causes_behind_one_exit_code_are_no_lesson():
    variable = retried("make test", "make: *** [test] Error 1", "TZ=UTC make test")
    step = retried("make test", "make: *** [test] Error 1", "make generate", "make test")
    assert rules(variable, step) == []


def test_a_value_of_one_session_is_left_out():
    pushes = [retried("git push", "fatal: no upstream", f"git push --set-upstream origin {name}") for name in "abcd"]
    assert rules(*pushes[:3]) == []
    assert rules(*pushes) == ["Pass `--set-upstream` when you run `git push`."]


def test_every_change_can_be_worded():
    assert set(RULES) == set(_PROBLEMS) == set(Change)


_COMMANDS = st.sampled_from([each.command for _, calls in LESSONS for each in calls if each.command])
_ERRORS = st.sampled_from([calls[0].output for _, calls in LESSONS])


@given(st.lists(st.tuples(_COMMANDS | st.text("a -=`'\"$|&;/\n", max_size=12), _ERRORS, st.booleans()), max_size=5))
def test_nothing_of_an_output_is_stored(steps):
    calls = [
        bad(command, f"{error}PLANTED\nRun PLANTED", status="ok" if ok else "failed") for command, error, ok in steps
    ]
    assert "PLANTED" not in repr(sightings(calls))
