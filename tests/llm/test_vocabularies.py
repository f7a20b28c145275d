import hashlib

from tiktoken import load

from codeagent_eval.llm.vocabularies import use_bundled_vocabularies
from tests.support.collector import Collector


def test_a_vocabulary_with_windows_line_ends_is_neither_deleted_nor_downloaded(tmp_path, monkeypatch):
    monkeypatch.setattr(load, "read_file_cached", load.read_file_cached)  # This restores it afterwards.
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    vocabulary = b"YQ== 0\nYg== 1\n"
    with Collector() as host:
        path = tmp_path / hashlib.sha1(host.url.encode()).hexdigest()
        path.write_bytes(vocabulary.replace(b"\n", b"\r\n"))
        use_bundled_vocabularies(tmp_path)
        assert load.load_tiktoken_bpe(host.url, hashlib.sha256(vocabulary).hexdigest()) == {b"a": 0, b"b": 1}
    assert (path.exists(), host.requests) == (True, [])
