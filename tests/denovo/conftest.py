import pytest

from tests.pairs.made_up import Maker


@pytest.fixture
def make():
    return Maker()
