import json

import pytest
from msgspec import structs

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import Settings, load_settings, save_settings

TEXT = '{\n"sources": ["/日志"],\n\n"theme": "Dark"\n}\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "settings.json"


def test_defaults_send_nothing_and_write_nothing(path):
    settings = load_settings(path)
    assert (settings.judge.is_set_up, settings.write_back) == (False, False)


@pytest.mark.parametrize(
    "data", [TEXT.encode(), TEXT.encode("utf-8-sig"), TEXT.encode("utf-16"), TEXT.replace("\n", "\r\n").encode()]
)
def test_ordinary_variants_read_alike(path, data):
    path.write_bytes(data)
    assert load_settings(path) == Settings(sources=("/日志",), theme="dark")


def test_saving_keeps_keys_of_a_later_version(path):
    path.write_text('{"future": 1, "judge": {"depth": "thorough"}}')
    save_settings(path, structs.replace(load_settings(path), write_back=True))
    stored = json.loads(path.read_text())
    assert (stored["future"], stored["judge"]["depth"], stored["writeBack"]) == (1, "thorough", True)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{oops", "line 1 column 2"), ("[]", "object"), ('{"sources": 3}', "sources"), ('{"theme": "pink"}', "theme")],
)
def test_damage_is_named_and_the_file_is_left_alone(path, text, cause):
    path.write_text(text)
    with pytest.raises(InputError, match=cause):
        load_settings(path)
    assert path.read_text() == text
