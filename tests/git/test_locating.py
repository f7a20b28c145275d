"""Tests finding a folder's repository on the disk."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from codeagent_eval.git.locating import Checkout, locate
from tests.support.checkouts import git, new_repository, new_worktree
from tests.support.platforms import needs_posix_files


@pytest.fixture
def shop(tmp_path: Path) -> Path:
    return new_repository(tmp_path.resolve() / "code" / "shop")


def checkout(repository: Path, top: Path, *, exists: bool = True) -> Checkout:
    return Checkout(str(repository), str(repository / ".git"), str(top), exists)


@pytest.mark.parametrize("inside", ["", "src", "src/", "deleted/deeper"])
def test_a_subfolder_belongs_to_its_working_tree(shop: Path, inside: str) -> None:
    worktree = new_worktree(shop, shop.parent / "elsewhere")
    assert locate(f"{shop}/{inside}") == checkout(shop, shop)
    assert locate(f"{worktree}/{inside}") == checkout(shop, worktree)


@pytest.mark.parametrize("place", ["shop/.claude/worktrees/otter", "shop/.worktrees/fix/tax", "shop.worktrees/fix/tax"])
def test_a_removed_worktree_is_known_by_its_place(shop: Path, place: str) -> None:
    worktree = new_worktree(shop, shop.parent / place)
    git(shop, "worktree", "remove", worktree)
    assert locate(str(worktree)) == locate(str(worktree / "src")) == checkout(shop, worktree, exists=False)


def test_a_deleted_worktree_anywhere_inside_is_known_until_it_is_pruned(shop: Path) -> None:
    worktree = new_worktree(shop, shop / "trees" / "one")
    shutil.rmtree(worktree)
    assert locate(str(worktree / "any")) == checkout(shop, worktree, exists=False)


def test_a_worktree_whose_entry_was_pruned_still_names_its_repository(shop: Path) -> None:
    worktree = new_worktree(shop, shop.parent / "elsewhere")
    shutil.rmtree(shop / ".git" / "worktrees")
    assert locate(str(worktree)) == checkout(shop, worktree)


def test_a_bare_repository_is_named_by_its_git_directory(shop: Path) -> None:
    bare = shop.parent / "shop.git"
    git(shop, "clone", "--bare", shop, bare)
    worktree = new_worktree(bare, shop.parent / "main")
    assert locate(str(worktree)) == Checkout(str(bare), str(bare), str(worktree), exists=True)


def test_a_submodule_is_a_repository_of_its_own(shop: Path) -> None:
    git(shop, "submodule", "add", new_repository(shop.parent / "engine"), "vendor/engine")
    module, git_dir = shop / "vendor" / "engine", shop / ".git" / "modules" / "vendor" / "engine"
    worktree = new_worktree(module, shop.parent / "engine-fix")
    assert locate(str(module / "src")) == Checkout(str(module), str(git_dir), str(module), exists=True)
    assert locate(str(worktree)) == Checkout(str(module), str(git_dir), str(worktree), exists=True)
    shutil.rmtree(module)
    assert locate(str(module / "src")) == Checkout(str(module), str(git_dir), str(module), exists=False)


def test_dotfiles_in_the_home_folder_swallow_no_project(shop: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(shop))
    assert locate(str(shop / "src")) is None
    assert locate(str(shop)) == checkout(shop, shop)


def test_a_deleted_project_inside_another_repository_is_not_filed_under_it(shop: Path) -> None:
    (shop / ".gitignore").write_text("/scratch/\n")
    new_repository(shop / "clones" / "kept")
    assert locate(str(shop / "scratch" / "deleted")) is None
    assert locate(str(shop / "clones" / "deleted")) is None
    assert locate(str(shop / "deleted")) == checkout(shop, shop)


@needs_posix_files
def test_the_top_keeps_the_spelling_of_the_log_and_a_pipe_is_not_opened(shop: Path) -> None:
    link = shop.parent / "link"
    link.symlink_to(shop)
    os.mkfifo(shop / "src" / ".git")
    assert locate(str(link / "src")) == checkout(shop, link)


@pytest.mark.parametrize("folder", ["", ".", "src", "/a\0b", "/" + "x" * 5000, "/\ud800"], ids=range(6))
def test_what_is_no_absolute_path_has_no_repository(shop: Path, folder: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(shop)
    assert locate(folder) is None


def test_a_path_written_like_a_network_share_is_not_followed(shop: Path) -> None:
    """POSIX would resolve the doubled slash to the repository, so `None` shows that it was not looked at."""
    if sys.platform == "win32":
        pytest.skip("The path would name a host.")
    worktree = new_worktree(shop, shop.parent / "elsewhere")
    (worktree / ".git").write_text(f"gitdir: /{shop}/.git/worktrees/elsewhere\n")
    assert locate(f"/{shop}") is None
    assert locate(str(worktree)) is None
