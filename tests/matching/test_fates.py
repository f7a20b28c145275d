import random
import shutil

import pytest

from codeagent_eval.core.base.clock import now_ms
from tests.support.claude_log import START
from tests.support.repositories import DAY, HOUR, MINUTE, Repository
from tests.support.shipping import AFTER, BEFORE, HEAD, NEW, OLD, RATES

TAX = "src/tax.py"


def on_branch(shop, files=None, message="Tax by the buyer's country"):
    shop.git("checkout", "-q", "-b", "fix-tax")
    made = shop.commit(message, files or {TAX: AFTER})
    shop.git("checkout", "-q", "main")
    return made


def test_work_that_the_person_committed_has_shipped(shop):
    shop.fix_tax()
    shop.commit("Unrelated", {"README.md": "# The shop\n"})
    made = shop.commit("Tax by country", {TAX: AFTER})
    found = shop.changes()
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))
    assert (found.commits[0].lines, found.commits[0].on_default_branch, found.commits[0].requests) == (3, True, [1])
    assert (found.repository, found.reason) == (str(shop.path), "It reached main.")


def test_work_on_another_branch_is_committed_until_it_is_merged(shop):
    shop.fix_tax()
    made = on_branch(shop)
    assert shop.outcome() == ("committed", [made], (3, 3, 3))
    shop.commit("Unrelated", {"README.md": "# The shop\n"})
    shop.git("merge", "-q", "--no-ff", "fix-tax", "-m", "Merge")
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))


def test_a_squash_ships_the_work_with_or_without_its_branch(shop):
    shop.fix_tax()
    made = on_branch(shop)
    shop.git("merge", "-q", "--squash", "fix-tax")
    squash = shop.commit("Better taxes (#7)", {"README.md": "# The shop, with taxes\n"})
    assert shop.outcome() == ("shipped", [made, squash], (3, 3, 3))
    shop.git("branch", "-q", "-D", "fix-tax")
    assert shop.outcome() == ("shipped", [squash], (3, 3, 3))


def test_a_rebased_commit_is_found_and_the_logged_one_is_kept_apart(shop):
    shop.clock = START + 4000
    made = on_branch(shop)
    log = shop.edit(shop.log().user("Tax by country"))
    shop.save(log.tool("Bash", f"[fix-tax {made[:7]}] Tax by the buyer's country", command="git commit -am x"))
    shop.commit("Unrelated", {"README.md": "# The shop\n"})
    shop.git("rebase", "-q", "main", "fix-tax")
    shop.git("branch", "-q", "-f", "main")
    found = shop.changes()
    listed = [(commit.hash, commit.in_repository) for commit in found.commits]
    assert (found.fate, listed) == ("shipped", [(made[:7], False), (shop.head, True)])


@pytest.mark.parametrize("is_renamed_first", [True, False])
def test_a_rename_is_followed_before_or_after_the_commit(shop, is_renamed_first):
    shop.fix_tax()
    made = None if is_renamed_first else shop.commit("Tax", {TAX: AFTER})
    renamed = shop.commit("Move", {TAX: None, "lib/money.py": AFTER})
    assert shop.outcome() == ("shipped", [made or renamed], (3, 3, 3))


def test_a_new_file_is_found_under_the_name_that_it_was_given_later(shop):
    shop.save(shop.create(shop.log().user("Add the rates")))
    made = shop.commit("Rates", {"lib/country_rates.py": RATES, "lib/other.py": "print('something else')\n"})
    assert shop.outcome() == ("shipped", [made], (6, 6, 6))


def test_lines_that_were_moved_to_another_file_before_the_commit_are_found(shop):
    rates = RATES + RATES.replace("RATE", "DUTY") + RATES.replace("RATE", "LEVY")
    shop.save(shop.edit(shop.log().user("Add the rates"), OLD, OLD + rates, "src/cart.py"))
    shop.clock = START + MINUTE
    made = shop.commit("Rates", {TAX: BEFORE + rates})
    assert shop.outcome() == ("shipped", [made], (18, 18, 18))


def test_work_that_was_largely_redone_is_in_the_next_commit_of_its_file(shop):
    shop.save(shop.edit(shop.log().user("Tax"), OLD, NEW + RATES))
    made = shop.commit("Tax", {TAX: AFTER + RATES.replace("load_rate", "fetch")})
    assert shop.outcome() == ("shipped", [made], (9, 3, 3))
    assert shop.changes().reason == "Part of it reached main."
    shop.save(shop.edit(shop.log("long-before", start=START - 10 * DAY).user("Tax"), OLD, NEW + RATES))
    shop.git("checkout", "-q", "--orphan", "only")
    shop.git("branch", "-q", "-M", "main")
    shop.commit("Start again")
    assert shop.outcome("long-before") == ("discarded", [], (9, 0, 0))


