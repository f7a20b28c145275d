"""Drafts one request of a session whose repository is known, and runs the case in a copy."""

import json
import shutil
import subprocess
import sys
import sysconfig

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.analysis.shell import parse
from codeagent_eval.lab.cases.from_session.runner_commands import LoggedRun, groups_of
from codeagent_eval.lab.cases.from_session.steps import steps_between
from codeagent_eval.lab.cases.repository import export
from tests.support.cases import check, graders, steps
from tests.support.repositories import Repository
from tests.support.shop_repository import ASK, FIXED, PAGES, TEST, Shop, unit_test

pytestmark = pytest.mark.usefixtures("backend")


@pytest.fixture
def draft(cli, tmp_path):
    def run(shop, *flags):
        (tmp_path / "case.json").unlink(missing_ok=True)
        return cli.json("lab", "draft", "--source", shop.source(), "--output", tmp_path / "case.json", *flags)

    return run


def commands_of(found):
    return [each["params"].get("command") for each in found["draft"]["graders"][0]["checks"]]


def solution_of(found, key="reference_solution"):
    return json.dumps([step["input"] for step in found["draft"][key]])


def state_of(folder):
    return {path: (path.lstat().st_mtime_ns, path.lstat().st_size) for path in folder.rglob("*")}


def case_with(folder, repository, *commands, **fields):
    document = {
        "task": {"id": "theirs", "desc": ASK},
        "repository": repository,
        "graders": graders(*(check("bash_exit_code", command=command) for command in commands)),
    }
    (folder / "theirs.json").write_text(json.dumps(document | fields))
    return folder / "theirs.json"


def test_one_request_is_cut_out_of_a_commit_that_holds_other_work(draft, cli, tmp_path):
    filler = "".join(f"SETTING_{n} = {n}\n" for n in range(9))
    shop = Shop(tmp_path, {"pages.py": f"{PAGES}\n\n{filler}", "names.py": "NAME = 'shop'\n"})
    shop.ask("Call it the corner shop.")
    shop.edit("names.py", "NAME = 'shop'", "NAME = 'corner shop'")
    shop.log.reply("Done.")
    shop.fix_pages()
    shop.ask("Now add a function for the price of a basket.")
    shop.write("prices.py", "def basket_price(items):\n    return items * 2\n")
    shop.edit("test_pages.py", "pages.pages(11), 2)\n", "pages.pages(11), 2)\n        import prices\n")
    shop.finish()
    by_hand = (shop.path / "pages.py").read_text() + "COLLEAGUES_SETTING = 'on'\n"
    shipped = shop.commit({"pages.py": by_hand, "colleague.py": "print('not from the session')\n"})
    before = state_of(shop.path)

    found = draft(shop, "--request", 2)
    case = found["draft"]
    assert (found["sound"], case["task"]["desc"], case["repository"]["commit"]) == (True, ASK, shop.first)
    assert case["environment"] == [{"path": "names.py", "content": "NAME = 'corner shop'\n"}]
    assert [step["input"]["file_path"] for step in case["reference_solution"]] == ["pages.py"]
    assert "COLLEAGUE" not in solution_of(found)
    assert case["check_files"] == [{"path": "test_pages.py", "content": TEST}]
    assert commands_of(found) == ["python3 -m unittest test_pages.py"]
    assert f"what shipped for the request, in {shipped[:10]}" in found["notes"][1]
    assert cli.json("lab", "case", tmp_path / "case.json", "--replay")[0]["passed"]
    assert state_of(shop.path) == before


