import gc

import pytest

from tests.support.driver import Driver


@pytest.fixture(autouse=True)
def collect_on_this_thread_only():
    """As in the app: a collection on a worker would destroy widgets there."""
    gc.disable()
    yield
    gc.collect()
    gc.enable()


@pytest.fixture
def start(qtbot, qapp):
    drivers = []

    def start(**request):
        drivers.append(Driver(qtbot, qapp, **request))
        return drivers[-1]

    yield start
    for driver in drivers:
        driver.close()
