"""The product's own settings, on a throwaway data folder and with nothing from the shell."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("FIRSTFAULT_", "ANTHROPIC_", "OPENAI_")) and "_TEST_" not in name:
        del os.environ[name]
os.environ["FIRSTFAULT_HOME"] = tempfile.mkdtemp(prefix="firstfault-tests-")
atexit.register(shutil.rmtree, os.environ["FIRSTFAULT_HOME"], ignore_errors=True)
if os.environ.get("FIRSTFAULT_TEST_DATABASE") == "postgres":
    os.environ["FIRSTFAULT_DATABASE_URL"] = os.environ["FIRSTFAULT_TEST_POSTGRES_URL"]

from firstfault.settings import *  # noqa: E402, F403
from firstfault.settings import DATABASES, HOME  # noqa: E402

# A file, not memory, so that a test's threads meet the same locks as the product's.
on_postgres = "FIRSTFAULT_DATABASE_URL" in os.environ
test_name = f"test_firstfault_{os.getpid()}" if on_postgres else str(HOME / "test.sqlite3")
DATABASES["default"]["TEST"] = {"NAME": test_name}
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
