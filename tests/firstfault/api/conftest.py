import pytest

from tests.programs import Program


@pytest.fixture
def program(owner):
    return Program(owner)