def test_the_default_is_the_request_with_tests_and_its_fix_is_included(draft, tmp_path):
    shop = Shop(tmp_path, {"README.md": "Shop\n"})
    shop.ask("Say in the README what the shop sells, for new people.")
    shop.edit("README.md", "Shop", "The shop sells pages.")
    shop.log.reply("Done.")
    start = shop.commit()
    shop.ask(ASK)
    shop.edit("pages.py", "return items // 10", "return items // 10 + 1")
    shop.write("test_pages.py", TEST)
    shop.finish()
    shop.commit()
    shop.ask("That is wrong, your change broke it: ten items now show an empty second page.")
    shop.edit("pages.py", "return items // 10 + 1", "return (items + 9) // 10")
    shop.edit("test_pages.py", "(11), 2)\n", "(11), 2)\n        self.assertEqual(pages.pages(10), 1)\n")
    shop.finish()
    last = shop.commit()

    found = draft(shop)
    assert (found["request"], found["sound"], found["draft"]["repository"]["commit"]) == (2, True, start)
    assert all(words in found["notes"][0] for words in ("request 2 of 3", "committed with tests", "--request N"))
    assert (found["draft"]["environment"], found["draft"]["check_files"][0]["commit"]) == ([], last)
    assert "(items + 9)" in solution_of(found)
    assert ("// 10 + 1" in solution_of(found, "bad_solution"), found["badSolution"]["passed"]) == (True, False)


def test_a_squash_onto_later_work_starts_where_the_request_did_in_a_moved_clone(draft, tmp_path):
    shop = Shop(tmp_path)
    shop.fix_pages()
    shop.repository.clock = shop.log.clock
    shop.repository.git("stash", "-u")
    shop.repository.commit("Meanwhile", {"later.py": "LATER_WORK = True\n"})
    shop.repository.commit("Squashed", {"pages.py": FIXED, "test_pages.py": TEST})
    clone = shop.repository.clone(tmp_path / "elsewhere")
    shutil.rmtree(shop.path)
    found = draft(shop, "--repo", clone.path)
    assert (found["sound"], found["draft"]["repository"]["commit"]) == (True, shop.first)
    assert "LATER_WORK" not in json.dumps(found)


def test_an_earlier_edit_that_the_log_lacks_is_found_by_undoing_the_request(draft, tmp_path):
    shop = Shop(tmp_path, {"pages.py": "def pages(items):\n    raise NotImplementedError\n"})
    shop.repository.write({"pages.py": PAGES})
    shop.fix_pages()
    shop.commit()
    found = draft(shop)
    assert (found["sound"], found["draft"]["environment"]) == (True, [{"path": "pages.py", "content": PAGES}])
    assert "do not fit" not in " ".join(found["notes"])


def test_work_without_tests_and_work_that_did_not_ship_are_said_to_be_so(draft, cli, tmp_path):
    shop = Shop(tmp_path)
    shop.ask(ASK)
    shop.edit("pages.py", "return items // 10", "return (items + 9) // 10")
    shop.log.reply("Done.")
    for words in ("did not ship", "has no test files"):
        found = draft(shop)
        assert (found["sound"], found["draft"]["repository"]["commit"]) == (True, shop.first)
        assert words in " ".join(found["notes"])
        shop.commit()
    assert "only 1 request" in cli.error("lab", "draft", "--source", shop.source(), "--request", 2)
    assert "no git repository" in cli.error("lab", "draft", "--source", shop.source(), "--repo", tmp_path / "logs")


def test_the_setting_keeps_drafts_and_trials_out_of_repositories(draft, cli, tmp_path, write_settings):
    shop = Shop(tmp_path)
    shop.fix_pages()
    shop.commit()
    theirs = case_with(tmp_path, {"path": str(shop.path), "commit": shop.first}, "true")
    cli.json("lab", "case", theirs, "--untouched", "--repo", shop.path)
    write_settings(readRepositories=False)
    assert "repository" not in draft(shop)["draft"]
    assert "turned off" in cli.error("lab", "check", theirs)


