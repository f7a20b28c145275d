from datetime import datetime

import msgspec
import pytest

from codeagent_eval.core.text import formatting
from codeagent_eval.core.text.i18n import use_language
from codeagent_eval.core.text.phrases import Phrase, Wording, phrase, retranslated, sentences


@pytest.mark.parametrize(
    ("value", "shown"), [(True, "True"), (float("nan"), "nan"), ("a\udcff", "a\ufffd"), (OSError("\udcff"), "\ufffd")]
)
def test_any_value_can_be_stored_and_read_back(value, shown):
    assert str(msgspec.json.decode(msgspec.json.encode(phrase("{it}", it=value)), type=Phrase)) == shown


def test_chinese_whose_template_has_left_the_catalogue_stays_chinese():
    stored = [Wording("旧的说法。", sentences(phrase("An old wording."), phrase("Try again later.")))]
    assert retranslated(stored)["旧的说法。"].text == "An old wording. Try again later."
    use_language("zh-CN")
    assert retranslated(stored)["旧的说法。"].text == "旧的说法。"


def test_a_chinese_date_needs_no_chinese_locale(monkeypatch):
    class AsOnWindows(datetime):
        def strftime(self, pattern):
            return super().strftime(pattern.encode("cp1252").decode())

    monkeypatch.setattr(formatting, "datetime", AsOnWindows)
    assert (
        formatting.local_time(round(datetime(2026, 3, 10, 9).timestamp() * 1000), "%m月%d日 %H:%M") == "03月10日 09:00"
    )
