import msgspec
import pytest
import zstandard

from codeagent_eval.store import transcripts
from tests.support.sessions import session, user


@pytest.mark.parametrize("steps", [0, 1, 50, 51, 120])
def test_a_copy_that_is_packed_in_pieces_is_the_whole_session(steps):
    whole = session(*(user(f"中\0{n}") for n in range(steps)), title="a\0b")
    assert zstandard.decompress(transcripts.pack(whole).data) == msgspec.json.encode(whole)
