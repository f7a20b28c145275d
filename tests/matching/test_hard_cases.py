import shutil

import pytest

from codeagent_eval.matching.reverts import says_revert
from tests.support.claude_log import START
from tests.support.platforms import make_link
from tests.support.repositories import DAY, HOUR, Repository
from tests.support.shipping import AFTER, BEFORE, HEAD, NEW, OLD, RATES

TAX = "src/tax.py"


def log_commit(log, made):
    return log.tool("Bash", f"[main {made[:7]}] Tax by country\n 1 file changed", command="git commit -a")


def commit_on_branch(shop):
    shop.git("checkout", "-q", "-b", "fix")
    made = shop.commit("Tax", {TAX: AFTER})
    shop.git("checkout", "-q", "main")
    return made


@pytest.mark.parametrize(("old", "new"), [("* 1.2", "* VAT"), (OLD, "    return subtotal(items)\n")])
def test_a_change_within_one_line_is_followed(shop, old, new):
    shop.save(shop.edit(shop.log().user("Tax"), old, new))
    shop.write({TAX: BEFORE.replace(old, new)})
    assert shop.outcome() == ("uncommitted", [], (1, 0, 0))
    made = shop.commit("Tax")
    assert shop.outcome() == ("shipped", [made], (1, 1, 1))
    shop.git("revert", "--no-edit", made)
    assert shop.outcome() == ("reverted", [made], (1, 1, 0))


def test_a_line_that_is_edited_twice_in_parts_counts_once(shop):
    shop.save(shop.edit(shop.edit(shop.log().user("Tax"), "1.2", "1.3"), "return subtotal", "return gross"))
    made = shop.commit("Tax", {TAX: HEAD + "    return gross(items) * 1.3\n"})
    assert shop.outcome() == ("shipped", [made], (1, 1, 1))


def test_a_removal_is_found_in_a_repository_that_was_started_after_the_session(shop):
    shutil.rmtree(shop.path)
    later = Repository(shop.path, {TAX: BEFORE}, clock=START + DAY)
    shop.save(shop.edit(shop.log().user("Remove it"), OLD, ""))
    made = later.commit("Remove", {TAX: HEAD})
    assert shop.outcome()[:2] == ("shipped", [made])


def test_a_logged_commit_is_found_although_the_logs_clock_ran_ahead(shop):
    shop.clock = START - HOUR
    made = shop.commit("Tax by country", {TAX: AFTER})
    shop.save(log_commit(shop.edit(shop.log().user("Tax")), made))
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))


def test_a_scripts_work_is_reverted_by_the_name_of_its_commit(shop):
    log = shop.log().user("Tax").tool("Bash", command="python generate.py")
    shop.clock = log.clock
    made = shop.commit("Tax by country", {TAX: AFTER})
    shop.save(log_commit(log, made))
    shop.git("revert", "--no-edit", made)
    assert shop.changes().fate == "reverted"
    shop.git("revert", "--no-edit", "HEAD")
    assert shop.changes().fate == "shipped"


def test_a_revert_counts_although_a_later_request_edited_the_lines_out(shop, cli):
    log = shop.edit(shop.log().user("Tax"))
    shop.clock = log.clock
    made = shop.commit("Tax by country", {TAX: AFTER})
    log.reply("Done.").clock += HOUR
    shop.save(shop.edit(log.user("Next one"), NEW, OLD))
    shop.clock = log.clock
    shop.git("revert", "--no-edit", made)
    assert (shop.changes().fate, cli.json("requests", "s1")[0]["verdict"]) == ("reverted", "needed_fix")


def test_the_list_sees_an_unnamed_revert_of_old_work(shop, cli):
    shop.fix_tax()
    shop.commit("Tax", {TAX: AFTER})
    assert cli.sessions()["s1"]["fate"] == "shipped"
    revert = shop.commit("Go back", {TAX: BEFORE})[:7]
    assert cli.sessions()["s1"]["fate"] == "reverted"
    assert cli.sessions("--search", revert)["s1"]["snippet"] == f"Commit {revert} reverted its work"


def test_only_a_subject_that_announces_a_revert_is_one():
    reverts = ['Revert "Tax"', "fix(tax): roll back rates", "[SHOP-1] Undo it", "Partially revert tax", "回滚税率"]
    others = ["Add undo to the editor", "Support rollback of migrations", "Fix the revert button", "添加撤销功能"]
    assert list(filter(says_revert, reverts + others)) == reverts


def test_the_first_branch_is_the_default_when_none_has_a_usual_name(shop):
    shop.git("branch", "-m", "production")
    shop.fix_tax()
    shop.git("checkout", "-q", "-b", "fix")
    shop.commit("Tax", {TAX: AFTER})
    found = shop.changes()
    assert (found.fate, found.default_branch) == ("committed", "production")


@pytest.mark.parametrize("options", [(), ("-m", "Kept")])
def test_work_that_only_a_tag_leads_to_is_committed(shop, options):
    shop.fix_tax()
    made = commit_on_branch(shop)
    shop.git("tag", *options, "kept", made)
    shop.git("branch", "-D", "fix")
    assert shop.outcome() == ("committed", [made], (3, 3, 3))


def test_work_that_is_only_staged_or_has_been_renamed_is_not_discarded(shop):
    shop.fix_tax()
    shop.write({TAX: AFTER})
    shop.git("add", "-A")
    shop.save(shop.create(shop.log("s2").user("Add the rates")))
    shop.write({TAX: BEFORE, "src/country_rates.py": RATES})
    assert [shop.changes(name).fate for name in ("s1", "s2")] == ["uncommitted", "uncommitted"]


@pytest.mark.parametrize("content", ["1" * 40, "junk"])
def test_a_broken_branch_hides_only_the_work_that_it_may_hold(shop, content):
    shop.fix_tax()
    commit_on_branch(shop)
    for name in ("heads/fix", "tags/old"):
        (shop.path / ".git/refs" / name).write_text(content + "\n")
    found = shop.changes()
    assert (found.fate, found.cause) == ("unknown", "damaged")
    shop.commit("Tax again", {TAX: AFTER})
    assert shop.changes().fate == "shipped"


def test_work_in_a_file_too_large_to_compare_is_not_discarded(shop):
    shop.fix_tax()
    shop.commit("Generate", {TAX: AFTER + "#" * 5_000_000})
    assert shop.changes().fate == "unknown"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_a_file_in_another_encoding_is_matched(shop, encoding):
    text = "Write-Host 'The café is open today'\nWrite-Host 'The café is shut tomorrow'\n"
    shop.save(shop.create(shop.log().user("Greet"), "greet.ps1", text))
    made = shop.commit("Greet", {"greet.ps1": text.encode(encoding)})
    assert shop.outcome() == ("shipped", [made], (2, 2, 2))


def test_an_edit_through_a_link_is_matched_with_the_real_file(shop, tmp_path):
    make_link(tmp_path / "link", shop.path / "src")
    shop.fix_tax(folder=tmp_path / "link", path="tax.py")
    made = shop.commit("Tax", {TAX: AFTER})
    assert shop.outcome() == ("shipped", [made], (3, 3, 3))
