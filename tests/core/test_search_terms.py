import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.text.search_terms import SearchTerms


@pytest.mark.parametrize(
    ("query", "terms"),
    [
        ("  login   test ", ("login", "test")),
        ('"no such  file" build', ("no such file", "build")),
        ("“no such file…” «a b» 「c d」", ("no such file", "a b", "c d")),
        ("修复“乱码 问题”的", ("修复", "乱码 问题", "的")),
        ('"乱码"问题', ("乱码", "问题")),
        ('“cannot find "x" here”', ('cannot find "x" here',)),
        ('name="value" don\'t 5"', ('name="value"', "don't", '5"')),
        ("“cd app ↵ KEY=[REDACTED] make…”", ("cd app", "KEY=", "make")),
        ('"still typ', ("still typ",)),
        ('"', ('"',)),
        ("…", ("…",)),
        (" ", ()),
    ],
)
def test_a_query_is_split_into_words_and_phrases(query, terms):
    assert SearchTerms(query).terms == terms


def test_a_text_must_hold_every_term():
    text = "Error: No such\n  file in ÉTÉ"
    assert SearchTerms('été "no such file" err').matches(text)
    assert not SearchTerms('"such no"').matches(text)
    assert not SearchTerms("error warning").matches(text)
    assert not SearchTerms("").matches(text)
    assert SearchTerms("error warning").count_in(text) == 1


def test_spans_keep_their_place_after_letters_that_fold_to_two():
    text = "Straße İ login LOG"
    assert [text[start:end] for start, end in SearchTerms("log ogin asse").spans(text)] == ["aße", "login", "LOG"]


@given(st.text('aB "“”「…ß汉\n', max_size=12).filter(str.strip))
def test_a_text_that_holds_the_whole_query_always_matches(query):
    assert SearchTerms(query).matches(f"x{query}y")
    assert SearchTerms(query).spans(f"x{query}y")
