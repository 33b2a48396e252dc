import pytest

from calibration.questions import create_question


@pytest.fixture
def asked(lead):
    """A question with no labels."""
    return create_question(lead, "Is it right?", name="right")
