"""The fixtures that every test has, and the marks that tests get by themselves."""

import gc
import inspect
import signal
from pathlib import Path

import pytest

pytest_plugins = [
    "tests.support.database",
    "tests.support.phoenix",
    "tests.support.receiver",
    "tests.support.services",
    "tests.support.scripted_provider",
    "tests.support.team",
    "tests.support.template_names",
    "tests.support.installation",
]

SHARED = Path(__file__).resolve().parents[2] / "shared"
DATABASE_FIXTURES = {"db", "transactional_db", "django_db_setup", "live_server", "installation"}
SLOW_FIXTURES = {"browser", "installation", "own_postgres", "redis", "small_disk"}
# What a test's own code names when it starts a program. A suite's usual target is one.
SLOW_NAMES = {"subprocess", "PYTHON", "write_suite"}
# These go through every page, table or route of the app, which takes seconds for each test.
WHOLE_APP_TESTS = (
    "tests/firstfault/api/test_document.py",
    "tests/firstfault/test_access.py",
    "tests/firstfault/test_loop.py",
    "tests/firstfault/test_reading_writes_nothing.py",
    "tests/maintenance/backup/",
    "tests/releases/",
)


def pytest_configure():
    # A shell's background job ignores Ctrl+C, and so would the processes that tests interrupt.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    gc.set_threshold(20_000)  # as in the product's own processes


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark the tests before `-m` picks among them, and then put the longest files first."""
    for test in items:
        if not _uses_a_database(test) or _is_about_the_browser(test):
            test.add_marker("once")
        if _starts_a_process(test) or test.nodeid.startswith(WHOLE_APP_TESTS):
            test.add_marker("slow")
    yield
    # Files that start processes take longest. Left to the end, one would keep the rest waiting.
    slow = {test.path for test in items if "installation" in test.fixturenames}
    items.sort(key=lambda test: test.path not in slow)


def _uses_a_database(test):
    return test.get_closest_marker("django_db") or DATABASE_FIXTURES.intersection(test.fixturenames)


def _is_about_the_browser(test):
    """Tell whether a browser test needs only one database. The whole loop runs on both."""
    return "browser" in test.fixturenames and test.path.name != "test_whole_loop.py"


def _starts_a_process(test):
    """Tell by the test's fixtures and its own code. Any other way needs `pytest.mark.slow`."""
    names_used = inspect.unwrap(test.function).__code__.co_names
    return SLOW_NAMES.intersection(names_used) or SLOW_FIXTURES.intersection(test.fixturenames)


@pytest.fixture(scope="session")
def shared_data():
    """Public data sets, which their licences keep out of this repository."""
    if not (SHARED / "data").is_dir():
        pytest.skip("the public data sets are not in a folder `shared` beside the checkout")
    return SHARED / "data"
