import pytest

from codeagent_eval.jobs.cancel import CancelToken
from codeagent_eval.lab.sandbox.interface import Language, Program


@pytest.mark.parametrize(
    ("language", "source"),
    [("python", "print(input())"), ("javascript", "process.stdin.pipe(process.stdout)"), ("shell", "cat")],
)
def test_each_language_echoes(sandboxes, language, source):
    with sandboxes.lease(CancelToken()) as sandbox:
        ran = sandbox.execute(Program(language=Language(language), source=source, stdin="hi\n"), CancelToken())
    assert (ran.stdout, ran.exit_code) == ("hi\n", 0)
