"""What it takes for deleted rows to stay deleted, and to leave the disk."""

from django.db import DatabaseError, connection
from django.db.models import Q
from django.utils import timezone

from core.errors import Conflict
from core.models import Job, Project
from core.text import counted
from firstfault.backup.writing import own_backups


def require_idle(project: Project) -> None:
    """A job may have read a trace already, and would store what it makes of it afterwards."""
    in_flight = Q(steps__is_done=False, steps__leased_until__gt=timezone.now())
    busy = Job.objects.filter(Q(state=Job.State.RUNNING) | in_flight, project=project).first()
    if busy:
        raise Conflict(
            f'Nothing was changed, since a job is at work in {project.name}: "{busy.title}". '
            "Wait for it or cancel it, and try again."
        )


def purge() -> list[str]:
    """Call it once the rows are deleted. Returns where their text may still be, in words."""
    caveats = ["Backups and exports made before now still hold it."]
    if kept := list(own_backups().glob("*.backup")):
        caveats.append(f"The data folder has {counted(len(kept), 'backup')} in {own_backups()}.")
    if connection.vendor == "postgresql":
        caveats.append("PostgreSQL keeps deleted rows on its disk until it reuses the space.")
    elif problem := _rewrite_file():
        caveats.append(
            f"The database file could not be rewritten ({problem}), so it may hold the text "
            "until the next erasure."
        )
    return caveats


def _rewrite_file() -> str:
    """Deleted text lingers in the search index, in free pages and in the write-ahead log."""
    try:
        with connection.cursor() as cursor:
            cursor.execute("INSERT INTO traces_tracewords (traces_tracewords) VALUES ('rebuild')")
            cursor.execute("VACUUM")
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            is_busy = cursor.fetchone()[0]
    except DatabaseError as error:
        return str(error)
    return "something was still reading it" if is_busy else ""
