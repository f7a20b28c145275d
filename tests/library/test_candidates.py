import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.library.views.candidates import MAX_BYTES, from_file, from_text
from tests.support.platforms import needs_posix_files

CODE = "    # 合计\n    return a + b"


def read(tmp_path, data, name="a.py"):
    (tmp_path / name).write_bytes(data)
    return from_file(str(tmp_path / name), name).text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_how_a_file_was_saved_makes_no_difference(tmp_path, encoding, newline):
    assert read(tmp_path, f"\n \n{CODE}\n\n".replace("\n", newline).encode(encoding)) == CODE


@pytest.mark.parametrize(("text", "encoding"), [("# by André\nx = 1", "cp1252"), ("# 两数之和\nx = 1", "gb18030")])
def test_a_file_in_a_code_page_is_read(tmp_path, text, encoding):
    assert read(tmp_path, text.encode(encoding)) == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b" \r\n", "is empty"), (b"\x7fELF\0\0", "not text"), (b"\x81" * 9, "not text"), (b"x" * (MAX_BYTES + 1), "1 MB")],
    ids=["blank", "binary", "undecodable", "large"],
)
def test_what_cannot_be_compared_is_refused_by_name(tmp_path, data, cause):
    with pytest.raises(InputError, match=f"a.py .*{cause}"):
        read(tmp_path, data)


@needs_posix_files
def test_a_folder_or_a_pipe_is_refused_without_being_opened(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for path in (tmp_path, tmp_path / "pipe"):
        with pytest.raises(InputError, match="not a regular file"):
            from_file(str(path), "a")


def test_every_value_of_a_secrets_file_is_masked(tmp_path):
    assert read(tmp_path, b"REGION=plain-looking\n", ".env") == "REGION=[REDACTED]"


@given(st.text())
def test_tidying_twice_changes_nothing(text):
    once = from_text(f"x{text}", "a")
    assert from_text(once.text, "a") == once