def test_a_later_commit_that_repeats_the_files_boilerplate_is_not_the_sessions(shop):
    usual = RATES + RATES.replace("RATE", "DUTY")
    shop.clock = START - HOUR
    shop.commit("First test", {TAX: BEFORE + usual})
    shop.save(shop.edit(shop.log().user("Add a test"), OLD, OLD + usual + NEW))
    shop.clock = START + 20 * DAY
    shop.commit("Somebody else's test", {TAX: BEFORE + usual + usual + "check_something_else(cart)\n"})
    assert shop.outcome()[1] == []


@pytest.mark.parametrize("is_formatted_first", [True, False])
def test_reformatting_neither_hides_nor_takes_the_lines(shop, is_formatted_first):
    shop.fix_tax()
    wrapped = (
        NEW.replace("country(", "country(\n        ").replace(", ", ",\n        ").replace("RATE)", "RATE,\n    )")
    )
    made = None if is_formatted_first else shop.commit("Tax", {TAX: AFTER})
    formatted = shop.commit("Format", {TAX: (HEAD + wrapped).replace("    ", "\t").replace("\n", "\r\n")})
    assert shop.outcome() == ("shipped", [made or formatted], (3, 3, 3))


@pytest.mark.parametrize("place", ["shop/.claude/worktrees/tax", "shop.worktrees/tax"])
def test_a_deleted_worktree_is_matched_against_its_repository(shop, place):
    tree = shop.worktree(shop.path.parent / place, "fix-tax")
    shop.fix_tax(folder=tree.path)
    made = tree.commit("Tax", {TAX: AFTER})
    shop.git("worktree", "remove", tree.path)
    assert shop.outcome() == ("committed", [made], (3, 3, 3))


def test_edits_in_a_worktree_beside_the_sessions_folder_are_placed_by_their_paths(shop):
    log = shop.log().user("Work in a worktree")
    log.tool("Edit", file_path=f"/srv/gone/elsewhere/{TAX}", old_string=OLD, new_string=NEW)
    shop.save(log.tool("Write", file_path="/srv/gone/elsewhere/rates.py", content=RATES))
    made = on_branch(shop, {TAX: AFTER, "rates.py": RATES})
    assert shop.outcome() == ("committed", [made], (9, 9, 9))


@pytest.mark.parametrize("folder", ["/Users/ann/store", "/Users/ann/store/src", "C:\\work\\store"])
def test_a_log_from_another_machine_is_matched_against_a_named_repository(shop, folder):
    shop.fix_tax(folder=folder, path="tax.py" if folder.endswith("src") else TAX)
    made = shop.commit("Tax", {TAX: AFTER})
    assert shop.outcome() == ("unknown", [], None)
    assert shop.outcome(repo=str(shop.path)) == ("shipped", [made], (3, 3, 3))


def test_two_sessions_share_a_commit(shop):
    shop.fix_tax()
    shop.save(shop.create(shop.log("s2", start=START + MINUTE).user("Add the rates")))
    made = shop.commit("Both", {TAX: AFTER, "src/rates.py": RATES})
    assert [shop.outcome(name) for name in ("s1", "s2")] == [("shipped", [made], (n, n, n)) for n in (3, 6)]


def test_written_is_net_of_the_sessions_rewrites_but_an_earlier_version_keeps_its_commit(shop):
    draft = "    return apply_flat_rate(subtotal(items), rate=FLAT_RATE_FOR_EVERYONE)\n"
    log = shop.edit(shop.log().user("Tax"), OLD, draft).reply("Done.").user("Now by country")
    log.clock += 2 * HOUR
    shop.save(shop.edit(log, draft, NEW + "    )\n\n"))
    first = shop.commit("Flat", {TAX: HEAD + draft})
    shop.clock += 2 * HOUR
    second = shop.commit("By country", {TAX: AFTER})
    assert shop.outcome() == ("shipped", [first, second], (3, 3, 3))
    assert shop.outcome(request=1) == ("shipped", [first], (1, 1, 0))


def test_a_commit_from_before_the_edit_or_with_a_common_line_is_not_the_sessions(shop):
    shop.clock = START - HOUR
    shop.commit("Somebody's try", {TAX: AFTER})
    shop.commit("Back", {TAX: BEFORE})
    shop.save(shop.edit(shop.log().user("Tax"), OLD, "    import os\n" + NEW))
    shop.clock = START + HOUR
    shop.commit("Other work", {TAX: BEFORE + "    import os\n    print(os.getcwd())\n"})
    assert shop.outcome() == ("discarded", [], (4, 0, 0))


