from core.jobs.kinds import register
from traces.indexing import INDEXING

register(INDEXING)
