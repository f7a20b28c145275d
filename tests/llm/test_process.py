import os
import subprocess
import threading

import pytest

from codeagent_eval.core.base.errors import InputError
from codeagent_eval.core.config.settings import JudgeSettings, ModelChoice
from codeagent_eval.llm.keys import KeyPlace, KeyStore
from codeagent_eval.llm.messages import Endpoint, ModelError, Prompt
from codeagent_eval.llm.providers import settings_for_model, with_overrides
from tests.support.claude_log import simple_log
from tests.support.model_server import Reply
from tests.support.waiting import wait_for

HELLO = Prompt(messages=[{"role": "user", "content": "hello"}], max_tokens=5)
LOCAL = JudgeSettings(provider="local", model="openai/a", api_base="http://127.0.0.1:1/v1")


def test_cancelling_closes_the_connection(model_process, server):
    server.script["other"] = Reply(gate=threading.Event())
    future = model_process.submit(Endpoint(model="openai/x", api_base=server.url), HELLO)
    wait_for(lambda: server.calls)
    assert future.cancel()
    assert wait_for(lambda: server.calls[0].abandoned)


def test_a_dead_process_fails_its_calls_and_is_replaced(model_process, server):
    endpoint = Endpoint(model="openai/x", api_base=server.url)
    server.script["other"] = Reply(gate=threading.Event())
    future = model_process.submit(endpoint, HELLO)
    model_process._links[True]._process.kill()
    with pytest.raises(ModelError, match="stopped"):
        future.result()
    server.script.clear()
    assert model_process.submit(endpoint, HELLO).result().text == "OK"


def test_an_unknown_provider_is_explained(model_process, server):
    with pytest.raises(ModelError, match="provider/name"):
        model_process.submit(Endpoint(model="no-such-model", api_base=server.url), HELLO).result()


def test_a_whole_run_touches_only_the_judge_and_prints_only_json(cli, judge, projects, tmp_path):
    simple_log().write(projects)
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def watch(event, arguments):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo'):\n"
        "        host = arguments[1][0] if event == 'socket.connect' else arguments[0]\n"
        f"        print(host, file=open({str(tmp_path / 'hosts')!r}, 'a'))\n"
        "        if host not in ('127.0.0.1', b'127.0.0.1'):\n"
        "            raise OSError('not loopback')\n"
        "sys.addaudithook(watch)\n"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    run = subprocess.run(
        [*cli.command, "evaluate", "--json"], env=environment, capture_output=True, encoding="utf-8", check=True
    )
    assert run.stdout == cli("show", cli.json("history")[0]["id"], "--json").out
    assert set((tmp_path / "hosts").read_text().split()) == {"127.0.0.1"}


def test_flags_never_carry_one_providers_address_to_another():
    assert with_overrides(LOCAL, "openai/b", None) == JudgeSettings(
        provider="local", model="openai/b", api_base=LOCAL.api_base
    )
    assert with_overrides(LOCAL, "anthropic/c", None) == JudgeSettings(provider="anthropic", model="anthropic/c")
    with pytest.raises(InputError, match="--model"):
        with_overrides(JudgeSettings(), None, LOCAL.api_base)


def test_without_a_keyring_the_key_stays_in_memory(monkeypatch):
    keys, judge = KeyStore(), JudgeSettings(provider="moonshot", model="moonshot/kimi-k2.6")
    monkeypatch.setenv("MOONSHOT_API_KEY", "from-environment")
    assert (keys.backend(), keys.save("moonshot", "typed")) == (None, KeyPlace.MEMORY)
    assert keys.find(judge) == ("typed", KeyPlace.MEMORY)
    assert "typed" not in repr(keys.endpoint(judge))
    keys.forget("moonshot")
    assert keys.find(judge) == ("from-environment", KeyPlace.ENVIRONMENT)


def test_a_key_stays_with_its_own_server(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-alone")
    keys, judge = KeyStore(), JudgeSettings(provider="custom", model="groq/a")
    keys.save("custom", "for-groq-alone")
    assert keys.endpoint(with_overrides(LOCAL, None, "http://127.0.0.1:2/v1")).api_key == "not-needed"
    others = [
        settings_for_model(judge, ModelChoice(provider="custom", model=model)) for model in ("groq/b", "deepinfra/c")
    ]
    assert [keys.endpoint(each).api_key for each in others] == ["for-groq-alone", None]


def test_the_destination_of_a_bare_name_is_known_or_refused():
    assert KeyStore().endpoint(JudgeSettings(model="o3")).host == "api.openai.com"
    with pytest.raises(InputError, match="provider/name"):
        KeyStore().endpoint(JudgeSettings(model="command-r"))


@pytest.mark.parametrize("model", ["openai/other", "llama3", "qwen/qwen3-8b"])
def test_another_model_for_a_local_judge_stays_on_its_server(model):
    judge = JudgeSettings(provider="local", model="qwen", api_base=LOCAL.api_base)
    for moved in (with_overrides(judge, model, None), settings_for_model(judge, ModelChoice(model=model))):
        assert KeyStore().endpoint(moved).host == "127.0.0.1:1"
