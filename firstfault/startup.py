"""Get Django and the database ready, for any command."""

import gc
import os
from functools import cache


@cache
def prepare() -> None:
    load_django()
    _migrate()


def load_django() -> None:
    """Enough to import models and read settings. The database is left alone."""
    import django
    from django.apps import apps

    if not apps.ready:
        # Never the shell's own setting: in an engineer's shell it names their product.
        os.environ["DJANGO_SETTINGS_MODULE"] = "firstfault.settings"
        django.setup()
        gc.freeze()  # what is loaded by now stays, and need not be walked during each import


def _migrate() -> None:
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor
    from filelock import FileLock

    from core.accounts import local_owner

    with FileLock(settings.HOME / "migrate.lock"):  # two first commands may start at once
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False)
        local_owner()
