import pytest

from tests.storage.samples import read_penguins


@pytest.fixture(scope="module")
def penguins():
    return read_penguins()
