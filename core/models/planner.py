"""Settings for PostgreSQL's query planner, on each of our own connections."""

from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver

SETTINGS = (
    # It takes our queries with many subqueries for long ones, and spends a second compiling one
    # that runs in 20 ms.
    "SET jit = off;"
    # The default suits spinning disks, and has it read a million traces to find two thousand.
    "SET random_page_cost = 2"
)


@receiver(connection_created)
def _set_up_planner(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(SETTINGS)