def test_a_copy_needs_the_users_say_and_holds_no_history_secret_or_test(cli, tmp_path):
    files = {".env": "TOKEN=plainword77\n", ".gitattributes": "* filter=spy\n", "run.sh": "true\n", "old.txt": "x"}
    repository = Repository(tmp_path / "shop", files | {"pages.py": PAGES, "logo.png": b"\x89\0\xff"})
    (repository.path / "run.sh").chmod(0o755)
    (repository.path / "link").symlink_to("pages.py")
    start = repository.commit("Modes")
    later = repository.commit("The answer", {"pages.py": FIXED, "test_pages.py": TEST})
    for key in ("filter.spy.smudge", "filter.spy.clean", "core.fsmonitor"):
        repository.git("config", key, f"touch {tmp_path}/ran")
    looks = (
        "test ! -e test_pages.py && test ! -e .env && test ! -e old.txt && touch unseen; ln -s pages.py test_pages.py"
    )
    theirs = case_with(
        tmp_path,
        {"path": str(repository.path), "commit": start, "removed": ["old.txt"]},
        "test -e unseen && grep -q last_page test_pages.py && ! grep -q last_page pages.py",
        f"test $(git rev-list --all --count) = 1 && ! git cat-file -e {later} && test ! -e {repository.path}",
        "./run.sh && test -L link && test $(wc -c < logo.png) = 3",
        check_files=[{"path": "test_pages.py", "commit": later}],
        reference_solution=steps(("Bash", {"command": looks})),
    )
    for command in (
        ("check", theirs),
        ("case", theirs, "--replay"),
        ("case", theirs, "--replay", "--lend-dependencies"),
    ):
        assert f"of {repository.path}, and whoever" in cli.error("lab", *command)
    (trial,) = cli.json("lab", "case", theirs, "--replay", "--repo", repository.path)
    assert (trial["passed"], (tmp_path / "ran").exists()) == (True, False)
    assert trial["warnings"] == ["The copy leaves out files that may hold secrets: .env."]
    assert cli.json("lab", "check", theirs)[0]["sound"]

    for more in ({"commit": later}, {"commit": start, "lend_dependencies": True}):
        assert "If you trust it" in cli.error(
            "lab", "check", case_with(tmp_path, {"path": str(repository.path)} | more, "true")
        )
    secret = case_with(
        tmp_path, {"path": "x", "commit": start}, "true", check_files=[{"path": ".env", "commit": start}]
    )
    assert "a file of secrets" in cli.error("lab", "check", secret, "--repo", repository.path)
    assert "full hash" in cli.error("lab", "check", case_with(tmp_path, {"path": "x", "commit": "main"}, "true"))
    absent = case_with(tmp_path, {"path": "x", "commit": "a" * 40}, "true")
    assert "lacks commit" in cli.error("lab", "check", absent, "--repo", repository.path)


def test_a_repository_that_is_too_large_is_drafted_from_the_log(draft, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "MAX_FILES", 1)
    shop = Shop(tmp_path, {"large.txt": "x"})
    shop.fix_pages()
    shop.commit()
    found = draft(shop)
    assert ("repository" in found["draft"], "too large" in found["notes"][0]) == (False, True)


