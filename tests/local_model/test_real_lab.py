"""A Lab run against llama.cpp and SmolLM2."""

import gzip
import json
import subprocess
import sys

import pytest

from tests.local_model.llama_server import llama_server
from tests.support.environment import scratch_environment

pytestmark = [pytest.mark.local_model, pytest.mark.timeout(900)]
EASY = {f"HumanEval/{n}" for n in (23, 27, 28, 30, 35, 45, 53, 60)}


def test_a_real_models_answers_are_kept_run_and_scored(backend, shared, tmp_path):
    lines = gzip.decompress((shared / "humaneval" / "HumanEval.jsonl.gz").read_bytes()).decode().splitlines()
    suite = tmp_path / "easy.jsonl"
    suite.write_text("\n".join(each for each in lines if json.loads(each)["task_id"] in EASY))
    with llama_server(tmp_path, 2048) as server:
        order = ["--model", "openai/smollm2", "--api-base", server.url, "--max-tokens", "200", "--workers", "1"]
        command = [sys.executable, "-m", "codeagent_eval", "lab", "code", suite, *order, "--json"]
        done = subprocess.run(command, env=scratch_environment(tmp_path), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report, sent = json.loads(done.stdout), [each.response for each in server.exchanges]
    assert [each["answer"] for each in report["trials"]] == [each["choices"][0]["message"]["content"] for each in sent]
    assert [each["tokens"]["output"] for each in report["trials"]] == [
        each["usage"]["completion_tokens"] for each in sent
    ]
    assert report["passed"] + report["failed"] == len(EASY)
    assert report["passed"] > 0


def test_a_real_model_plays_workflows_to_an_outcome(tmp_path):
    command = [sys.executable, "-m", "codeagent_eval", "lab"]

    def run(*arguments):
        done = subprocess.run([*command, *arguments, "--json"], env=scratch_environment(tmp_path), capture_output=True)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    with llama_server(tmp_path, 4096) as server:
        order = ["--model", "openai/smollm2", "--api-base", server.url, "--max-tokens", "80", "--workers", "1"]
        report = run("workflow", *order, "--prompt", "all", "--tests", "1", "--turns", "4")
    tests = run("show")["trials"]
    assert (report["tests"], report["errors"]) == (4, 0)
    assert sum(each["turns"] + each["formatErrorCount"] for each in tests) == len(server.exchanges)
    assert sum(each["tokens"]["output"] for each in tests) == sum(
        each.response["usage"]["completion_tokens"] for each in server.exchanges
    )
    assert sum(report["errorClasses"].values()) == report["tests"] - report["fullSuccess"]
