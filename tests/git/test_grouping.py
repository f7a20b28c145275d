"""Tests which folders are one project, where the disk cannot be asked."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.model.places import Place, RepositoryHints, remote_key
from codeagent_eval.git.grouping import repositories_of
from codeagent_eval.git.layouts import top_of

SHOP = "/home/dev/code/shop"
WORKTREES = [
    f"{SHOP}/.claude/worktrees/otter",
    f"{SHOP}/.claude/worktrees/otter/.claude/worktrees/agent-1",
    f"{SHOP}/.worktrees/fix/tax",
    f"{SHOP}/.conductor/lima",
    f"{SHOP}.worktrees/fix/tax",
    f"{SHOP}-worktrees/tax",
    f"{SHOP}__worktrees/tax",
    "/home/dev/.codex/worktrees/7c1e/shop",
    "/home/dev/.cursor/worktrees/shop/abc",
    "/home/dev/.windsurf/worktrees/shop/shop-1a2b",
    "/home/dev/.superset/worktrees/shop/fix/tax",
    "/home/dev/.claude-worktrees/shop/otter",
    "/home/dev/.worktrees/shop/tax",
    "/home/dev/code/.worktrees/shop/tax",
    "/home/dev/conductor/workspaces/shop/lima",
    "/home/dev/worktrees/shop/fix/tax",
    "/home/dev/wt/shop/tax",
    "/var/tmp/vibe-kanban/worktrees/ab58-tax/shop",
]


def at(folder, **hints):
    return Place(folder, RepositoryHints(**hints))


def projects(*places):
    found = repositories_of(places, ())
    return [found[place] or place.folder for place in places]


@pytest.mark.parametrize("top", WORKTREES)
@pytest.mark.parametrize("inside", ["", "/packages/api"])
def test_a_worktree_is_known_by_its_path(top, inside):
    assert projects(at(SHOP), at(top + inside)) == [SHOP, SHOP]
    assert top_of(top + inside, SHOP) == top


def test_worktrees_of_a_repository_with_no_session_of_its_own_are_one_project():
    tops = [
        "/home/dev/.codex/worktrees/1/shop",
        "/home/dev/.codex/worktrees/2/shop",
        "/home/dev/.cursor/worktrees/shop/a",
    ]
    assert set(projects(*map(at, tops))) == {"/home/dev/.codex/worktrees/shop"}
    assert len(set(projects(at(tops[0], remote="host/a/shop"), at(tops[1], remote="host/b/shop")))) == 2


@pytest.mark.parametrize(
    "spellings",
    [
        ["C:\\git\\Shop", "c:\\git\\shop\\", "C:/git/Shop", "\\\\?\\C:\\git\\Shop", "c:\\git\\Shop\\.worktrees\\a"],
        ["D:\\shop", "/mnt/d/shop"],
        ["\\\\host\\share\\shop", "\\\\?\\UNC\\host\\share\\shop"],
        ["/tmp/shop", "/private/tmp/shop/"],
        ["/home/dev/shop", "\\\\wsl.localhost\\Ubuntu\\home\\dev\\shop"],
    ],
)
def test_spellings_of_one_folder_are_one_project(spellings):
    assert len(set(projects(*map(at, spellings)))) == 1


@pytest.mark.parametrize(
    "places",
    [
        [at(SHOP, branch="main"), at(f"{SHOP}/billing", branch="main")],
        [at(SHOP), at(f"{SHOP}/packages/api")],
        [at(SHOP, remote="host/a/shop"), at("/home/dev/elsewhere", remote="host/a/shop")],
        [at(SHOP), at(f"{SHOP}-fix-tax", branch="fix/tax")],
        [at(SHOP), at(f"{SHOP}-2", remote="host/a/shop")],
        [at(SHOP), at("/srv/trees/one/src", worktree="/srv/trees/one", main=SHOP)],
    ],
)
def test_the_logs_tie_a_folder_to_its_repository(places):
    assert projects(*places) == [SHOP, SHOP]


@pytest.mark.parametrize(
    "places",
    [
        [at("/home/dev", branch="main"), at("/home/dev/code", branch="main"), at(SHOP), at("/home/dev/src")],
        [at("/"), at("C:\\"), at("C:\\Users\\dev"), at("C:\\Users\\dev\\src"), at("/src")],
        [at("/home/dev/acme"), at("/home/dev/acme/backend", branch="main")],
        [at(SHOP, remote="host/a/shop"), at(f"{SHOP}/vendor/engine", remote="host/b/engine")],
        [at(SHOP), at(f"{SHOP}-admin", branch="main"), at("/home/dev/code/Shop")],
        [at(SHOP), at("/home/dev/old/shop"), at("/home/dev/.codex/worktrees/1/shop")],
        [at(SHOP), at("/home/other/.codex/worktrees/1/shop")],
        [at(SHOP, remote="host/a/shop"), at("/home/dev/.codex/worktrees/1/shop", remote="host/b/shop")],
        [at("/home/dev/worktrees/fix/a"), at("/home/dev/worktrees/fix/b"), at("/home/dev/git-worktrees/c")],
        [at("/home/dev/.claude/worktrees/a"), at("/home/dev")],
    ],
)
def test_different_projects_stay_apart(places):
    assert len(set(projects(*places))) == len(places)


def test_of_two_namesakes_a_worktree_joins_the_one_that_it_is_kept_beside():
    assert projects(at("/home/dev/code/wt/shop/tax"), at(SHOP), at("/home/dev/old/shop"))[0] == SHOP


def test_a_folder_that_held_two_projects_does_not_join_them():
    places = [at(f"/{folder}", remote=f"host/x/{name}") for name in "ab" for folder in (f"home/dev/{name}", "box")]
    assert len(set(projects(*places)[::2])) == 2


@pytest.mark.parametrize(
    "url",
    ["git@Host.example:a/shop.git", "https://me:p@ss@host.example/a/shop/", "ssh://git@host.example:22/a/shop?t=1"],
)
def test_a_remote_has_one_spelling_and_no_credentials(url):
    assert remote_key(url) == "host.example/a/shop"


@pytest.mark.parametrize(
    ("project", "repository", "top"),
    [
        ("c:\\git\\shop\\api\\", "C:\\git\\Shop", "c:\\git\\shop"),
        ("/tmp/shop/api", "/private/tmp/shop", "/tmp/shop"),
        ("/Users/other/shop/api", SHOP, "/Users/other/shop"),
        ("/Users/other/renamed", SHOP, "/Users/other/renamed"),
    ],
)
def test_the_top_is_spelled_like_the_logged_folder(project, repository, top):
    assert top_of(project, repository) == top


_PARTS = st.sampled_from(["shop", "Shop", "shop-a", "a", "src", ".worktrees", "shop.worktrees", "wt", "..", "", "code"])
_PATHS = st.builds(
    lambda start, parts: "/".join([start, *parts]),
    st.sampled_from(["/home/dev", "c:", "", "/home/dev/.codex/worktrees/1", "x"]),
    st.lists(_PARTS, min_size=1, max_size=4),
)
_HINTS = st.builds(
    RepositoryHints, st.sampled_from(["", "h/shop", "h/a"]), st.sampled_from(["", "a"]), _PATHS, st.just("") | _PATHS
)


@given(st.lists(st.builds(Place, _PATHS, _HINTS), max_size=8), st.randoms())
def test_the_order_of_sessions_makes_no_difference(places, random):
    found = repositories_of(places, ())
    assert found == repositories_of(random.sample(places, len(places)), ())
    assert found.keys() == set(places)
