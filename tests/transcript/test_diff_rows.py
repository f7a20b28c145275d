"""Tests the rows that a net diff is shown as."""

import difflib
import random

from codeagent_eval.core.model.changes import DiffHunk, FileChange, Gap, GapCause
from codeagent_eval.core.model.requests import RequestVerdict, VerdictCause, VerdictKind
from codeagent_eval.transcript.diff_rows import RowKind, changed_span, diff_rows


def rows_of(text, requests=(), **hunk):
    return diff_rows([FileChange(path="a.py", hunks=[DiffHunk(text=text, **hunk)])], requests).rows


def lines_of(text, **hunk):
    return [row for row in rows_of(text, **hunk) if row.kind is RowKind.LINE]


def request(number, step):
    verdict = {"verdict": VerdictKind.ACCEPTED, "cause": VerdictCause.MOVED_ON}
    return RequestVerdict(number=number, step=step, step_id="", last_step=step + 9, prompt=f"Do {number}", **verdict)


def test_each_number_is_the_lines_place_in_its_version():
    chance = random.Random(23)
    for _ in range(200):
        old, new = ([chance.choice(["a", "-- b", "++ c", "@@", "", "\\"]) for _ in range(8)] for _ in range(2))
        text = "\n".join(list(difflib.unified_diff(old, new, lineterm="", n=8))[2:]) + "\n"
        lines = lines_of(text, old_start=1, new_start=1)
        assert [(row.old_number, row.text) for row in lines if row.old_number] == list(enumerate(old, 1))
        assert [(row.new_number, row.text) for row in lines if row.new_number] == list(enumerate(new, 1))
        assert all(row.passage.lines[row.place_in_passage] == row.text for row in lines)


def test_a_line_stays_one_harmless_row_without_invented_numbers():
    (line,) = lines_of("@@\n+a\u2028b\r\x1b[31m\ufdd0c\n\\ No newline at end of file\n")
    assert (line.text, line.old_number, line.new_number) == ("a b c", None, None)
    assert len(lines_of("@@\n+" + "x" * 1_000_000 + "\n")[0].text) == 2000


def test_only_what_differs_in_a_replaced_line_is_marked():
    lines = lines_of("@@\n-rate = 19  # in percent\n+rate = 7  # in percent\n x\n-    first()\n+    other = 2\n")
    assert [row.text[span] if (span := changed_span(row)) else None for row in lines] == ["19", "7", None, None, None]


def test_a_heading_names_the_requests_of_its_steps():
    requests = [request(1, 2), request(2, 12)]
    named = [rows_of("@@\n+x\n", requests, steps=steps)[1].request for steps in ([1], [3, 11], [12], [3, 14])]
    assert named == ["", "Request 1: Do 1", "Request 2: Do 2", "Requests 1, 2"]


def test_what_the_log_lacks_is_said_with_its_steps():
    gaps = [Gap(4, GapCause.FORMATTER), Gap(9, GapCause.FORMATTER)]
    files = [FileChange(path="a.py", complete=False, gaps=gaps), FileChange(path=".env", withheld=True, steps=[2])]
    assert [row.text for row in diff_rows(files, []).rows if row.text] == [
        "a.py",
        "2 steps   A formatter ran, and the log does not show what it changed.",
        ".env",
        "Step 2   The diff is left out, because this kind of file holds secrets.",
    ]