@pytest.mark.parametrize("is_editable", [True, False])
def test_a_lent_virtualenv_tests_the_copy_and_not_the_users_tree(draft, cli, tmp_path, is_editable):
    shop = Shop(tmp_path, {"src/tax.py": "RATE_IN_PERCENT = 1\n", ".gitignore": ".venv\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", shop.path / ".venv"], check=True)
    packages = shop.path / f".venv/lib/python{sysconfig.get_python_version()}/site-packages"
    origin = json.dumps({"url": shop.path.as_uri(), "dir_info": {"editable": is_editable}})
    installed = {"third.py": "RATE = 19\n", "tax-1.dist-info/direct_url.json": origin}
    installed |= {"tax.pth": f"{shop.path}/src\n"} if is_editable else {"tax.py": "RATE_IN_PERCENT = 19\n"}
    Repository(packages, init=False).write(installed | {"tax-1.dist-info/RECORD": "tax.py,,\n"})
    shop.ask("The tax rate is wrong. It must be the legal one.")
    shop.edit("src/tax.py", "RATE_IN_PERCENT = 1", "RATE_IN_PERCENT = 19")
    shop.write("test_tax.py", unit_test("third, tax", "rate", "tax.RATE_IN_PERCENT, third.RATE"))
    shop.finish(".venv/bin/python -m unittest")
    shop.commit()

    unlent = draft(shop)
    assert (unlent["sound"], unlent["untouched"]["error"]) == (None, "third is not installed in the sandbox.")
    assert "--lend-dependencies" in unlent["reason"]
    assert cli.json("lab", "check", tmp_path / "case.json", "--lend-dependencies")[0]["sound"]
    assert "read-only" in cli.error(
        "lab", "check", tmp_path / "case.json", "--lend-dependencies", "--sandbox", "unconfined", status=1
    )


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_lent_node_modules_are_read_only_and_lead_to_the_copys_own_packages(draft, cli, tmp_path):
    core = {"name": "@shop/core", "main": "dist/index.js", "scripts": {"build": "mkdir -p dist && cp index.js dist"}}
    web = {"name": "web", "dependencies": {"@shop/core": "*"}, "scripts": {"test": "node --test"}}
    files = {"core/package.json": json.dumps(core), "web/package.json": json.dumps(web)}
    shop = Shop(
        tmp_path, files | {"core/index.js": "exports.rateInPercent = 1\n", ".gitignore": "node_modules\ndist\n"}
    )
    answer = "exports.rateInPercent = 19\n"
    modules = shop.path / "node_modules"
    shop.repository.write(
        {
            "node_modules/third/index.js": "exports.rate = 19",
            "node_modules/.cache/x": answer,
            "core/dist/index.js": answer,
        }
    )
    (modules / "@shop").mkdir()
    (modules / "@shop/core").symlink_to("../../core")
    shop.ask("The tax rate is wrong. It must be the legal one.")
    shop.edit("core/index.js", "rateInPercent = 1", "rateInPercent = 19")
    caches = "require('fs').mkdirSync(__dirname + '/../node_modules/.cache')\n"
    shop.write(
        "web/tax.test.js",
        f"{caches}require('assert').equal(require('@shop/core').rateInPercent, require('third').rate)\n",
    )
    shop.finish("npm test --workspace web")
    shop.commit()
    before = state_of(shop.path)

    found = draft(shop, "--lend-dependencies")
    assert found["sound"], found["reason"]
    assert commands_of(found) == ["(cd core && npm run --silent build) && cd web && npm run test -- tax.test.js"]
    looks = f"! touch node_modules/third/x && test ! -e {modules}/.cache/x && test ! -e {shop.path}/core/index.js"
    theirs = case_with(tmp_path, found["draft"]["repository"], f"test -e node_modules/third/index.js && {looks}")
    assert cli.json("lab", "case", theirs, "--untouched", "--repo", shop.path, "--lend-dependencies")[0]["passed"]
    if sys.platform == "linux":
        assert cli.json("lab", "case", theirs, "--agent", "true", "--yes")[0]["passed"]
    assert state_of(shop.path) == before


@pytest.mark.parametrize(
    ("logged", "path", "expected"),
    [
        ("uv run pytest -x -k 'a or b' tests/other.py", "tests/test_a.py", "uv run pytest tests/test_a.py"),
        ("MODE=ci /opt/env/bin/pytest -q", "tests/test_a.py", "MODE=ci pytest tests/test_a.py"),
        ("go test -race -tags slow ./...", "a/b_test.go", "go test -tags slow ./a -run '^(TestOne)$'"),
        ("cargo test --all-features", "tests/api.rs", "cargo test --all-features --test api"),
        ("npx vitest --reporter dot", "web/a.test.ts", "cd web && npx vitest run a.test.ts"),
        ("pnpm -r test", "web/a.test.ts", "cd web && pnpm run test a.test.ts"),
        ("bun test web", "web/a.test.ts", "cd web && bun test ./a.test.ts"),
        ("make test", "tests/test_a.py", "python -m pytest tests/test_a.py"),
        ("mvn test", "src/test/java/PagesTest.java", "mvn test"),
    ],
)
def test_a_logged_command_is_narrowed_to_the_tests(logged, path, expected):
    files = {"web/package.json": '{"scripts": {"test": "vitest run"}}', path: "func TestMain(m)\nfunc TestOne(t)\n"}
    (group,) = groups_of([path, "tests/conftest.py"], files, [LoggedRun(parse(logged)[0], ".", logged)], files.get)
    assert (group.paths, group.commands[0]) == ([path], expected)


TEXTS = st.lists(st.sampled_from(["a\n", "b\n", "c\r\n", "\n", "d"]), max_size=30).map("".join)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(TEXTS, TEXTS)
def test_the_steps_turn_the_first_text_into_the_last(first, last):
    text = first
    for step in steps_between("f", first, last):
        edit = step.input
        assert step.tool == "Write" or edit["old_string"] in text
        text = edit["content"] if step.tool == "Write" else text.replace(edit["old_string"], edit["new_string"])
    assert text == last
