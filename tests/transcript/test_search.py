from hypothesis import given, settings
from hypothesis import strategies as st

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.transcript.outline import Transcript
from codeagent_eval.transcript.passages import Passage
from codeagent_eval.transcript.quotes import Style
from codeagent_eval.transcript.search import find
from codeagent_eval.transcript.shortening import Place, shortened
from tests.support.sessions import agent, call, session, user

TRANSCRIPT = Transcript(
    session(
        user("Why is the connection slow? It was refused once."),
        agent("", call("Bash", output="ok\n\x1b[31mConnection\x1b[0m refused\nconnection closed", command="curl db")),
        agent("", call("Edit", file_path="pool.py", old_string="size = 1", new_string="size = 9")),
        agent("The **pool** was small. 这是**重点**"),
    )
)


def found(query):
    return find(TRANSCRIPT, query, CancelToken())


def test_a_row_needs_all_the_words_and_the_phrase_is_shown_first():
    matches = found("connection REFUSED")
    assert (matches.counts, matches.locate(matches.best)) == ({0: 2, 1: 1}, (1, 0))
    assert matches.query.places(TRANSCRIPT.item(1)) == [Place(2, 1, 0, 18)]
    assert found('"connection refused"').counts == {1: 1}


def test_it_finds_paths_edits_and_rendered_or_written_markdown_but_not_our_captions():
    queries = ("pool.py", "size", '"the pool was"', "**pool**", "是重点", "output")
    assert [found(query).counts for query in queries] == [{2: 1}, {2: 2}, {3: 1}, {3: 1}, {3: 1}, {}]


def test_words_spread_over_rows_match_only_if_the_session_has_them_all():
    assert (found("curl small").counts, found("curl small").is_spread) == ({1: 1, 3: 1}, True)
    assert not found("curl absent")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 60), st.integers(0, 60), st.sampled_from([0, 50, 9000]), st.sampled_from([0, 9000]))
def test_shortening_keeps_the_match_where_it_says(above, below, left, right):
    lines = (*["x"] * above, "y" * left + "needle" + "z" * right, *["x"] * below)
    filler = [Passage(Style.CODE, ("x",) * 10)] * 4
    parts, _ = shortened([*filler, Passage(Style.CODE, lines), *filler], 10, Place(4, above, left, 6))
    [(passage, match)] = [(part.passage, part.match) for part in parts if part.match]
    assert passage.lines[match.line][match.column :].startswith("needle")
