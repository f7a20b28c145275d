import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.redaction import prompt_excerpt
from codeagent_eval.core.text.cleaning import one_line, shorten


@pytest.mark.parametrize(
    ("prompt", "shown"),
    [
        ("Update [cart.ts](src/cart.ts) and [tax.ts](tax.ts)", "Update cart.ts and tax.ts"),
        ("See [https://example.com/1](https://example.com/1)", "See https://example.com/1"),
        ("修改[cart.ts](src/cart.ts)", "修改cart.ts"),
        ("Read [the log](https://example.com/" + "part/" * 60 + ")", "Read the log…"),
        ("Why does handlers[name](event.data) fail?", "Why does handlers[name](event.data) fail?"),
        ("Pick [a](b)", "Pick [a](b)"),
    ],
)
def test_a_prompts_excerpt_shows_links_as_their_text(prompt, shown):
    assert prompt_excerpt(prompt, 50) == shown


@pytest.mark.parametrize(
    ("line", "limit", "shown"),
    [
        ("Fix the authentication flow", 20, "Fix the…"),
        ("Fix the login, then deploy", 16, "Fix the login…"),
        ("Fix the login now", 14, "Fix the login…"),
        ("Fix the login", 13, "Fix the login"),
        ("请修复导出的乱码问题", 6, "请修复导出…"),
        ("请修复authentication的问题", 12, "请修复…"),
        ("Read /home/dev/shop/src/billing/invoices/render.py", 42, "Read /home/dev/shop/src/billing/invoices/…"),
        ("context-evaluator", 12, "context…"),
        ("It cost $1,234.56 in all", 15, "It cost…"),
        ("cd app ↵ make everything", 14, "cd app ↵ make…"),
        ("cd app ↵ everything", 14, "cd app…"),
        ("DATABASE_PASSWORD=plum-Orbit-7741", 30, "DATABASE_PASSWORD=…"),
        ("Claude Code · 2026-02-25 · /srv/code/optimize-anything", 52, "Claude Code · 2026-02-25 · /srv/code/…"),
        ("x" * 30, 5, "xxxx…"),
    ],
)
def test_a_line_is_cut_after_a_whole_word(line, limit, shown):
    assert shorten(line, limit) == shown


@given(st.lists(st.text("abc", min_size=1, max_size=12), max_size=12), st.integers(13, 60))
def test_only_whole_words_are_shown(words, limit):
    shown = one_line(" ".join(words), limit)
    kept = shown.removesuffix("…").split()
    assert len(shown) <= limit
    assert kept == words[: len(kept)]
    assert shown.endswith("…") == (kept != words)
