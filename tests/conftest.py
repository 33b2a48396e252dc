from pathlib import Path

import pytest

pytest_plugins = [
    "tests.receiver",
    "tests.services",
    "tests.scripted_provider",
    "tests.team",
    "tests.installation",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which their licences keep out of this repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not in a folder `shared` beside the checkout")
    return SHARED / "data"
