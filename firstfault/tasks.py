from core.jobs.kinds import register
from firstfault.import_jobs import FILE_IMPORT, POSTGRES_IMPORT

register(FILE_IMPORT)
register(POSTGRES_IMPORT)
