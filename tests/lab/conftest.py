import pytest

from codeagent_eval.lab.sandbox.pool import Sandboxes


@pytest.fixture(scope="session")
def sandboxes(backend):
    pool = Sandboxes(backend, at_once=2)
    yield pool
    pool.close()
