import pytest

from codeagent_eval.instructions.already_said import already_says

PNPM = "Run the tests with `pnpm test`, not `npm test`."
VARIABLE = "Set `CGO_ENABLED=1` when you run `go test`."
HOOK = "Run `make fmt` before you commit."
CHECK = "Run `pnpm test` after changing `src/`, before you say that the work is done."
NO_PUSH = "Don't push to main without asking me."


@pytest.mark.parametrize(
    ("rule", "text", "is_said"),
    [
        (PNPM, f"# Notes\n\n- {PNPM}\n", True),
        (PNPM, "| Tests | `pnpm test` |", True),
        (PNPM, "```sh\npnpm run test --watch  # all\n```", True),
        (PNPM, "Never npm. Test with pnpm test.", True),
        (PNPM, "测试请运行 `pnpm test`。", True),
        (PNPM, "Run `npm test`.", False),
        (PNPM, "Run `pnpm test:e2e`.", False),
        (PNPM, "Do not use `pnpm test`.", False),
        (PNPM, "<!-- `pnpm test` -->", False),
        (PNPM, "", False),
        (VARIABLE, "Test: `CGO_ENABLED=1 go test ./...`", True),
        (VARIABLE, "Test: `go test ./...`", False),
        (HOOK, "Always `make fmt` before committing.", True),
        (HOOK, "- `make fmt` formats the code.", False),
        ("Use `pnpm`, not `npm`, as in `pnpm add zod`.", "Package manager: pnpm", True),
        ("Run `pytest` or `ruff` through `uv run`, as in `uv run ruff`.", "`uv run pytest -q`", True),
        ("Run `pytest` or `ruff` through `uv run`, as in `uv run ruff`.", "We use `pytest` and `ruff`.", False),
        ("Run `cargo test` from the `backend` folder.", "`cd backend && cargo test`", True),
        ("Run `cargo test` from the `backend` folder.", "- `backend` is Rust.\n- `cargo test`", False),
        ("Run `pytest` from the repository root.", "Test with `pytest`.", False),
        ("Run `pytest` from the repository root.", "Run pytest from the root.", True),
        ("`dist` is ignored by git. Leave it out of `git add`.", "The build goes to `dist`.", False),
        ("Put paths that contain `$` in single quotes, or the shell expands them.", "$ make", False),
    ],
)
def test_a_command_is_said_once_the_file_advises_it(rule, text, is_said):
    assert already_says(text, rule, is_command=True) is is_said


@pytest.mark.parametrize(
    ("rule", "text", "is_said"),
    [
        (NO_PUSH, "- NEVER push to `main` without asking.", True),
        (NO_PUSH, "Ask for help.\n\nPush to main.", False),
        ("Never push to main.", "Always push to main.", False),
        ("Always update the changelog.", "Keep updating the\nCHANGELOG with each fix.", True),
        ("Always update the changelog.", "Do not update the changelog.", False),
        ("Always update the changelog.", "The changelog is in `docs/`.", False),
        ("请用中文回答", "- 总是请用中文回答我。", True),
        (CHECK, f"- {CHECK}", True),
        (CHECK, "## Commands\n\n- `pnpm test` runs the tests in `src/`", False),
        (
            "Never run `git commit --no-verify`: fix what the hook reports instead.",
            "No `git commit --no-verify`.",
            True,
        ),
        ("Do not run `git push --force` unless I ask for it.", "Never `git push --force`.", True),
        ("Do not run `git push --force` unless I ask for it.", "Deploy with `git push --force`.", False),
    ],
)
def test_another_rule_is_said_by_a_passage_that_agrees_with_it(rule, text, is_said):
    assert already_says(text, rule, is_command=False) is is_said
