import pytest

from tests.support.shipping import Shop


@pytest.fixture
def shop(tmp_path, projects):
    made = Shop(tmp_path / "shop", projects)
    yield made
    made.app.close()
