"""Tests that a repository's worktrees and subfolders are one project, with real repositories."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support.checkouts import git, new_repository, new_worktree
from tests.support.claude_log import ClaudeLog
from tests.support.codex_log import CodexLog
from tests.support.opencode_store import OpenCodeStore


@pytest.fixture
def shop(tmp_path):
    return new_repository(tmp_path.resolve() / "code" / "shop", "git@host.example:acme/shop.git")


@pytest.fixture
def run_in(projects):
    def write(name, folder, prompts=1):
        log = ClaudeLog(name, cwd=str(folder))
        for _ in range(prompts):
            log.user("Explain the tax").reply("It is flat.")
        return log.write(projects)

    return write


@pytest.fixture
def repositories(cli):
    return lambda: {row["nativeId"]: row["repository"] for row in cli.json("sessions")}


def test_worktrees_and_subfolders_are_one_project(cli, shop, run_in):
    worktree = new_worktree(shop, shop.parent / "hotfix")
    namesake = new_repository(shop.parent / "old" / "shop", "git@host.example:acme/shop.git")
    for name, folder in {"main": shop, "sub": shop / "src", "tree": worktree, "other": namesake}.items():
        run_in(name, folder)

    def matching(project):
        return {row["nativeId"] for row in cli.json("sessions", "--project", project)}

    rows = cli.json("usage", "--by", "project")["rows"]
    assert [(row["key"], row["sessions"]) for row in rows] == [(str(shop), 3), (str(namesake), 1)]
    assert matching(shop) == matching("code/shop") == {"main", "sub", "tree"}
    assert matching("shop") == {"main", "sub", "tree", "other"}
    assert matching("hotfix") == matching(worktree) == {"tree"}
    assert matching("src") == {"sub"}
    (row,) = cli.json("sessions", "--project", "hotfix")
    assert (row["project"], row["projectLabel"]) == (str(worktree), "code/shop")


def test_what_was_learnt_outlives_the_folder(cli, shop, run_in, repositories):
    worktree = new_worktree(shop, shop.parent / "hotfix")
    run_in("early", worktree)
    assert repositories() == {"early": str(shop)}
    git(shop, "worktree", "remove", worktree)
    run_in("early", worktree, prompts=2)
    run_in("late", worktree / "anything")
    cli.json("review", "early")
    assert repositories() == {"early": str(shop), "late": str(shop)}


def test_a_deleted_worktree_is_found_before_git_prunes_it_and_stays_found(shop, run_in, repositories):
    worktree = new_worktree(shop, shop.parent / "hotfix")
    shutil.rmtree(worktree)
    run_in("tree", worktree)
    assert repositories() == {"tree": None}
    run_in("main", shop)
    assert set(repositories().values()) == {str(shop)}
    git(shop, "worktree", "prune")
    run_in("another", shop / "src")
    assert set(repositories().values()) == {str(shop)}


def test_a_folder_that_is_used_again_keeps_its_earlier_sessions_apart(shop, run_in, repositories):
    slot = new_worktree(shop, shop.parent / "slot")
    run_in("first", slot)
    repositories()
    git(shop, "worktree", "remove", slot)
    blog = new_repository(shop.parent / "blog")
    run_in("second", new_worktree(blog, slot))
    assert repositories() == {"first": str(shop), "second": str(blog)}


def test_a_moved_repository_takes_its_sessions_along(shop, run_in, repositories):
    run_in("before", shop)
    repositories()
    moved = shop.rename(shop.with_name("store"))
    run_in("after", moved)
    assert set(repositories().values()) == {str(moved)}


def test_a_folder_that_becomes_a_repository_is_noticed(tmp_path, run_in, repositories):
    folder = tmp_path.resolve() / "idea"
    (folder / "notes").mkdir(parents=True)
    run_in("top", folder)
    run_in("sub", folder / "notes")
    assert set(repositories().values()) == {None}
    new_repository(folder)
    assert set(repositories().values()) == {str(folder)}


def test_with_the_setting_off_only_paths_count(shop, run_in, repositories, write_settings):
    write_settings(readRepositories=False)
    run_in("tree", new_worktree(shop, shop.parent / "hotfix"))
    run_in("claude", shop / ".claude" / "worktrees" / "otter")
    assert repositories() == {"tree": None, "claude": str(shop)}
    write_settings(readRepositories=True)
    assert set(repositories().values()) == {str(shop)}


def test_a_forgotten_session_leaves_no_folder_behind(cli, home, run_in, repositories):
    run_in("main", "/home/dev/private-client/shop")
    run_in("tree", "/home/dev/.codex/worktrees/1/shop")
    assert set(repositories().values()) == {"/home/dev/private-client/shop"}
    assert cli("forget", "main").status == 0
    assert repositories() == {"tree": "/home/dev/.codex/worktrees/shop"}
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        assert "private-client" not in "".join(library.iterdump())


def test_damaged_facts_are_gathered_again(home, shop, run_in, repositories):
    run_in("sub", shop / "src")
    repositories()
    with closing(sqlite3.connect(home / "app" / "library.db", isolation_level=None)) as library:
        library.execute("UPDATE places SET disk = '{', hints = x'ff', repository = NULL")
    run_in("main", shop)
    assert set(repositories().values()) == {str(shop)}


def test_a_codex_logs_remote_leads_to_the_repository_and_its_password_is_not_kept(home, shop, run_in, repositories):
    run_in("main", shop)
    remote = {"repository_url": "https://dev:hunter2secret@host.example/acme/shop", "branch": "main"}
    CodexLog("away", git=remote).turn("Explain the tax").write(home / ".codex")
    assert repositories() == {"main": str(shop), "away": str(shop)}
    with closing(sqlite3.connect(home / "app" / "library.db")) as library:
        assert "hunter2secret" not in "".join(library.iterdump())


def test_claude_codes_worktree_record_leads_to_the_repository(shop, projects, repositories):
    worktree = shop.parent / "made-by-a-hook"
    state = {"originalCwd": str(shop / "src"), "worktreePath": str(worktree)}
    log = ClaudeLog("tree", cwd=str(worktree)).raw(type="worktree-state", worktreeSession=state)
    log.user("Explain the tax").reply("It is flat.").raw(type="worktree-state", worktreeSession=None).write(projects)
    assert repositories() == {"tree": str(shop)}


@pytest.mark.parametrize(("branch", "outer"), [("main", "/home/dev/acme"), ("HEAD", None)])
def test_a_logged_branch_shows_that_a_foreign_folder_is_a_repository(projects, repositories, branch, outer):
    for name, folder in {"outer": "/home/dev/acme", "inner": "/home/dev/acme/billing"}.items():
        ClaudeLog(name, cwd=folder, gitBranch=branch).user("Explain the tax").reply("It is flat.").write(projects)
    assert repositories() == {"outer": outer, "inner": outer}


@pytest.mark.parametrize("generation", ["tree", "1.x"])
def test_opencodes_project_leads_to_the_repository(home, repositories, generation):
    store = OpenCodeStore(home / ".local" / "share" / "opencode", generation)
    store.chat("ses_a")
    if generation == "tree":
        session = json.loads((store.storage / "session" / "global" / "ses_a.json").read_text())
        store.write("session/global/ses_a", session | {"projectID": "p1"})
        store.write("project/p1", {"id": "p1", "worktree": "/home/dev/store"})
    else:
        store.db.execute("ALTER TABLE session ADD COLUMN project_id DEFAULT 'p1'")
        store.db.execute("CREATE TABLE project AS SELECT 'p1' AS id, '/home/dev/store' AS worktree")
        store.db.close()
    assert repositories() == {"ses_a": "/home/dev/store"}
