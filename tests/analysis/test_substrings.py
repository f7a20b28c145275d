"""The indexes that keep long sessions quick give the same answers as a plain search."""

from fnmatch import fnmatchcase

from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.analysis import speech
from codeagent_eval.analysis.changes import Role, TrackedFile
from codeagent_eval.analysis.changes.file_index import FileIndex
from codeagent_eval.analysis.substrings import Names, Texts

words = st.text("ab中", max_size=6)
paths = st.lists(st.sampled_from(["", "a", "bb", "a.py"]), min_size=1, max_size=4).map("/".join)


@given(st.lists(st.tuples(words, words, st.integers(0, 5)), max_size=40))
def test_texts_find_what_a_plain_search_finds(moves):
    texts, plain = Texts(), []
    for text, word, since in moves:
        texts.append(text)
        plain.append(text)
        expected = [at for at in reversed(range(since, len(plain))) if word in plain[at]]
        for _ in range(5):  # often enough that some texts get indexed
            assert list(texts.holding(word, since)) == expected


@given(st.sets(words, max_size=40), words, words)
def test_names_find_what_a_plain_search_finds(names, discarded, text):
    index = Names(names)
    index.discard(discarded)
    assert index.found_in(text) == {each for each in names - {discarded} if each in text}


@given(st.lists(paths, max_size=8), paths, st.booleans())
def test_the_earliest_file_with_the_same_ending_is_found(known, wanted, has_root):
    index, files = FileIndex(has_root=has_root), [TrackedFile(each, Role.CODE, False) for each in known]
    for file in files:
        index.add(file)

    def is_same(file):
        shorter, longer = sorted((wanted, file.path), key=len)
        return longer == shorter or (longer.endswith(f"/{shorter}") and (not has_root or longer[0] == "/"))

    assert index.find(wanted) is next(filter(is_same, files), None)


@given(st.lists(st.tuples(paths, st.sampled_from(["a", "bb", "a/bb", "*.py", "bb/*", "[ab]*/a.py", "?"])), max_size=12))
def test_a_removal_takes_each_own_file_once(moves):
    index, files, taken = FileIndex(has_root=True), [], {}
    for path, removed in moves:
        files.append(TrackedFile(path, Role.CODE, True))
        index.add(files[-1])
        is_pattern = not removed.replace("/", "").isalpha()
        under = {
            it for it in files if f"/{removed}/" in f"/{it.path}" or (is_pattern and fnmatchcase(it.path, removed))
        }
        gone, held_any = index.remove_own(removed)
        assert (set(gone), held_any) == (under - taken.get(removed, set()), bool(under))
        taken[removed] = under


def test_a_claim_is_found_after_blank_lines_and_conditional_ones():
    assert speech.statement(speech.CLAIMS_SUCCESS, "Here.\n\n\n- Done. Bye", unconditional=True) == "Done."
    said = "If tests pass and checks pass, merge. The build passes."
    assert speech.statement(speech.CLAIMS_CHECKS_PASS, said, unconditional=True) == "The build passes."