def test_a_commit_just_before_an_edit_does_not_claim_the_same_lines(shop):
    log = shop.edit(shop.log().user("Tax")).reply("Done.")
    shop.clock = log.clock
    first = shop.commit("Tax", {TAX: AFTER})
    log.clock += 20_000
    shop.save(shop.edit(log.user("The same for refunds"), "import decimal\n", "import decimal\n" + NEW))
    shop.clock = log.clock
    second = shop.commit("Refunds", {TAX: AFTER.replace("import decimal\n", "import decimal\n" + NEW)})
    assert shop.outcome() == ("shipped", [first, second], (6, 6, 6))


@pytest.mark.parametrize("where", ["file", "stash", "untracked stash", "worktree"])
def test_work_that_may_still_be_committed_is_not_discarded(shop, where):
    is_new = where == "untracked stash"
    shop.save((shop.create if is_new else shop.edit)(shop.log().user("Tax")))
    tree = shop.worktree(shop.path.parent / "other", "other") if where == "worktree" else shop
    tree.write({"src/rates.py": RATES} if is_new else {TAX: AFTER})
    if "stash" in where:
        shop.git("stash", "-q", "-u")
    found = shop.changes()
    assert (found.fate, found.lines.uncommitted) == ("uncommitted", found.lines.written)


def test_vanished_work_is_discarded_only_after_a_day(shop):
    shop.fix_tax("old")
    shop.fix_tax("new", start=now_ms() - HOUR)
    assert (shop.changes("old").fate, shop.changes("new").fate) == ("discarded", "uncommitted")


def test_a_commit_that_was_reset_away_is_discarded_and_one_made_elsewhere_is_committed(shop):
    made = shop.commit("Tax", {TAX: AFTER})
    shop.git("reset", "-q", "--hard", "HEAD~")
    for name, short in (("here", made[:7]), ("elsewhere", "abc1234")):
        shop.save(
            shop.edit(shop.log(name).user("Tax")).tool("Bash", f"[main {short}] Tax", command="git commit -am Tax")
        )
    assert (shop.changes("here").fate, shop.changes("elsewhere").fate) == ("discarded", "committed")
    assert not shop.changes("elsewhere").commits[0].in_repository


def test_too_little_to_match_is_unknown(shop):
    shop.save(shop.edit(shop.log("tiny").user("Tax"), OLD, OLD + "    n = 1\n"))
    shop.save(shop.log("script").user("Tax").tool("Bash", command=f"sed -i -f fix.sed {TAX}"))
    assert {(found.fate, found.cause) for found in map(shop.changes, ("tiny", "script"))} == {("unknown", "too_little")}


def test_no_edit_an_undone_edit_and_an_ignored_file_are_no_changes(shop):
    shop.save(shop.log("none").user("Explain the tax"))
    shop.save(shop.edit(shop.edit(shop.log("undone").user("Try it")), NEW, OLD))
    shop.save(shop.create(shop.log("ignored").user("Build"), "build/rates.py"))
    assert {shop.changes(name).fate for name in ("none", "undone", "ignored")} == {"no_changes"}


def test_work_that_only_removes_is_followed_too(shop):
    shop.save(shop.edit(shop.log().user("Drop the import"), "import decimal\n", ""))
    shop.write({TAX: BEFORE.replace("import decimal\n", "")})
    assert shop.outcome() == ("uncommitted", [], (0, 0, 0))
    made = shop.commit("Drop it")
    assert shop.outcome() == ("shipped", [made], (0, 0, 0))
    shop.git("revert", "--no-edit", made)
    assert shop.changes().fate == "reverted"


@pytest.mark.parametrize("how", ["git revert", "by hand", "after other work"])
def test_reverted_work_is_told_however_it_was_undone(shop, how):
    shop.fix_tax()
    made = shop.commit("Tax", {TAX: AFTER})
    if how == "after other work":
        shop.commit("Comment", {TAX: "# Sums the items of a cart.\n" + AFTER})
        shop.clock += 100 * DAY
    shop.commit("This broke the checkout", {TAX: BEFORE}) if how == "by hand" else shop.git("revert", "--no-edit", made)
    assert shop.outcome() == ("reverted", [made], (3, 3, 0))
    assert shop.changes().commits[0].reverted_by == shop.head
    shop.git("revert", "--no-edit", "HEAD")
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))


def test_a_rewrite_a_move_or_a_late_removal_is_no_revert(shop):
    shop.fix_tax("rewritten")
    for name in ("moved", "retired"):
        shop.save(shop.create(shop.log(name).user("Add"), f"src/{name}.py", RATES.replace("load", name)))
    shop.save(shop.create(shop.log("plan").user("Plan"), "PLAN.md", RATES))
    files = {f"src/{name}.py": RATES.replace("load", name) for name in ("moved", "retired")}
    shop.commit("All", {TAX: AFTER, "PLAN.md": RATES} | files)
    shop.commit("Use the service", {TAX: HEAD + "    return tax_service.total_with_tax(items)\n"})
    shop.commit("Merge modules", {"src/moved.py": None, "README.md": files["src/moved.py"]})
    shop.commit("The plan is done", {"PLAN.md": None})
    shop.clock += 100 * DAY
    shop.commit("Drop the old rates", {"src/retired.py": None})
    for name in ("rewritten", "moved", "retired", "plan"):
        found = shop.changes(name)
        assert (name, found.fate, found.lines.surviving) == (name, "shipped", 0)
        assert "rewritten since" in found.reason


