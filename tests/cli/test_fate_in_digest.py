"""Tests that what became of a session's work in its repository reaches the judge."""

from tests.support.shipping import AFTER, Shop

SHIPPED = "REPOSITORY: the work reached the default branch"


def test_the_judge_is_told_that_the_work_shipped_only_once_it_has(cli, judge, projects, tmp_path):
    shop = Shop(tmp_path / "shop", projects)
    shop.fix_tax()
    shop.write({"src/tax.py": AFTER})
    assert SHIPPED not in cli("evaluate", "s1", "--dry-run").out
    shop.commit("Tax by country")
    cli("evaluate", "s1", "--tier", "single", "--yes")
    assert [SHIPPED in call.data for call in judge.calls] == [True]
