"""Providers' own wordings of errors, what they want sent back in a conversation, and their certificates."""

import ssl
import subprocess
from contextlib import closing

import pytest

from codeagent_eval.llm.messages import Endpoint, Fault, ModelError, Prompt
from codeagent_eval.llm.process import ModelProcess
from codeagent_eval.llm.providers import PROVIDERS
from tests.support.model_server import InTurn, ModelServer, Reply

ASK = {"role": "user", "content": "Hello"}
HELLO = Prompt(messages=[ASK], max_tokens=9)
TOOLS = [{"type": "function", "function": {"name": "Read", "parameters": {"type": "object", "properties": {}}}}]
OVER_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def error(status, message, /, **fields):
    return Reply(status=status, body={"error": {"code": status, "message": message} | fields})


def gemini_quota(quota_id, advice):
    details = [{"violations": [{"quotaId": quota_id}]}, {"retryDelay": "41s"}]
    return error(429, f"{OVER_QUOTA} {advice}", status="RESOURCE_EXHAUSTED", details=details)


@pytest.fixture
def call(server, model_process):
    def send(model, reply, prompt=HELLO):
        server.script["other"] = reply
        endpoint = Endpoint(
            model=PROVIDERS[model].model if model in PROVIDERS else model, api_base=server.url, api_key="k"
        )
        return model_process.submit(endpoint, prompt).result()

    return send


@pytest.mark.parametrize(
    ("provider", "reply", "words"),
    [
        ("gemini", gemini_quota("GenerateRequestsPerDayPerProjectPerModel", "Please retry in 41.2s."), "today's quota"),
        ("gemini", error(429, "Your prepayment credits are depleted."), "no quota"),
        ("gemini", error(429, "Your project has exceeded its monthly spending cap."), "no quota"),
        ("gemini", error(400, "API key expired. Please renew the API key."), "rejected the API key"),
        ("gemini", error(400, "User location is not supported for the API use."), "your location"),
        ("zai", error(429, "Weekly/Monthly Limit Exhausted. Your limit will reset later.", code="1310"), "no quota"),
        ("zai", error(429, "Your GLM Coding Plan package has expired.", code="1309"), "no quota"),
        ("zai", error(400, "Unknown Model, please check the model code.", code="1211"), "does not know the model"),
        ("moonshot", error(429, "request reached organization TPD rate limit, current: 1505241"), "today's quota"),
        ("openrouter", error(429, "Rate limit exceeded: free-models-per-day."), "today's quota"),
        ("openrouter", error(400, "moonshotai/kimi is not a valid model ID"), "does not know the model"),
        ("deepseek", error(400, "Model Not Exist"), "does not know the model"),
    ],
)
def test_a_lasting_failure_blocks_the_endpoint(call, provider, reply, words):
    with pytest.raises(ModelError, match=words) as caught:
        call(provider, reply)
    assert (caught.value.blocks_endpoint, caught.value.is_transient) == (True, False)


@pytest.mark.parametrize(
    ("provider", "reply", "wait"),
    [
        ("gemini", gemini_quota("GenerateRequestsPerMinutePerProjectPerModel", ""), 41),
        ("moonshot", error(429, "request reached organization TPM rate limit"), None),
        ("deepseek", Reply("{", finish_reason="insufficient_system_resource"), None),
        ("zai", Reply("{", finish_reason="network_error"), None),
    ],
)
def test_a_passing_failure_is_retried_after_the_wait_in_its_body(call, provider, reply, wait):
    with pytest.raises(ModelError) as caught:
        call(provider, reply)
    assert (caught.value.fault, caught.value.retry_after) == (Fault.TRANSIENT, wait)


def second_request(call, server, model, reply):
    """Has the model call a tool, and returns the messages with which the tool's result is sent."""
    completion = call(model, reply, Prompt(messages=[ASK], max_tokens=9, tools=TOOLS))
    (request,) = completion.tool_requests
    used = {"id": request.id, "type": "function", "function": {"name": request.name, "arguments": request.arguments}}
    said = {"role": "assistant", "content": completion.text, "tool_calls": [used]} | completion.echo
    result = {"role": "tool", "tool_call_id": request.id, "content": "Read it"}
    call(model, InTurn("Done"), Prompt(messages=[ASK, said, result], max_tokens=9, tools=TOOLS))
    return server.calls[-1].body["messages"]


@pytest.mark.parametrize("model", ["google/gemini-3.8-flash", "anthropic/claude-sonnet-5.5"])
def test_openrouters_reasoning_details_are_sent_back(call, server, model):
    details = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "id": "t0"}]
    used = {"id": "t0", "type": "function", "function": {"name": "Read", "arguments": "{}"}}
    message = {"role": "assistant", "content": "", "tool_calls": [used], "reasoning_details": details}
    reply = Reply(overrides={"choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]})
    messages = second_request(call, server, f"openrouter/{model}", reply)
    assert messages[1]["reasoning_details"] == details
    assert ("cache_control" in str(messages[-1])) == ("claude" in model)


def test_claudes_blocks_go_back_in_order_and_its_history_is_cached(call, server):
    blocks = [
        {"type": "thinking", "thinking": "First", "signature": "c2lnMQ=="},
        {"type": "text", "text": "Let me look."},
        {"type": "redacted_thinking", "data": "aGlkZGVu"},
        {"type": "thinking", "thinking": "Second", "signature": "c2lnMg=="},
        {"type": "tool_use", "id": "t0", "name": "Read", "input": {}},
    ]
    messages = second_request(call, server, "anthropic", Reply(overrides={"content": blocks}))
    assert messages[1]["content"] == blocks
    assert messages[-1]["content"][-1]["cache_control"] == {"type": "ephemeral"}
    call("anthropic", "OK")
    assert "cache_control" not in server.calls[-1].text


def test_an_untrusted_certificate_names_the_variable_that_mends_it(model_process, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    subject = "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"
    configuration = tmp_path / "openssl.cnf"  # Not every build finds its own.
    configuration.write_text("[req]\ndistinguished_name = name\n[name]\n")
    files = "-config", configuration, "-keyout", key, "-out", certificate
    order = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, *files]
    subprocess.run(order, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with closing(ModelServer(tls)) as server, closing(ModelProcess()) as trusting:
        endpoints = [Endpoint(model=model, api_base=server.root, api_key="k") for model in ("openai/x", "anthropic/x")]
        for endpoint in endpoints:
            with pytest.raises(ModelError, match="SSL_CERT_FILE"):
                model_process.submit(endpoint, HELLO).result()
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert [trusting.submit(endpoint, HELLO).result().text for endpoint in endpoints] == ["OK", "OK"]
