import pytest

from codeagent_eval.lab.sandbox.backends import choose
from codeagent_eval.lab.sandbox.interface import SandboxError
from codeagent_eval.lab.sandbox.pool import Sandboxes


@pytest.fixture(scope="session")
def backend():
    """This system's own sandbox."""
    try:
        return choose()
    except SandboxError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def sandboxes(backend):
    pool = Sandboxes(backend, at_once=2)
    yield pool
    pool.close()
