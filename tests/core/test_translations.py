import re
import runpy
import subprocess
from pathlib import Path

import pytest

from codeagent_eval.core.text.i18n import language, trn, use_language
from codeagent_eval.core.text.languages import CHINESE, ENGLISH, NAMES, system_language

TOOL = runpy.run_path(str(Path(__file__).parents[2] / "packaging" / "translate.py"))
REMEDY = "Run packaging/translate.py, and fill in what it leaves empty."
PLACEHOLDER = re.compile(r"\{[\w.]+(?:![rs])?(?::[^{}]*)?\}")
TYPED = re.compile(r"`[^`]+`|(?<![\w-])--[a-z][a-z-]*", re.ASCII)
HAN = re.compile(r"[\u4e00-\u9fff]")
DEMO = ("--demo", "demo-migration")
PROSE = {"message", "name", "reason", "reasons", "suggestion", "suggestions", "text", "topSuggestions"}
FRESH = {("id",), ("timestamp",)}
forms = TOOL["forms"]


@pytest.fixture(scope="module", params=TOOL["CATALOGUES"], ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture(scope="module")
def catalogue(path):
    return TOOL["read"](path)


@pytest.fixture(scope="module")
def pairs(catalogue):
    """Each translation, after all the English forms of its message."""
    return [(forms(each.id), text) for each in catalogue if each.id for text in forms(each.string) if text]


@pytest.fixture
def system(monkeypatch):
    def choose(**variables):
        for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
            monkeypatch.setenv(name, variables.get(name, ""))

    return choose


def test_every_language_on_offer_has_a_catalogue():
    assert {path.stem for path in TOOL["CATALOGUES"]} == set(NAMES) - {ENGLISH}


def test_the_catalogue_holds_exactly_the_messages_of_the_code(catalogue):
    held, wanted = ({(each.context, each.id) for each in it if each.id} for it in (catalogue, TOOL["template"]()))
    assert held ^ wanted == set(), REMEDY


def test_every_message_is_translated(catalogue):
    assert [each.id for each in catalogue if each.fuzzy or not all(forms(each.string))] == [], REMEDY


def test_the_compiled_catalogue_is_current(path, catalogue):
    is_current = path.with_suffix(".mo").read_bytes() == TOOL["compiled"](catalogue)
    assert is_current, REMEDY


def test_placeholders_match(pairs):
    def fits(english, text):
        given = [set(PLACEHOLDER.findall(each)) for each in english]
        return set.intersection(*given) <= set(PLACEHOLDER.findall(text)) <= set.union(*given)

    assert [each for each in pairs if not fits(*each)] == []


def test_no_stray_brace_would_break_the_formatting(pairs):
    def braces(text):
        return re.findall(r"[{}]", PLACEHOLDER.sub("", text))

    assert [text for english, text in pairs if braces(text) != braces(english[-1])] == []


def test_what_the_user_is_told_to_type_is_kept(pairs):
    assert [text for english, text in pairs if set(TYPED.findall(text)) != set(TYPED.findall(english[-1]))] == []


def test_menus_keep_their_keys(pairs):
    keys = [(re.search(r"&(\w)", english[0]), text) for english, text in pairs]
    assert [text for key, text in keys if key and f"&{key[1].upper()}" not in text.upper()] == []


def test_dates_use_only_directives_that_every_system_has(pairs):
    dates = [text for english, text in pairs if re.search(r"%[bBHY]\b", english[0])]
    assert dates
    assert set(re.findall(r"%(.)", "".join(dates))) <= set("YmdHMS")


@pytest.mark.parametrize(
    ("variables", "code"),
    [
        ({"LANG": "zh_CN.UTF-8"}, CHINESE),
        ({"LANG": "zh"}, CHINESE),
        ({"LANG": "zh-Hans"}, CHINESE),
        ({"LANG": "zh-Hans-HK"}, CHINESE),
        ({"LANG": "zh_TW.UTF-8"}, ENGLISH),
        ({"LANG": "zh-Hant"}, ENGLISH),
        ({"LANG": "de_DE.UTF-8"}, ENGLISH),
        ({"LANG": "C"}, ENGLISH),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, CHINESE),
        ({"LC_MESSAGES": "en_US", "LC_ALL": "zh_CN.GB18030"}, CHINESE),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C"}, ENGLISH),
        ({"LANG": "de_DE.UTF-8", "LANGUAGE": "de:zh_CN"}, CHINESE),
        ({"LANG": "zh_CN.UTF-8", "LANGUAGE": "en_GB:zh_CN"}, ENGLISH),
        ({"LANG": "C", "LANGUAGE": "zh_CN"}, ENGLISH),
    ],
)
def test_the_system_is_asked_as_gettext_asks_it(system, variables, code):
    system(**variables)
    assert system_language() == code


def test_chinese_has_one_plural_and_a_name_that_a_model_knows():
    use_language(CHINESE)
    assert [trn("{n} session", "{n} sessions", n) for n in (1, 1200)] == ["1 个会话", "1,200 个会话"]
    assert language() == "Simplified Chinese"


@pytest.mark.parametrize(
    ("locale", "setting", "words"),
    [("zh_CN", "system", "错误：未找到会话"), ("zh_CN", "en", "Error: No"), ("en_US", "zh-CN", "错误：未找到会话")],
)
def test_the_setting_beats_the_system(cli, system, write_settings, locale, setting, words):
    system(LANG=locale)
    write_settings(language=setting)
    assert cli("analyze").err.startswith(words)


def test_an_unknown_language_is_refused_with_the_choices(cli, write_settings):
    write_settings(language="fr")
    assert re.search(r"settings\.json: language must be one of system, en, zh-CN", cli.error("sessions"))


def test_help_is_in_chinese(cli, system):
    system(LANG="zh_CN.UTF-8")
    # In a process of its own, since the commands keep the translated help.
    shown = subprocess.run([*cli.command, "lab", "--help"], capture_output=True, encoding="utf-8", check=True).stdout
    assert "RUN 是运行的 ID" in shown
    assert re.search(r"runs +列出各次运行", shown)


def test_findings_and_reports_are_in_chinese(cli, system):
    system(LANG="zh_CN.UTF-8")
    result = cli.json("evaluate", *DEMO)
    analysis, report = cli("analyze", *DEMO).out, cli("export", "--demo", result["id"]).out
    for words in ("以失败告终", "陷入循环", "“alembic upgrade head”尝试了 3 次", "工具效率 −42"):
        assert words in analysis
        assert words in report
    assert "<summary>发现" in report


def leaves(value, place=()):
    if isinstance(value, dict | list) and value:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*place, key))
    else:
        yield place, value


@pytest.mark.parametrize("command", [["analyze"], ["evaluate", "--no-save"], ["trace"]], ids=" ".join)
def test_json_differs_only_in_its_prose(cli, system, command):
    english = dict(leaves(cli.json(*command, *DEMO)))
    system(LANG="zh_CN.UTF-8")
    chinese = dict(leaves(cli.json(*command, *DEMO)))
    assert chinese.keys() == english.keys()
    changed = [place for place in english if chinese[place] != english[place] and place not in FRESH]
    assert {next(key for key in reversed(place) if isinstance(key, str)) for place in changed} <= PROSE
    assert any(HAN.search(str(chinese[place])) for place in changed)
