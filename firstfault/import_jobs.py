"""Imports started from a page, which go on when the tab closes."""

import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.urls import reverse

from core.errors import BadInput
from core.jobs.control import start_job
from core.jobs.kinds import JobKind
from core.jobs.steps import report_progress
from core.models import Job, Member, Role
from core.text import storable
from core.vault import forget_secret, read_secret, write_secret
from firstfault.importing import Extras, import_with_extras
from traces.importers.files import read_traces
from traces.importers.rows import BadRow, InputFile, TraceRow

ROWS_PER_REPORT = 500


def start_file_import(
    lead: Member, name: str, upload: IO[bytes], extras: Extras, *, skip_bad: bool
) -> Job:
    lead.require(Role.LEAD)
    stored, name = uuid.uuid4().hex, storable(name)
    with _upload_path(stored).open("wb") as copy:
        shutil.copyfileobj(upload, copy)
    params = {"name": name, "upload": stored, "extras": asdict(extras), "skip_bad": skip_bad}
    return start_job(lead, FILE_IMPORT, f"Importing {name}", params)


def start_postgres_import(owner: Member, url: str) -> Job:
    """For owners only, since it makes the server open a connection."""
    from traces.importers.postgres import without_password

    owner.require(Role.OWNER)
    secret, name = f"postgres-{uuid.uuid4().hex}", without_password(url)
    write_secret(secret, url)
    params = {"name": name, "secret": secret, "extras": {}, "skip_bad": False}
    return start_job(owner, POSTGRES_IMPORT, f"Importing from {name}", params)


def _import_file(job: Job, _: None) -> str:
    path = _upload_path(job.params["upload"])
    size = path.stat().st_size
    with path.open("rb") as stream:
        rows = read_traces(InputFile(job.params["name"], stream))
        return _import(job, rows, lambda: (stream.tell(), size))


def _import_postgres(job: Job, _: None) -> str:
    from traces.importers.postgres import read_postgres

    if not (url := read_secret(job.params["secret"])):
        raise BadInput("The database's address is no longer kept. Start the import again.")
    return _import(job, read_postgres(url), lambda: (0, 0))


def _import(
    job: Job, rows: Iterable[TraceRow | BadRow], progress: Callable[[], tuple[int, int]]
) -> str:
    def reporting() -> Iterator[TraceRow | BadRow]:
        for count, row in enumerate(rows):
            if count % ROWS_PER_REPORT == 0:
                report_progress(job, *progress())
            yield row

    name, extras, skip_bad = (job.params[key] for key in ("name", "extras", "skip_bad"))
    return str(
        import_with_extras(job.started_by, name, reporting(), Extras(**extras), skip_bad=skip_bad)
    )


def _finish(job: Job) -> dict[str, Any]:
    if "upload" in job.params:
        _upload_path(job.params["upload"]).unlink(missing_ok=True)
    else:
        forget_secret(job.params["secret"])
    return {"url": reverse("traces", args=[job.project.slug]), "summary": job.steps.get().result}


def _upload_path(stored: str) -> Path:
    folder: Path = settings.HOME / "uploads"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / stored


FILE_IMPORT = JobKind("import_file", _import_file, _finish)
POSTGRES_IMPORT = JobKind("import_postgres", _import_postgres, _finish)
