"""Prompts that a server cuts without saying so, and the addresses and models of Ollama and LM Studio."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codeagent_eval.core.base.errors import AppError
from codeagent_eval.core.model.session import Tokens
from codeagent_eval.llm.local_models import list_models
from codeagent_eval.llm.messages import Completion, Endpoint, Prompt
from codeagent_eval.llm.truncation import fewest_tokens, was_cut
from tests.support.claude_log import simple_log
from tests.support.model_server import InTurn, Reply, verdict
from tests.support.provider_behaviour import answer, counted, ollama, script_all

ENGLISH = "Please rename the helper that parses dates, and keep its tests passing. "
CHINESE = "请重命名解析日期的辅助函数，并保证它的测试全部通过。"


def write_long_session(projects, sentence):
    log = simple_log()
    for n in range(30):
        log.tool("Write", "Done", file_path=f"part{n}.py", content=f"# {sentence}\n" * 12)
    log.reply("Done").write(projects)


@pytest.mark.parametrize("sentence", [ENGLISH, CHINESE], ids=["English", "Chinese"])
def test_a_cut_prompt_is_an_overflow_and_is_not_cached(cli, judge, projects, sentence):
    def cutting(call):
        return Reply(verdict((1,) * 5), input_tokens=2050) if counted(call) > 4096 else answer(call)

    write_long_session(projects, sentence)
    order = "evaluate", "--tier", "single", "--depth", "thorough"
    script_all(judge, cutting)
    result = cli.json(*order)
    assert (result["overallScore"], counted(judge.calls[0]) > 4096) == (70, True)
    assert "OLLAMA_CONTEXT_LENGTH" in result["judging"]["notes"][0]
    script_all(judge, ollama(131_072))
    assert [cli.json(*order)["judging"][key] for key in ("calls", "notes")] == [1, []]


def test_a_prompt_that_is_always_cut_gives_no_verdict(cli, judge, projects):
    write_long_session(projects, ENGLISH)
    script_all(judge, ollama(512))
    result = cli.json("evaluate")
    assert (result["tier"], "dropped part of the text" in result["fallbacks"][0]["reason"]) == ("rules", True)


def test_a_repair_whose_session_was_dropped_is_no_verdict(cli, judge, projects):
    write_long_session(projects, ENGLISH)
    dropped = InTurn(Reply("No JSON", input_tokens=4000), Reply(verdict((1,) * 5), input_tokens=900))
    judge.script["single"] = lambda call: dropped(call) if len(judge.calls) < 3 else answer(call)
    assert cli.json("evaluate", "--tier", "single")["overallScore"] == 70


@pytest.mark.parametrize("is_reported", [True, False])
def test_cached_tokens_or_no_usage_are_not_taken_for_a_cut(cli, judge, projects, is_reported):
    def script(call):
        cached = {"cached_tokens": counted(call) - 2050}
        usage = {"prompt_tokens": counted(call), "completion_tokens": 9, "prompt_tokens_details": cached}
        return answer(call, overrides={"usage": usage if is_reported else None})

    write_long_session(projects, ENGLISH)
    script_all(judge, script)
    assert cli.json("evaluate", "--tier", "single", "--depth", "thorough")["judging"]["notes"] == []


@pytest.mark.parametrize(
    ("text", "tokens", "is_cut"),
    [
        (ENGLISH * 600, 8400, False),
        (ENGLISH * 600, 3700, True),
        (CHINESE * 400, 5600, False),
        (CHINESE * 400, 3700, True),
        (("=" * 79 + "\n" + " " * 40 + "ok\n") * 400, 1700, False),
    ],
    ids=lambda value: str(value)[:6],
)
def test_a_cut_is_told_from_text_that_has_few_tokens(text, tokens, is_cut):
    prompt = Prompt(messages=[{"role": "user", "content": text}], max_tokens=9)
    assert was_cut(prompt, Completion(text="", tokens=Tokens(tokens)), Endpoint(model="openai/x")) is is_cut


@given(st.text(max_size=80))
def test_the_fewest_tokens_never_exceed_the_characters(text):
    assert fewest_tokens(text) <= len(text.strip())


def test_a_lab_contestant_is_not_scored_on_a_cut_prompt(cli, judge):
    judge.script["other"] = Reply("def f(): pass", input_tokens=258)
    flags = "--model", "openai/local", "--api-base", judge.url, "--tests", 1, "--yes"
    outcome = cli("lab", "workflow", *flags)
    assert "dropped part of the text" in outcome.out + outcome.err


@pytest.mark.parametrize(
    ("model", "path"),
    [("qwen3:8b", "/v1/chat/completions"), ("ollama/qwen3", "/api/generate"), ("ollama_chat/qwen3", "/api/chat")],
)
def test_each_spelling_of_an_ollama_model_reaches_its_own_path(cli, server, projects, write_settings, model, path):
    simple_log().write(projects)
    write_settings(judge={"provider": "local_ollama", "model": model, "apiBase": server.url})
    script_all(server, answer)
    assert cli.json("evaluate", "--tier", "single")["overallScore"] == 70
    assert [(call.path, call.max_tokens > 16_000) for call in server.calls] == [(path, True)]


def test_a_servers_chat_models_are_listed_without_a_proxy(server, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", server.root)  # As a proxy, it would be sent a whole URL, and answer 404.
    endpoint = Endpoint(model="", api_base=server.url)
    with pytest.raises(AppError, match="no chat model"):
        list_models(endpoint)
    server.models = ["qwen3:8b", "nomic-embed-text", "glm-5:cloud", "openai/gpt-oss-20b"]
    assert list_models(endpoint) == ["openai/qwen3:8b", "openai/openai/gpt-oss-20b"]
    with pytest.raises(AppError, match="did not list"):
        list_models(Endpoint(model="", api_base=server.root))
