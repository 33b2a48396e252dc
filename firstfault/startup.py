"""Get Django and the database ready, for any command."""

import gc
import os
import sys
from functools import cache

from core.errors import BadInput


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
        gc.set_threshold(20_000)  # nor need each batch of rows, which is freed without it


def _migrate() -> None:
    from django.conf import settings
    from django.db import connection
    from filelock import FileLock

    from core.accounts import local_owner
    from firstfault.schema import applied_migrations, known_migrations

    with FileLock(settings.HOME / "migrate.lock"):  # two first commands may start at once
        applied, known = set(applied_migrations(connection)), known_migrations()
        if applied - known:
            raise BadInput(
                "The data was last opened by a newer Firstfault, and this one could damage it. "
                "Upgrade this one, or restore an earlier backup into an empty FIRSTFAULT_HOME."
            )
        if applied != known:
            _upgrade(applied)
        local_owner()


def _upgrade(applied: set[tuple[str, str]]) -> None:
    from django.core.management import call_command
    from django.db import connection

    from core.models import Project
    from firstfault.backup.writing import save_backup_before

    has_tables = any(app == "core" for app, _ in applied)
    if connection.vendor == "sqlite" and has_tables and Project.objects.exists():
        copy = save_backup_before("upgrade")
        print(f"Upgrading the data. It is backed up in {copy}.", file=sys.stderr)
    call_command("migrate", verbosity=0, interactive=False)