def test_the_default_branch_is_the_remotes_even_if_the_local_one_is_behind(shop, tmp_path):
    shop.git("branch", "-m", "release")
    clone = shop.clone(tmp_path / "clone")
    clone.git("checkout", "-q", "-b", "main")
    shop.fix_tax(folder=clone.path)
    clone.commit("Tax", {TAX: AFTER})
    assert (shop.changes().fate, shop.changes().default_branch) == ("committed", "release")
    shop.commit("Tax (#3)", {TAX: AFTER})
    clone.git("fetch", "-q")
    assert shop.changes().fate == "shipped"


def test_a_snapshot_branch_is_no_commit(shop):
    shop.fix_tax()
    on_branch(shop)
    shop.git("branch", "-m", "fix-tax", "entire/1a2b3c")
    shop.write({TAX: AFTER})
    assert shop.outcome() == ("uncommitted", [], (3, 0, 0))


def test_work_that_lands_long_after_many_other_changes_is_found(shop):
    shop.fix_tax()
    for number in range(35):
        shop.commit("Other", {TAX: f"VERSION = {number}\n{BEFORE}"})
    made = shop.commit("At last", {TAX: AFTER})
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_are_credited_to_exactly_the_commits_that_hold_them(shop, seed):
    rng = random.Random(seed)
    lines = [f"original_value_{number} = compute_original({number})\n" for number in range(12)]
    shop.clock = START - HOUR
    shop.commit("Base", {"f.py": "".join(lines)})
    log, made, others = shop.log(), [], []
    for round_ in range(rng.randint(1, 4)):
        log.user(f"Step {round_}")
        at = rng.randrange(len(lines))
        new = [f"session_value_{round_}_{n} = {rng.random()}\n" for n in range(rng.randint(1, 4))]
        shop.edit(log, lines[at], "".join(new), "f.py").reply("Done.")
        lines[at : at + 1] = new
        shop.clock = log.clock = log.clock + 10 * MINUTE
        made.append(shop.commit("Work", {"f.py": "".join(lines + others)}))
        others.append(f"colleague_value_{round_} = {rng.random()}\n")
        shop.commit("Other", {"f.py": "".join(lines + others)})
        log.clock += 10 * MINUTE
    shop.save(log)
    written = sum(line.startswith("session") for line in lines)
    assert shop.outcome() == ("shipped", made, (written, written, written))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: shutil.rmtree(path), "folder_gone"),
        (lambda path: shutil.rmtree(path / ".git"), "no_repository"),
        (lambda path: (shutil.rmtree(path / ".git"), Repository(path)), "empty"),
        (lambda path: (path / ".git/HEAD").unlink(), "damaged"),
        (lambda path: (path / ".git/config").write_text("[broken"), "damaged"),
        (lambda path: [shutil.rmtree(folder) for folder in path.glob(".git/objects/??")], "damaged"),
    ],
)
def test_a_repository_that_cannot_be_read_gives_unknown_with_the_reason(shop, damage, cause):
    shop.fix_tax()
    damage(shop.path)
    found = shop.changes()
    assert (found.fate, found.cause, found.lines, len(found.files)) == ("unknown", cause, None, 1)
    assert found.reason


def test_a_missing_file_version_is_never_taken_for_discarded_work(shop):
    shop.fix_tax()
    shop.commit("Tax", {TAX: AFTER})
    blob = shop.git("rev-parse", f"HEAD:{TAX}")
    shop.commit("Other", {TAX: "print('all new')\n"})
    (shop.path / ".git/objects" / blob[:2] / blob[2:]).unlink()
    assert (shop.changes().fate, shop.changes().cause) == ("unknown", "damaged")


def test_a_shallow_clone_tells_what_it_can(shop, tmp_path):
    shop.commit("Tax", {TAX: AFTER})
    shop.commit("Later", {"README.md": "# Later\n"})
    for depth in (1, 3):
        shop.fix_tax(f"depth{depth}", shop.clone(tmp_path / f"clone{depth}", f"--depth={depth}").path)
    found = shop.changes("depth1")
    assert (found.fate, found.cause, found.commits) == ("unknown", "shallow", [])
    assert shop.changes("depth3").fate == "shipped"


def test_without_git_the_diff_still_shows(shop, monkeypatch):
    shop.fix_tax()
    monkeypatch.setenv("PATH", "")
    assert (shop.changes().cause, len(shop.changes().files)) == ("no_git", 1)
