import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.export.spreadsheet import to_csv


def read(text, **dialect):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline=""), **dialect))


@pytest.mark.parametrize("start", ["=", "+", "-", "@", " =", "\t=", "\r=", "\n=", "\u200b=", "＝", "\x1b[0m="])
def test_text_that_would_be_a_formula_is_marked_as_text(start):
    assert read(to_csv(["Name"], [[f"{start}SUM(A1)"]]))[1][0].startswith("'")


def test_numbers_stay_numbers_and_unknown_is_empty():
    rows = read(to_csv(["a"] * 6, [[-3, -0.25, 1e-7, 100.0, None, '项目, "x"']]))
    assert rows[1] == ["-3", "-0.25", "0.0000001", "100", "", '项目, "x"']


@given(st.lists(st.text(st.sampled_from("=+-@;,\"'\t\r\n a1")), min_size=1, max_size=4))
def test_no_cell_starts_a_formula_whichever_separator_a_spreadsheet_expects(texts):
    text = to_csv(texts, [texts])
    assert [len(row) for row in read(text)] == [len(texts)] * 2
    for separator in ",;":
        cells = [cell for row in read(text, delimiter=separator) for cell in row]
        assert not any(cell.strip().startswith(tuple("=+-@")) for cell in cells)
