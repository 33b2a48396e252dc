from core.jobs.kinds import register
from taxonomy.grouping_job import GROUPING

register(GROUPING)
