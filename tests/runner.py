"""Makes `manage.py test` run the suite, which is written for pytest."""

import os
import subprocess
import sys


class PytestRunner:
    def __init__(self, **options):
        pass

    def run_tests(self, labels):
        env = {key: value for key, value in os.environ.items() if key != "DJANGO_SETTINGS_MODULE"}
        return subprocess.call([sys.executable, "-m", "pytest", *labels], env=env)
