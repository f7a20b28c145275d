import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.text.input_files import decode, read_text

PIECES = ["é", "Müller", "你好", "😀", "\x1b[31m", "\x1b[0m", "→", "│ ├─", "€10", "# coding: cp1252\n", "ok ", "\n"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES)).map("".join)
CHINESE = "id,题目,期望输出\n1,写一个函数，返回两个数的和。,3\n"
WESTERN = "id,prompt,expected\n1,Greet Mr Müller from São Paulo – it’s his café.,ok\n"


@given(TEXTS.filter(lambda text: not text.startswith("\ufeff")), st.sampled_from(["utf-8", "utf-8-sig"]))
def test_any_utf8_text_comes_back_unchanged(text, encoding):
    assert decode(text.encode(encoding)) == text


@given(TEXTS.filter(lambda text: not text.startswith("\0")), st.sampled_from(["utf-16-le", "utf-16-be", "utf-32-le"]))
def test_any_text_after_a_byte_order_mark_comes_back_unchanged(text, encoding):
    assert decode(f"\ufeff{text}".encode(encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding"), [(CHINESE, "gb18030"), (WESTERN, "cp1252"), ("id,prompt\n1,it’s\n", "cp1252")]
)
def test_a_file_that_excel_saved_in_a_code_page_is_read(tmp_path, text, encoding):
    path = tmp_path / "suite.csv"
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_text(path, 1) == text


@pytest.mark.parametrize("data", [b"\x7fELF\0\0", b"\x81 \x8d \xff", "Müller, São, café".encode() + b"\xe9"])
def test_a_file_that_is_not_text_is_refused(tmp_path, data):
    path = tmp_path / "suite.csv"
    path.write_bytes(data)
    with pytest.raises(InputError, match="is not text"):
        read_text(path, 1)
