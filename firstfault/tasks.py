from datetime import timedelta

from core.jobs.kinds import register
from core.jobs.periodic import every
from firstfault.sources import SOURCE_FETCH, fetch_due_sources, tidy_sources
from firstfault.uploads import UPLOAD_IMPORT, tidy_uploads

register(UPLOAD_IMPORT)
register(SOURCE_FETCH)

every(timedelta(seconds=5), tidy_uploads)
every(timedelta(seconds=5), tidy_sources)
every(timedelta(seconds=15), fetch_due_sources)
