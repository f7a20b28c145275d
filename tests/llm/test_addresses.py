"""Where a call goes when a proxy is set, and addresses that hold a password."""

from contextlib import closing

import pytest

from codeagent_eval.llm.messages import Endpoint, Prompt
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.llm.providers import check_api_base, is_loopback, is_on_this_machine
from tests.support.claude_log import simple_log
from tests.support.model_server import ModelServer

HELLO = Prompt(messages=[{"role": "user", "content": "Hello"}], max_tokens=9)


@pytest.mark.parametrize("variables", [("HTTP_PROXY", "https_proxy"), ("all_proxy",)], ids=str)
def test_only_hosted_calls_go_through_the_proxy(server, monkeypatch, variables):
    # A proxy is sent the whole URL as the path, so the scripted server can stand in for one.
    with closing(ModelServer()) as proxy, closing(ModelProcess()) as process:
        for name in variables:
            monkeypatch.setenv(name, proxy.root)
        monkeypatch.setenv("no_proxy", "elsewhere.invalid")
        addresses = [server.root, server.root.replace("127.0.0.1", "localhost"), "http://judge.invalid"]
        calls = [
            process.submit(Endpoint(model=model, api_base=address, api_key="key"), HELLO)
            for address in addresses
            for model in ("openai/local", "anthropic/claude-sonnet-5-5")
        ]
        assert [each.result().text for each in calls] == ["OK"] * 6
    assert len(server.calls) == 4
    assert [each.headers["host"] for each in proxy.calls] == ["judge.invalid"] * 2


def test_every_spelling_of_this_machine_is_known():
    own = ["localhost", "LOCALHOST.:80", "a.localhost", "127.9.8.7:1", "[::1]", "[0::1]:8", "[::ffff:127.0.0.1]"]
    others = ["localhost.example.com", "127.0.0.1.example.com", "notlocalhost", "127.0.0.999", "10.0.0.1", "[::2]", ""]
    assert [each for each in own + others if is_loopback(each)] == own
    assert is_on_this_machine("ollama/qwen3", None)
    assert not is_on_this_machine("ollama/qwen3", "http://gpu.invalid")


@pytest.mark.parametrize("credentials", ["me:otter", "otter", "me:a@otter", "me:12/otter", "me:#otter", ":otter"])
def test_a_password_in_the_address_is_refused_unshown(cli, server, projects, write_settings, home, credentials):
    simple_log().write(projects)
    address = f"http://{credentials}@{server.host}/v1"
    flags = "--model", "openai/local", "--api-base", address
    said = [cli.error("evaluate", "--tier", "single", *flags), cli.error("lab", "code", "starter", *flags)]
    assert not [path for path in home.rglob("*") if path.is_file() and b"otter" in path.read_bytes()]
    write_settings(judge={"provider": "local", "model": "local", "apiBase": address})
    said.append(cli.error("evaluate", "--tier", "single"))
    assert all("Remove its user name and password" in each and "otter" not in each for each in said)
    assert cli.json("doctor")["judge"]["apiBase"] == server.url
    assert not server.calls


def test_an_at_sign_may_start_a_part_of_the_path():
    assert check_api_base("https://gateway.invalid:8443/run/@cf/model") is None
