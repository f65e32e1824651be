import pytest

from tests.listener import Listener


@pytest.fixture(scope="module")
def listener(tmp_path_factory):
    with Listener(tmp_path_factory.mktemp("listener")) as listener:
        yield listener
