import socket

import pytest

from codeagent_eval.jobs.cancel import CancelToken
from tests.lab.sandbox.support import Sleeper


@pytest.fixture
def sandbox(sandboxes):
    with sandboxes.lease(CancelToken()) as lent:
        yield lent


@pytest.fixture
def sleeper():
    return Sleeper()


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as made:
        made.setblocking(False)
        yield made
